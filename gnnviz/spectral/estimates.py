"""A few eigenpairs of a large graph's Laplacian, improving round by round at the cost of sparse products alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import qr

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components
from gnnviz.spectral.matrices import degrees, matrix
from gnnviz.spectral.spectra import Spectrum, ceiling, oriented

MOST_ROUNDS, SPARE_VECTORS, HIGHEST_DEGREE = 24, 8, 16
# Of the largest possible eigenvalue. Products are in single precision, which allows little better.
TOLERANCE = 2e-5
_MOST_GROWTH = 1e4


class Estimate(NamedTuple):
    """A true eigenvalue lies within `error` of each one here. `progress` is 1 in the last round."""

    spectrum: Spectrum
    error: float
    progress: float


def estimates(graph: Graph, kind: str, count: int, highest: bool = False) -> Iterator[Estimate]:
    """Subspace iteration with a Chebyshev filter (Zhou and Saad, 2007), for the `count` lowest or highest."""
    graph = graph.undirected
    top, size = ceiling(graph, kind), graph.num_nodes
    operator = matrix(graph, "L" if kind == "L" else "L_sym")
    operator = sp.csr_array(top * sp.eye_array(size) - operator if highest else operator, dtype=np.float32)
    zeros = 0 if highest or graph.signed else len(components(graph))
    basis = np.random.default_rng(0).standard_normal((size, min(size, count + SPARE_VECTORS)), np.float32)
    cutoff, count, first_error = top / 4, min(count, size), 0.0
    for number in range(1, MOST_ROUNDS + 1):
        basis = qr(_filtered(operator, basis, cutoff, top), mode="economic", overwrite_a=True, check_finite=False)[0]
        image = operator @ basis
        values, rotation = np.linalg.eigh(basis.T @ image)
        basis, cutoff = basis @ rotation, float(np.clip(values[-1], 1e-4 * top, 0.95 * top))
        values = values[:count].astype(float)
        residuals = image @ rotation[:, :count] - basis[:, :count] * values.astype(np.float32)
        error = max(float(np.linalg.norm(residuals, axis=0).max()), TOLERANCE * top)
        first_error = first_error or error
        closer = np.log(first_error / error) / np.log(first_error / (TOLERANCE * top)) if error > TOLERANCE * top else 1
        values[:zeros] = 0
        progress = float(max(number / MOST_ROUNDS, closer))
        yield Estimate(_as_spectrum(graph, kind, values.clip(0), basis[:, :count], top * highest), error, progress)
        if progress == 1:
            return


def _filtered(operator: sp.csr_array, basis: np.ndarray, cutoff: float, top: float) -> np.ndarray:
    """Frequencies below `cutoff` grow, and the others do not."""
    centre, half = (top + cutoff) / 2, (top - cutoff) / 2
    degree = int(np.clip(np.arccosh(_MOST_GROWTH) / np.arccosh(centre / half), 2, HIGHEST_DEGREE))
    twice = sp.csr_array((operator - centre * sp.eye_array(len(basis), dtype=np.float32)) * (2 / half))
    previous, current = basis, twice @ basis / 2
    for _ in range(degree - 1):
        following = twice @ current
        following -= previous
        previous, current = current, following
    return current


def _as_spectrum(graph: Graph, kind: str, values: np.ndarray, vectors: np.ndarray, mirror: float) -> Spectrum:
    """`mirror` is what the values were taken from, if the highest were asked for."""
    vectors = oriented(vectors.copy(), degrees(graph.adjacency) if kind == "L_rw" else None)
    return Spectrum(mirror - values[::-1], vectors[:, ::-1]) if mirror else Spectrum(values, vectors)
