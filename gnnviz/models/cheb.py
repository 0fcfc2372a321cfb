"""Defferrard et al. (2016): H' = Σ_k T_k(L̃) H W_k for k from 0 to the order, with L̃ = 2 L_sym / λmax − I."""

from collections.abc import Callable, Sequence

import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.nn import ChebConv

from gnnviz.models.design import Design
from gnnviz.models.frequencies import RESPONSE_POINTS, laplacian
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features
from gnnviz.models.spatial import transforms

SHOWN_FILTERS = 6


class ChebLayer(ChebConv):
    """PyG's K counts terms, which is the order plus one. λmax is kept with the weights that were learnt under it."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.inputs, place.units, place.design.order + 1)
        self.register_buffer("lambda_max", torch.tensor(place.ground.largest_frequency), persistent=False)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return laplacian(adjacency)

    def step(self, x: Features, context: Context) -> Step:
        terms = transforms(x, *(lin.weight for lin in self.lins))
        return Step(self._series(terms, lambda h: context.graph @ h) + self.bias)

    def response(self) -> Tensor:
        weights = strongest_filters(torch.stack([lin.weight.T for lin in self.lins]))
        frequency = torch.linspace(0, float(self.lambda_max), RESPONSE_POINTS).to(weights)[:, None]
        return torch.cat([frequency, self._series(weights.unbind(), lambda h: frequency * h)], dim=1)

    def _series(self, terms: Sequence[Tensor], apply_laplacian: Callable[[Tensor], Tensor]) -> Tensor:
        """Clenshaw's recurrence, so that the Laplacian meets the narrow outputs and never the wide inputs."""
        scale, total, earlier = 2 / float(self.lambda_max), terms[-1], None
        for degree in reversed(range(len(terms) - 1)):
            twice = 2 if degree else 1
            rest = (terms[degree] if earlier is None else terms[degree] - earlier).sub(total, alpha=twice)
            total, earlier = rest.add(apply_laplacian(total), alpha=twice * scale), total
        return total


def strongest_filters(weights: Tensor) -> Tensor:
    """From (terms, inputs, outputs): for each of the first few outputs, the terms of its strongest input."""
    weights = weights[:, :, :SHOWN_FILTERS]
    return weights.take_along_dim(weights.norm(dim=0).argmax(dim=0).view(1, 1, -1), dim=1)[:, 0]
