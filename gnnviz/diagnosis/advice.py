"""What else is worth knowing about a run, whatever its diagnosis."""

import math

import numpy as np
import psutil

from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.rules.graph import VANISHED
from gnnviz.training.fitting import size_text
from gnnviz.training.memory import memory_needed
from gnnviz.training.run import Run

# Data sets are recognised by their nodes and features, so also when they arrive as PyG Data.
_PLANETOID = {(2708, 1433): "Cora", (3327, 3703): "CiteSeer", (19717, 500): "PubMed"}
_WEB_KB = {(183, 1703), (251, 1703)}
_UNSTEADY, _IMBALANCE, _NOISY, _IDLE = 0.02, 4, 0.04, 1e-4


def advise(controls: ControlExperiments) -> list[str]:
    found = (
        advice(controls)
        for advice in (
            _learning_rate,
            _steadiness,
            _describe_imbalance,
            _describe_output,
            _idle_layers,
            _memory,
            _split,
        )
    )
    return [sentence for sentence in found if sentence]


def _learning_rate(controls: ControlExperiments) -> str | None:
    run = controls.run
    if not isinstance(run, Run) or run.spec.probed or len(run.rows) < 10 + run.spec.pretrain_epochs:
        return None
    loss, lr = run.history["train_loss"].to_numpy()[run.spec.pretrain_epochs :], run.spec.lr
    late = loss[len(loss) // 2 :]
    if np.median(late) > 1.2 * loss[0] or np.mean(np.maximum(np.diff(late), 0)) > 0.05 * max(np.median(late), 0.5):
        return f"The loss jumps about. Try a learning rate of {lr / 10:g} in place of {lr:g}."
    fallen, lately = 1 - loss[-1] / loss[0], loss[len(loss) * 3 // 4] - loss[-1]
    # A loss that is stuck, rather than slow, is the diagnosis's to explain.
    if 0 < fallen < 0.3 and lately > 0.1 * (loss[0] - loss[-1]) and np.mean(np.diff(loss) < 0) > 0.9:
        cure = f"a learning rate of {10 * lr:g} in place of {lr:g}" if lr < 0.01 else "more epochs"
        return f"The loss is slow: it has fallen by {fallen:.1%} and is still falling. Try {cure}."
    return None


def _steadiness(controls: ControlExperiments) -> str | None:
    run, count, score = controls.run, len(controls.split.validation), controls.own.validation
    sentences = []
    if isinstance(run, Run) and len(run.rows) >= 10 and run.spec.target != "number":
        late = run.history[f"validation_{run.spec.score}"].to_numpy()[len(run.rows) // 2 :]
        if (swing := np.mean(abs(np.diff(late)))) > _UNSTEADY:
            sentences.append(f"Validation is unstable: it moves by {100 * swing:.1f} points an epoch.")
    if count and controls.metric == "accuracy" and (error := math.sqrt(score * (1 - score) / count)) > _NOISY:
        sentences.append(f"With {count} items, the validation score is uncertain by ±{100 * error:.0f} points.")
    if sentences:
        sentences.append("Compare means over more seeds before trusting a difference.")
    return " ".join(sentences)


def _describe_imbalance(controls: ControlExperiments) -> str | None:
    counts, metrics = controls.labels_per_class, controls.own.metrics
    if not len(counts) or counts.max() < _IMBALANCE * max(1, counts.min()):
        return None
    sentence = f"Classes have from {counts.min():,} to {counts.max():,} training labels."
    recall = min((value for name, value in metrics.items() if "validation_recall" in name and value >= 0), default=None)
    if recall is None or any(finding.cause == "class-imbalance" for finding in controls.findings):
        return None
    auc, is_weighted = metrics["validation_auc"], isinstance(controls.run, Run) and controls.run.spec.class_weights
    sentence += (
        f" The model ranks {'well, ' if auc >= 0.8 else ''}with {auc:.2f} AUC, and its lowest recall is {recall:.2f}."
    )
    return sentence if is_weighted or recall >= 0.7 else f"{sentence} If that class matters, try class weights."


def _describe_output(controls: ControlExperiments) -> str | None:
    run = controls.run
    if not isinstance(run, Run) and controls.targets.kind == "embedding":
        return "The output has no column for each class, so it is read as an embedding and scored by a linear probe."
    if isinstance(run, Run) or not run.model_facts or not run.training_facts or not run.training_facts.fallback_reason:
        return None
    if not (names := {"softmax", "sigmoid"} & set(run.model_facts.output_activations)):
        return None
    return f"The model ends in {min(names)}, and its loss was not seen: that must take probabilities, not logits."


def _idle_layers(controls: ControlExperiments) -> str | None:
    """A skip from the input can carry the gradient past layers that it never enters."""
    norms = controls.get_measured("gradient_norms")
    if not isinstance(norms, list) or not norms[0] >= VANISHED * norms[-1]:
        return None
    if not (idle := sum(norm < _IDLE * norms[-1] for norm in norms[1:])):
        return None
    return f"The gradient skips {idle} of the {len(norms) - 1} layers, so they hardly learn. Fewer may do as well."


def _memory(controls: ControlExperiments) -> str | None:
    if not isinstance(run := controls.run, Run):
        return None
    peak = memory_needed(run.graph, run.spec).peak
    if "memory" not in run.message and peak < min(1e9, psutil.virtual_memory().total / 4):
        return None
    return f"Memory: training takes about {size_text(peak)}. Fewer layers or hidden units, or a sampler, take less."


def _split(controls: ControlExperiments) -> str | None:
    graph, (train, validation, test) = controls.graph, controls.split
    shape = None if graph.features is None else graph.features.shape
    if controls.task == "graph" and controls.spec and controls.spec.split != "random":
        return (
            "This is one fold of ten. Papers report the mean of all, and some pick the epoch on the fold they report."
        )
    if controls.task != "node" or not graph.labels or not controls.has_classes:
        return None
    if shape in _PLANETOID:
        public = 20 * len(graph.labels.classes)
        if np.array_equal(np.r_[train, validation], np.arange(public + 500)) and (len(train), len(test)) == (
            public,
            1000,
        ):
            return None
        return (
            f"This looks like {_PLANETOID[shape]}, but its split of {len(train)}, {len(validation)} and {len(test):,} "
            f"is not the public one ({public}, 500 and 1,000), so the papers' scores do not compare."
        )
    return "Papers on these web pages average ten splits, and this is one." if shape in _WEB_KB else None
