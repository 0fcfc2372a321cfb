"""Which nodes of a large graph are drawn: a lasting sample, and the surroundings of one node."""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph

# Beyond either, a browser takes seconds to draw a graph, and it looks like a blot.
WHOLE_NODES, WHOLE_EDGES = 20_000, 50_000
SAMPLED_NODES, SAMPLED_EDGES = 6000, 12_000
NEAR_NODES, NEAR_EDGES = 1000, 5000


def is_large(graph: Graph) -> bool:
    return graph.num_nodes > WHOLE_NODES or graph.num_edges > WHOLE_EDGES


def drawn_nodes(graph: Graph, focus: int | None = None) -> np.ndarray:
    """Ascending. The sample is the same whatever the `focus`, so choosing another node leaves the picture still."""
    if not is_large(graph):
        return np.arange(graph.num_nodes)
    return np.union1d(_sample(graph), np.zeros(0, int) if focus is None else surroundings(graph, focus))


def surroundings(graph: Graph, node: int, hops: int = 2) -> np.ndarray:
    """The node, then its neighbours, then theirs, for as far as the limits allow."""
    links, found = graph.undirected.adjacency, np.array([node])
    for _ in range(hops):
        found = _distinct(np.r_[found, links[found].indices])[:NEAR_NODES]
    return _while_sparse(links, found, NEAR_EDGES)


@lru_cache(maxsize=8)
def _sample(graph: Graph) -> np.ndarray:
    """Random nodes, each with a random neighbour: alone, they would have hardly an edge between them."""
    rng, links = np.random.default_rng(0), graph.undirected.adjacency
    nodes = rng.permutation(graph.num_nodes)[:SAMPLED_NODES]
    degree, partners = np.diff(links.indptr)[nodes], nodes.copy()
    steps = (rng.random(len(nodes)) * degree).astype(int)
    partners[degree > 0] = links.indices[(links.indptr[nodes] + steps)[degree > 0]]
    return _while_sparse(links, _distinct(np.column_stack([nodes, partners]).ravel())[:SAMPLED_NODES], SAMPLED_EDGES)


def _distinct(nodes: np.ndarray) -> np.ndarray:
    return nodes[np.sort(np.unique(nodes, return_index=True)[1])]


def _while_sparse(links: sp.csr_array, nodes: np.ndarray, most_edges: int) -> np.ndarray:
    """The first of `nodes`, as many as have no more than `most_edges` between them."""
    edges_so_far = sp.tril(links[nodes][:, nodes], format="csr").indptr[1:]
    return nodes[edges_so_far <= most_edges]
