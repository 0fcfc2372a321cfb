"""The same nodes with fewer edges, or with more."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph

MOST_PATHS = 20_000_000


def thinned(graph: Graph, share: float, seed: int) -> sp.csr_array:
    """The adjacency with each edge kept by chance `share`. An undirected edge stays or goes in both directions."""
    kept = np.random.default_rng(seed).random(graph.num_edges) < share
    listed = sp.csr_array((graph.weights[kept], tuple(graph.edges[kept].T)), graph.adjacency.shape)
    return listed if graph.directed else sp.csr_array(listed + sp.triu(listed, 1).T)


def distinct(codes: np.ndarray) -> np.ndarray:
    """As `np.unique`, which hashes, and is many times slower on millions of whole numbers."""
    codes = np.sort(codes)
    return np.r_[codes[:1], codes[1:][np.diff(codes) != 0]]


def pair_codes(ends: np.ndarray, count: int) -> np.ndarray:
    """One number for each row's two nodes, the same in either order."""
    return np.minimum(*ends.T).astype(np.int64) * count + np.maximum(*ends.T)


def without_pairs(graph: Graph, pairs: np.ndarray) -> Graph:
    """Nothing joins these pairs any more: no edge in either direction, no event and no triple."""
    count, records = graph.num_nodes, graph.records
    gone = sp.csr_array((np.ones(len(pairs), bool), tuple(pairs.T.astype(np.int32))), (count, count))
    records = records and records.take(~np.isin(pair_codes(records.ends, count), pair_codes(pairs, count)))
    return replace(graph, adjacency=graph.adjacency - graph.adjacency * (gone + gone.T), records=records)


def among(graph: Graph, nodes: np.ndarray) -> Graph:
    """All other nodes lose their edges."""
    inside = np.isin(np.arange(graph.num_nodes), nodes)
    return _keeping(graph, lambda ends: inside[ends].all(axis=1))


def _keeping(graph: Graph, stays: Callable[[np.ndarray], np.ndarray]) -> Graph:
    listed = graph.adjacency.tocoo()
    kept = stays(np.column_stack(listed.coords))
    adjacency = sp.csr_array((listed.data[kept], (listed.row[kept], listed.col[kept])), listed.shape)
    return replace(graph, adjacency=adjacency, records=graph.records and graph.records.take(stays(graph.records.ends)))


@lru_cache(maxsize=4)
def _joined(graph: Graph, hops: int) -> sp.csr_array:
    identity = sp.eye_array(graph.num_nodes, dtype=bool, format="csr")
    step, reach = sp.csr_array((graph.adjacency != 0) + identity), identity
    for _ in range(hops):
        if np.diff(step.indptr)[reach.indices].sum() > MOST_PATHS + step.nnz:
            raise InputError(f"Joining nodes {hops} hops apart would make this graph too dense. Use fewer hops.")
        reach = reach @ step
    return sp.csr_array(reach > identity, dtype=float)


def within_hops(graph: Graph, hops: int) -> Graph:
    """Each node joined, without weights, to all others up to `hops` away. 1 is the graph itself, and 0 has no edges."""
    return graph if hops == 1 else replace(graph, adjacency=_joined(graph, hops))
