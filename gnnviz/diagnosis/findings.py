"""The causes that a diagnosis can name, and the plain data that supports one."""

import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

CAUSES = {
    "healthy": "Healthy",
    "non-finite-values": "Non-finite values",
    "data-leak": "Data leak",
    "misaligned-data": "Misaligned data",
    "one-way-edges": "One-way edges",
    "feature-scale": "Feature scale",
    "class-imbalance": "Class imbalance",
    "stochastic-evaluation": "Stochastic evaluation",
    "loss-mismatch": "Loss mismatch",
    "frozen-parameters": "Frozen parameters",
    "stale-gradients": "Stale gradients",
    "learning-rate": "Learning rate",
    "over-regularisation": "Over-regularisation",
    "dead-units": "Dead units",
    "exploding-gradient": "Exploding gradient",
    "over-smoothing": "Over-smoothing",
    "vanishing-gradient": "Vanishing gradient",
    "over-squashing": "Over-squashing",
    "heterophily": "Heterophily",
    "over-fitting": "Over-fitting",
    "under-fitting": "Under-fitting",
    "too-few-labels": "Too few labels",
    "inconclusive": "Inconclusive",
}
# What an experiment changes, by name. `changes.py` lists the names.
Changes = dict[str, Any]
MAX_CURVE_POINTS, MIN_R2 = 200, -1.0


class Chart(NamedTuple):
    """`series` maps each name to y by x. Text keys make a bar chart, and numeric keys a line chart.

    `scale` is "linear", "log", "percent" or "score" (0 to 1). `reference` is the score of guessing.
    """

    title: str
    note: str
    x_title: str
    y_title: str
    series: dict[str, dict[Any, float]]
    scale: str = "linear"
    reference: float | None = None

    @property
    def number_format(self) -> str:
        """The d3 format of its values."""
        return {"percent": ".0%", "score": ".2f"}.get(self.scale, ",.3~r")

    @property
    def is_bar_chart(self) -> bool:
        return any(isinstance(x, str) for points in self.series.values() for x in points)


class Finding(NamedTuple):
    """A cause with its evidence. `repair` removes the cause, and `alternatives` are further remedies to measure."""

    cause: str
    sentences: list[str]
    chart: Chart | None = None
    repair: Changes | None = None
    alternatives: tuple[Changes, ...] = ()


class Trial(NamedTuple):
    """The result of one training. `train` and `validation` are scores in the diagnosis's metric, out of `metrics`.

    `fit` is the best training score that is known of it. `losses` has the training loss by optimizer step, and
    `validation_curve` the metrics at some steps. `lr` is the median learning rate, 0 if unknown.
    """

    train: float
    validation: float
    fit: float = math.nan
    metrics: Mapping[str, float] = {}
    losses: Mapping[int, float] = {}
    validation_curve: Mapping[int, dict[str, float]] = {}
    lr: float = 0.0

    @property
    def step_count(self) -> int:
        return max(self.losses, default=0)

    def __repr__(self) -> str:
        return f"<Trial: train {self.train:.3f}, validation {self.validation:.3f}>"


def build_trial(metrics: Mapping[str, float], metric: str) -> Trial:
    """Leave out the test metrics. R² is cut off at MIN_R2, which non-finite predictions also get."""
    train, validation = (metrics.get(f"{part}_{metric}", math.nan) for part in ("train", "validation"))
    if metric == "r2" and metrics:
        train, validation = (score if score > MIN_R2 else MIN_R2 for score in (train, validation))
    return Trial(train, validation, train, drop_test_metrics(metrics))


def get_best(*scores: float) -> float:
    return max((score for score in scores if not math.isnan(score)), default=math.nan)


def get_trial_key(changes: Changes) -> str:
    return json.dumps(changes, sort_keys=True)


def drop_test_metrics(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if not name.startswith("test")}


def downsample_losses(losses: list[float]) -> dict[int, float]:
    """Return the mean loss of up to MAX_CURVE_POINTS intervals, by the last step of each, counted from 1."""
    intervals = np.array_split(np.arange(len(losses)), min(len(losses), MAX_CURVE_POINTS)) if losses else []
    return {int(steps[-1]) + 1: sum(losses[steps[0] : steps[-1] + 1]) / len(steps) for steps in intervals}


def build_bar_chart(title: str, note: str, y_title: str, values: Mapping[str, float], scale: str = "linear") -> Chart:
    return Chart(title, note, "Item", y_title, {y_title: {name: float(value) for name, value in values.items()}}, scale)
