"""The sweep's controls, and its chart as it fills in."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from gnnviz.diagnosis.remedies import REMEDIES
from gnnviz.diagnosis.sweep import AXES, Sweep
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import offered_tasks
from gnnviz.training.spec import Spec
from gnnviz.ui.board import show_board
from gnnviz.ui.boxes import Box, group
from gnnviz.ui.buttons import button
from gnnviz.ui.colours import CLASSES, GREY
from gnnviz.ui.controls import spec_controls
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, chart, figure, line, tint
from gnnviz.ui.results import sweep_job
from gnnviz.ui.state import visit
from gnnviz.ui.transport import STARTS_UNASKED_UP_TO
from gnnviz.ui.views.status import score_scale, score_title
from gnnviz.ui.widgets import select, several, slider

_OFFERED = {
    "layers": (1, 2, 4, 8, 16, 32, 64, 128),
    "hidden": (2, 4, 8, 16, 32, 64, 128, 256),
    "density": AXES["density"][1],
}
_TITLES = {"layers": "Depth", "hidden": "Width", "density": "Graph density"}
_FIRST_REMEDIES = ("none", "residual", "jumping")


def sweep_controls(graph: Graph) -> Sweep | None:
    """None, with the reason shown, when the task lacks something."""
    models = [name for name in MODELS if set(offered_tasks(graph, name)) - {"generate"}]
    model = select("sweep:model", "Model", models, lambda name: MODELS[name].title)
    varied = [name for name in _TITLES if name != "hidden" or not MODELS[model].only_propagates]
    over = select("sweep:over", "Vary", varied, _TITLES.__getitem__)
    values = several(f"sweep:{over}", AXES[over][0], _OFFERED[over], AXES[over][1])
    place, seeds = group(), slider("sweep:seeds", "Seeds", 1, 10, 3)
    if (spec := spec_controls(graph, model, varied=(over, "seed"), compact=True)) is None:
        return None
    fitting = [name for name in REMEDIES if _fits(spec, name)]
    first = [name for name in _FIRST_REMEDIES if name in fitting]
    with place:
        remedies = several("sweep:remedies", "Remedies", fitting, first, lambda name: REMEDIES[name][0])
    if not values or not remedies:
        raise InputError("Choose at least one value and one remedy.")
    settings = {name: value for name, value in vars(spec).items() if name not in ("model", "seed", over)}
    return Sweep(graph, model, over, sorted(values), remedies, seeds, settings)


def _fits(spec: Spec, remedy: str) -> bool:
    with suppress(InputError):
        return remedy == "none" or replace(spec, **REMEDIES[remedy][1]) != spec
    return False


def show_sweep(plan: Sweep, buttons: Box) -> None:
    runs, key = visit().runs, (plan.graph, plan.over, tuple(plan.cells))
    is_first = not any(isinstance(job.subject, Sweep) and job.subject.graph == plan.graph for job in runs.jobs.values())
    job = runs.jobs.get(key) or sweep_job(plan, visit().desk.store)
    if job.is_set_aside or (is_first and job.status == "ready" and plan.graph.num_nodes <= STARTS_UNASKED_UP_TO):
        runs.launch(key, job)
        visit().unasked = job
    sweep, status = job.subject, job.status
    if status != "running" and visit().unasked is job:  # if it goes on, that is by a click
        visit().unasked = None
    with buttons:
        if status == "running":
            button("Stop", job.stop, icon="stop", look="steady")
        else:
            label, over = "Resume" if status == "stopped" else "Start", status in ("finished", "failed")
            button(label, runs.launch, key, job, icon="play_arrow", look="primary steady", disabled=over)
    st.sidebar.download_button(
        "Download CSV",
        lambda: sweep.table.to_csv(index=False),
        "sweep.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
        disabled=status == "ready",
        width="stretch",
    )
    score = score_title(sweep.cells[0].spec).replace("Acc", "acc")
    board = {
        "status": {"kind": "tiles"},
        "validation": chart(f"Validation {score}", "Mean over seeds, with a band of one standard deviation."),
        "train": chart(f"Training {score}", "Poor here too means that it never learnt."),
    }

    def feed(frame: int) -> Update:
        now, count = job.status, len(sweep.rows)
        return Update({"all": Part((count, now), lambda: _progress(sweep, now, job.problem))}, now != "running", now)

    areas = ["status status", "validation train"]
    show_board("sweep", board, areas=areas, columns="1.6fr 1fr", rows="auto 1fr", feed=feed, signal=status)


def _progress(sweep: Sweep, status: str, problem: str) -> dict[str, Props]:
    table, total = sweep.table, len(sweep.cells)
    message = {
        "ready": "Press Start.",
        "running": "Each run is scored at its best validation epoch.",
        "failed": problem,
    }.get(status, f"{status.title()}. {problem}".strip())
    if failed := sum(row["status"] == "failed" for row in sweep.rows):
        message += f" {failed} blew up or ran out of memory, and count with their best epoch before that."
    tiles = {
        "tiles": [("Runs", f"{len(table)} / {total}")],
        "progress": len(table) / total,
        "message": message,
        "stamp": status,
    }
    spec, values = sweep.cells[0].spec, sweep.values
    low, high = np.log10([min(values), max(values)]) if sweep.over != "density" else (min(values), max(values))
    x = axis(
        AXES[sweep.over][0],
        tickvals=values,
        range=[low - 0.04, high + 0.04],
        type="linear" if sweep.over == "density" else "log",
    )
    updates, y = {"status": tiles}, axis(score_title(spec), **score_scale(spec))
    for part in ("validation", "train"):
        scores = table.reindex(columns=["remedy", sweep.over, f"{part}_{spec.score}"]).set_axis(
            ["remedy", "x", "y"], axis=1
        )
        traces = [trace for remedy in sweep.remedies for trace in _curve(sweep, remedy, scores)]
        updates[part] = figure(traces, x, y, sweep.graph.key) | {"stamp": len(table)}
        if status == "finished" and scores["y"].isna().all():
            updates[part] |= {"figure": None, "legend": [], "empty": "This graph is too small to give this score."}
    return updates


def _curve(sweep: Sweep, remedy: str, scores: pd.DataFrame) -> list[Props]:
    """A remedy's band and line."""
    grouped = scores[scores["remedy"] == remedy].groupby("x")["y"]
    mean, spread = grouped.mean(), grouped.std().fillna(0)
    others = [name for name in sweep.remedies if name != "none"]
    colour = GREY if remedy == "none" else CLASSES[others.index(remedy) % len(CLASSES)]
    band = line("", np.r_[mean.index, mean.index[::-1]], np.r_[mean + spread, (mean - spread).iloc[::-1]], colour)
    del band["name"]
    band |= {"fill": "toself", "fillcolor": tint(colour), "line": {"width": 0}, "hoverinfo": "skip"}
    return [band, line(REMEDIES[remedy][0], mean.index, mean, colour, dots=True)]
