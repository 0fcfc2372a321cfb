"""Props for the board's graph panels."""

import hashlib

import numpy as np

from gnnviz.graphs.graph import Graph, Labels
from gnnviz.graphs.layout import layout
from gnnviz.graphs.portion import is_large
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.ui import colours
from gnnviz.ui.feeds import Props

CROWD = 500  # nodes
# Marks on a node. A badge is a cross beside it, which stands for its whole graph.
RING, CROSS, BADGE = 1, 2, 4


def node_names(graph: Graph) -> Props:
    return {
        "names": graph.names,
        "longNames": max(map(len, graph.names)) > 3 and not all(map(str.isdecimal, graph.names)),
    }


def names_of(graph: Graph, nodes: np.ndarray) -> tuple[str, ...] | dict[int, str]:
    """To be looked up by node number. Of a large graph, only those of `nodes` are sent."""
    return {node: graph.names[node] for node in nodes.tolist()} if is_large(graph) else graph.names


def left_out(text: str) -> Props:
    """An entry for a legend."""
    return {"label": text, "mark": "left-out"}


def network(graph: Graph, title: str, note: str = "", *, linked: bool = True) -> Props:
    """The graph, coloured by class. `linked` panels share the hovered and the selected node.

    Of a large graph the board draws a part: see thinning.py.
    """
    xy = layout(graph).astype(np.float32)
    scene = {
        "key": hashlib.sha256(graph.key.encode() + xy.tobytes()).hexdigest()[:16],
        "xy": xy,
        "edges": graph.edges,
        "directed": graph.directed,
        "degrees": neighbour_counts(graph),
        "stretch": 1.5 if graph.positions is None else 1,
        "linked": linked,
        **node_names(graph),
    }
    if is_large(graph):
        scene["whole"] = graph
    if graph.weighted:
        scene["widths"] = (abs(graph.weights) / abs(graph.weights).max()).astype(np.float32)
    if graph.signed:
        scene["negative"] = (graph.weights < 0).astype(np.uint8)
    if graph.node_types:
        scene |= {"types": graph.node_types.values, "typeNames": graph.node_types.classes}
    props = {"kind": "network", "title": title, "note": note, "scene": scene}
    props |= by_class(graph.labels, graph.num_nodes)
    return props | {"details": [*props["details"], detail("Neighbours", scene["degrees"])]}


def embedding(key: str, names: list[str] | tuple[str, ...], title: str, glide_seconds: float, **scene: object) -> Props:
    """Points without edges, whose `xy` comes from a feed."""
    scene = {"key": key, "names": names, "linked": True, "stretch": 1.3, **scene}
    return {"kind": "network", "title": title, "scene": scene, "glideMs": 1000 * glide_seconds}


def detail(label: str, values: np.ndarray, words: tuple[str, ...] | None = None) -> Props:
    """A line of the tooltip: a number, or with `words` the word at that index (−1 is "none")."""
    return {"label": label, "values": values, "words": words and (*words, "none")}


def by_class(labels: Labels | None, count: int) -> Props:
    if labels is None:
        return {"colours": colours.class_colours(np.zeros(count, int)), "legend": [], "details": []}
    return {
        "colours": colours.class_colours(labels.values),
        "legend": colours.class_legend(labels),
        "details": [detail("Class", labels.values, labels.classes)],
    }


def by_value(values: np.ndarray, label: str) -> Props:
    reach, clipped = colours.signed_reach(values)
    ends = (f"≤ −{reach:.2g}", f"≥ {reach:.2g}") if clipped else (f"−{reach:.2g}", f"{reach:.2g}")
    return {
        "colours": colours.diverging(values / reach),
        "legend": colours.ramp_legend(label, *ends),
        "details": [detail(label, values)],
    }
