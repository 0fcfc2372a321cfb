"""Stand-in classes for a graph that has none."""

from dataclasses import replace
from functools import lru_cache

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.cells import cells, membership, strongest
from gnnviz.graphs.graph import UNLABELLED, Graph, Labels
from gnnviz.graphs.portion import is_large
from gnnviz.graphs.statistics import components

MOST_CLASSES, CELLS, VOTES = 10, 600, 3


def _louvain(links: sp.csr_array) -> list[set[int]]:
    network = nx.from_scipy_sparse_array(links)
    groups = nx.community.louvain_communities(network, seed=0)
    return list(nx.community.kernighan_lin_bisection(network, seed=0)) if len(groups) == 1 < len(network) else groups


def _louvain_of_cells(graph: Graph) -> list[set[int]]:
    """Louvain's first pass would take minutes, so cells stand in for it. Only the largest components are looked at."""
    pieces = components(graph)[:MOST_CLASSES]
    nodes, found = np.concatenate(pieces), [np.full(1, -1)]
    links = abs(graph.undirected.adjacency)
    for piece in pieces:
        count = CELLS * len(piece) // len(nodes)
        cell = cells(links[piece][:, piece], count, VOTES) if min(count, len(piece)) > 1 else np.zeros(len(piece), int)
        found.append(cell + found[-1].max() + 1)
    members = membership(cell := np.concatenate(found[1:]))
    links = links[nodes][:, nodes]
    between = sp.csr_array(members.T @ (links @ members))
    between.setdiag(between.diagonal() / 2)  # NetworkX counts a loop twice
    of_cell = {one: index for index, group in enumerate(_louvain(between)) for one in group}
    community = np.array([of_cell[one] for one in range(len(of_cell))])[cell]
    for _ in range(VOTES):  # a cell holds some strays, which go over to their neighbours' community
        community = strongest(links @ membership(community) + 1e-9 * membership(community))
    return [set(nodes[community == one].tolist()) for one in np.unique(community)]


@lru_cache(maxsize=8)
def _communities(graph: Graph) -> Labels:
    groups = _louvain_of_cells(graph) if is_large(graph) else _louvain(abs(graph.undirected.adjacency))
    largest = sorted(groups, key=lambda group: (-len(group), min(group)))[:MOST_CLASSES]
    values = np.full(graph.num_nodes, UNLABELLED)
    for index, group in enumerate(largest):
        values[list(group)] = index
    return Labels(values, tuple(f"Community {index + 1}" for index in range(len(largest))))


def labelled_by_community(graph: Graph) -> Graph:
    """Label the ten largest Louvain communities; a graph that is one community is cut in two."""
    return replace(graph, labels=_communities(graph), split=None)
