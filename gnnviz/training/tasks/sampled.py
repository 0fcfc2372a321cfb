"""Node classification in batches, for graphs on which one step over all nodes would not fit."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnviz.graphs.rewiring import thinned
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.data import batch_nodes_of
from gnnviz.training.in_parts import in_parts
from gnnviz.training.samplers import SAMPLERS, Edges, Sample, Sampler
from gnnviz.training.tasks.nodes import NodeTask

MOST_SHOWN_EDGES = 30_000


class SampledNodes(NodeTask):
    _latest: tuple[tuple[int, int], Sample] | None = None

    @cached_property
    def sampler(self) -> Sampler:
        """It numbers the nodes that training may see."""
        edges, size = self._edges(self.taught.adjacency, self.taught_operator), batch_nodes_of(self.graph, self.spec)
        return SAMPLERS[self.spec.sampler](edges, np.searchsorted(self.visible, self.split.train), self.spec, size)

    def _edges(self, adjacency: sp.csr_array, operator: sp.csr_array) -> Edges:
        if self.spec.inductive:
            adjacency, operator = (matrix[self.visible][:, self.visible] for matrix in (adjacency, operator))
        return Edges(adjacency, operator, self.operator_of)

    def _sample(self, epoch: int, place: int) -> Sample:
        if self.spec.drop_edge and (self._latest is None or self._latest[0][0] != epoch):
            left = thinned(self.taught, 1 - self.spec.drop_edge, epoch * 2**32 + self.spec.seed)
            self.sampler.edges = self._edges(left, self.operator_of(left))
        if self._latest is None or self._latest[0] != (epoch, place):
            sample = self.sampler.draw(epoch, place)
            self._latest = (epoch, place), sample._replace(nodes=self.visible[sample.nodes])
        return self._latest[1]

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        for place in range(self.batches_done, self.sampler.count):
            nodes, operator, targets, shares = self._sample(self.epoch, place)
            if not len(targets) or len(nodes) < 2:  # one node has no statistics to be normalised by
                continue
            if self.spec.samples:
                operator = self.sampled(operator, self.draw_seed(generator))
            scores = self.model(self.batch(nodes, operator), dropout).scores.index_select(0, self.tensor(targets))
            self.batches_done = (place + 1) % self.sampler.count
            weights = None if shares is None else self.tensor(shares.astype(self._dtype))
            yield self.loss(scores, self.tensor(self.labels.values[nodes[targets]]), weights)

    def evaluate(self) -> Output:
        return in_parts(self.model)(self.whole, Dropout())

    def latest_batch(self, epoch: int, batches_done: int) -> dict[str, np.ndarray]:
        if batches_done or not epoch:
            epoch, place = epoch + 1, max(batches_done - 1, 0)
        else:
            place = self.sampler.count - 1
        nodes, operator, targets, _ = self._sample(epoch, place)
        edges = np.column_stack(operator.tocoo().coords[::-1])
        edges = edges[edges[:, 0] != edges[:, 1]]
        return {
            "batch": np.array([epoch, place + 1, self.sampler.count, len(edges)]),
            "batch_nodes": nodes.astype(np.int32),
            "batch_targets": nodes[targets].astype(np.int32),
            "batch_edges": nodes[edges[:: -(-len(edges) // MOST_SHOWN_EDGES) or 1]].astype(np.int32),
        }
