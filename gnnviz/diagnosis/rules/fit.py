"""Causes that show in how a run fits its training data and its labels."""

import math

import numpy as np

from gnnviz.diagnosis.changes import describe_changes
from gnnviz.diagnosis.chart_data import (
    build_gradient_chart,
    build_learning_chart,
    build_recall_chart,
    build_score_chart,
)
from gnnviz.diagnosis.controls import NO_TRIAL, SHALLOW
from gnnviz.diagnosis.findings import Changes, Finding, Trial, get_best
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.diagnosis.rules import suspects
from gnnviz.diagnosis.rules.graph import EXPLODED, FITTED, VANISHED
from gnnviz.diagnosis.rules.search import RepairSearch
from gnnviz.diagnosis.run_metrics import compute_gradient_ratio
from gnnviz.training.run import Run
from gnnviz.training.scores import is_imbalanced

FEW_LABELS, LOW_RECALL, WIDE_GAP, REBOUND = 5, 0.3, 0.33, 1.25


def check_initialisation(search: RepairSearch) -> Finding | None:
    """The same model, trained again from its default initialisation, does much better than the user's."""
    if not search.is_short or not search.is_higher((baseline := search.baseline).validation, search.current.validation):
        return None
    facts = getattr(search.controls.run, "training_facts", None)
    loop = "the reference loop" if facts and facts.fallback_reason else "your own loop"
    sentence = f"Re-initialised and trained by {loop}, the same model gets {search.say(baseline.validation)}, "
    sentence += f"and this one {search.say(search.current.validation)}."
    repair = {"reinitialise": True}
    is_narrow = suspects.is_narrow(search.controls, suspects.get_settings(search.controls))
    if not is_narrow and (finding := suspects.check_dead_units(search.controls, min_share=0.9)):
        return finding._replace(
            sentences=[*finding.sentences, sentence], repair=repair, alternatives=(finding.repair or {},)
        )
    if not search.is_higher(baseline.fit, search.current.fit, part="train"):
        return None
    ratio = compute_gradient_ratio(search.controls.gradient_norms)
    if not is_narrow and (ratio < VANISHED or ratio > EXPLODED):
        cause = "vanishing-gradient" if ratio < VANISHED else "exploding-gradient"
        scale = f"Its weights scale the gradient by {ratio:.1g} on the way back to the input."
        return Finding(cause, [scale, sentence], build_gradient_chart(search.controls), repair)
    scores = {"This run": search.current.validation, "Retrained": baseline.validation}
    chart = build_score_chart(search.controls, "Retraining", "The architecture and the data are not at fault.", scores)
    return Finding("under-fitting", [sentence, "So its initialisation or its training held it back."], chart, repair)


def check_imbalance(search: RepairSearch) -> Finding | None:
    controls, metrics = search.controls, search.current.metrics
    if not controls.has_classes or not is_imbalanced(controls.classes[controls.split.train]):
        return None
    train_counts, validation_counts = (
        np.bincount(controls.classes[part], minlength=controls.classes.max() + 1) for part in controls.split[:2]
    )
    rare = np.flatnonzero((2 * train_counts < train_counts.max()) & (train_counts > 0) & (validation_counts >= 3))

    def get_recall(trial: Trial) -> float:
        recalls = [trial.metrics.get(f"validation_recall_{index}", math.nan) for index in missed]
        return float(np.average(recalls, weights=validation_counts[missed]))

    missed = [index for index in rare if metrics.get(f"validation_recall_{index}", 1) < LOW_RECALL]
    if not missed or (isinstance(controls.run, Run) and controls.run.spec.class_weights):
        return None
    repairs = [{"class_weights": True}, *([{"adjust_logits": True}] if isinstance(controls.run, ProbedRun) else [])]
    repair = max(repairs, key=lambda one: controls.run_trial(one).metrics.get("validation_macro_f1", 0))
    repaired, title = controls.run_trial(repair), describe_changes(repair, controls.run)[0]
    before, after = (trial.metrics.get("validation_macro_f1", math.nan) for trial in (search.current, repaired))
    recall_margin = max(0.1, 0.75 / math.sqrt(validation_counts[missed].sum()))
    if not (after > before + 0.02 and get_recall(repaired) - get_recall(search.current) > recall_margin):
        return None
    auc = metrics["validation_auc"]
    sentences = [
        f"Classes have from {train_counts[rare].min():,} to {train_counts.max():,} training labels, and the recall "
        f"of the rare ones is {get_recall(search.current):.2f}. “{title}” raises it to {get_recall(repaired):.2f}.",
        f"The model ranks {'well, ' if auc >= 0.8 else ''}with {auc:.2f} AUC, but decides for the common classes.",
    ]
    chart = build_recall_chart(controls, {"This run": search.current, title: repaired})
    return Finding("class-imbalance", sentences, chart, repair, tuple(one for one in repairs if one != repair))


def check_labels(search: RepairSearch) -> Finding | None:
    controls, own = search.controls, search.current.validation
    counts = controls.labels_per_class
    if not len(counts) or np.median(counts) > FEW_LABELS or search.current.fit < FITTED:
        return None
    smoothed = get_best(*(score for depth, score in controls.by_depth.items() if depth <= controls.layer_count))
    # Deeper smoothing may do as well as more labels, but spreading them farther is a cure for having few.
    if not search.is_higher(after := controls.more_labels.validation, get_best(smoothed, own)):
        return None
    best = get_best(*controls.by_depth.values(), search.best_score)
    sentences = [
        f"The run fits its training labels, but a typical class has only {np.median(counts):g}.",
        f"It gets {search.say(own)}. With these labels the best is {search.say(best)}.",
        f"With half of the validation labels added to training, a model gets {search.say(after)} on the rest.",
    ]
    scores = {"This run": own, "Best with these labels": best, "With more labels": after}
    chart = build_score_chart(controls, "Labels", "More labels help more than another model does.", scores)
    return Finding(
        "too-few-labels",
        sentences,
        chart,
        {"model": "appnp", "layers": 10},
        ({"model": "sgc", "layers": 4}, {"more_labels": True}),
    )


def check_underfitting(search: RepairSearch) -> Finding | None:
    controls, current = search.controls, search.current
    best_fit = get_best(
        *(controls.scores.get(name, NO_TRIAL).fit for name in ("standard", "mlp", "no_graph", "shallow"))
    )
    is_stuck = not search.is_higher(current.fit, controls.chance, part="train")
    falls_short = search.is_higher(search.best_score, current.validation) or (
        search.is_short and search.is_higher(best_fit, current.fit, 1.5, "train")
    )
    if not (falls_short and (search.is_higher(best_fit, current.fit, part="train") or is_stuck)):
        return None
    is_narrow = suspects.is_narrow(controls, settings := suspects.get_settings(controls))
    for suspect in () if is_narrow else suspects.list_usual(controls, search.baseline):
        if (suspect.repair or {}).keys() & controls.repairs.keys():
            continue
        finding, trial, gain = search.try_suspect(suspect)
        if search.is_recovery(gain):
            search.add_confirmed(finding, trial)
            return None
    if finding_of_depth := search.build_graph_rules().check_depth(accepts_standard=True):
        return finding_of_depth if "layers" not in controls.repairs else None
    if not is_narrow and max(controls.dead_shares, default=0) == 1 and not controls.repairs:
        return suspects.check_dead_units(controls)._replace(alternatives=(controls.standard_changes,))  # type: ignore[union-attr]
    if search.causes and not search.is_higher(search.best_score, current.validation, 2):
        return None
    sentences = [
        search.describe_scores(),
        f"The best control gets {search.say(search.best_score)} from the same labels, and fits them better.",
        f"A hidden state has only {settings.hidden} column{'s' if settings.hidden > 1 else ''}."
        if is_narrow
        else "So this model is too weak.",
    ]
    return Finding("under-fitting", sentences, None, controls.standard_changes, ({"model": "mlp"},))


def check_overfitting(search: RepairSearch) -> Finding | None:
    controls, current = search.controls, search.current
    gap, min_gap = current.fit - current.validation, WIDE_GAP / (3 if controls.task == "link" else 2)
    if current.fit < FITTED or gap < min_gap or not search.is_higher(current.fit, current.validation):
        return None
    if search.causes and not search.is_higher(search.best_score, current.validation, 2):
        return None
    if not (search.is_short or gap >= WIDE_GAP or _compute_rebound(current) >= REBOUND):
        return None
    settings, rebound = suspects.get_settings(controls), _compute_rebound(search.baseline)
    stronger: Changes = {"weight_decay": max(10 * settings.weight_decay, 0.01 if controls.task == "node" else 1e-3)}
    stronger |= {"dropout": max(settings.dropout, 0.8)} if isinstance(controls.run, Run) else {"add_dropout": 0.5}
    regularised = get_best(
        controls.run_trial(stronger).validation, get_best_checkpoint(search.baseline, controls.metric)[1]
    )
    is_cured = search.is_higher(regularised, get_best(current.validation, search.baseline.validation))
    rebounds = rebound >= REBOUND
    is_cured = is_cured or (rebounds and search.is_higher(controls.standard.validation, current.validation, 2))
    if not (is_cured or (rebounds and gap >= WIDE_GAP)):
        return None
    sentences = [search.describe_scores()]
    if is_cured:
        sentences.append(
            f"A more restrained model gets {search.say(get_best(regularised, controls.standard.validation))}."
        )
    if rebounds:
        sentences.append(f"Its validation loss has climbed back to {rebound:.1f} times its lowest.")
    sentences.append("Much of what it has learnt holds for the training data alone.")
    alternatives: list[Changes] = [controls.standard_changes, {"model": "appnp", "layers": 10}]
    if isinstance(controls.run, ProbedRun):
        alternatives.insert(0, {"stop_at": get_best_checkpoint(search.baseline, controls.metric)[0]})
    if controls.layer_count > SHALLOW:
        alternatives.insert(0, {"layers": SHALLOW})
    chart = build_learning_chart(controls, search.baseline)
    return Finding("over-fitting", sentences, chart, stronger, tuple(alternatives))


def _compute_rebound(trial: Trial) -> float:
    """Return the last validation loss over the lowest."""
    losses = [metrics["validation_loss"] for metrics in trial.validation_curve.values()]
    return losses[-1] / min(losses) if losses and min(losses) > 0 else math.nan


def get_best_checkpoint(trial: Trial, metric: str) -> tuple[int, float]:
    """Return the step with the best validation score, and that score."""
    scores = {step: metrics.get(f"validation_{metric}", math.nan) for step, metrics in trial.validation_curve.items()}
    return max(scores.items(), key=lambda item: item[1], default=(0, math.nan))
