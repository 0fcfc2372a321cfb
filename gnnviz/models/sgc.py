"""The layer of SGC (Wu et al., 2019) and APPNP (Gasteiger et al., 2019): H' = P H, with nothing to learn."""

from torch import nn

from gnnviz.models.gcn import GCNLayer
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features


class SGCLayer(nn.Module):
    operator = staticmethod(GCNLayer.operator)

    def __init__(self, place: Place) -> None:
        super().__init__()

    def step(self, x: Features, context: Context) -> Step:
        return Step(context.graph @ x)  # type: ignore[operator]  # the stack makes the input dense
