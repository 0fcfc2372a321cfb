"""Numbers that describe a graph."""

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

from gnnviz.graphs.graph import UNLABELLED, Graph


def neighbour_counts(graph: Graph) -> np.ndarray:
    """How many other nodes each node touches, whatever the weight or direction."""
    adjacency = graph.undirected.adjacency
    return np.diff(adjacency.indptr) - (adjacency.diagonal() != 0)


def components(graph: Graph) -> list[np.ndarray]:
    """The nodes of each (weakly) connected component, largest first."""
    _, component = connected_components(graph.adjacency, directed=False)
    groups = np.split(np.argsort(component, kind="stable"), np.cumsum(np.bincount(component))[:-1])
    return sorted(groups, key=len, reverse=True)


def component_of(graph: Graph) -> np.ndarray:
    """Each node's place in `components`."""
    groups = components(graph)
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])[np.argsort(np.concatenate(groups))]


def hops_from(graph: Graph, node: int) -> np.ndarray:
    """The fewest edges from this node to each other, along their direction. Infinite where there is no way."""
    return shortest_path(graph.adjacency != 0, unweighted=True, indices=node)


def edge_classes(graph: Graph, classes: np.ndarray) -> np.ndarray:
    """The classes at the two ends of each edge between two different labelled nodes."""
    edges = graph.edges
    ends = classes[edges[edges[:, 0] != edges[:, 1]]]
    return ends[(ends != UNLABELLED).all(axis=1)]


def homophily(graph: Graph) -> float | None:
    """Among edges between two different labelled nodes, the share that join one class."""
    if graph.labels is None or not len(ends := edge_classes(graph, graph.labels.values)):
        return None
    return float(np.mean(ends[:, 0] == ends[:, 1]))


def node_homophily(graph: Graph, classes: np.ndarray) -> np.ndarray:
    """The share of each node's labelled neighbours that are in its class. NaN where it has none, or no label."""
    node, other = graph.undirected.adjacency.nonzero()
    counts = (node != other) & (classes[node] != UNLABELLED) & (classes[other] != UNLABELLED)
    alike, total = (
        np.bincount(node, kept, len(classes)) for kept in (counts & (classes[node] == classes[other]), counts)
    )
    return np.divide(alike, total, out=np.full(len(classes), np.nan), where=total > 0)


def adjusted_homophily(ends: np.ndarray) -> float | None:
    """Of `edge_classes`, as in Platonov et al. (2023): 0 if edges ignore the classes, 1 if none joins two."""
    by_chance = float(np.sum((np.bincount(ends.ravel()) / max(ends.size, 1)) ** 2))
    return (float(np.mean(ends[:, 0] == ends[:, 1])) - by_chance) / (1 - by_chance) if 0 < by_chance < 1 else None
