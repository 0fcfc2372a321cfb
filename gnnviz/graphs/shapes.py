"""Plain shapes whose matrices and spectra are known in closed form."""

from typing import Any

import networkx as nx
import numpy as np

from gnnviz.graphs.graph import Graph


def _shape(network: nx.Graph, **parts: Any) -> Graph:
    return Graph.from_edges(len(network), list(network.edges), **parts)


def _circle(count: int) -> np.ndarray:
    angle = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.sin(angle), np.cos(angle)])


def path(nodes: int) -> Graph:
    along = np.linspace(-np.pi, np.pi, nodes)
    return _shape(nx.path_graph(nodes), positions=np.column_stack([along, -1.6 * np.sin(along)]))


def cycle(nodes: int) -> Graph:
    return _shape(nx.cycle_graph(nodes), positions=_circle(nodes))


def grid(side: int) -> Graph:
    row, column = np.divmod(np.arange(side * side), side)
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    return _shape(lattice, positions=np.column_stack([column, -row]).astype(float))


def star(leaves: int) -> Graph:
    return _shape(nx.star_graph(leaves), positions=np.vstack([[0, 0], _circle(leaves)]))


def barbell(bell: int, bridge: int) -> Graph:
    return _shape(nx.barbell_graph(bell, bridge))


def tree(branches: int, depth: int) -> Graph:
    return _shape(nx.balanced_tree(branches, depth))
