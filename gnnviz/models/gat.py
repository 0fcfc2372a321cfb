"""Veličković et al. (2018): h'_i = Σ_j α_ij W h_j, with α_ij = softmax_j LeakyReLU(a · [W h_i ‖ W h_j])."""

import math
from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, Pattern, SparseMatrix
from gnnviz.models.trace import attention_sources


class GATLayer(GATConv):
    def __init__(self, place: Place, **options: Any) -> None:
        super().__init__(place.inputs, place.units, **heads_at(place), **options)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return attention_sources(adjacency)

    def step(self, x: Features, context: Context) -> Step:
        edges = context.graph.pattern.tiled(self.heads)
        h = by_head(x @ self.lin.weight.T, self.heads)
        as_source, as_target = torch.cat([self.att_src, self.att_dst]).transpose(0, 1).bmm(h.mT).unbind(1)
        score = as_source.flatten().index_select(0, edges.columns) + as_target.flatten().index_select(0, edges.rows)
        return attend(self, leaky_relu(self.with_edges(score, context.graph), self.negative_slope), h, context)

    def with_edges(self, score: Tensor, graph: SparseMatrix) -> Tensor:
        """The score once the edges have had their say. Plain edges have none."""
        return score


def heads_at(place: Place) -> dict[str, Any]:
    """The last layer averages its heads, since it gives the scores."""
    design = place.design
    if place.last:
        return {"heads": design.output_heads, "concat": design.output_heads == 1}
    return {"heads": design.heads, "concat": design.merge_heads == "concat"}


def by_head(h: Tensor, heads: int) -> Tensor:
    return h.reshape(len(h), heads, -1).transpose(0, 1).contiguous()


def attend(layer: Any, score: Tensor, h: Tensor, context: Context) -> Step:
    """`score` has each head's edges in turn. With a copy of the graph for each head, all are one sparse product."""
    heads, _, units = h.shape
    edges, dropout = context.graph.pattern.tiled(heads), context.dropout
    attention = _softmax_by_row(score, edges)
    # The authors' code drops out the transformed features as well as the attention.
    gathered = (SparseMatrix(edges, dropout(attention)) @ dropout(h.view(-1, units))).view(h.shape)
    state = gathered.transpose(0, 1).flatten(1) if layer.concat else gathered.mean(dim=0)
    return Step(state + layer.bias, attention.view(heads, -1).T)


def _softmax_by_row(score: Tensor, edges: Pattern) -> Tensor:
    blank = score.new_zeros(edges.shape[0])
    largest = (blank - math.inf).scatter_reduce_(0, edges.rows, score.detach(), "amax")
    weight = (score - largest.index_select(0, edges.rows)).exp()
    return weight / blank.index_add(0, edges.rows, weight).index_select(0, edges.rows)
