"""Brody et al. (2022): GAT with α_ij = softmax_j a · LeakyReLU(W_l h_j + W_r h_i), so each node has its own ranking."""

import numpy as np
import torch
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATv2Conv

from gnnviz.models.gat import GATLayer, attend, by_head, heads_at
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, SparseMatrix, by_rows, rows_of


class GATv2Layer(GATv2Conv):
    operator = staticmethod(GATLayer.operator)

    def __init__(self, place: Place) -> None:
        super().__init__(place.inputs, place.units, **heads_at(place))

    def step(self, x: Features, context: Context) -> Step:
        weight, bias = (
            torch.cat([self.lin_l.weight.T, self.lin_r.weight.T], 1),
            torch.cat([self.lin_l.bias, self.lin_r.bias]),
        )
        h = (x @ weight + bias).view(-1, self.heads * self.out_channels)
        pairs = leaky_relu(context.graph.derived(_both_ends) @ h, self.negative_slope, inplace=True)
        score = torch.block_diag(*self.att[0]) @ pairs.T
        return attend(self, score.flatten(), by_head(h[::2], self.heads), context)


def _both_ends(graph: SparseMatrix) -> SparseMatrix:
    """A row an edge, which adds its source's row 2j and its target's row 2i + 1."""
    matrix = graph.pattern.matrix
    ends = np.column_stack([2 * matrix.indices, 2 * rows_of(matrix) + 1])
    return graph.like(by_rows(np.full(matrix.nnz, 2), ends.ravel(), 2 * matrix.shape[0]))
