"""Orders for a matrix's rows and columns that bring out its structure."""

from itertools import islice

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.graphs.statistics import components, neighbour_counts
from gnnviz.spectral.cuts import cut_among, estimated_cuts

_SORTED_COMPONENTS = 50  # the largest; each costs a decomposition
_ROUNDS = 3  # of estimation, on a large graph


def offered_orders(graph: Graph) -> list[str]:
    """The most telling first."""
    first = ["Node"] if graph.labels is None else ["Class", "Node"] if graph.num_nodes > 40 else ["Node", "Class"]
    return [*first, "Degree", "Component", "Fiedler vector"]


def _fiedler(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    if not is_large(graph):
        return cut_among(graph, nodes, "L_rw", 2).vector
    return list(islice(estimated_cuts(graph, nodes, "L_rw", 2), _ROUNDS))[-1][0].vector


def row_order(graph: Graph, order: str) -> np.ndarray:
    if order == "Class" and graph.labels:
        return np.argsort(graph.labels.values, kind="stable")
    if order == "Degree":
        return np.argsort(-neighbour_counts(graph), kind="stable")
    if order not in ("Component", "Fiedler vector"):
        return np.arange(graph.num_nodes)
    groups = components(graph)
    for place, nodes in enumerate(groups[:_SORTED_COMPONENTS] if order == "Fiedler vector" else []):
        groups[place] = nodes[np.argsort(_fiedler(graph, nodes)[nodes].round(12), kind="stable")]
    return np.concatenate(groups)
