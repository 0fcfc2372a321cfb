"""Learning without labels, for the whole run or before fine-tuning. Meanwhile a linear probe gives the scores."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor

from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.tasks.classification import Classification
from gnnviz.training.tasks.probe import Known, clustering_scores, probe_scores


class LabelFree(Classification):
    """Goes before the task that it is mixed into, whose own losses do the fine-tuning."""

    @property
    def without_labels(self) -> bool:
        return self.spec.probed or self.spec.pretrains(self.epoch)

    @abstractmethod
    def label_free_losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]: ...

    def embedding(self, output: Output) -> Tensor:
        """The last layer's output, or where that layer is a classifier, its input."""
        return output.scores if self.spec.embeds else output.embedding

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        if self.without_labels:
            return self.label_free_losses(dropout if self.spec.probed else Dropout(), generator)
        return super().losses(dropout, generator)  # type: ignore[safe-super]

    @cached_property
    def _known(self) -> tuple[Known, Known]:
        (train, _), (validation, true) = self.parts["train"], self.parts["validation"]
        return (train, self.training_classes), (validation, self.tensor(true))

    def decide(self, output: Output) -> Output:
        if not self.without_labels:
            return output
        embedding = self.embedding(output)
        scores = probe_scores(embedding, *self._known, len(self.labels.classes))
        return output._replace(scores=scores, embedding=embedding)

    def final_metrics(self, output: Output) -> dict[str, float]:
        items, true = self.parts["test"]
        scores = clustering_scores(output.embedding[items].cpu().numpy(), true, self.spec.seed)
        return {f"test_{name}": score for name, score in scores.items()}
