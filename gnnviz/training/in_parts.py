"""An exact pass over a whole graph, in which a layer that holds numbers for each edge takes a few nodes at a time."""

import copy
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.models.layer import Context, Layer, Step
from gnnviz.models.sparse import Beside, Features, SparseMatrix, Then, by_rows
from gnnviz.models.stack import Stack
from gnnviz.training.memory import entries_a_part


def in_parts(model: Stack) -> Stack:
    """The same model, for evaluation. A layer that is cut into parts keeps no attention."""
    if (most := entries_a_part(model.design)) is None:
        return model
    twin = copy.copy(model)
    vars(twin)["layers"] = [_InParts(layer, most) for layer in model.layers]
    return twin


class _InParts:
    def __init__(self, layer: Layer, most_entries: int) -> None:
        self._layer, self._most = layer, most_entries

    def step(self, x: Features, context: Context) -> Step:
        matrix = context.graph.pattern.matrix
        if matrix.nnz <= self._most:
            return self._layer.step(x, context)
        cuts = np.unique(np.r_[0, np.searchsorted(matrix.indptr, range(0, matrix.nnz, self._most)), matrix.shape[0]])
        parts = [self._part(x, context, start, stop) for start, stop in pairwise(cuts)]
        state, *memory = map(torch.cat, zip(*parts, strict=True))
        return Step(state, memory=tuple(memory) or None)

    def _part(self, x: Features, context: Context, start: int, stop: int) -> list[Tensor]:
        """The state and memory of these nodes, from a graph of them and their sources in which only they gather."""
        graph, gathered = context.graph, context.graph.pattern.matrix[start:stop]
        needed = np.zeros(graph.pattern.shape[0], bool)
        needed[start:stop] = needed[gathered.indices] = True
        nodes, local = np.flatnonzero(needed), np.cumsum(needed) - 1
        own, counts = slice(local[start], local[start] + stop - start), np.zeros(len(nodes), int)
        counts[own] = np.diff(gathered.indptr)
        first, memory = (_rows(one, nodes, graph) for one in (context.first, context.memory))
        part = graph.like(by_rows(counts, local[gathered.indices], len(nodes), gathered.data))
        step = self._layer.step(_rows(x, nodes, graph), Context(part, context.dropout, first, memory))
        return [one[own].clone() for one in (step.state, *(step.memory or ()))]


def _rows(x: Any, nodes: np.ndarray, graph: SparseMatrix) -> Any:
    """Without dropout, a `Then` changes nothing and sparse values are still those of their pattern's matrix."""
    if isinstance(x, Then):
        return _rows(x.features, nodes, graph)
    if isinstance(x, tuple):
        blocks = [_rows(one, nodes, graph) for one in x]
        return Beside(*blocks) if isinstance(x, Beside) else blocks
    if isinstance(x, SparseMatrix):
        return x.like(x.pattern.matrix[nodes])
    return None if x is None else x.index_select(0, graph.indices(nodes))
