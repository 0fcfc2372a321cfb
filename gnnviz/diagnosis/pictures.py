"""What there is to see of each layer of a trace."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnnviz.analysis.frequencies import Bands
from gnnviz.analysis.projection import RelativeProjection
from gnnviz.analysis.smoothing import ALL_ZERO, rescaled
from gnnviz.analysis.spread import CollapseOrder, compared_nodes, similarities
from gnnviz.models.trace import Trace
from gnnviz.models.undefined import Undefined


class Picture(NamedTuple):
    """`points` is None for a linear trace, whose `collapse_path` has all layers' at once."""

    points: np.ndarray | None
    similarity: np.ndarray
    bands: np.ndarray


def pictures(trace: Trace, order: CollapseOrder) -> Iterator[Picture | Undefined]:
    """Also tells `order` how far each node is from collapse, on the scale of the projection."""
    projection, bands, compared = RelativeProjection(trace), Bands(trace.limit), compared_nodes(trace.graph)
    for raw in trace.states():
        state, scale = rescaled(raw)
        if isinstance(scale, Undefined) or not state.any():
            order.note(np.full(len(state), np.nan if isinstance(scale, Undefined) else 0.0))
            yield scale if isinstance(scale, Undefined) else ALL_ZERO
            continue
        order.note(trace.limit.departures(state) * (scale if trace.linear else 1 / projection.size(state)))
        points = None if trace.linear else projection.advance(state)
        yield Picture(points, similarities(state[compared]).astype(np.float32), bands.shares(state))
