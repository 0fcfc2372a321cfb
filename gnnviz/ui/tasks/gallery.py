"""Several small graphs on one panel, each in a cell of a grid."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.ui import panels
from gnnviz.ui.feeds import Props

MOST_SHOWN = 16


def tiled(layouts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The positions of all their nodes in a nearly square grid, and the corners of that grid."""
    columns = math.ceil(math.sqrt(len(layouts)))
    cells = []
    for cell, points in enumerate(layouts):
        centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
        row, column = divmod(cell, columns)
        cells.append(centred / (abs(centred).max() or 1) * [0.4, 0.35] + [column, -row])
    corners = [[-0.42, 0.37], [columns - 0.58, 0.5 - math.ceil(len(layouts) / columns)]]
    return np.vstack(cells), np.array(corners, np.float32)


def gallery_panel(union: Graph, layouts: Sequence[np.ndarray], title: str, note: str = "") -> Props:
    """`union` lists the graphs' nodes one graph after another. The panel takes `captions`, one for each graph."""
    positions, corners = tiled(layouts)
    panel = panels.network(replace(union, positions=positions), title, note, linked=False)
    starts = np.r_[0, np.cumsum([len(points) for points in layouts])]
    panel["scene"] |= {"longNames": False, "dotSize": 0.6, "bounds": corners, "starts": starts, "stretch": 1.3}
    return panel | {"kind": "gallery"}


class Gallery:
    """Members of a set. `nodes` are the set's nodes that are drawn, and `owner` has the member of each."""

    def __init__(self, graph: Graph, members: np.ndarray, title: str, note: str = "") -> None:
        assert graph.members
        self.members = members[:MOST_SHOWN]
        self.nodes, place = graph.members.nodes_of(self.members)
        self.owner = self.members[place]
        layouts = [layout(graph.member(index)) for index in self.members]
        self.is_corner = np.concatenate([np.arange(len(xy)) == xy.sum(axis=1).argmax() for xy in layouts])
        names = tuple(f"Graph {index}" for index in self.owner)
        union = replace(graph.subgraph(self.nodes), names=names, labels=graph.members.labels.take(self.owner))
        self.panel = gallery_panel(union, layouts, title, note)
