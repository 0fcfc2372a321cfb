"""Parts of a graph, drawn so that their nodes stay linked to the board's."""

from dataclasses import replace

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.training.spec import Spec
from gnnviz.ui import panels
from gnnviz.ui.feeds import Props


def first_node(graph: Graph, member: int) -> int:
    """Where the member's nodes start in its set."""
    return int(graph.members.offsets[member]) if graph.members else 0


def held_out_remark(spec: Spec) -> str:
    return " Links held out for scoring are left out." * (spec.task == "link")


def around(count: int) -> np.ndarray:
    """Places on the unit circle, clockwise. The upper right is left free for the centre's loop."""
    angles = np.pi / 4 - 2 * np.pi * (np.arange(count) + 0.5) / max(count, 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def part_of(graph: Graph, nodes: np.ndarray, title: str, note: str = "", **changes: object) -> Props:
    """A network panel of these nodes. `changes` replace parts of their subgraph."""
    props = panels.network(replace(graph.subgraph(nodes), **changes), title, note)  # type: ignore[arg-type]
    props["scene"]["ids"] = nodes
    props["details"].pop()  # its count of neighbours is not the whole graph's
    return props


def star(graph: Graph, centre: int, sources: np.ndarray, title: str, note: str = "") -> tuple[Props, np.ndarray]:
    """A node amid those that send to it, and the place of each source in the picture. The centre's is 0."""
    is_other = sources != centre
    nodes, places = np.r_[centre, sources[is_other]], np.cumsum(is_other) * is_other
    spokes = Graph.from_edges(len(nodes), np.column_stack([places, 0 * places]))
    positions = np.vstack([[0, 0], around(len(nodes) - 1)])
    props = part_of(graph, nodes, title, note, adjacency=spokes.adjacency, positions=positions, directed=False)
    props["scene"] |= {"bounds": np.array([-1.0, -1, 1, 1], np.float32), "stretch": 1.25}
    return props, places
