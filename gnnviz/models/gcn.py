"""Kipf and Welling (2017): H' = P H W + b."""

import scipy.sparse as sp
from torch_geometric.nn import GCNConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features


class GCNLayer(GCNConv):
    def __init__(self, place: Place) -> None:
        super().__init__(place.inputs, place.units)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return design.gathering(adjacency)

    def step(self, x: Features, context: Context) -> Step:
        return Step((context.graph @ (x @ self.lin.weight.T)).add_(self.bias))
