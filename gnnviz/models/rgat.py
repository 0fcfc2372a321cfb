"""GAT whose scores also weigh a learnt vector r for the edge's relation, as in Lv et al. (2021):
α_ij = softmax_j LeakyReLU(a · [W h_i ‖ W h_j ‖ W_e r])."""

import scipy.sparse as sp
import torch
from torch import Tensor, nn

from gnnviz.models.design import Design
from gnnviz.models.gat import GATLayer
from gnnviz.models.layer import Place
from gnnviz.models.relations import with_own_relation
from gnnviz.models.sparse import SparseMatrix

RELATION_SIZE = 16


class RGATLayer(GATLayer):
    """The stock forward pass takes each edge's row of `relations` for its attributes. Row 0 is for the self-loops."""

    def __init__(self, place: Place) -> None:
        super().__init__(place, edge_dim=RELATION_SIZE, add_self_loops=False)
        # Small, so that no relation starts out ignored and so without a gradient.
        self.relations = nn.Parameter(torch.randn(place.ground.relations + 1, RELATION_SIZE) / RELATION_SIZE**0.5)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return with_own_relation(adjacency)

    def with_edges(self, score: Tensor, graph: SparseMatrix) -> Tensor:
        by_relation = (self.lin_edge(self.relations).view(-1, self.heads, self.out_channels) * self.att_edge).sum(dim=2)
        return score + by_relation.T.gather(1, graph.values.long().expand(self.heads, -1)).flatten()
