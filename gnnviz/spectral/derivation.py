"""The filters that lead from a free spectral filter to the GCN layer."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.chebyshev import Response, series
from gnnviz.spectral.filters import DRAWN_POINTS, apply_filter, renormalised
from gnnviz.spectral.matrices import matrix


def wavy_gains() -> list[float]:
    """A low pass with ripples, which a short polynomial can follow only roughly."""
    frequency = np.linspace(0, 2, DRAWN_POINTS)
    return (0.85 * np.exp(-1.4 * frequency) + 0.22 * np.sin(11 * frequency)).round(3).tolist()


class Fit(NamedTuple):
    """One polynomial in two bases: the powers of λ, and the Chebyshev polynomials on [0, λmax]."""

    powers: Polynomial
    chebyshev: Chebyshev


def fit(response: Response, order: int, largest: float) -> Fit:
    chebyshev = series(response, largest or 2).cutdeg(order)
    return Fit(chebyshev.convert(kind=Polynomial), chebyshev)


class Averaging(NamedTuple):
    """One node's row of P, and its output by both routes."""

    neighbours: np.ndarray
    weights: np.ndarray
    spatial: float
    spectral: float


def averaging(graph: Graph, signal: np.ndarray, node: int) -> Averaging:
    row = matrix(graph.undirected, "P")[[node]].sorted_indices()
    filtered = apply_filter(renormalised(graph), lambda frequency: 1 - frequency, signal)
    return Averaging(row.indices, row.data, float(row.data @ signal[row.indices]), float(filtered[node]))
