"""Bruna et al. (2014): h'_q = Σ_p U diag(g_pq(λ)) Uᵀ h_p, with a filter g for each pair of channels.

U holds the lowest eigenvectors of L_sym. As in the paper's smooth construction, each filter is a cubic spline.
"""

import numpy as np
import scipy.sparse as sp
import torch
from scipy.interpolate import BSpline
from torch import Tensor, nn

from gnnviz.models.cheb import strongest_filters
from gnnviz.models.design import Design
from gnnviz.models.frequencies import RESPONSE_POINTS, lowest_modes
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, SparseMatrix

SPLINES = 8


class SpectralLayer(nn.Module):
    """PyG has no such layer. `weight[p, s, q]` is the coefficient of spline s from channel p to channel q."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        flat = nn.init.xavier_uniform_(torch.empty(place.inputs, place.units))
        self.weight = nn.Parameter(flat[:, None].repeat(1, SPLINES, 1))
        self.bias = nn.Parameter(torch.zeros(place.units))
        self.frequencies, self._highest = place.design.frequencies, 2.0

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return adjacency

    def step(self, x: Features, context: Context) -> Step:
        analysis, synthesis, mix, self._highest = context.graph.derived(_transform, self.frequencies)
        spectrum = (analysis @ (x @ self.weight.flatten(1))).view(len(mix), SPLINES, -1)
        return Step((synthesis @ (mix[:, :, None] * spectrum).sum(dim=1)).add_(self.bias))

    def response(self) -> Tensor:
        """Up to the highest frequency in use. Beyond it nothing passes."""
        frequency = np.linspace(0, self._highest, RESPONSE_POINTS)
        gains = torch.tensor(splines(frequency)).to(self.weight) @ strongest_filters(self.weight.transpose(0, 1))
        return torch.column_stack([torch.tensor(frequency).to(gains), gains])


def splines(frequency: np.ndarray) -> np.ndarray:
    """A row a frequency, summing to 1. Knots are even in √λ, because a large graph's lowest λ crowd near 0."""
    knots = np.pad(np.linspace(0, 1, SPLINES - 2), 3, "edge")
    return BSpline.design_matrix(np.sqrt(frequency / 2), knots, 3).toarray()


def _transform(graph: SparseMatrix, count: int) -> tuple[SparseMatrix, SparseMatrix, Tensor, float]:
    frequency, modes = lowest_modes(graph.pattern.matrix, count)
    mix = torch.tensor(splines(frequency)).to(graph.values)
    return graph.like(modes), graph.like(modes.T.tocsr()), mix, float(frequency.max())
