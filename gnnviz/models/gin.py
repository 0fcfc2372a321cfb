"""Xu et al. (2019): h'_i = MLP((1 + ε) h_i + Σ_j h_j), and the paper's weaker variants with a mean or a maximum."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch_geometric.nn import GINConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, Pattern, SparseMatrix, by_rows, entries_of, parts_of, rows_of
from gnnviz.spectral.matrices import averager


class GINLayer(GINConv):
    def __init__(self, place: Place) -> None:
        inputs, units, last, design = place.inputs, place.units, place.last, place.design
        width = max(units, 16) if last else units  # two classes would make too narrow an MLP
        mlp = [nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, units)]
        mlp.append(nn.Identity() if last else nn.BatchNorm1d(units))
        super().__init__(nn.Sequential(*mlp), train_eps=design.learn_eps, aggr=design.aggregation)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        sources = (adjacency != 0).T.tocsr()
        return averager(sources.astype(float), self_loops=False) if design.aggregation == "mean" else sources

    def step(self, x: Features, context: Context) -> Step:
        # The MLP's first product commutes with a sum or a mean, and doing it first keeps sparse features sparse.
        first, *rest = self.nn
        h = x @ first.weight.T
        gathered = _largest_times(context.graph, x, first.weight.T) if self.aggr == "max" else context.graph @ h
        h = gathered.addcmul_(h, 1 + self.eps).add_(first.bias)
        for module in rest:
            h = module(h)
        return Step(h)


def _largest_times(graph: SparseMatrix, x: Features, weight: Tensor) -> Tensor:
    products = []
    for part in parts_of(x):
        if isinstance(part, SparseMatrix):
            result, candidates = graph.derived(_candidates, part.pattern)
            values = torch.cat([part.values, part.values.new_zeros(1)])[:, None]
            largest: Features = SparseMatrix(result, candidates.largest(values)[:, 0])
            width = result.shape[1]
        else:
            largest, width = graph.largest(part), part.shape[1]
        products.append(largest @ weight[:width])
        weight = weight[width:]
    return sum(products[1:], products[0])


def _candidates(graph: SparseMatrix, features: Pattern) -> tuple[Pattern, SparseMatrix]:
    """Where the maximum of sparse features can be other than 0, and for each such place the values that compete.

    One more value, a zero, stands for the neighbours that lack the feature.
    """
    edges, x = graph.pattern.matrix, features.matrix
    counts, entries = entries_of(x, edges.indices)
    places, place = np.unique(np.repeat(rows_of(edges), counts) * x.shape[1] + x.indices[entries], return_inverse=True)
    rows, columns = np.divmod(places, x.shape[1])
    lacking = np.flatnonzero(np.bincount(place, minlength=len(places)) < np.diff(edges.indptr)[rows])
    place, entries = np.r_[place, lacking], np.r_[entries, np.full(len(lacking), x.nnz)]
    result = by_rows(np.bincount(rows, minlength=x.shape[0]), columns, x.shape[1])
    return graph.like(result).pattern, graph.like(by_rows(np.bincount(place), entries[np.argsort(place)], x.nnz + 1))
