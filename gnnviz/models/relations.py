"""Edges by kind, as relational layers see them. Each relation has an inverse, so messages flow both ways."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import UNLABELLED, Graph


def relation_names(graph: Graph) -> tuple[str, ...]:
    """The relations, then their inverses. A graph without any has one, and its inverse if it is directed."""
    relations = graph.records and graph.records.relations
    if not relations:
        return ("edge", "edge (inverse)")[: 1 + graph.directed]
    names = relations.classes + ("unnamed",) * (UNLABELLED in relations.values)
    return (*names, *(f"{name} (inverse)" for name in names))


def typed_adjacency(graph: Graph, adjacency: sp.csr_array | None = None) -> sp.csr_array:
    """Row i has an entry for each distinct (source, relation) that sends to i. Its value is the relation, from 1.

    So a column may appear twice in a row: slice this matrix, but do no arithmetic with it. Only pairs that are
    edges of `adjacency` count, which keeps dropped and held-out edges out.
    """
    adjacency = graph.adjacency if adjacency is None else adjacency
    count, nodes, records = len(relation_names(graph)), graph.num_nodes, graph.records
    if records and records.relations:
        listed = adjacency.tocoo().coords
        present = np.isin(
            np.ravel_multi_index(records.ends.T, (nodes, nodes)), np.ravel_multi_index(listed, (nodes, nodes))
        )
        (sources, targets), kinds = records.ends[present].T, records.relations.values[present] % (count // 2)
    else:
        sources, targets = adjacency.nonzero()
        kinds = np.zeros(len(sources), int)
    if count > 1:
        sources, targets, kinds = np.r_[sources, targets], np.r_[targets, sources], np.r_[kinds, kinds + count // 2]
    return _gathered(targets, sources, kinds + 1, nodes)


def with_own_relation(typed: sp.csr_array) -> sp.csr_array:
    """Each node also sends to itself, along relation 0."""
    nodes, (targets, sources) = np.arange(typed.shape[0]), typed.tocoo().coords
    return _gathered(np.r_[targets, nodes], np.r_[sources, nodes], np.r_[typed.data, 0 * nodes], len(nodes))


def senders(typed: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct (relation − 1) × nodes + source, ascending, and which of them each entry is."""
    return np.unique((typed.data.astype(np.int64) - 1) * typed.shape[1] + typed.indices, return_inverse=True)


def _gathered(targets: np.ndarray, sources: np.ndarray, kinds: np.ndarray, nodes: int) -> sp.csr_array:
    shape = nodes, nodes, int(kinds.max(initial=0)) + 1
    targets, sources, kinds = np.unravel_index(np.unique(np.ravel_multi_index((targets, sources, kinds), shape)), shape)
    return sp.csr_array((kinds, sources, np.searchsorted(targets, np.arange(nodes + 1))), (nodes, nodes))
