"""The Compare page: a table of experiments, their curves, and two of them item by item."""

import math

import numpy as np

from gnnviz.diagnosis.comparison import Repeats, counted, curve
from gnnviz.diagnosis.outcomes import confusion, outcome
from gnnviz.errors import InputError
from gnnviz.training.data import split_for
from gnnviz.training.run import Run
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, chart, figure, line, tint
from gnnviz.ui.jobs import Job
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.tasks.confusion import confusion_figure, scatter_figure
from gnnviz.ui.tasks.curves import MOST_POINTS
from gnnviz.ui.views.disagreement import disagreement_panel, waiting_panel
from gnnviz.ui.views.league import BADGES, Contest, table_props
from gnnviz.ui.views.status import MEASURES, score_scale, score_title


def show_comparison(contest: Contest, own: list[WatchedRun], job: Job[Repeats]) -> None:
    spec, score = contest.spec, MEASURES[contest.spec.score]
    note = "Mean over the runs, with a band of one standard deviation."
    board = {
        "table": {"kind": "league"},
        "graph": waiting_panel(contest.graph, spec),
        "score": chart("", note, area="curves", tab=f"Validation {score}"),
        "loss": chart("", note, area="curves", tab="Validation loss"),
    }
    areas = ["table table table", "graph curves curves", "graph first second"]
    if spec.task == "generate":
        areas[2] = areas[1]
    else:
        kind = "confusion" if spec.target == "class" else "predicted and true"
        for area, badge in zip(("first", "second"), BADGES, strict=True):
            board[area] = chart(f"{badge}: {kind}", "Test data.", empty="Not trained to the end yet.")

    def signal() -> str:
        return job.status + "".join(live.run.status for live in own)

    def feed(frame: int) -> Update:
        now, done = signal(), job.status != "running" and not any(live.busy for live in own)
        ended = now, len(job.subject.runs)
        epochs = [run.epoch // 10 for run in (*(live.run for live in own), job.subject.current) if run]
        parts = {
            "table": Part((ended, epochs), lambda: _overall(contest, job)),
            "pair": Part(ended, lambda: _pair(contest)),
        }
        return Update(parts, done, now)

    show_board(
        "comparison", board, areas=areas, columns="1.75fr 1fr 1fr", rows="auto 1fr 1.15fr", feed=feed, signal=signal()
    )


def _overall(contest: Contest, job: Job[Repeats]) -> dict[str, Props]:
    groups, spec = contest.groups(), contest.spec
    left, total = len(job.subject.left), len(job.subject.wanted)
    validated = len(split_for(contest.graph, spec).validation)
    bold = "Bold is the best on validation data." if validated else "This graph is too small to validate on."
    message = f"Mean ± standard deviation. {bold}"
    if job.status == "running":
        message = f"Training: {left} run{'s' * (left != 1)} to go."
    elif all(len(group) < 2 for group in groups.values()):
        message = f"One run each, so a difference may be luck. {bold}"
    if failed := sum(run.status == "failed" for group in groups.values() for run in group):
        message += f" {failed} blew up or ran out of memory, and count with their best epoch before that."
    progress = 1 - left / total if job.status == "running" and total else 0
    charts: dict[str, Props] = {}
    for panel, column, y in (
        ("score", spec.score, axis(score_title(spec), **score_scale(spec) | {"range": None})),
        ("loss", "loss", axis("Loss", rangemode="tozero")),
    ):
        traces = [one for name, group in groups.items() if group for one in _band(contest, name, group, column)]
        charts[panel] = figure(traces, axis("Epoch"), y, contest.graph.key) | {"legend": []}
        if not validated or not any(len(trace["x"]) for trace in traces):
            waiting = "Preparing…" if job.status == "running" else "Not trained yet."
            charts[panel] = {"figure": None, "empty": waiting if validated else bold}
    return charts | {
        "table": table_props(contest, groups)
        | {"message": job.problem or message, "progress": progress, "stamp": job.status}
    }


def _band(contest: Contest, name: str, group: list[Run], measure: str) -> list[Props]:
    whole, colour = curve(group, f"validation_{measure}"), contest.colour(name)
    epochs, mean, spread = whole.iloc[:: math.ceil(len(whole) / MOST_POINTS) or 1].to_numpy().T
    band = line("", np.r_[epochs, epochs[::-1]], np.r_[mean + spread, (mean - spread)[::-1]], colour)
    band |= {"fill": "toself", "fillcolor": tint(colour), "line": {"width": 0}, "hoverinfo": "skip"}
    return [band] * bool(spread.any()) + [line(name, epochs, mean, colour)]


def _pair(contest: Contest) -> dict[str, Props]:
    if contest.spec.task == "generate":
        return {}
    groups = contest.groups()
    sides = [[run for run in counted(groups[name]) if run.snapshot] for name in contest.pair]
    updates = {}
    for area, name, runs in zip(("first", "second"), contest.pair, sides, strict=True):
        if runs:
            note = {
                "note": f"Test data{f' of {len(runs)} runs' * (len(runs) > 1)}. Correct on the diagonal.",
                "stamp": len(runs),
            }
            updates[area] = _against_truth(runs, contest.colour(name)) | note
    if all(sides):
        updates["graph"] = disagreement_panel(sides[0], sides[1], [contest.colour(name) for name in contest.pair])
    return updates


def _against_truth(runs: list[Run], colour: str) -> Props:
    if runs[0].spec.target == "class":
        try:
            counts = confusion(runs)
        except InputError as problem:
            return {"figure": None, "empty": str(problem)}
        return confusion_figure(counts.to_numpy(), tuple(counts.index), colour)
    outcomes = [outcome(run) for run in runs]
    true, said = np.hstack([[truth.values[truth.split.test], said[truth.split.test]] for truth, said in outcomes])
    return scatter_figure({"Test": (true, said, colour)}, outcomes[0][0].values)
