"""Reading a model's output as scores, and its labels as targets, in the forms that people write."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import expit, log_softmax
from torch import Tensor, nn
from torch.nn import functional

from gnnviz.diagnosis.probe.calling import Forward, decode_pairs, run_forward
from gnnviz.diagnosis.probe.inputs import Inputs
from gnnviz.diagnosis.probe.introspection import iterate_tensors
from gnnviz.diagnosis.probe.isolation import clear_caches
from gnnviz.diagnosis.probe.operators import to_array
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.errors import InputError
from gnnviz.formats.arrays import decode_classes
from gnnviz.graphs.graph import UNLABELLED, Split
from gnnviz.training.ranking import ranking_scores
from gnnviz.training.scores import compute_class_scores, compute_mean_auc, compute_regression_scores
from gnnviz.training.tasks.probe import probe_scores

MAX_SPARE_COLUMNS = 2


@dataclass(frozen=True)
class Predictor:
    """Runs a model and selects its scores. `is_probability` says that they have passed through a sigmoid.

    `select_hook` may replace the selected scores.
    """

    forward: Forward
    inputs: Inputs
    is_probability: bool = False
    select_hook: Callable[[Tensor], Tensor] = lambda scores: scores

    def select_scores(self, model: nn.Module, data: Any, output: Any) -> Tensor:
        """Of several results, return the first whose width fits the labels, or else the first with a row an item."""
        inputs, item_count = self.inputs, self.inputs.count_items(data)
        if isinstance(output, dict) and inputs.store_key in output:
            output = output[inputs.store_key]
        if not (tensors := [tensor for tensor in iterate_tensors(output) if tensor.is_floating_point()]):
            raise InputError(
                f"The model's {type(output).__name__} result holds no float tensor. Pass forward= to get its scores."
            )
        tensors = [tensor[0] if tensor.dim() == 3 and len(tensor) == 1 else tensor for tensor in tensors]
        by_item = [tensor for tensor in tensors if tensor.shape[:1] == (item_count,)]
        if inputs.task == "link" and not by_item:
            embeddings = output if isinstance(output, dict) else tensors[0]
            return decode_pairs(model, embeddings, inputs.get_store(data).edge_label_index, inputs.store_key)
        if len(by_item) < 2:
            return (by_item or tensors)[0]
        widths = _list_expected_widths(inputs)
        return next((one for width in widths for one in by_item if one[0].numel() == width), by_item[0])

    def predict(self, model: nn.Module, data: Any) -> Tensor:
        return self.select_hook(self.select_scores(model, data, run_forward(self.forward, model, data)))

    @torch.no_grad()
    def predict_all(self, model: nn.Module) -> Tensor:
        """Return the scores on all of the inputs' graphs, with shape (items, columns)."""
        scores = []
        for data in self.inputs.graphs:
            if len(self.inputs.graphs) > 1:
                clear_caches(model)
            scores.append(self.predict(model, data.clone()))  # the model may change its input in place
        return torch.cat(scores)

    def to_logits(self, scores: Tensor, kind: str) -> Tensor:
        """Return (items, columns) logits for classes and labels, and other scores unchanged."""
        scores = scores.reshape(len(scores), -1)
        if kind in ("number", "embedding"):
            return scores
        if kind == "multi-label" or scores.shape[1] == 1:
            logits = scores.logit(torch.finfo(scores.dtype).eps) if self.is_probability else scores
            return logits if kind == "multi-label" else torch.cat([torch.zeros_like(logits), logits], dim=1)
        rows = scores.detach()[scores.isfinite().all(dim=1)]
        is_distribution = len(rows) and rows.min() >= 0 and (rows.sum(dim=1) - 1).abs().max() < 1e-2
        return (
            scores.clamp(min=torch.finfo(scores.dtype).tiny).log() if is_distribution or self.is_probability else scores
        )


def _list_scored_items(inputs: Inputs) -> np.ndarray:
    assert inputs.labels is not None
    return np.concatenate(inputs.split) if inputs.split else np.arange(len(inputs.labels))


def _list_expected_widths(inputs: Inputs) -> list[int]:
    if inputs.labels is None:
        return []
    if (columns := inputs.labels[0].numel()) > 1:
        return [columns]
    return [int(inputs.labels[_list_scored_items(inputs)].float().nan_to_num(0, 0, 0).max()) + 1, 1]


def read_targets(inputs: Inputs, scores: Tensor) -> Targets | None:
    """Decide what `scores` predict, from their width and from the labels within the split. None without labels."""
    if inputs.labels is None or len(scores.shape) == 0 or len(scores) != len(inputs.labels):
        return None
    labels, items = inputs.labels.double().numpy().reshape(len(scores), -1), _list_scored_items(inputs)
    width, scored = scores[0].numel(), labels[items]
    split = inputs.split or Split(items, items[:0], items[:0])
    finite = scored[np.isfinite(scored).all(axis=1)]
    if labels.shape[1] == 1 and set(np.unique(finite)) == {-1, 1}:
        labels, finite = (labels + 1) // 2, (finite + 1) // 2
    is_soft = (
        labels.shape[1] > 1 and np.isfinite(scored).all() and (finite >= 0).all() and np.allclose(finite.sum(axis=1), 1)
    )
    is_class = is_soft or (labels.shape[1] == 1 and decode_classes(finite) is not None)
    if is_class and (width > 1 or finite.max(initial=0) <= 1):
        known_labels = np.nan_to_num(labels, nan=UNLABELLED, posinf=UNLABELLED, neginf=UNLABELLED)
        classes = np.where(known_labels.max(axis=1) > 0, labels.argmax(axis=1), -1) if is_soft else known_labels[:, 0]
        classes = np.maximum(classes, UNLABELLED).astype(int)
        if (classes[items] == UNLABELLED).all():
            return None
        split = Split(*(part[classes[part] != UNLABELLED] for part in split))
        kind = "class" if _scores_classes(scores, classes, split) else "embedding"
        if kind == "class":
            classes[classes >= max(width, 2)] = UNLABELLED
        is_link = inputs.task == "link" and classes.max() <= 1
        return Targets("edge" if inputs.task == "link" and not is_link else inputs.task, kind, classes, split)
    if width != labels.shape[1]:
        return None
    kind = "multi-label" if width > 1 and np.isin(scored[np.isfinite(scored)], (0, 1)).all() else "number"
    is_known = np.isfinite(labels).any(axis=1) if kind == "multi-label" else np.isfinite(labels).all(axis=1)
    split = Split(*(part[is_known[part]] for part in split))
    return Targets("edge" if inputs.task == "link" else inputs.task, kind, labels, split)


def _scores_classes(scores: Tensor, classes: np.ndarray, split: Split) -> bool:
    """Return whether the columns are classes. Far more columns are an embedding, unless they predict the labels."""
    width, class_count = max(scores[0].numel(), 2), classes[np.concatenate(split)].max(initial=0) + 1
    if width < class_count or width <= class_count + MAX_SPARE_COLUMNS:
        return width >= class_count
    predicted = scores.detach().reshape(len(scores), -1).argmax(dim=1).cpu().numpy()[split.train]
    return bool(np.mean(predicted < class_count) > 0.95 and np.mean(predicted == classes[split.train]) > 0.5)


def compute_loss(logits: Tensor, values: np.ndarray, kind: str, class_weights: Tensor | None = None) -> Tensor:
    """Return the usual loss for a kind of target: cross-entropy, binary cross-entropy or mean squared error."""
    if kind in ("class", "embedding"):
        weights = None if class_weights is None else class_weights.to(logits)
        return functional.cross_entropy(logits, torch.as_tensor(values, device=logits.device), weights)
    loss = functional.mse_loss if kind == "number" else functional.binary_cross_entropy_with_logits
    known = (expected := torch.as_tensor(values).to(logits)).isfinite()  # multi-label targets may have gaps
    return loss(logits[known], expected[known])


def read_logits(predictor: Predictor, scores: Tensor, targets: Targets) -> Tensor:
    """As `Predictor.to_logits`, but an embedding is classified by a linear probe on the training items."""
    logits = predictor.to_logits(scores, targets.kind)
    if targets.kind != "embedding":
        return logits
    known = [(torch.as_tensor(part), torch.as_tensor(targets.values[part])) for part in targets.split[:2]]
    return probe_scores(logits.cpu().float().nan_to_num(0, 0, 0), known[0], known[1], int(targets.values.max()) + 1)


def evaluate_scores(
    predictor: Predictor, scores: Tensor, targets: Targets, adjusts_logits: bool = False
) -> tuple[dict[str, float], np.ndarray]:
    """Return the metrics of each part, and the predictions: probabilities, or numbers for a regression.

    `adjusts_logits` divides each probability by its class's share of the training labels.
    """
    logits, metrics = to_array(read_logits(predictor, scores, targets)).astype(float), dict[str, float]()
    if adjusts_logits:
        logits -= np.log(np.maximum(np.bincount(targets.values[targets.split.train], minlength=logits.shape[1]), 1))
    with np.errstate(all="ignore"):
        is_class = targets.kind in ("class", "embedding")
        values = log_softmax(logits, axis=1) if is_class else logits
        for part, items in targets.split._asdict().items():
            true, found = targets.values[items], {"loss": math.nan}
            if len(items):
                found["loss"] = float(compute_loss(torch.from_numpy(logits[items]), true, targets.kind))
            found |= _compute_scores(values[items], true, targets)
            metrics |= {f"{part}_{name}": value for name, value in found.items()}
        return metrics, np.exp(values) if is_class else expit(logits) if targets.kind == "multi-label" else logits


def _compute_scores(values: np.ndarray, true: np.ndarray, targets: Targets) -> dict[str, float]:
    if targets.kind == "number":
        return compute_regression_scores(values, true)
    if targets.kind == "multi-label":
        predicted = (values > 0) & np.isfinite(true)
        micro_f1 = 2 * np.nansum(predicted * true) / (predicted.sum() + np.nansum(true))
        return {"auc": compute_mean_auc(np.nan_to_num(values), true), "micro_f1": float(micro_f1)}
    if targets.task == "link":
        margins = np.nan_to_num(values[:, 1] - values[:, 0])
        return ranking_scores(margins[true == 1], margins[true == 0])
    return compute_class_scores(values, true)
