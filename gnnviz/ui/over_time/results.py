"""The comparison of updating with retraining, in charts, figures and a sentence."""

import math

import numpy as np

from gnnviz.diagnosis.changing import WAYS, OverTime
from gnnviz.ui import colours
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, figure, line, points
from gnnviz.ui.jobs import Job
from gnnviz.ui.views.status import number_text

_COLOURS = {"stale": colours.GREY, "updated": colours.ORANGE, "retrained": colours.BLUE}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def charts(study: OverTime) -> dict[str, Props]:
    if not study.done:
        return {name: {"empty": "This fills in period by period."} for name in ("quality", "cost")}
    periods, updates = study.periods, study.updates
    bounds = study.links[study.starts][: len(periods) + 1]
    margin = (study.links[-1] - study.links[0]) / 50
    x = axis("Edges so far", range=[study.links[0] - margin, study.links[-1] + margin], hoverformat=",.0f")
    middles = (bounds[:-1] + bounds[1:]) / 2
    quality = [line(name, middles, periods[f"{way}_auc"], _COLOURS[way], dots=True) for way, name in WAYS.items()]
    cost = [
        points("Update", updates["links"], 1000 * updates["seconds"], _COLOURS["updated"], 2),
        points("Recompute all", bounds[1:], 1000 * periods["recompute_seconds"], colours.GREEN, 7),
        points("Retrain", bounds[:-1], 1000 * periods["retrain_seconds"], _COLOURS["retrained"], 7),
    ]
    revision = f"{study.graph.key}{study.spec}{study.links[0]}"
    return {
        "quality": figure(quality, x, axis("AUC", hoverformat=".3f"), revision),
        "cost": figure(cost, x, axis("Milliseconds", type="log", dtick=1), revision, hovermode="closest"),
    }


def status(job: Job[OverTime]) -> Props:
    study, state = job.subject, job.status
    scores, costs = dict.fromkeys(WAYS, "–"), ["–"] * 3
    sentence = {"running": f"{job.step or 'Starting'}…", "failed": job.problem}.get(state)
    sentence = sentence or f"{job.problem} Press Start.".strip()
    if len(study.done) > 1:
        summary = study.summary
        scores = {way: number_text("auc", auc) for way, auc in summary["auc"].items()}
        each = summary["seconds_each"]
        costs = list(map(duration, (each["updated"], study.periods["recompute_seconds"].median(), each["retrained"])))
    tiles = [(f"{name} AUC", scores[way]) for way, name in WAYS.items()]
    return {
        "tiles": tiles + list(zip(("An update", "Recompute all", "Retrain"), costs, strict=True)),
        "progress": len(study.done) / (len(study.starts) - 1),
        "message": _verdict(study) if state == "finished" else sentence,
        "alarm": state == "failed",
        "stamp": state,
    }


def _verdict(study: OverTime) -> str:
    summary, difference = study.summary, np.max(study.periods["difference"].to_numpy())
    updated, retrained = (summary.loc[way] for way in ("updated", "retrained"))
    costs = (
        f"{counted(int(updated['refreshes']), 'update')} took {duration(updated['seconds'])}, and "
        f"{counted(int(retrained['refreshes']), 'retraining')} {duration(retrained['seconds'])}."
    )
    if math.isnan(updated["auc"]):
        costs += " No later edge joins two earlier nodes, so none is scored."
    return f"{costs} Updated embeddings differ from a full recomputation by at most {difference:.1g}."
