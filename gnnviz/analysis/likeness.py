"""How much one set of graphs looks like another, by the statistics that GraphRNN is judged on."""

import numpy as np
import scipy.sparse as sp
from scipy.stats import wasserstein_distance

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts


def clustering(graph: Graph) -> np.ndarray:
    """For each node, the share of its pairs of neighbours that are joined."""
    upper = sp.triu(graph.undirected.adjacency != 0, 1).astype(float)
    joined, degree = sp.csr_array(upper + upper.T), neighbour_counts(graph)
    return ((joined @ joined) * joined).sum(axis=1) / np.maximum(degree * (degree - 1), 1)


def set_statistics(graph: Graph, chosen: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Of the `chosen` members, by default all: each node's degree and clustering, and each member's size."""
    assert graph.members
    chosen = np.arange(graph.num_graphs) if chosen is None else chosen
    nodes, sizes = graph.members.nodes_of(chosen)[0], np.diff(graph.members.offsets)[chosen]
    return {"degree": neighbour_counts(graph)[nodes], "clustering": clustering(graph)[nodes], "size": sizes}


def distances(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> dict[str, float]:
    """The earth mover's distance between each of two `set_statistics`, in the statistic's own units."""
    return {name: float(wasserstein_distance(first[name], second[name])) for name in first}
