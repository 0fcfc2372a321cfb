"""A run's loss and score, epoch by epoch."""

import math
from collections.abc import Sequence

import numpy as np

from gnnviz.training.run import Run
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.training.spec import Spec
from gnnviz.ui.colours import BLUE, GREEN, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, chart, figure, line, tint, whole_ticks
from gnnviz.ui.views.status import score_scale, score_title

MOST_POINTS = 2000
Rows = Sequence[dict[str, float]]


def curve_panels(spec: Spec) -> dict[str, Props]:
    """A generator is judged by its samples, so it has no score to draw."""
    loss, score = chart("Loss", "Lower is better."), chart(score_title(spec), "Higher is better.")
    if spec.probed:
        loss, score = chart("Loss", "It needs no labels."), chart("Linear probe", "Read off the embedding.")
    elif spec.pretrain_epochs:
        loss["note"] = score["note"] = "Shaded: pre-training."
    elif spec.task == "link":
        score["title"] = "AUC and AP"
    elif spec.score == "mae":
        score["note"] = "Mean absolute error."
    return {"loss": loss} if spec.task == "generate" else {"loss": loss, "score": score}


def curves(run: Run, rows: Rows, baseline: Run | None) -> dict[str, Props]:
    """`baseline` is the same training without its sampler, or without pre-training and drawn from where that ends."""
    spec, last = run.spec, len(rows) if run.ended else run.spec.epochs
    if not rows:
        waiting = {"figure": None, "empty": "No epoch was completed." if run.ended else "Fills in as the model trains."}
        return dict.fromkeys(curve_panels(spec), waiting | {"stamp": 0})
    x = axis("Epoch", range=[0, last], **whole_ticks(last))
    kept = {"cursor": run.snapshot.epoch} if run.metrics and run.snapshot else {}
    shade = {"type": "rect", "x0": 0, "x1": spec.pretrain_epochs, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shapes = [shade | {"fillcolor": tint(GREY, 0.18), "line": {"width": 0}}] * bool(spec.pretrain_epochs)

    def trace(name: str, column: str, colour: str, among: Rows = rows, shift: int = 0) -> Props:
        shown = among[:: -math.ceil(len(among) / MOST_POINTS) or 1]
        epochs = [row["epoch"] + shift for row in shown]
        return line(name, epochs, [row.get(column, np.nan) for row in shown], colour, dots=len(rows) < 4)

    def chart_of(measure: str, y: Props) -> Props:
        traces = [trace("Training", f"train_{measure}", BLUE), trace("Validation", f"validation_{measure}", ORANGE)]
        if measure == "loss" and spec.probed:
            traces = [trace("Loss", "objective", BLUE)]
        if measure == "auc" and spec.task == "link":
            traces.append(trace("Validation AP", "validation_ap", GREEN))
        if baseline and (done := len(rows) - spec.pretrain_epochs) > 0:
            name = "From scratch" if spec.pretrain_epochs else "Full batch"
            traces.append(trace(name, f"validation_{measure}", GREEN, baseline.rows[:done], spec.pretrain_epochs))
        traces = [one for one in traces if not np.isnan(one["y"]).all()]  # a tiny graph has nothing to validate on
        return figure(traces, x, y, f"{run.graph.key}{hash(spec)}", shapes=shapes) | kept | {"stamp": len(rows)}

    loss_axis = axis("Loss", rangemode="normal" if spec.probed else "tozero")
    charts = {
        "loss": chart_of("loss", loss_axis),
        "score": chart_of(spec.score, axis(score_title(spec), **score_scale(spec))),
    }
    if (metric := run.selection_metric) != spec.score:
        title = METRIC_TITLES[metric]
        charts["score"] = chart_of(metric, axis(title, range=[0, 1.04])) | {"title": title[0].upper() + title[1:]}
    return {name: charts[name] for name in curve_panels(spec)}
