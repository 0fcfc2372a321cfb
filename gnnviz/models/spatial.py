"""The spatial GCN: h'_i = W mean_j h_j + B h_i, the mean being weighted by the edges."""

import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.nn import GraphConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features
from gnnviz.spectral.matrices import averager


class SpatialLayer(GraphConv):
    """The stock forward pass takes the operator's values for edge weights."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.inputs, place.units)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return averager(adjacency.T, self_loops=False)

    def step(self, x: Features, context: Context) -> Step:
        sent, own = transforms(x, self.lin_rel.weight, self.lin_root.weight)
        return Step((context.graph @ sent).add_(own).add_(self.lin_rel.bias))


def transforms(x: Features, *weights: Tensor) -> tuple[Tensor, ...]:
    """x Wᵀ for each of the weights, in one pass over x."""
    return (x @ torch.cat([weight.T for weight in weights], dim=1)).split([len(weight) for weight in weights], dim=-1)
