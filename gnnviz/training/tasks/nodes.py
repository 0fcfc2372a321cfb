"""Node classification: the graph is seen, but only the training labels."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Batch
from gnnviz.training.tasks.classification import Classification


class NodeTask(Classification):
    @cached_property
    def _training(self) -> tuple[np.ndarray, Batch, Tensor]:
        """Only nodes within reach of a training node affect the loss, so a step needs no others."""
        train, operator = self.split.train, self.taught_operator
        nodes = np.intersect1d(self.model.receptive_field(operator, train), self.visible)
        return nodes, self.batch(nodes, operator[nodes][:, nodes]), self.tensor(np.searchsorted(nodes, train))

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        nodes, batch, rows = self._training
        if self.spec.drop_edge:
            batch = batch._replace(graph=self.sparse(self.training_operator(generator)[nodes][:, nodes]))
        elif self.spec.samples:
            batch = batch._replace(
                graph=self.sparse(self.sampled(batch.graph.pattern.matrix, self.draw_seed(generator)))
            )
        yield self.loss(self.model(batch, dropout).scores.index_select(0, rows), self.training_classes)
