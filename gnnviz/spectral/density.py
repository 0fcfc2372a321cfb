"""How eigenvalues, or a signal's energy, are spread over frequency: exactly, or estimated without eigenvectors."""

from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.fft import dct
from scipy.sparse.linalg import eigsh

from gnnviz.spectral.chebyshev import terms
from gnnviz.spectral.spectra import Spectrum

MOMENTS, PROBES, PROBED_ENTRIES = 160, 12, 240_000
BANDS = 41  # odd, so that the common eigenvalue 1 lies inside a band and not on a border
_POINTS = 2048


class Density(NamedTuple):
    """A `mass` at each of the `frequencies`, which lie between 0 and `top`."""

    frequencies: np.ndarray
    mass: np.ndarray
    exact: bool
    top: float = 2.0

    def scaled(self, gain: np.ndarray) -> Density:
        """A signal's energy after a filter with this gain at each of the frequencies."""
        return self._replace(mass=self.mass * gain**2)

    def in_bands(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the mass of each band."""
        mass, edges = np.histogram(self.frequencies.clip(0, self.top), BANDS, (0, self.top), weights=self.mass)
        return (edges[:-1] + edges[1:]) / 2, mass.clip(0)  # NumPy's running sums can leave a tiny negative

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Each distinct frequency with its mass, which no longer depends on the choice of eigenvectors."""
        distinct, group = np.unique(self.frequencies.round(8), return_inverse=True)
        return distinct, np.bincount(group, self.mass)


def counted(eigenvalues: np.ndarray, top: float = 2.0) -> Density:
    return Density(eigenvalues, np.ones(len(eigenvalues)), True, top)


def energy(found: Spectrum, signal: np.ndarray) -> Density:
    return Density(found.eigenvalues, (found.eigenvectors.T @ signal) ** 2, True)


def estimated_energy(laplacian: sp.csr_array, signal: np.ndarray, top: float = 2.0) -> Density:
    """The kernel polynomial method, with Jackson's damping, which keeps every mass positive."""
    moments, previous = np.empty(MOMENTS + 1), signal
    # T_2k = 2 T_k² − T_0 and T_2k−1 = 2 T_k T_k−1 − T_1, so each product with L gives two moments.
    for order, term in enumerate(islice(terms(laplacian, signal, top), MOMENTS // 2 + 1)):
        square, cross = np.vdot(term, term), np.vdot(term, previous)
        moments[2 * order] = 2 * square - moments[0] if order else square
        if order:
            moments[2 * order - 1] = 2 * cross - moments[1] if order > 1 else cross
        previous = term
    orders, angle = np.arange(MOMENTS + 1), np.pi / (MOMENTS + 2)
    damping = ((MOMENTS + 2 - orders) * np.cos(angle * orders) + np.sin(angle * orders) / np.tan(angle)) / (MOMENTS + 2)
    points = np.cos(np.pi * (np.arange(_POINTS) + 0.5) / _POINTS)
    return Density(top * (points + 1) / 2, (dct(moments * damping, 3, _POINTS) / _POINTS).clip(0), False, top)


def estimated_density(laplacian: sp.csr_array, top: float = 2.0) -> Density:
    """Random signs hold, on average, one unit of energy for each eigenvalue."""
    # The error falls with the nodes as it does with the probes.
    count = int(np.clip(PROBED_ENTRIES // laplacian.shape[0], 1, PROBES))
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (laplacian.shape[0], count))
    return estimated_energy(laplacian, probes / np.sqrt(count), top)


def largest_eigenvalue(laplacian: sp.csr_array) -> float:
    """To about four digits, or three past a million entries, for a matrix too large to decompose."""
    if not laplacian.nnz:
        return 0.0
    start = np.random.default_rng(0).normal(size=laplacian.shape[0])
    tolerance = 1e-2 if laplacian.nnz > 1_000_000 else 1e-4  # of the residual: the eigenvalue is far closer
    return float(eigsh(laplacian, 1, which="LA", v0=start, ncv=40, tol=tolerance, return_eigenvectors=False)[0])
