"""The child-sum LSTM of Tai et al. (2015) on a graph: c'_i = i ⊙ u + mean_j f_ij ⊙ c_j and h'_i = o ⊙ tanh c'_i.

The gates i, o and u read the node's input and the mean of h_j. Each edge has its own forget gate, which reads h_j.
A node counts among its own neighbours. Means replace a tree's sums, which cycles would make grow without bound.
"""

import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, SparseMatrix
from gnnviz.models.trace import attention_sources
from gnnviz.spectral.matrices import averager


class GraphLSTMLayer(MessagePassing):
    """PyG has no such layer, so `forward` writes it in PyG's usual way. Its edges must include the self-loops."""

    def __init__(self, place: Place) -> None:
        super().__init__(aggr="mean")
        self.units = units = place.units
        self.from_input = nn.Linear(units, 4 * units)
        self.from_mean, self.from_source = nn.Linear(units, 3 * units, bias=False), nn.Linear(units, units, bias=False)

    def forward(self, x: Tensor, h: Tensor, cell: Tensor, edge_index: Tensor) -> tuple[Tensor, Tensor]:
        gates, forget = self.from_input(x).split(3 * self.units, dim=1)
        mean, kept = self.propagate(edge_index, h=h, cell=cell, forget=forget).chunk(2, dim=1)
        return self._update(gates + self.from_mean(mean), kept)

    def message(self, h_j: Tensor, cell_j: Tensor, forget_i: Tensor) -> Tensor:
        return torch.cat([h_j, (forget_i + self.from_source(h_j)).sigmoid() * cell_j], dim=1)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return averager(attention_sources(adjacency).astype(float))

    def step(self, x: Features, context: Context) -> Step:
        graph, kept = context.graph, None
        if context.memory is None:  # the cells start empty, and the input's part is the same at every step
            gates, forget = self.from_input(context.first).split(3 * self.units, dim=1)
        else:
            cell, gates, forget = context.memory
            sources, targets, mean = graph.derived(SparseMatrix.by_entry)
            kept = mean @ ((targets @ forget).add_(sources @ self.from_source(x)).sigmoid_() * (sources @ cell))
        state, cell = self._update(gates.addmm(graph @ x, self.from_mean.weight.T), kept)  # type: ignore[operator]
        return Step(state, memory=(cell, gates, forget))

    @staticmethod
    def _update(gates: Tensor, kept: Tensor | None) -> tuple[Tensor, Tensor]:
        admit, show, new = gates.chunk(3, dim=1)
        cell = admit.sigmoid() * new.tanh() if kept is None else kept.addcmul(admit.sigmoid(), new.tanh())
        return show.sigmoid() * cell.tanh(), cell
