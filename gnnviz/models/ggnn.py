"""Li et al. (2016): h'_i = GRU(h_i, Σ_j W h_j), the same cell at every step."""

import scipy.sparse as sp
from torch import Tensor
from torch.nn.functional import linear
from torch_geometric.nn import GatedGraphConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sparse import Features


class GGNNLayer(GatedGraphConv):
    """One step. PyG's layer of many steps has a matrix for each, where the paper shares one."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.units, 1)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return (adjacency != 0).T.tocsr()

    def step(self, x: Features, context: Context) -> Step:
        # W is folded into the cell's weights. A product for each gate keeps it contiguous, unlike torch's GRUCell.
        assert isinstance(x, Tensor)  # it comes from the encoder
        cell, sums = self.rnn, context.graph @ x
        of_sums, of_state = (cell.weight_ih @ self.weight[0].T).chunk(3), cell.weight_hh.chunk(3)
        reset, keep = (
            linear(sums, first, bias).addmm_(x, second.T).sigmoid_()
            for first, second, bias in zip(of_sums[:2], of_state, (cell.bias_ih + cell.bias_hh).chunk(3), strict=False)
        )
        new = linear(sums, of_sums[2], cell.bias_ih.chunk(3)[2])
        new = new.addcmul_(reset, linear(x, of_state[2], cell.bias_hh.chunk(3)[2])).tanh_()
        return Step(new.lerp(x, keep))
