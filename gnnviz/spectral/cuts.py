"""The spectral gap and the Fiedler cut, and how they move when edges are added or cut."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import require_choice
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.graphs.statistics import components
from gnnviz.spectral.estimates import Estimate, estimates
from gnnviz.spectral.matrices import degrees
from gnnviz.spectral.spectra import LAPLACIANS, Spectrum, spectrum


class Cut(NamedTuple):
    """`vector` is zero outside `nodes`, and its sign gives the side. `edges` join the sides.

    `conductance` is their weight over the lighter side's total degree. `eigenvalues` are the lowest few.
    """

    gap: float
    vector: np.ndarray
    nodes: np.ndarray
    edges: np.ndarray
    conductance: float
    eigenvalues: np.ndarray


def fiedler_cut(graph: Graph, kind: str = "L_sym") -> Cut:
    """Split the largest component by the eigenvector of its second eigenvalue. Weights count by magnitude.

    >>> import gnnviz
    >>> fiedler_cut(gnnviz.load("path", nodes=4)).edges.tolist()
    [[1, 2]]
    """
    require_graph(graph)
    require_choice("The Laplacian", kind, LAPLACIANS)
    return cut_among(graph, components(graph)[0], kind)


def cut_among(graph: Graph, nodes: np.ndarray, kind: str, lowest: int = 6) -> Cut:
    """`nodes` are whole components. If they are several, the gap is 0 and the cut parts the largest from the rest."""
    part = _part(graph, nodes)
    return _cut(graph, nodes, part, spectrum(part, kind, k=lowest))


def estimated_cuts(graph: Graph, nodes: np.ndarray, kind: str, lowest: int = 6) -> Iterator[tuple[Cut, Estimate]]:
    """`cut_among` for a large graph: ever better cuts, each with the estimate that it comes from."""
    part = _part(graph, nodes)
    return ((_cut(graph, nodes, part, one.spectrum), one) for one in estimates(part, kind, lowest))


def _part(graph: Graph, nodes: np.ndarray) -> Graph:
    return Graph(abs(graph.undirected.adjacency[nodes][:, nodes]), tuple(map(str, nodes.tolist())))


def _cut(graph: Graph, nodes: np.ndarray, part: Graph, found: Spectrum) -> Cut:
    values, vectors = found
    pieces, inner = components(part), vectors[:, min(1, len(nodes) - 1)]
    if len(pieces) > 1:
        inner = np.where(np.isin(np.arange(len(nodes)), pieces[0]), 1, -1) / np.sqrt(len(nodes))
    vector = np.zeros(graph.num_nodes)
    vector[nodes] = inner = np.where(abs(inner) < 1e-10, 0, inner)
    side, ends, degree = inner > 0, part.edges, degrees(part.adjacency)
    crossing = side[ends[:, 0]] != side[ends[:, 1]]
    lighter = min(degree[side].sum(), degree[~side].sum())
    conductance = float(part.weights[crossing].sum() / lighter) if lighter else 0.0
    return Cut(float(values[1]) if len(nodes) > 1 else 0.0, vector, nodes, nodes[ends[crossing]], conductance, values)


def toggled(graph: Graph, pairs: Iterable[Sequence[int]]) -> Graph:
    """The bare undirected graph, with each pair cut if it is joined, and otherwise joined at the median weight."""
    graph = graph.undirected
    weight = float(np.median(abs(graph.weights))) if graph.num_edges else 1.0
    change = sp.dok_array(graph.adjacency.shape)
    for first, second in pairs:
        change[first, second] = change[second, first] = -graph.adjacency[first, second] or weight
    return Graph(sp.csr_array(graph.adjacency + change.tocsr()), graph.names)


def cut_after(graph: Graph, edited: Graph, kind: str) -> Cut:
    return cut_among(edited, compared_part(graph, edited), kind)


def compared_part(graph: Graph, edited: Graph) -> np.ndarray:
    """The largest component of `graph` and whatever the edits join to it, so that the gaps can be compared."""
    inside = np.zeros(graph.num_nodes, bool)
    inside[components(graph)[0]] = True
    return np.sort(np.concatenate([one for one in components(edited) if inside[one].any()]))
