"""Any PyG layer, run by its own forward pass: the layer of every model in `catalogue/added/`."""

import scipy.sparse as sp
import torch
from torch import Tensor, nn

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features, SparseMatrix, parts_of


class StockLayer(nn.Module):
    def __init__(self, place: Place) -> None:
        super().__init__()
        entry = place.design.entry
        assert entry.make
        # Its own dropout stays off, since that would draw from a generator that no checkpoint carries.
        self.stock, self._weighted = entry.make(place.inputs, place.units).eval(), entry.weighs_edges
        self.register_state_dict_post_hook(_use_stock_names)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return adjacency.T.tocsr()

    def step(self, x: Features, context: Context) -> Step:
        first, *rest = (part.to_dense() for part in parts_of(x))
        given = torch.cat([first, *rest], dim=1) if rest else first
        state = self.stock(given, context.graph.derived(_edge_index), *[context.graph.values] * self._weighted)
        return Step(state.clone())  # the stack's activation works in place


def _edge_index(graph: SparseMatrix) -> Tensor:
    return torch.stack([graph.pattern.columns.long(), graph.pattern.rows])


def _use_stock_names(layer: nn.Module, weights: dict[str, Tensor], prefix: str, metadata: object) -> None:
    """So that exported weights load into the bare layer."""
    for name in [name for name in weights if name.startswith(f"{prefix}stock.")]:
        weights[prefix + name.removeprefix(f"{prefix}stock.")] = weights.pop(name)
