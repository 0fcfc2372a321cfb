"""The matrices of a graph. Rows and columns follow `graph.names`."""

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import require_choice
from gnnviz.graphs.graph import Graph, require_graph

KINDS = ("A", "D", "L", "L_sym", "L_rw", "P")


def matrix(graph: Graph, kind: str = "A") -> sp.csr_array:
    """One of A, D, L = D − A, L_sym = D^-½ L D^-½, L_rw = D⁻¹ L, or GCN's P = D̃^-½ Ã D̃^-½.

    Degrees sum |weight| over outgoing edges, and in D_in over incoming ones.
    An isolated node has a zero row in every Laplacian.
    Ã adds a unit loop to each node that has none; as in PyG, D̃ sums over incoming edges.

    >>> import gnnviz
    >>> matrix(gnnviz.load("path", nodes=3), "L").toarray().tolist()
    [[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]
    """
    require_graph(graph)
    require_choice("The matrix", kind, (*KINDS, "D_in"))
    adjacency = graph.adjacency
    if kind == "A":
        return adjacency.copy()
    if kind == "P":
        return propagator(adjacency)
    degree = degrees(adjacency.T if kind == "D_in" else adjacency)
    result = sp.diags_array(degree) if kind.startswith("D") else sp.diags_array(degree) - adjacency
    if kind == "L_sym":
        result = _inverse(np.sqrt(degree)) @ result @ _inverse(np.sqrt(degree))
    elif kind == "L_rw":
        result = _inverse(degree) @ result
    result = sp.csr_array(result)
    result.eliminate_zeros()
    return result


def degrees(adjacency: sp.csr_array) -> np.ndarray:
    return abs(adjacency).sum(axis=1)


def with_loops(adjacency: sp.csr_array, weight: float = 1.0) -> sp.csr_array:
    return sp.csr_array(adjacency + sp.diags_array(weight * (adjacency.diagonal() == 0)))


def propagator(adjacency: sp.csr_array, self_loops: bool = True) -> sp.csr_array:
    looped = with_loops(adjacency) if self_loops else adjacency
    scale = _inverse(np.sqrt(degrees(looped.T)))
    return sp.csr_array(scale @ looped @ scale)


def averager(adjacency: sp.csr_array, self_loops: bool = True) -> sp.csr_array:
    """D̃⁻¹ Ã, which takes the weighted mean of each row's entries."""
    looped = with_loops(adjacency) if self_loops else adjacency
    return sp.csr_array(_inverse(degrees(looped)) @ looped)


def incidence(adjacency: sp.csr_array, scale: np.ndarray) -> sp.csr_array:
    """B with a row an edge, such that BᵀB = S⁻¹ L S⁻¹ for a symmetric adjacency and S = diag(scale).

    ‖BX‖² is then the energy of X as a sum of squares, which cannot cancel to a negative number.
    """
    upper = sp.triu(adjacency, format="coo")
    first, second = upper.coords
    root = np.sqrt(abs(upper.data) / np.where(first == second, 2, 1))
    values = np.r_[root / scale[first], -np.sign(upper.data) * root / scale[second]]
    rows = np.tile(np.arange(upper.nnz), 2)
    return sp.csr_array((values, (rows, np.r_[first, second])), shape=(upper.nnz, len(scale)))


def _inverse(values: np.ndarray) -> sp.dia_array:
    return sp.diags_array(np.divide(1, values, out=np.zeros(len(values)), where=values > 0))
