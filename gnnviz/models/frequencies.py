"""The parts of L_sym's spectrum that spectral layers are built on."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackError, eigsh

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.matrices import matrix
from gnnviz.spectral.spectra import spectrum

RESPONSE_POINTS = 101
_DENSE_UP_TO = 300
_SAME = 1e-8


def as_graph(adjacency: sp.csr_array) -> Graph:
    return Graph(sp.csr_array(adjacency, copy=True), ("",) * adjacency.shape[0], directed=True).undirected


def laplacian(adjacency: sp.csr_array) -> sp.csr_array:
    """L_sym of the undirected form."""
    return matrix(as_graph(adjacency), "L_sym")


def largest_frequency(l_sym: sp.csr_array) -> float:
    """λmax, or its bound 2 for a graph without edges and where it is too slow to find."""
    if l_sym.nnz and l_sym.shape[0] <= _DENSE_UP_TO:
        return float(np.linalg.eigvalsh(l_sym.toarray())[-1])
    if l_sym.nnz:
        start = np.random.default_rng(0).normal(size=l_sym.shape[0])
        with suppress(ArpackError):
            return float(eigsh(l_sym, 1, which="LA", v0=start, maxiter=30, tol=1e-5, return_eigenvectors=False)[0])
    return 2.0


def lowest_modes(adjacency: sp.csr_array, count: int) -> tuple[np.ndarray, sp.csr_array]:
    """The `count` lowest eigenvalues of each component, and a row for each one's eigenvector.

    Counting by component keeps a graph's many small pieces from using up the count with their zeros. A repeated
    eigenvalue is kept whole or not at all, since part of its space would depend on the order of the nodes.
    """
    frequencies, blocks = [], []
    for nodes, values, vectors in _by_component(as_graph(adjacency), count + 1):
        kept = values < (values[:, count:] - _SAME if values.shape[1] > count else np.inf)
        columns = nodes[kept.nonzero()[0]]
        starts = np.arange(len(columns) + 1) * nodes.shape[1]
        blocks.append(
            sp.csr_array((vectors.mT[kept].ravel(), columns.ravel(), starts), (len(columns), adjacency.shape[0]))
        )
        frequencies.append(values[kept])
    return np.concatenate(frequencies).clip(0, 2), sp.vstack(blocks, format="csr")


def _by_component(graph: Graph, count: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Nodes, eigenvalues and eigenvectors, stacked for the components of each size."""
    component = connected_components(graph.adjacency, directed=False)[1]
    sizes, l_sym = np.bincount(component)[component], matrix(graph, "L_sym")
    order = np.lexsort((component, sizes))
    for size, start, total in zip(*np.unique(sizes[order], return_index=True, return_counts=True), strict=True):
        nodes = order[start : start + total].reshape(-1, size)
        if size > _DENSE_UP_TO:
            found = [spectrum(as_graph(graph.adjacency[one][:, one]), "L_sym", k=count) for one in nodes]
            values, vectors = (np.stack([one[part] for one in found]) for part in range(2))
        else:
            listed, dense = l_sym[nodes.ravel()][:, nodes.ravel()].tocoo(), np.zeros((total, size))
            dense[listed.row, listed.col % size] = listed.data
            values, vectors = np.linalg.eigh(dense.reshape(-1, size, size))
        yield nodes, values[:, :count], vectors[:, :, :count]
