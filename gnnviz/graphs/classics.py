"""Small real graphs that ship inside NetworkX and scikit-learn."""

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels
from gnnviz.late import late


def karate() -> Graph:
    """Unweighted, as in the literature; NetworkX's copy carries weights."""
    club = nx.karate_club_graph()
    labels = Labels.encode([faction for _, faction in club.nodes(data="club")])
    return Graph.from_edges(len(club), list(club.edges), labels=labels)


def les_miserables() -> Graph:
    novel = nx.les_miserables_graph()
    return Graph(nx.to_scipy_sparse_array(novel, dtype=float), tuple(novel))


def digits(neighbours: int) -> Graph:
    pixels, digit = late("sklearn.datasets").load_digits(return_X_y=True)
    # Pixels are integers, so distances are exact and a stable sort breaks their ties alike everywhere.
    distance = (pixels**2).sum(axis=1) - 2 * pixels @ pixels.T
    np.fill_diagonal(distance, np.inf)
    nearest = np.argsort(distance, axis=1, kind="stable")[:, :neighbours]
    edges = np.column_stack([np.repeat(np.arange(len(digit)), neighbours), nearest.ravel()])
    labels = Labels(digit, tuple(f"Digit {value}" for value in range(10)))
    return Graph.from_edges(len(digit), edges, features=sp.csr_array(pixels / 16), labels=labels)
