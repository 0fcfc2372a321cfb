"""Edge classification: a small network reads the embeddings of an edge's two ends."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.spec import Spec
from gnnviz.training.tasks.classification import Classification

DECODER_UNITS = 64


class EdgeTask(Classification):
    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        super().__init__(graph, spec, device, dtype)
        pairs = edge_split(graph, spec.fold, spec.seed).pairs
        self._pairs, self._training_pairs = self.tensor(pairs), self.tensor(pairs[self.split.train])
        inputs, classes = spec.embedding_size * (3 if graph.directed else 2), len(self.labels.classes)
        self._decoder = nn.Sequential(nn.Linear(inputs, DECODER_UNITS), nn.ReLU(), nn.Linear(DECODER_UNITS, classes))
        self.model.add_module("decoder", self._decoder.to(device))

    def _scores(self, z: Tensor, pairs: Tensor) -> Tensor:
        source, target = z.index_select(0, pairs[:, 0]), z.index_select(0, pairs[:, 1])
        ends = [source, target] if self.graph.directed else [source + target]
        return self._decoder(torch.cat([source * target, *ends], dim=1))

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        z = self.model(self.training_batch(generator), dropout).scores
        yield self.loss(self._scores(z, self._training_pairs), self.training_classes)

    def decide(self, output: Output) -> Output:
        return output._replace(scores=self._scores(output.scores, self._pairs), embedding=output.scores)
