"""Chebyshev series in a Laplacian: functions of a matrix from sparse products alone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.polynomial import Chebyshev

Response = Callable[[np.ndarray], np.ndarray]
HIGHEST_ORDER = 160
_NEGLIGIBLE = 1e-13


def series(response: Response, top: float = 2.0) -> Chebyshev:
    """g on [0, top], without the terms that are only rounding errors."""
    full = Chebyshev.interpolate(lambda frequency: response(frequency) + 0 * frequency, HIGHEST_ORDER, [0, top])
    sizes = np.abs(full.coef)
    full.coef[sizes < _NEGLIGIBLE * sizes.max()] = 0
    return full.trim()


def terms(laplacian: sp.csr_array, signal: np.ndarray, top: float = 2.0) -> Iterator[np.ndarray]:
    """T_k(2L / top − I) x for k = 0, 1, 2, …, at one product with L each."""
    yield signal
    previous, current = signal, (2 / top) * (laplacian @ signal) - signal
    while True:
        yield current
        previous, current = current, (4 / top) * (laplacian @ current) - 2 * current - previous


def partial_sums(laplacian: sp.csr_array, polynomial: Chebyshev, signal: np.ndarray) -> Iterator[np.ndarray]:
    """The filtered signal at order 0, 1, 2, …, up to the polynomial's own."""
    total = np.zeros(signal.shape)
    for weight, term in zip(polynomial.coef, terms(laplacian, signal, polynomial.domain[1]), strict=False):
        yield (total := total + weight * term)


class Truncations(NamedTuple):
    """A row for each order from 0: the output, the largest error in gain, and the output's error relative to ‖x‖."""

    outputs: np.ndarray
    gain_errors: np.ndarray
    output_errors: np.ndarray


def truncations(laplacian: sp.csr_array, response: Response, signal: np.ndarray, highest: int) -> Truncations:
    """What is lost when the series of g is cut at each order up to `highest`."""
    whole, frequency, outputs = series(response), np.linspace(0, 2, 801), list[np.ndarray]()
    for exact in partial_sums(laplacian, whole, signal):
        if len(outputs) <= highest:
            outputs.append(exact)
    stacked = np.array(outputs + [exact] * (highest + 1 - len(outputs)))
    gain = response(frequency)
    gain_errors = [abs(whole.cutdeg(order)(frequency) - gain).max() for order in range(highest + 1)]
    size = np.linalg.norm(signal) or 1
    return Truncations(stacked, np.array(gain_errors), np.linalg.norm(stacked - exact, axis=1) / size)
