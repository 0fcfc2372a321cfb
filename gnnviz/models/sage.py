"""Hamilton et al. (2017): h'_i = W [h_i ‖ AGGREGATE_j h_j], by a mean, by max-pooling or by an LSTM."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.nn import Linear, LSTMAggregation, SAGEConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.sampling import sampled
from gnnviz.models.sparse import Features, SparseMatrix
from gnnviz.models.spatial import transforms
from gnnviz.spectral.matrices import averager

LONGEST_SEQUENCE = 25  # the paper's larger sample


class SAGELayer(SAGEConv):
    """As in the paper, the pooling network and the LSTM have a width of their own, where PyG's take the input's."""

    def __init__(self, place: Place) -> None:
        self.kind, width = place.design.aggregation, place.design.hidden
        gather = LSTMAggregation(place.inputs, width) if self.kind == "lstm" else self.kind
        sizes = place.inputs if self.kind == "mean" else width, place.inputs
        super().__init__(sizes, place.units, gather, project=self.kind == "max")
        if self.project:
            self.lin = Linear(place.inputs, width)
        self.longest = place.design.neighbours or LONGEST_SEQUENCE

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        """Neighbours have no order, so the LSTM is given a random one."""
        mean = averager((adjacency != 0).T.astype(float), self_loops=False)
        return sampled(mean, None, seed=0) if design.aggregation == "lstm" else mean

    def step(self, x: Features, context: Context) -> Step:
        if self.kind == "mean":
            sent, own = transforms(x, self.lin_l.weight, self.lin_r.weight)
            return Step((context.graph @ sent).add_(own).add_(self.lin_l.bias))
        if self.kind == "max":
            sent, own = transforms(x, self.lin.weight, self.lin_r.weight)
            gathered = context.graph.largest((sent + self.lin.bias).relu_())
        else:
            sent, own = transforms(x, self.aggr_module.lstm.weight_ih_l0, self.lin_r.weight)
            gathered = self._read_in_turn(sent, context.graph)
        return Step(self.lin_l(gathered).add_(own))

    def _read_in_turn(self, sent: Tensor, graph: SparseMatrix) -> Tensor:
        """Each node's LSTM stops at its last neighbour. PyG's reads on through zeros, up to the largest degree."""
        lstm, (sources, readers, last) = self.aggr_module.lstm, graph.derived(_turns, self.longest)
        given = (sent + (lstm.bias_ih_l0 + lstm.bias_hh_l0)).index_select(0, sources)
        states, cell = [sent.new_zeros(1, lstm.hidden_size)], None
        for gates in given.split(readers):
            gates = gates if cell is None else gates.addmm(states[-1][: len(gates)], lstm.weight_hh_l0.T)
            admit, keep, new, show = gates.chunk(4, dim=1)
            written = admit.sigmoid() * new.tanh()
            cell = written if cell is None else written.addcmul(keep.sigmoid(), cell[: len(gates)])
            states.append(show.sigmoid() * cell.tanh())
        return torch.cat(states).index_select(0, last)


def _turns(graph: SparseMatrix, longest: int) -> tuple[Tensor, list[int], Tensor]:
    """The neighbour read by each node, turn after turn and the busiest node first; how many nodes read in each turn;
    and where, from 1, each node's last reading lies. A node without neighbours has 0."""
    matrix = graph.pattern.matrix
    lengths = np.minimum(np.diff(matrix.indptr), longest)
    order = np.argsort(-lengths, kind="stable")
    turns, places = np.nonzero(np.arange(max(lengths.max(), 1))[:, None] < lengths[order])
    last = np.zeros(len(lengths), int)
    np.maximum.at(last, order[places], np.arange(1, len(turns) + 1))
    sources = matrix.indices[matrix.indptr[order[places]] + turns]
    return graph.indices(sources), np.bincount(turns, minlength=1).tolist(), graph.indices(last)
