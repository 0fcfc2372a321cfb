"""Predicting a class or a number for each graph of a set, in mini-batches of whole graphs."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import l1_loss

from gnnviz.graphs.graph import Members
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.scores import compute_regression_scores
from gnnviz.training.tasks.classification import Classification
from gnnviz.training.tasks.task import Task


class GraphTask(Task):
    @property
    def members(self) -> Members:
        assert self.graph.members  # the spec has checked
        return self.graph.members

    @abstractmethod
    def loss_of(self, scores: Tensor, chosen: np.ndarray) -> Tensor:
        """`scores` are the stack's for the `chosen` members."""

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        operator = self.training_operator(generator)
        for chosen in self.batches(self.split.train, generator):
            output = self.model(self.members_batch(chosen, operator), dropout)
            yield self.loss_of(output.scores, chosen) + output.penalty


class GraphClasses(Classification, GraphTask):
    def loss_of(self, scores: Tensor, chosen: np.ndarray) -> Tensor:
        return self.loss(scores, self.tensor(self.labels.values[chosen]))


class GraphRegression(GraphTask):
    """The network predicts the target in standard deviations from its mean, both those of the training graphs."""

    @cached_property
    def _targets(self) -> tuple[np.ndarray, float, float]:
        targets = self.members.targets
        assert targets is not None  # the split has checked
        return targets, float(targets[self.split.train].mean()), float(targets[self.split.train].std()) or 1.0

    def count_outputs(self) -> int:
        return 1

    def loss_of(self, scores: Tensor, chosen: np.ndarray) -> Tensor:
        targets, centre, spread = self._targets
        return l1_loss(scores[:, 0], self.tensor(((targets[chosen] - centre) / spread).astype(self._dtype)))

    def training_loss(self, output: Output) -> Tensor:
        return self.loss_of(output.scores[self.split.train], self.split.train)

    def decide(self, output: Output) -> Output:
        _, centre, spread = self._targets
        return output._replace(scores=output.scores.cpu().double() * spread + centre)

    def measure(self, output: Output, part: str) -> dict[str, float]:
        (targets, _, spread), items = self._targets, getattr(self.split, part)
        scores = compute_regression_scores(output.scores.numpy()[items], targets[items, None])
        return {"loss": scores["mae"] / spread} | scores

    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        return output.scores[:, 0], output.embedding
