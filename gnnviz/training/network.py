"""A spec's model, with the whole graph made ready for it. It needs no labels, so any graph can be traced."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnviz.errors import InputError
from gnnviz.graphs.features import is_sparse
from gnnviz.graphs.graph import Graph
from gnnviz.models.capacity import require_capacity
from gnnviz.models.frequencies import largest_frequency
from gnnviz.models.layer import Ground, Layer
from gnnviz.models.relations import relation_names, senders, typed_adjacency
from gnnviz.models.sampling import sampled
from gnnviz.models.sparse import WIDEST_DENSE, SparseMatrix, by_rows, entries_of
from gnnviz.models.stack import Batch, Stack
from gnnviz.training.data import input_features, seen_graph
from gnnviz.training.spec import Spec


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """PyG's layers initialise from the global generator. The caller gets its state back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Network:
    """`dtype` is that of the batches. The model starts in single precision whatever it is."""

    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        self.graph, self.spec, self.device, self._dtype = graph, spec, device, dtype
        self.seen, self.features = seen_graph(graph, spec), input_features(graph, spec)
        require_capacity(spec, self.seen)
        self._layer: type[Layer] = resolve_name(spec.entry.layer)
        self.operator = self.operator_of(self.seen.adjacency)
        inputs, readout = self.features.shape[1], graph.members is not None
        self.model = Stack(spec, inputs=inputs, outputs=self.count_outputs(), readout=readout, ground=self._ground())
        self.model.to(device)
        self._stay_sparse = is_sparse(self.features) and inputs > WIDEST_DENSE and not spec.entry.make
        self.whole = Batch(self._inputs(self.features), self.sparse(self.operator), self._pool_of(graph))

    def count_outputs(self) -> int:
        return self.spec.hidden

    def _ground(self) -> Ground:
        if self.spec.entry.relational:
            one_hot = self.spec.features == "identity" and self.spec.model == "rgcn"
            return Ground(len(relation_names(self.seen)), senders(self.operator)[0] if one_hot else None)
        if self.spec.model == "cheb" and not self.graph.members:  # the graphs of a set share only the bound, 2
            return Ground(largest_frequency=largest_frequency(self.operator))
        return Ground()

    def operator_of(self, adjacency: sp.csr_array, seed: int | None = None, seen: Graph | None = None) -> sp.csr_array:
        """For some of the edges of `seen`, by default this network's graph. With a `seed`, neighbours are sampled."""
        if self.spec.entry.relational:
            adjacency = typed_adjacency(seen or self.seen, adjacency)
        operator = self._layer.operator(adjacency, self.spec)
        return operator if seed is None else self.sampled(operator, seed)

    def sampled(self, operator: sp.csr_array, seed: int) -> sp.csr_array:
        """One epoch's neighbours, from the operator or any slice of it. Unless `spec.samples`, that is all of them."""
        return sampled(operator, self.spec.neighbours, seed) if self.spec.samples else operator

    def batch(self, nodes: np.ndarray, operator: sp.csr_array) -> Batch:
        """`operator` is the part of the whole one that lies among `nodes`."""
        x = self.whole.x
        x = x.index_select(0, self.tensor(nodes)) if isinstance(x, Tensor) else self.sparse(self.features[nodes])
        return Batch(x, self.sparse(operator))

    def members_batch(self, chosen: np.ndarray, operator: sp.csr_array) -> Batch:
        """These graphs of the set, in this order. `operator` is that of the whole set."""
        assert self.graph.members
        nodes, owner = self.graph.members.nodes_of(chosen)
        counts, entries = entries_of(operator, nodes)
        # No edge leaves a member, so its columns move exactly as far as its rows.
        columns = operator.indices[entries] + np.repeat(np.arange(len(nodes)) - nodes, counts)
        batch = self.batch(nodes, by_rows(counts, columns, len(nodes), operator.data[entries]))
        return batch._replace(pool=self._pool(np.bincount(owner)))

    def batch_of(self, seen: Graph, features: sp.csr_array, seed: int | None = None) -> Batch:
        """Another graph or set, for the same model. It must have the same feature columns and relations."""
        if self.spec.entry.relational and relation_names(seen) != relation_names(self.seen):
            raise InputError(f"{self.spec.entry.title} has weights for other relations than this graph's.")
        operator = self.operator_of(seen.adjacency, seed, seen)
        return Batch(self._inputs(features), self.sparse(operator), self._pool_of(seen))

    def _inputs(self, features: sp.csr_array) -> Tensor | SparseMatrix:
        return self.sparse(features) if self._stay_sparse else self.tensor(features.toarray().astype(self._dtype))

    def _pool_of(self, graph: Graph) -> SparseMatrix | None:
        return self._pool(np.diff(graph.members.offsets)) if graph.members else None

    def _pool(self, sizes: np.ndarray) -> SparseMatrix:
        return self.sparse(by_rows(sizes, np.arange(sizes.sum()), sizes.sum()))

    def sparse(self, matrix: sp.csr_array) -> SparseMatrix:
        return SparseMatrix.from_scipy(matrix, self.device, self._dtype)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)
