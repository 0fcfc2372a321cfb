"""Chen et al. (2020): H' = ((1 − α) P H + α H⁰) ((1 − β) I + β W), with β = log(θ / l + 1) at layer l."""

import torch
from torch import Tensor
from torch_geometric.nn import GCN2Conv

from gnnviz.models.gcn import GCNLayer
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features

THETA = 0.5


class GCNIILayer(GCN2Conv):
    operator = staticmethod(GCNLayer.operator)

    def __init__(self, place: Place) -> None:
        super().__init__(place.units, place.design.alpha, THETA, place.depth + 1)

    def step(self, x: Features, context: Context) -> Step:
        assert isinstance(x, Tensor) and context.first is not None  # both come from the encoder
        identity = torch.eye(self.channels, dtype=x.dtype, device=x.device)
        return Step((context.graph @ x).lerp(context.first, self.alpha) @ identity.lerp(self.weight1, self.beta))
