"""The baseline that never sees an edge: H' = H W + b."""

import scipy.sparse as sp
from torch_geometric.nn import Linear

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features


class MLPLayer(Linear):
    def __init__(self, place: Place) -> None:
        super().__init__(place.inputs, place.units, weight_initializer="glorot", bias_initializer="zeros")

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return sp.csr_array(adjacency.shape)

    def step(self, x: Features, context: Context) -> Step:
        return Step(x @ self.weight.T + self.bias)
