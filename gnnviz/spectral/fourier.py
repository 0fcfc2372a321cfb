"""The graph Fourier transform: a signal's coordinates along the eigenvectors of L_sym."""

from typing import NamedTuple

import numpy as np

from gnnviz.spectral.spectra import Spectrum


class Transform(NamedTuple):
    """`errors[k]` is ‖x − x_k‖ / ‖x‖, for x_k rebuilt from the k lowest frequencies."""

    basis: np.ndarray
    coefficients: np.ndarray
    errors: np.ndarray

    def rebuilt(self, count: int) -> np.ndarray:
        return self.basis[:, :count] @ self.coefficients[:count]


def transform(found: Spectrum, signal: np.ndarray) -> Transform:
    """`found` may hold only the lowest eigenpairs."""
    coefficients = found.eigenvectors.T @ signal
    outside = np.sum((signal - found.eigenvectors @ coefficients) ** 2)
    # Summed from the far end: subtracting from the total would lose the small errors to rounding.
    missing = np.r_[np.cumsum(coefficients[::-1] ** 2)[::-1], 0] + outside
    return Transform(found.eigenvectors, coefficients, np.sqrt(missing / (missing[0] or 1)))
