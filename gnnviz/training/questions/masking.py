"""A trained stack as PyG's explainers expect a model: their edge masks act in `MessagePassing.propagate`.

A layer's fast `step` never calls that. So a layer that multiplies by its operator is handed one that does, and the
others run the forward pass that they inherit from PyG.
"""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from gnnviz.models.dropout import Dropout
from gnnviz.models.layer import Context, Step
from gnnviz.models.sparse import parts_of
from gnnviz.models.stack import Batch, Stack


class _Operator(MessagePassing):
    def __init__(self, edges: Tensor, values: Tensor) -> None:
        super().__init__()
        self._edges, self._values = edges, values

    def __matmul__(self, x: Tensor) -> Tensor:
        return self.propagate(self._edges, x=x, weight=self._values)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        return weight[:, None] * x_j


class Maskable(nn.Module):
    """A mask has an entry for each column of `edge_index`. As in PyG, self-loops are never masked.

    With `both_ways`, an edge is listed once, and its entry acts on the messages in both directions. A message
    is multiplied by its entry raised to `power`.
    """

    def __init__(self, stack: Stack, batch: Batch, both_ways: bool = False, power: float = 1.0) -> None:
        super().__init__()
        self.stack, self._batch, pattern = deepcopy(stack), batch, batch.graph.pattern
        edges = torch.stack([pattern.columns.long(), pattern.rows])
        is_loop = (edges[0] == edges[1]).cpu().numpy()
        loops_last = batch.graph.indices(np.argsort(is_loop, kind="stable"))
        self._edges, self._values = edges[:, loops_last], batch.graph.values[loops_last]
        self.edge_index = self._edges[:, : np.count_nonzero(~is_loop)]
        owners = batch.graph.indices(np.arange(self.edge_index.shape[1]))
        if both_ways and len(owners):
            self.edge_index, owners = self.edge_index.sort(dim=0).values.unique(dim=1, return_inverse=True)
        owners = torch.cat([owners, owners.new_full((int(is_loop.sum()),), -1)])
        self.operator = None
        if stack.design.entry.attends or stack.design.aggregation == "max":
            for layer in self.stack.layers:
                layer.add_self_loops, layer.step = False, partial(self._stock_step, layer)
        else:
            self.operator = _Operator(self._edges, self._values)
        for module in [self.operator] if self.operator else self.stack.layers:
            _share_masks(module, owners, self.edge_index.shape[1], power)

    def _stock_step(self, layer: Any, x: Any, context: Context) -> Step:
        # PyG compiles a `propagate` without masks for each class, and mistakes a parent's for the original.
        layer.propagate = partial(MessagePassing.propagate, layer)
        relations = [layer.relations[self._values.long()]] if self.stack.design.entry.relational else []
        return Step(layer(torch.cat(parts_of(getattr(x, "features", x)), dim=1), self._edges, *relations))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        batch = self._batch._replace(x=x, graph=self.operator or self._batch.graph)
        return self.stack.read(self.stack.trace(batch, Dropout()), batch, Dropout()).scores


def _share_masks(module: Any, owners: Tensor, count: int, power: float) -> None:
    """By replacing `explain_message`, as PyG provides for. Its own version still gives each entry's factor."""

    def explain_message(inputs: Tensor, dim_size: int) -> Tensor:
        shape = [1] * inputs.dim()
        shape[module.node_dim] = count
        factors = MessagePassing.explain_message(module, inputs.new_ones(shape), dim_size) ** power
        shape[module.node_dim] = -1
        return inputs * torch.cat([factors.flatten(), inputs.new_ones(1)])[owners].view(shape)

    module.explain_message = explain_message
