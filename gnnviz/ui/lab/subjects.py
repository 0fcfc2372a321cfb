"""The choice of what to watch: layers without weights, an untrained model, or a run at a kept epoch."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.diagnosis.smoothing import probe_split, smoothing_features, weight_free
from gnnviz.diagnosis.tracing import LARGEST_STATE, dense, trace_member, trace_network, trace_probed
from gnnviz.errors import InputError
from gnnviz.graphs.features import node_features, projected
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.models.catalogue import MODELS
from gnnviz.models.catalogue.layered import LAYERED
from gnnviz.models.trace import Trace, propagation
from gnnviz.training.data import known_graph
from gnnviz.training.naming import describe, differences
from gnnviz.training.recipes import from_recipe, make_spec, offered_tasks
from gnnviz.training.spec import Spec
from gnnviz.ui.boxes import fold
from gnnviz.ui.buttons import button
from gnnviz.ui.controls import feature_control, remedy_controls
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.setting_controls import REMEDIES, Form, groups
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import select, steps, want

NO_WEIGHTS = "No weights"
DEPTHS, WIDTHS = [2, 4, 8, 16, 32, 64, 128, 256], [4, 8, 16, 32, 64, 128]
MOST_POSITIONS = 13_000_000  # nodes × layers: each is kept, to be drawn
PROJECTED_COLUMNS = 64
LEVELS = [2, 3, 4, 6, 8]  # a few poolings leave one node


@dataclass(frozen=True)
class Subject:
    """Subjects with one `key` have one trace. `seed` is that of the split. `training` is a run that goes on.

    `seen` is the graph without the links that are held out, if any are.
    """

    key: Hashable
    title: str = field(compare=False)
    layers: int
    trace: Callable[[], Trace] = field(compare=False)
    seed: int = 0
    training: WatchedRun | None = field(default=None, compare=False)
    seen: Graph | None = field(default=None, compare=False)


def subject_controls(prefix: str, skip: str = "none") -> Subject:
    """`skip` is the skip connection that the layers without weights start with."""
    state = visit()
    graph = state.graph
    runs = {title: run for title, run in state.runs.begun(graph).items() if _has_layers(run)}
    models = [name for name, entry in LAYERED.items() if offered_tasks(graph, name) and not entry.only_propagates]
    untrained = {f"Untrained {MODELS[name].title}": name for name in models}
    choice = select(f"{prefix}:network", "Model", [NO_WEIGHTS, *untrained, *runs])
    if isinstance(run := runs.get(choice), ProbedRun):
        aside(f"{run.layers} layers with {run.operator} aggregation, as gnnviz.probe saw them.")
        return Subject((run, state.member), choice, run.layers, partial(trace_probed, run, state.member))
    if run:
        return _trained(run, choice, prefix, state.member)
    if choice == NO_WEIGHTS:
        return _without_weights(state.shown.undirected, prefix, skip)
    return _untrained(graph, untrained[choice], prefix, state.member)


def _has_layers(run: WatchedRun | ProbedRun) -> bool:
    return isinstance(run, ProbedRun) or run.run.spec.task != "generate"


def _depth(graph: Graph, prefix: str) -> int:
    depths = [depth for depth in DEPTHS if depth * graph.num_nodes <= MOST_POSITIONS] or DEPTHS[:1]
    return steps(f"{prefix}:depth", "Layers", depths, min(32, depths[-1])) if len(depths) > 1 else depths[0]


def _without_weights(graph: Graph, prefix: str, skip: str) -> Subject:
    layers = _depth(graph, prefix)
    form = Form(weight_free(layers), f"{prefix}:sgc", first={"skip": skip})
    form.draw(("skip",))
    with fold("Features and remedies", key=f"{prefix}:more"):
        kind = feature_control(smoothing_features(graph), f"{prefix}:")
        form.draw(("aggregation", *groups()[REMEDIES]), skipped=("skip",))
    design = weight_free(layers, **form.chosen)
    title = ", ".join([NO_WEIGHTS, *differences(design, vars(weight_free(layers)))])
    is_wide = kind == "given" and graph.features is not None and np.prod(graph.features.shape) > LARGEST_STATE
    if is_wide:
        aside(
            f"The features are too many to spread, so they are mixed at random into {PROJECTED_COLUMNS} columns. "
            "Every measure is an estimate, and ranks are of the mixture."
        )

    def trace() -> Trace:
        features = node_features(graph, kind)
        return propagation(graph, dense(projected(features, PROJECTED_COLUMNS) if is_wide else features), design)

    return Subject((graph, design, kind), title, layers, trace)


def _untrained(graph: Graph, model: str, prefix: str, member: int) -> Subject:
    task = min(offered_tasks(graph, model), key=lambda task: task == "link")
    if task == "node" and not probe_split(graph) and "link" in MODELS[model].tasks:
        task = "link" if _trainable(graph, from_recipe(graph, model, task="link")) else task
    layers = steps(f"{prefix}:levels", "Layers", LEVELS, 3) if MODELS[model].pools else _depth(graph, prefix)
    with fold("Features and remedies", key=f"{prefix}:more"):
        kind = feature_control(smoothing_features(graph), f"{prefix}:")
        spec = from_recipe(graph, model, task=task, features=kind, layers=layers)
        width = steps(f"{prefix}:{model}:{task}:width", "Hidden units", WIDTHS, spec.hidden)
        own = Form(spec, f"{prefix}:{model}")
        own.draw(("order", "frequencies", "bases", "clusters", "pool_ratio"))
        spec = replace(spec, hidden=width, **own.chosen | remedy_controls(spec, f"{prefix}:{model}"))

    def train() -> None:
        visit().runs.train(graph, spec)
        want(f"{prefix}:network", describe(graph, spec))

    if _trainable(graph, spec):
        button("Train it", train, icon="play_arrow", key=f"{prefix}:train")
    return _network(f"Untrained {describe(graph, spec)}", graph, spec, None, member)


def _trainable(graph: Graph, spec: Spec) -> bool:
    try:
        return bool(make_spec(graph, **vars(spec)))
    except InputError:
        return False


def _trained(live: WatchedRun, title: str, prefix: str, member: int) -> Subject:
    run, epoch = live.run, 0
    best = run.checkpoint.progress.kept_epoch if run.checkpoint else 0
    if running := run.status == "running":
        aside("This is the model before training. Its kept epochs appear here when the run ends.")
    elif len(epochs := run.kept_epochs) > 1:
        epoch = steps(
            f"{prefix}:epoch:{title}:{best}", "Epoch", epochs, best, lambda one: f"{one}{' (best)' * (one == best)}"
        )
    weights = run.weights_at(epoch) if epoch else None
    subject = _network(f"{title}, epoch {epoch}", run.graph, run.spec, weights, member)
    return replace(subject, training=live if running else None)


def _network(title: str, graph: Graph, spec: Spec, weights: np.ndarray | None, member: int) -> Subject:
    def trace() -> Trace:
        whole = trace_network(graph, spec, weights, shared_pool())
        return trace_member(whole, spec, member) if graph.members else whole

    digest = None if weights is None else hashlib.sha256(weights.data).digest()
    seen = known_graph(graph, spec).undirected if spec.task == "link" else graph
    held_out = seen is not graph and seen.num_edges < graph.undirected.num_edges
    drawn = replace(seen, positions=layout(graph.undirected)) if held_out else None
    return Subject((graph, spec, digest, member), title, spec.layers, trace, spec.seed, seen=drawn)
