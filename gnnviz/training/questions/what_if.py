"""One prediction, computed on just the nodes that it depends on, with edges cut or features changed."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnviz.analysis.explanation import EVERY_NODE, Changes, Cuts
from gnnviz.models.dropout import Dropout
from gnnviz.models.sparse import SparseMatrix
from gnnviz.models.stack import Batch
from gnnviz.training.inspection import Inspection


class Case:
    """`item` is a node, or a graph of a set. All node numbers that come and go are the whole graph's.

    `nodes` are those that the prediction depends on, and `row` is its place in the scores for them.
    Messages matter only on their way into `receivers`, which is along `edges`.
    """

    def __init__(self, inspection: Inspection, item: int) -> None:
        self._network = network = inspection.network
        spec, members, self._seen = network.spec, network.graph.members, network.seen
        self.model, self.distance = inspection.model, np.zeros(self._seen.num_nodes)
        self._pool: SparseMatrix | None = None
        if members:
            self.nodes = region = self.receivers = members.nodes_of(np.array([item]))[0]
            self.row, self._pool = 0, network.sparse(sp.csr_array(np.ones((1, len(region)))))
        else:
            # PairNorm mixes all nodes. Batch norm does not, once training is over.
            hops = np.inf if spec.reach is None or spec.norm == "pair" else spec.layers * spec.reach
            backwards = abs(self._seen.adjacency.T)
            self.distance = sp.csgraph.dijkstra(backwards, not spec.entry.relational, item, unweighted=True)
            # One hop further than messages come from, since a sender's degree scales what it sends.
            self.nodes, region = (np.flatnonzero(self.distance <= hops + more) for more in (0, 1))
            self.receivers = np.flatnonzero(self.distance < hops)
            self.row = int(np.searchsorted(self.nodes, item))
        if spec.entry.relational or spec.aggregation == "lstm":  # their operators are laid out over the whole graph
            region = np.arange(self._seen.num_nodes)
        self._region, self._adjacency = region, self._seen.adjacency[region][:, region].tocoo()
        self.features = network.features[self.nodes]
        self.both_ways = spec.entry.relational or not self._seen.directed
        ends = region[np.column_stack(self._adjacency.coords)]
        heard = np.isin(ends, self.receivers)
        carries = (heard.any(axis=1) if self.both_ways else heard[:, 1]) & (ends[:, 0] != ends[:, 1])
        self._codes = self.codes(ends)
        self.edges = ends[carries][np.unique(self._codes[carries], return_index=True)[1]]

    def codes(self, edges: np.ndarray) -> np.ndarray:
        """A number for each edge, the same for both directions if messages use both."""
        return (np.sort(edges) if self.both_ways else edges) @ [self._seen.num_nodes, 1]

    def batch(self, cuts: Cuts | np.ndarray = (), changes: Changes = ()) -> Batch:
        network, whole = self._network, self._adjacency
        kept = ~np.isin(self._codes, self.codes(np.array(cuts, np.int64).reshape(-1, 2)))
        operator = network.operator_of(
            sp.csr_array((whole.data[kept], (whole.row[kept], whole.col[kept])), whole.shape)
        )
        if len(self.nodes) < len(self._region):
            places = np.searchsorted(self._region, self.nodes)
            operator = operator[places][:, places]
        x = self.changed(changes)
        is_dense = isinstance(network.whole.x, Tensor)
        inputs = network.tensor(x.toarray().astype(np.float64)) if is_dense else network.sparse(x)
        return Batch(inputs, network.sparse(operator), self._pool)

    def changed(self, changes: Changes) -> sp.csr_array:
        """A change for one node outranks one for all."""
        if not changes:
            return self.features
        x = self.features.astype(np.float64).tolil()
        for node, column, value in sorted(changes):
            x[np.flatnonzero((self.nodes == node) | (node == EVERY_NODE)), column] = value
        return sp.csr_array(x)

    def predict(self, cuts: Cuts | np.ndarray = (), changes: Changes = ()) -> np.ndarray:
        with torch.no_grad():
            return self.model(self.batch(cuts, changes), Dropout()).scores[self.row].softmax(dim=0).numpy()


def what_if(inspection: Inspection, item: int, cuts: Cuts, changes: Changes) -> np.ndarray:
    """The probability of each class."""
    return Case(inspection, item).predict(cuts, changes)
