"""Changes that cure a run, each with the gain that was measured with it."""

import math
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

from gnnviz.diagnosis.changes import describe_changes
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.findings import Changes, Trial, build_trial
from gnnviz.diagnosis.rules.search import NamedCause
from gnnviz.errors import InputError
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec

MAX_REMEDIES, MIN_GAIN = 3, 0.02
# In the order of remedies, the gain of another architecture counts this much beside a change to the run's own.
OTHER_MODEL_WEIGHT = 0.75
# The remedies that a sweep compares, by name.
REMEDIES: dict[str, tuple[str, Changes]] = {
    "none": ("No remedy", {}),
    "residual": ("Residual", {"skip": "residual"}),
    "initial": ("Initial residual", {"skip": "initial"}),
    "input": ("Input concatenation", {"skip": "input"}),
    "jumping": ("Jumping knowledge", {"jumping": "concat"}),
    "pair-norm": ("PairNorm", {"norm": "pair"}),
    "batch-norm": ("Batch norm", {"norm": "batch"}),
    "layer-norm": ("Layer norm", {"norm": "layer"}),
    "residual-norm": ("Residual + layer norm", {"skip": "residual", "norm": "layer"}),
    "drop-edge": ("DropEdge", {"drop_edge": 0.3}),
    "no-self-loops": ("No self-loops", {"self_loops": False}),
    "mean": ("Mean aggregation", {"aggregation": "mean"}),
}


class Remedy(NamedTuple):
    """`code` says what to change. `before` and `after` are validation scores in `metric`, and `effect` words them.

    `spec` is the built-in run with this change. It is the one that was measured if `is_built_in`.
    """

    title: str
    code: str
    cause: str
    metric: str
    before: float
    after: float
    effect: str
    spec: Spec | None
    is_built_in: bool

    @property
    def gain(self) -> float:
        return self.after - self.before

    @property
    def settings(self) -> Changes:
        """The keywords for `gnnviz.train`. For a change to a probed model, they stand in with a GCN as deep."""
        return asdict(self.spec) if self.spec else {}


def measure_remedies(controls: ControlExperiments, causes: list[NamedCause]) -> list[Remedy]:
    """Return those that helped: up to MAX_REMEDIES for the first cause, the best first, and one for each other."""
    remedies: dict[str, Remedy] = {}
    for index, cause in enumerate(causes):
        if cause.finding.repair is None:
            continue
        found: list[tuple[float, Remedy]] = []
        for changes in (cause.finding.repair, *cause.finding.alternatives):
            if not (index and found) and (remedy := _measure_remedy(controls, cause, changes)):
                weight = OTHER_MODEL_WEIGHT if changes.keys() & {"model", "more_labels"} else 1
                found.append((weight * remedy.gain, remedy))
        for _, remedy in sorted(found, key=lambda pair: -pair[0])[:MAX_REMEDIES]:
            remedies.setdefault(remedy.title, remedy)
    return list(remedies.values())


def _run_remedy(controls: ControlExperiments, cause: NamedCause, changes: Changes) -> Trial:
    if "more_labels" in changes:
        return controls.more_labels
    if "stop_at" in changes:
        return build_trial(
            controls.scores.get("retrained", cause.before).validation_curve.get(changes["stop_at"], {}), controls.metric
        )
    return controls.run_trial(changes, base=cause.base)


def _measure_remedy(controls: ControlExperiments, cause: NamedCause, changes: Changes) -> Remedy | None:
    """A leak's remedy lowers the score, to what it really is."""
    name, trial = cause.finding.cause, _run_remedy(controls, cause, changes)
    metric, before, after = controls.metric, cause.before.validation, trial.validation
    if name == "class-imbalance":
        metric, (before, after) = (
            "macro_f1",
            (one.metrics.get("validation_macro_f1", math.nan) for one in (cause.before, trial)),
        )
    if not (after - before >= MIN_GAIN or (name == "data-leak" and not math.isnan(after))):
        return None
    spec = None
    with suppress(InputError):
        spec = controls.build_spec(cause.base | changes if "model" not in changes else changes)
    is_built_in = spec is not None and controls.graph is controls.run.graph and "more_labels" not in changes
    is_built_in = is_built_in and (isinstance(controls.run, Run) or "model" in changes)
    effect = f"{controls.format_score(before, metric).split()[0]} → {controls.format_score(after, metric)}"
    effect += ", without the leak" if name == "data-leak" else ""
    return Remedy(*describe_changes(changes, controls.run), name, metric, before, after, effect, spec, is_built_in)
