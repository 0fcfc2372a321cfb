"""Unusual settings and symptoms. Each only chooses an experiment: a cause is named if its repair recovers the score."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnnviz.diagnosis.checks.features import check_feature_scale
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.findings import Changes, Chart, Finding, Trial, build_bar_chart
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.graphs.features import is_count_like
from gnnviz.training.recipes import from_recipe
from gnnviz.training.run import Run

_PLAIN_OPTIMIZERS = {"SGD", "ASGD", "Adagrad", "Adadelta"}
_HIGH_LR_RATIO, _LOW_LR_RATIO, _HIGH_SGD_LR, _USUAL_SGD_LR = 5, 20, 1.0, 0.5
_HIGH_DECAY, _HIGH_DECOUPLED_DECAY, _USUAL_DECAY, _HIGH_PENALTY_RATIO = 2e-3, 5e-3, 5e-4, 1.3
_HIGH_DROPOUT, _USUAL_DROPOUT = 0.65, 0.2
_FEW_STEPS, _NARROW_WIDTH, _WIDE = 25, 4, 64
DEAD_SHARE, _ONE_WAY_SHARE = 0.75, 0.5


class Settings(NamedTuple):
    """A run's training settings, beside those that are usual for its task. `lr` is 0 if they are unknown."""

    optimizer: str
    lr: float
    weight_decay: float
    dropout: float
    hidden: int
    usual_lr: float
    usual_steps: int


def get_settings(controls: ControlExperiments) -> Settings:
    run = controls.run
    if isinstance(run, Run):
        spec = run.spec
        recipe = from_recipe(run.graph, spec.model, task=spec.task, training=spec.training, target=spec.target)
        optimizer, decay = (
            "AdamW" if spec.optimiser == "adamw" else "Adam",
            max(spec.weight_decay, spec.layer_decay or 0),
        )
        hidden = _WIDE if spec.entry.only_propagates or spec.layers == 1 else spec.width
        hidden = min(hidden, spec.embedding_size) if spec.embeds else hidden
        return Settings(optimizer, spec.lr, decay, spec.dropout, hidden, recipe.lr, recipe.epochs)
    optimizer, lr, decay = run.training_facts[:3] if run.training_facts else ("", 0.0, 0.0)
    dropout, hidden = (run.model_facts.dropout, run.model_facts.hidden) if run.model_facts else (0.0, _WIDE)
    usual_lr, usual_steps = (0.005, 400) if controls.task == "graph" else (0.01, 200)
    return Settings(optimizer, lr, decay, dropout, hidden, usual_lr, usual_steps)


def is_unstable(trial: Trial) -> bool:
    """Return whether the loss is not finite, rises far above its start, or keeps jumping."""
    losses = np.array(list(trial.losses.values()))
    if len(losses) < 4 or not np.isfinite(losses).all():
        return not np.isfinite(losses).all()
    late = losses[len(losses) // 2 :]
    return bool(losses.max() > 3 * losses[0] or np.mean(np.maximum(np.diff(late), 0)) > 0.1 * max(np.median(late), 0.5))


def is_still_falling(trial: Trial) -> bool:
    quarters = np.array_split(list(trial.losses.values()), 4)
    if len(trial.losses) < 8:
        return True
    first, _, third, last = map(np.mean, quarters)
    return bool(first > last and third - last > 0.12 * (first - last))


def _suspect(cause: str, sentence: str, *repairs: Changes, chart: Chart | None = None) -> Finding:
    """The repairs after the first are tried if it fails."""
    return Finding(cause, [sentence], chart, repairs[0], repairs[1:])


def _round(value: float) -> float:
    return float(f"{value:.1g}")


def is_narrow(controls: ControlExperiments, settings: Settings) -> bool:
    class_count = len(controls.labels_per_class)
    return (
        settings.hidden <= _NARROW_WIDTH and controls.layer_count > 1 and settings.hidden != class_count
    ) or settings.hidden <= 2 < class_count


def list_unusual(controls: ControlExperiments, baseline: Trial, is_short: bool) -> Iterator[Finding]:
    """Yield the suspects, the most specific first. `is_short` says that a control beats the run."""
    run, settings = controls.run, get_settings(controls)
    if (features := controls.features) is not None and (finding := check_feature_scale(features)):
        uses_rows = isinstance(run, Run) and is_count_like(features) and run.spec.scaling != "rows"
        yield finding._replace(repair={"scaling": "rows"}) if uses_rows else finding
    if isinstance(run, ProbedRun) and run.model_facts:
        if is_short and (names := [name for name in run.model_facts.output_activations if name != "log_softmax"]):
            yield _suspect(
                "loss-mismatch", f"The scores pass through {names[0]}, which limits their range.", {"logits": True}
            )
        if run.model_facts.has_untrainable_parameters:
            yield _suspect(
                "frozen-parameters", "The scores depend on parameters with requires_grad=False.", {"unfreeze": True}
            )
    is_brief = 0 < baseline.step_count < min(_FEW_STEPS, settings.usual_steps / 2)
    if is_brief and settings.usual_lr / _LOW_LR_RATIO < settings.lr <= settings.usual_lr * _HIGH_LR_RATIO:
        yield _suspect(
            "under-fitting", f"Training ends after {baseline.step_count} steps.", {"epochs": settings.usual_steps}
        )
    yield from _list_learning_rates(settings, baseline, is_short)
    yield from _list_regularisers(controls, settings)
    if finding := _check_direction(controls):
        yield finding
    if is_narrow(controls, settings):
        width = f"A hidden state has only {settings.hidden} column{'s' if settings.hidden > 1 else ''}."
        yield _suspect("under-fitting", width, {"hidden": _WIDE // 2})
    elif is_short and (finding := check_dead_units(controls)):
        yield finding


def _list_learning_rates(settings: Settings, baseline: Trial, is_short: bool) -> Iterator[Finding]:
    if not settings.optimizer:
        return
    lr, usual = settings.lr, settings.usual_lr
    scheduled = f"The learning rate is {lr:g}"
    if 0 < baseline.lr < lr / _LOW_LR_RATIO:
        lr, scheduled = (
            baseline.lr,
            f"A scheduler lowers the learning rate from {lr:g} to {baseline.lr:.1g} by half time",
        )
    if settings.optimizer in _PLAIN_OPTIMIZERS:
        if lr > _HIGH_SGD_LR or (is_short and is_unstable(baseline)):
            lower = min(_USUAL_SGD_LR, _round(lr / 10))
            yield _suspect(
                "learning-rate", f"{scheduled}, which is too high here.", {"lr": lower}, {"lr": _round(lower / 10)}
            )
        elif is_short and lr < _USUAL_SGD_LR:
            sentence = f"{scheduled}, which is too low for {settings.optimizer}."
            yield _suspect("learning-rate", sentence, {"lr": _USUAL_SGD_LR}, {"reference_loop": True})
    elif lr > _HIGH_LR_RATIO * usual:
        yield _suspect(
            "learning-rate", f"{scheduled}, which is too high here.", {"lr": usual}, {"lr": _round(usual / 5)}
        )
    elif lr < usual / _LOW_LR_RATIO or (is_short and lr <= usual / 5 and is_still_falling(baseline)):
        yield _suspect(
            "learning-rate", f"{scheduled}, which is too low here.", {"lr": usual}, {"lr": _round(usual / 5)}
        )


def _list_regularisers(controls: ControlExperiments, settings: Settings) -> Iterator[Finding]:
    decay, facts = settings.weight_decay, getattr(controls.run, "training_facts", None)
    if decay * settings.lr >= _HIGH_DECOUPLED_DECAY if settings.optimizer == "AdamW" else decay >= _HIGH_DECAY:
        usual = _USUAL_DECAY if controls.task == "node" and controls.has_classes else 0.0
        repairs = [{"weight_decay": value} for value in dict.fromkeys([usual, 0.0])]
        yield _suspect("over-regularisation", f"Weight decay of {decay:g} pulls the weights towards 0.", *repairs)
    if facts and facts.penalty_ratio > _HIGH_PENALTY_RATIO:
        sentence = f"Other terms make the first loss {facts.penalty_ratio:.3g} times that of the loss function."
        yield _suspect("over-regularisation", sentence, {"drop_penalty": True})
    if settings.dropout >= _HIGH_DROPOUT:
        sentence = f"Dropout removes {settings.dropout:.0%} of the values in each step."
        yield _suspect("over-regularisation", sentence, {"dropout": _USUAL_DROPOUT})


def _check_direction(controls: ControlExperiments) -> Finding | None:
    """A list of undirected edges that goes straight into edge_index is a common slip."""
    run, graph = controls.run, controls.run.graph
    if not graph.directed or graph.node_types or (isinstance(run, Run) and not run.spec.directed):
        return None
    listed_count = graph.adjacency.nnz
    if (
        one_way_count := graph.undirected.adjacency.nnz - listed_count
    ) < _ONE_WAY_SHARE * listed_count or not listed_count:
        return None
    receivers = {"As listed": graph.adjacency, "Both ways": graph.undirected.adjacency}
    shares = {name: 1 - len(np.unique(adjacency.indices)) / graph.num_nodes for name, adjacency in receivers.items()}
    chart = build_bar_chart(
        "Nodes without messages", "Nodes with no incoming edge.", "Share of nodes", shares, "percent"
    )
    sentence = f"Of the {listed_count:,} edges, {one_way_count:,} run one way only."
    return _suspect("one-way-edges", sentence, {"directed": False}, chart=chart)


def check_dead_units(controls: ControlExperiments, min_share: float = DEAD_SHARE) -> Finding | None:
    if max(shares := controls.dead_shares, default=0) < min_share:
        return None
    index = int(np.argmax(shares))
    shown = {f"ReLU {number}": share for number, share in enumerate(shares, 1) if abs(number - 1 - index) < 5}
    note = "A unit that is 0 for every item passes no gradient."
    chart = build_bar_chart("Dead units", note, "Share of units", shown, "percent")
    sentence = f"{shares[index]:.0%} of the units of ReLU {index + 1} of {len(shares)} are 0 for every item."
    repairs: list[Changes] = [{"leaky_relu": True}] if isinstance(controls.run, ProbedRun) else [{"norm": "batch"}]
    return _suspect("dead-units", sentence, *repairs, chart=chart)


def list_usual(controls: ControlExperiments, baseline: Trial) -> Iterator[Finding]:
    """Yield suspects among ordinary settings, for a run that fits its training data worse than a control does."""
    settings = get_settings(controls)
    step_count = max(3 * baseline.step_count, settings.usual_steps)
    longer = _suspect("under-fitting", "The loss is still falling when training ends.", {"epochs": step_count})
    if settings.lr and is_unstable(baseline):
        yield _suspect(
            "learning-rate",
            f"At a learning rate of {settings.lr:g} the loss jumps about.",
            {"lr": _round(settings.lr / 10)},
        )
    elif is_still_falling(baseline) and baseline.step_count:
        yield longer
    weaker = ({"weight_decay": 0.0} if settings.weight_decay else {}) | (
        {"dropout": 0.1} if settings.dropout > 0.1 else {}
    )
    if weaker:
        sentence = f"Weight decay of {settings.weight_decay:g} and dropout of {settings.dropout:g} are too much here."
        yield _suspect("over-regularisation", sentence, weaker)
    if settings.hidden < _WIDE // 2:
        yield _suspect("under-fitting", f"A hidden state has only {settings.hidden} columns.", {"hidden": _WIDE})
    if isinstance(controls.run, ProbedRun) and settings.optimizer and not math.isnan(baseline.validation):
        yield _suspect(
            "under-fitting",
            "The same model learns in another loop, so the training is at fault.",
            {"reference_loop": True},
        )
