"""From the nodes of each graph of a set to one vector a graph."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gnnviz.models.sparse import SparseMatrix


class Level(NamedTuple):
    """What a pooling layer leaves: a `summary` of each graph, and the `coarser` graphs for the next layer.

    `by_node` gives the layer's state for the original nodes. `extras` are those of all levels so far.
    """

    summary: Tensor
    coarser: Any
    by_node: Callable[[], Tensor]
    extras: Mapping[str, Callable[[], Tensor]]
    penalty: Tensor | float = 0.0


def read_out(pool: SparseMatrix, states: Tensor, readout: str) -> Tensor:
    """`pool` has a row a graph, which marks its nodes."""
    if readout == "mean-max":
        return torch.cat([read_out(pool, states, "mean"), pool.largest(states)], dim=1)
    if readout == "max":
        return pool.largest(states)
    return pool @ states if readout == "sum" else (pool @ states) / pool.pattern.row_starts.diff()[:, None]
