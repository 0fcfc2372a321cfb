"""The charts behind a verdict, as plain data. The Diagnose page and the exported report both draw these."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gnnviz.diagnosis.controls import CONTROLS, ControlExperiments
from gnnviz.diagnosis.findings import Chart, Trial
from gnnviz.models.undefined import Undefined
from gnnviz.training.scores import METRIC_TITLES

MAX_HOPS, MAX_RECALL_BARS = 12, 7


def _build_chart(
    controls: ControlExperiments, title: str, note: str, x_title: str, series: dict, has_reference: bool = True
) -> Chart:
    scale, reference = (
        "percent" if controls.metric == "accuracy" else "score",
        controls.chance if has_reference else None,
    )
    return Chart(title, note, x_title, f"Validation {METRIC_TITLES[controls.metric]}", series, scale, reference)


def build_score_chart(controls: ControlExperiments, title: str, note: str, scores: dict[str, float]) -> Chart:
    known = {name: score for name, score in scores.items() if not math.isnan(score)}
    return _build_chart(controls, title, note, "Control", {"Validation": known})


def build_control_chart(controls: ControlExperiments) -> Chart | None:
    scores = {CONTROLS.get(name, name): trial.validation for name, trial in controls.scores.items()}
    return (
        None
        if math.isnan(controls.own.validation)
        else build_score_chart(controls, *STANDARD_CHARTS["controls"][:2], scores)
    )


def build_depth_chart(controls: ControlExperiments) -> Chart | None:
    if not (by_depth := controls.get_measured("by_depth")):
        return None
    series = {"Linear probe": by_depth, "This run": {controls.layer_count: controls.own.validation}}
    return _build_chart(controls, *STANDARD_CHARTS["depth"][:2], "Layers", series, has_reference=False)


def _list_series(controls: ControlExperiments, names: dict[str, str], max_count: int | None = None) -> dict:
    measured = {title: controls.get_measured(name) for title, name in names.items()}
    known = {title: values for title, values in measured.items() if not isinstance(values, Undefined | None)}
    return {title: dict(enumerate(map(float, values[:max_count]))) for title, values in known.items()}


def build_gradient_chart(controls: ControlExperiments) -> Chart | None:
    series = _list_series(controls, {"Trained": "gradient_norms", "Untrained": "initial_gradient_norms"})
    return Chart(*STANDARD_CHARTS["gradient"][:2], "Layer", "Gradient norm", series, "log") if series else None


def build_sensitivity_chart(controls: ControlExperiments) -> Chart | None:
    series = _list_series(controls, {"Share": "sensitivity"}, MAX_HOPS + 1)
    return (
        Chart(*STANDARD_CHARTS["sensitivity"][:2], "Hops away", "Share of the influence", series, "log")
        if series
        else None
    )


def build_loss_chart(before: Trial, after: Trial | None = None, after_title: str = "") -> Chart | None:
    curves = {"As trained": before.losses} | ({after_title: after.losses} if after else {})
    series = {
        name: {step: loss for step, loss in losses.items() if math.isfinite(loss)} for name, losses in curves.items()
    }
    if not all(series.values()):
        return None
    values = np.array([loss for losses in series.values() for loss in losses.values()])
    scale = "log" if values.min() > 0 and values.max() > 10 * np.median(values) else "linear"
    return Chart("Training loss", "It should fall, and then level off.", "Step", "Loss", series, scale)


def build_learning_chart(controls: ControlExperiments, trial: Trial) -> Chart:
    series = {
        title: {step: metrics[f"{part}_loss"] for step, metrics in trial.validation_curve.items()}
        for title, part in (("Training", "train"), ("Validation", "validation"))
    }
    if not trial.validation_curve:
        return build_score_chart(
            controls, "Generalisation", "", {"Training": trial.train, "Validation": trial.validation}
        )
    return Chart(
        "Loss by step", "Where the two part, the model learns its training data by heart.", "Step", "Loss", series
    )


def build_recall_chart(controls: ControlExperiments, trials: dict[str, Trial]) -> Chart:
    """Show the classes with the fewest training labels."""
    counts, series = np.bincount(controls.classes[controls.split.train]), {}
    classes = [index for index in np.argsort(counts) if index in controls.classes[controls.split.validation]]
    for title, trial in trials.items():
        recalls = {index: trial.metrics[f"validation_recall_{index}"] for index in classes[:MAX_RECALL_BARS]}
        series[title] = {f"Class {index} ({counts[index]:,} labels)": recall for index, recall in recalls.items()}
    note = "The share of each class's validation items that is found."
    return Chart("Recall by class", note, "Class", "Recall", series, "percent")


class StandardChart(NamedTuple):
    """`build` starts no work: it returns None until `measurement` has been taken, and if that is undefined."""

    title: str
    note: str
    measurement: str
    build: Callable[[ControlExperiments], Chart | None]

    def get_skip_reason(self, controls: ControlExperiments) -> str | None:
        if isinstance(value := controls.get_measured(self.measurement), Undefined):
            return f"{value.reason[0].upper()}{value.reason[1:]}."
        return controls.skipped.get(CONTROLS["weight_free"]) if self.measurement == "by_depth" else None


STANDARD_CHARTS = {
    "controls": StandardChart(
        "Controls",
        "Each takes one suspect away. A longer bar shows what held the run back.",
        "scores",
        build_control_chart,
    ),
    "depth": StandardChart(
        "Without weights", "If this curve falls, smoothing alone loses the classes.", "by_depth", build_depth_chart
    ),
    "gradient": StandardChart(
        "Gradient",
        "If it fades from right to left, the first layers cannot learn.",
        "gradient_norms",
        build_gradient_chart,
    ),
    "sensitivity": StandardChart(
        "Sensitivity",
        "How much one node counts in a prediction, by its distance.",
        "sensitivity",
        build_sensitivity_chart,
    ),
}
