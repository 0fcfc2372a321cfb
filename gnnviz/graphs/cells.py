"""Grouping the nodes of a large graph, at the cost of a few passes over its edges."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra


def membership(group: np.ndarray) -> sp.csr_array:
    """A row a node, with a 1 in the column of its group."""
    return sp.csr_array(
        (np.ones(len(group), np.float32), group.astype(np.int32), np.arange(len(group) + 1, dtype=np.int32))
    )


def strongest(table: sp.csr_array) -> np.ndarray:
    """The column of each row's largest entry. No row may be empty."""
    peaks = np.repeat(np.maximum.reduceat(table.data, table.indptr[:-1]), np.diff(table.indptr))
    places = np.flatnonzero(table.data == peaks)
    return table.indices[places[np.searchsorted(places, table.indptr[:-1])]]


def cells(links: sp.csr_array, count: int, votes: int = 2) -> np.ndarray:
    """About `count` well-knit cells of a connected graph, numbered from 0.

    Each node joins the nearest of some random ones, and then in each vote the cell that most of its neighbours are in.
    """
    rng = np.random.default_rng(0)
    seeds = rng.permutation(links.shape[0])[:count]
    cell = dijkstra(links, indices=seeds, return_predecessors=True, unweighted=True, min_only=True)[2]
    for _ in range(votes):
        tally = links @ membership(cell)
        # A large cell needs more votes, or it would swallow the rest.
        tally.data *= (np.bincount(cell).clip(1) ** -0.25)[tally.indices]
        cell = strongest(tally)
    return np.unique(cell, return_inverse=True)[1]
