"""A graph as it grows: its nodes in breadth-first order, each with its edges to the nodes just before it."""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph, Labels, Members, Split
from gnnviz.graphs.splits import folds, one_class

LARGEST_MEMBER = 128


def growth_split(graph: Graph, fold: int, seed: int) -> Split:
    if graph.members is None:
        raise InputError("Generating graphs needs a set of graphs to learn from, such as Motifs or MUTAG.")
    if (largest := np.diff(graph.members.offsets).max()) > LARGEST_MEMBER:
        raise InputError(f"The generator learns from graphs of up to {LARGEST_MEMBER} nodes, and one has {largest:,}.")
    return folds(one_class(np.ones(graph.num_graphs, bool)), fold, seed)


def growth_rows(graph: Graph, seed: int) -> list[np.ndarray]:
    """For each member, in one random order: entry (i, j) says that node i + 1 is joined to node i − j.

    Only the component of the first node is grown. Its last row is empty, which is how a graph ends.
    """
    assert graph.members
    offsets, count, rng = graph.members.offsets, graph.num_nodes, np.random.default_rng(seed)
    owner = graph.members.nodes_of(np.arange(graph.num_graphs))[1]
    shuffled = np.lexsort((rng.random(count), owner))
    joined = sp.csr_array(graph.undirected.adjacency[shuffled][:, shuffled] != 0).sorted_indices()
    # One search serves all members: it starts from an extra node that leads to the first of each.
    starts, columns = np.r_[joined.indptr, joined.nnz + graph.num_graphs], np.r_[joined.indices, offsets[:-1]]
    rooted = sp.csr_array((np.ones(len(columns)), columns, starts), (count + 1, count + 1))
    order = breadth_first_order(rooted, count, return_predecessors=False)[1:]
    order = order[np.argsort(owner[order], kind="stable")]
    later, earlier = sp.tril(joined[order][:, order], -1).coords
    rows = np.zeros((len(order), (later - earlier).max(initial=1)), bool)
    rows[later - 1, later - earlier - 1] = True
    return [rows[start:end] for start, end in pairwise(np.r_[0, np.cumsum(np.bincount(owner[order]))])]


def grown_graphs(rows: np.ndarray) -> Graph:
    """The set whose members have these `growth_rows`, padded with empty ones. Nodes are in the order they grew."""
    sizes = 1 + rows.any(axis=2).sum(axis=1)
    offsets = np.r_[0, np.cumsum(sizes)]
    member, row, back = np.nonzero(rows)
    edges = np.column_stack([row + 1, row - back]) + offsets[member, None]
    members = Members(offsets, Labels.unknown(len(rows)))
    return Graph.from_edges(int(offsets[-1]), edges, members=members, title="Generated graphs")
