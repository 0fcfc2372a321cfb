"""How a state's energy is shared among bands of graph frequency."""

import numpy as np
import scipy.sparse as sp

from gnnviz.models.limit import Limit

BAND_EDGES = np.linspace(0, 2, 21)
EXACT_UP_TO = 1000
_MOMENTS, _SKETCH_COLUMNS, _SKETCH_ENTRIES = 64, 32, 700_000


class Bands:
    """Exact on small graphs. On others, an estimate from Chebyshev moments of a few random mixtures of columns."""

    def __init__(self, limit: Limit) -> None:
        self._root_mass, count = np.sqrt(limit.mass)[:, None], len(limit.mass)
        self.exact = count <= EXACT_UP_TO
        if self.exact:
            frequencies, self._waves = np.linalg.eigh(limit.normalised.toarray())
            self._band = np.digitize(frequencies + 1e-9, BAND_EDGES[1:-1])
        else:
            self._doubled = sp.csr_array(2 * (limit.normalised - sp.eye_array(count)), dtype=np.float32)
            self._windows = _windows()

    def shares(self, state: np.ndarray) -> np.ndarray:
        """They sum to 1, or for a zero state to 0."""
        if self.exact:
            amplitudes = self._waves.T @ (self._root_mass * state)
            energy = np.bincount(self._band, np.sum(amplitudes**2, axis=1), len(BAND_EDGES) - 1)
        else:
            energy = np.maximum(self._windows @ self._moments(state), 0)
        return energy / (energy.sum() or 1)

    def _moments(self, state: np.ndarray) -> np.ndarray:
        if state.shape[1] > (columns := int(np.clip(_SKETCH_ENTRIES // len(state), 4, _SKETCH_COLUMNS))):
            state = state @ np.random.default_rng(0).normal(size=(state.shape[1], columns))
        previous = (self._root_mass * state / (abs(state).max() or 1)).astype(np.float32)
        current, products = self._doubled @ previous / 2, []
        for _ in range(_MOMENTS // 2):
            products.append((np.vdot(previous, previous), np.vdot(previous, current)))
            previous, current = current, self._doubled @ current - previous
        # T₂ₖ = 2 Tₖ² − T₀ and T₂ₖ₊₁ = 2 Tₖ Tₖ₊₁ − T₁, so each product gives two moments.
        return (2 * np.array(products) - products[0]).ravel()


def _windows() -> np.ndarray:
    """A row a band: the Chebyshev series of its indicator, with Jackson's damping so that it stays positive."""
    order, angles, step = np.arange(_MOMENTS), np.arccos(BAND_EDGES - 1)[:, None], np.pi / (_MOMENTS + 1)
    integral = angles * np.sinc(order * angles / np.pi) * np.where(order, 2, 1) / np.pi
    damping = ((_MOMENTS + 1 - order) * np.cos(step * order) + np.sin(step * order) / np.tan(step)) / (_MOMENTS + 1)
    return (integral[:-1] - integral[1:]) * damping
