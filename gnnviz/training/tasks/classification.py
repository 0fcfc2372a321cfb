"""What classifying nodes, edges and graphs share."""

import math
from functools import cached_property

import numpy as np
from scipy.special import log_softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from gnnviz.graphs.graph import Labels
from gnnviz.models.stack import Output
from gnnviz.training.data import labels_for
from gnnviz.training.readings import Reading
from gnnviz.training.scores import compute_class_scores
from gnnviz.training.tasks.task import Task


class Classification(Task):
    @cached_property
    def labels(self) -> Labels:
        labels = labels_for(self.graph, self.spec)
        assert labels  # the split has checked
        return labels

    @cached_property
    def parts(self) -> dict[str, tuple[Tensor, np.ndarray]]:
        """The items of each part, and their classes."""
        return {part: (self.tensor(items), self.labels.values[items]) for part, items in self.split._asdict().items()}

    @cached_property
    def training_classes(self) -> Tensor:
        return self.tensor(self.parts["train"][1])

    @cached_property
    def _class_weights(self) -> Tensor | None:
        """Each class then counts equally, however few its training items."""
        counts = self.training_classes.bincount(minlength=len(self.labels.classes))
        return 1 / counts.clamp(min=1) if self.spec.class_weights else None

    def loss(self, scores: Tensor, classes: Tensor, shares: Tensor | None = None) -> Tensor:
        """`shares` say for how much of the training data each item stands. Otherwise these items are all of it."""
        weights = None if self._class_weights is None else self._class_weights.to(scores.dtype)
        if not self.spec.focal and shares is None:
            return cross_entropy(scores, classes, weights)
        # Lin et al. (2017): (1 − p)^γ turns down the items that are already right.
        losses = cross_entropy(scores, classes, reduction="none")
        losses = losses * (-(-losses).expm1()).clamp(min=1e-12) ** self.spec.focal
        if shares is not None:
            losses = losses if weights is None else losses * weights[classes] / weights[self.training_classes].mean()
            return losses @ shares
        return losses.mean() if weights is None else losses @ weights[classes] / weights[classes].sum()

    def training_loss(self, output: Output) -> Tensor:
        return self.loss(self.decide(output).scores.index_select(0, self.parts["train"][0]), self.training_classes)

    def count_outputs(self) -> int:
        return self.spec.embedding_size if self.spec.embeds else len(self.labels.classes)

    def measure(self, output: Output, part: str) -> dict[str, float]:
        items, true = self.parts[part]
        logits = output.scores.index_select(0, items).cpu().numpy()
        return _measures(logits, true) | _score_logits(logits, true)

    def measure_epoch(self, logits: np.ndarray, true: np.ndarray) -> dict[str, float]:
        """Return the loss, the accuracy and the selection metric. The other scores wait for the kept epoch."""
        row = _measures(logits, true)
        if self.selection_metric not in row:
            row[self.selection_metric] = _score_logits(logits, true)[self.selection_metric]
        return row

    def reading(self, output: Output) -> Reading:
        parts = {part: self.parts[part] for part in ("train", "validation")}

        def finish(*scores: np.ndarray) -> dict[str, float]:
            measured = {part: self.measure_epoch(one, parts[part][1]) for part, one in zip(parts, scores, strict=True)}
            return {f"{part}_{name}": value for part, one in measured.items() for name, value in one.items()}

        return Reading([output.scores.index_select(0, items) for items, _ in parts.values()], finish)

    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        return output.scores.softmax(dim=1), output.embedding


def _score_logits(logits: np.ndarray, true: np.ndarray) -> dict[str, float]:
    with np.errstate(all="ignore"):  # a diverged model's NaN is noticed by the loop
        return compute_class_scores(log_softmax(logits.astype(float), axis=1), true)


def _measures(scores: np.ndarray, true: np.ndarray) -> dict[str, float]:
    if not len(true):
        return {"loss": math.nan, "accuracy": math.nan}
    scores = scores.T.copy()  # in NumPy with a row a class, because torch is slow to reduce along a short last axis
    with np.errstate(all="ignore"):  # a diverged model's NaN is noticed by the loop
        scores -= scores.max(axis=0)
        losses = np.log(np.exp(scores).sum(axis=0)) - scores[true, np.arange(len(true))]
    return {
        "loss": float(losses.sum()) / len(true),
        "accuracy": int(np.count_nonzero(scores.argmax(axis=0) == true)) / len(true),
    }
