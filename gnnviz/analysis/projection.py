"""Linear projections of states."""

from itertools import islice

import numpy as np
from scipy.linalg import orthogonal_procrustes

from gnnviz.models.trace import Trace

REFERENCE_LAYER = 3
# Rows that differ as much as they are long then spread about as widely as a linear path's reference layer.
RELATIVE_ZOOM = 2.5


def principal_axes(state: np.ndarray, count: int) -> np.ndarray:
    """The leading principal directions as columns, padded with zeros when there are fewer."""
    centred = state - state.mean(axis=0)
    # Subspace iteration: a handful of thin products in place of a full decomposition.
    basis = start = np.random.default_rng(0).normal(size=(state.shape[1], count + 8))
    for _ in range(6):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    axes = basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2][:count].T
    axes *= np.where(start[:, 0] @ axes < 0, -1, 1)  # so that similar states get similar colours
    return np.pad(axes, ((0, 0), (0, count - axes.shape[1])))


def _main_nodes(trace: Trace) -> np.ndarray | slice:
    """Small components never mix with the rest, and would otherwise claim the axes."""
    sizes = np.bincount(trace.limit.component)
    return trace.limit.component == sizes.argmax() if sizes.max() > sizes.sum() / 2 else slice(None)


def collapse_path(trace: Trace) -> np.ndarray:
    """Three coordinates for each node at each layer of a linear trace: an array (layers + 1, nodes, 3).

    Rows are divided by the limit's profile, so that a component collapses to a point rather than a line. The
    axes are those of an early layer and, like the scale, are the same at every layer: shrinking is real.
    """
    assert trace.linear
    divisor, early = trace.limit.divisor, min(REFERENCE_LAYER, trace.layers)
    reference = next(islice(trace.states(), early, None)) / divisor
    projected = next(trace.states()) @ principal_axes(reference[_main_nodes(trace)], 3)
    path = np.stack([state / divisor for state in trace.linear(projected)])
    path -= path[early].mean(axis=0)
    return (path / (np.sqrt(path[early].var(axis=0).max()) or 1)).astype(np.float32)


class RelativeProjection:
    """Three coordinates for each node, when each layer has axes and a scale of its own.

    Rows are measured against their own typical length, so the picture shrinks as they become alike and not as
    they become small. Each layer's principal axes are turned to match the layer before.
    """

    def __init__(self, trace: Trace) -> None:
        self._divisor, self._main = trace.limit.divisor, _main_nodes(trace)
        self._previous: np.ndarray | None = None

    def size(self, state: np.ndarray) -> float:
        rows = (state / self._divisor)[self._main]
        return float(np.sqrt(np.vdot(rows, rows) / len(rows))) or 1.0

    def advance(self, state: np.ndarray) -> np.ndarray:
        rows = state / (self._divisor * self.size(state))
        points = rows @ principal_axes(rows[self._main], 3)
        points -= points[self._main].mean(axis=0)
        if self._previous is not None:
            points = points @ orthogonal_procrustes(points[self._main], self._previous[self._main])[0]
        self._previous = points
        return (RELATIVE_ZOOM * points).astype(np.float32)
