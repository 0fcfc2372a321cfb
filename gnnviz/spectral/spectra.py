"""Eigenvalues and eigenvectors, always of the undirected form of a graph."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackError, aslinearoperator, eigsh, splu

from gnnviz.errors import InputError, require_choice, require_flag, require_whole
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.graphs.statistics import components
from gnnviz.spectral.matrices import degrees, matrix

LAPLACIANS = ("L_sym", "L", "L_rw")
LARGEST_FULL = 5000
MOST_PARTIAL = 256
_DENSE_UP_TO = 1000
_MOST_FACTORISED = 2_000_000  # entries. The factors of a well-knit graph are nearly dense.


class Spectrum(NamedTuple):
    """Ascending eigenvalues. Column i of `eigenvectors` has length 1 and belongs to eigenvalue i."""

    eigenvalues: np.ndarray
    eigenvectors: np.ndarray

    def repeats(self, index: int) -> int:
        """The multiplicity of an eigenvalue, among those computed."""
        return int(self.multiplicities()[index])

    def multiplicities(self) -> np.ndarray:
        """For each eigenvalue, how many of those computed equal it."""
        values = self.eigenvalues
        apart = np.diff(values) > 1e-8 * abs(values[1:]) + 1e-12 * abs(values).max()
        group = np.r_[0, np.cumsum(apart)]
        return np.bincount(group)[group]


def spectrum(graph: Graph, kind: str = "L_sym", *, k: int | None = None, highest: bool = False) -> Spectrum:
    """All eigenpairs of A, L, L_sym, L_rw or P, or with `k` the k lowest or `highest`.

    Each eigenvector lives on one component, and the first of its largest entries is positive.

    >>> import gnnviz
    >>> spectrum(gnnviz.load("cycle", nodes=4), "L").eigenvalues.round(9).tolist()
    [0.0, 2.0, 2.0, 4.0]
    """
    require_graph(graph)
    require_choice("The matrix", kind, ("A", "L", "L_sym", "L_rw", "P"))
    require_flag("highest", highest)
    if k is not None:
        require_whole("k", k, 1, MOST_PARTIAL)
    elif graph.num_nodes > LARGEST_FULL:
        raise InputError(f"A full spectrum is limited to {LARGEST_FULL:,} nodes. Pass k for the k lowest eigenvalues.")
    return _decompose(graph.undirected, kind, min(k or graph.num_nodes, graph.num_nodes), bool(highest and k))


def ceiling(graph: Graph, kind: str) -> float:
    """No eigenvalue of this matrix is larger."""
    return {"A": 1, "L": 2}.get(kind, 0) * float(degrees(graph.undirected.adjacency).max()) or 2.0


@lru_cache(maxsize=4)
def _decompose(graph: Graph, kind: str, count: int, highest: bool) -> Spectrum:
    if kind == "L_rw":
        values, vectors = _decompose(graph, "L_sym", count, highest)
        return _frozen(values, oriented(vectors.copy(), degrees(graph.adjacency)))
    operator = matrix(graph, kind)
    groups, top, noise = components(graph), ceiling(graph, kind), 1e-13 * abs(operator.data).max(initial=0)
    if highest:  # the lowest of top·I − M, which like a Laplacian has no negative eigenvalue
        operator = sp.csr_array(top * sp.eye_array(graph.num_nodes) - operator)
    pairs = [_lowest(operator[nodes][:, nodes], count, highest or kind.startswith("L")) for nodes in groups]
    values = np.concatenate([found for found, _ in pairs])
    values = top - values if highest else values
    values[abs(values) < noise] = 0
    order = np.argsort(-values if highest else values, kind="stable")
    column_of = np.argsort(order)
    vectors, start = np.zeros((graph.num_nodes, count)), 0
    for nodes, (found, basis) in zip(groups, pairs, strict=True):
        columns = column_of[start : start + len(found)]
        vectors[np.ix_(nodes, columns[columns < count])] = basis[:, columns < count]
        start += len(found)
    ascending = slice(None, None, -1 if highest else 1)
    return _frozen(values[order[:count]][ascending], oriented(vectors, None)[:, ascending])


def _frozen(values: np.ndarray, vectors: np.ndarray) -> Spectrum:
    for shared in (values, vectors):
        shared.setflags(write=False)
    return Spectrum(values, vectors)


def oriented(vectors: np.ndarray, degree: np.ndarray | None) -> np.ndarray:
    """In place. With the degrees, those of L_sym become those of L_rw, which has the same eigenvalues: D^-½ v."""
    if degree is not None:
        vectors /= np.sqrt(np.where(degree > 0, degree, 1))[:, None]
        vectors /= np.linalg.norm(vectors, axis=0)
    size = abs(vectors)
    vectors *= np.sign(vectors[(size >= size.max(axis=0) - 1e-9).argmax(axis=0), np.arange(vectors.shape[1])])
    return vectors


def _lowest(block: sp.csr_array, count: int, is_laplacian: bool) -> tuple[np.ndarray, np.ndarray]:
    size = block.shape[0]
    if size <= _DENSE_UP_TO or count > MOST_PARTIAL:
        values, vectors = np.linalg.eigh(block.toarray())
        return values[:count], vectors[:, :count]
    bound = float(abs(block).sum(axis=1).max())
    with suppress(ArpackError):
        if found := _by_lanczos(block, count, bound):
            return found
    # Lanczos fails on long, thin graphs and on very symmetric ones, and both kinds factorise cheaply.
    if block.nnz > _MOST_FACTORISED:
        raise InputError(
            "These eigenvalues lie too close together to be computed on a graph this large. Ask for fewer."
        )
    return _by_inverse_iteration(block, count, bound * (1e-8 if is_laplacian else 1.001), 1e-10 * bound)


def _by_inverse_iteration(
    block: sp.csr_array, count: int, shift: float, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """`shift` makes the block positive definite."""
    shifted = (block + shift * sp.eye_array(block.shape[0])).tocsc()
    factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    basis = np.random.default_rng(0).normal(size=(block.shape[0], 2 * count + 16))
    for _ in range(500):
        basis = np.linalg.qr(factors.solve(basis))[0]
        values, rotation = np.linalg.eigh(basis.T @ (block @ basis))
        basis = basis @ rotation
        values, vectors = values[:count], basis[:, :count]
        if abs(block @ vectors - vectors * values).max() < tolerance:
            return values, vectors
    raise InputError("These eigenvalues lie too close together to be computed. Try the lowest ones of L_sym.")


def _by_lanczos(block: sp.csr_array, count: int, bound: float) -> tuple[np.ndarray, np.ndarray] | None:
    """None if a copy of a repeated eigenvalue was missed, as it can be from a single starting vector."""
    first, second = np.random.default_rng(0).normal(size=(2, block.shape[0]))
    # Shifted away from 0, where ARPACK's relative tolerance cannot be met.
    shifted = block + 2 * bound * sp.eye_array(block.shape[0])
    values, vectors = eigsh(shifted, count, which="SA", v0=first, ncv=2 * count + 40, maxiter=80)
    rest = aslinearoperator(shifted) + aslinearoperator(2 * bound * vectors) @ aslinearoperator(vectors.T)
    (lowest_left,), _ = eigsh(rest, 1, which="SA", v0=second, ncv=60, maxiter=80, tol=1e-10)
    if lowest_left < values.max() - 1e-9 * bound:
        return None
    return np.einsum("ij,ij->j", vectors, block @ vectors), vectors
