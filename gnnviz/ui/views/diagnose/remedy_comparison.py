"""A diagnosed run beside another, such as its remedy, while that one trains and is diagnosed too."""

import numpy as np

from gnnviz.diagnosis.chart_data import STANDARD_CHARTS, StandardChart
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.diagnose import Diagnosis
from gnnviz.diagnosis.probe.probed_run import AnyRun, snapshot_of
from gnnviz.diagnosis.run_metrics import get_targets
from gnnviz.training.run import Run
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, chart, figure, line
from gnnviz.ui.jobs import Job
from gnnviz.ui.views.diagnose.charts import draw_chart
from gnnviz.ui.views.diagnose.job import DiagnosisJob
from gnnviz.ui.views.diagnose.predictions import build_predictions
from gnnviz.ui.views.status import number_text

_COMPARED_CHARTS = {name: STANDARD_CHARTS[name] for name in ("gradient", "sensitivity")}


def show_comparison(
    diagnosis: Diagnosis, job: Job[DiagnosisJob], names: tuple[str, str], member: int, status: str
) -> None:
    """`job` diagnoses the second run. `status` is the one that the page's buttons were drawn for."""
    controls, after = diagnosis.evidence, job.subject.run
    before, targets = controls.run, get_targets(after)
    old, new, old_snapshot = build_predictions(before, member), build_predictions(after, member), snapshot_of(before)
    board = {
        "status": {"kind": "tiles"},
        "before": old.panel
        | (old.on(old_snapshot) if old_snapshot else {})
        | {"title": f"Before: {diagnosis.headline}", "note": names[0]},
        "after": new.panel | {"title": "After", "note": names[1], "colours": None, "empty": "Preparing…"},
    }
    has_history = isinstance(before, Run) or isinstance(after, Run)
    charts = {"validation": chart("Learning", "Higher and sooner is better.")} if has_history else {}
    charts |= {name: chart(one.title, one.note, empty="Not measured yet.") for name, one in _COMPARED_CHARTS.items()}
    is_fair = np.array_equal(controls.split.validation, targets.split.validation)
    is_fair &= np.array_equal(controls.targets.pairs, targets.pairs)
    ending = "Colour is the prediction." if is_fair else "Their splits differ, so the scores compare only roughly."

    def draw_training(now: str) -> dict[str, Props]:
        updates = {"status": _build_status(controls, job, now, ending)}
        if snapshot := snapshot_of(after):
            title = f"After: {found.headline}" if (found := job.subject.diagnosis) else "After"
            updates["after"] = {"colours": new.panel["colours"]} | new.on(snapshot)
            updates["after"] |= {"title": title, "note": names[1], "empty": ""}
        return updates | ({"validation": _draw_learning(before, after, controls.metric)} if has_history else {})

    def feed(frame: int) -> Update:
        now, later = job.status, job.subject.controls
        version = now, job.step, _get_epoch(after), after.status, snapshot_of(after) is None
        pair = {"Before": controls} | ({"After": later} if later else {})
        measured = Part(
            later and later.version, lambda: {name: _draw_both(one, pair) for name, one in _COMPARED_CHARTS.items()}
        )
        return Update(
            {"training": Part(version, lambda: draw_training(now)), "measured": measured}, now != "running", now
        )

    areas = [
        "".join(f"{name} " * (6 // len(row)) for name in row) for row in (["status"], ["before", "after"], [*charts])
    ]
    show_board(
        "cure", board | charts, areas=areas, columns="repeat(6, 1fr)", rows="auto 1.6fr 1fr", feed=feed, signal=status
    )


def _get_epoch(run: AnyRun) -> int:
    return run.epoch if isinstance(run, Run) else 0


def _build_status(controls: ControlExperiments, job: Job[DiagnosisJob], now: str, ending: str) -> Props:
    after, metric = job.subject.run, controls.metric
    scores = after.metrics or (after.rows[-1] if isinstance(after, Run) and after.rows else {})
    tiles = [
        (f"{title} {when}", number_text(metric, metrics.get(f"{part}_{metric}")))
        for title, part in (("Training", "train"), ("Validation", "validation"))
        for when, metrics in (("before", controls.run.metrics), ("after", scores))
    ]
    step = f"{'Diagnosing it: ' if after.ended else ''}{job.step or 'Starting'}." if now == "running" else ""
    ending = f"Scores are {METRIC_TITLES[metric]}. {ending}"
    return {
        "tiles": tiles,
        "progress": after.epoch / after.spec.epochs if isinstance(after, Run) and not after.ended else 1,
        "message": job.problem or after.message or step or ("Stopped." if now == "stopped" else ending),
        "stamp": after.status,
    }


def _draw_both(standard: StandardChart, pair: dict[str, ControlExperiments]) -> Props:
    """Draw the first series of each run."""
    if charts := {name: built for name, controls in pair.items() if (built := standard.build(controls))}:
        series = {name: next(iter(built.series.values())) for name, built in charts.items()}
        return draw_chart(next(iter(charts.values()))._replace(series=series))
    return {"empty": f"Not run. {reason}"} if (reason := standard.get_skip_reason(pair["Before"])) else {}


def _draw_learning(before: AnyRun, after: AnyRun, metric: str) -> Props:
    column, traces = f"validation_{metric}", []
    last = max(
        1, _get_epoch(before), after.spec.epochs if isinstance(after, Run) and not after.ended else _get_epoch(after)
    )
    for name, run, colour in (("Before", before, ORANGE), ("After", after, BLUE)):
        # A probed model has no history, so its one score is drawn level.
        rows = run.rows[:] if isinstance(run, Run) else [{"epoch": epoch} | run.metrics for epoch in (0, last)]
        traces.append(line(name, [row["epoch"] for row in rows], [row.get(column, np.nan) for row in rows], colour))
    scale = {"tickformat": ".0%", "hoverformat": ".1%"} if metric == "accuracy" else {}
    y_axis = axis(f"Validation {METRIC_TITLES[metric]}", range=[0, 1.04], **scale)
    return figure(traces, axis("Epoch", range=[0, last]), y_axis, after.graph.key)
