"""What is measured on a run as it stands, with no further training. Only training and validation labels are read."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra

from gnnviz.diagnosis.outcomes import truth_for
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun, Targets, influence_targets
from gnnviz.diagnosis.tracing import require_room
from gnnviz.errors import InputError
from gnnviz.graphs.graph import UNLABELLED
from gnnviz.graphs.statistics import adjusted_homophily, edge_classes
from gnnviz.models.trace import propagate
from gnnviz.models.undefined import Undefined
from gnnviz.training.data import input_features, known_graph, seen_graph
from gnnviz.training.engine import Engine
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.training.slices import OutOfMemory
from gnnviz.training.spec import Spec

ProgressCallback = Callable[[str], None]
MIN_LABELLED_EDGES, STANDARD_HIDDEN = 20, 64
# Two scores differ when they lie this far apart, and this many standard errors.
MIN_MARGIN, MIN_LINK_MARGIN, MIN_R2_MARGIN, STANDARD_ERRORS = 0.06, 0.05, 0.1, 1.5


def get_diagnosis_error(subject: AnyRun | Spec) -> str | None:
    """Return why a run, or a run of this spec, cannot be diagnosed."""
    if isinstance(subject, ProbedRun):
        if subject.targets and subject.metrics:
            return None
        return (
            "A diagnosis needs labels that fit the model's output, and a split: masks, or a dict of parts. "
            "Any other model can still be measured, on the Over-smoothing page or with gnnviz.smoothing."
        )
    spec = subject if isinstance(subject, Spec) else subject.spec
    if not spec.learns:
        sweep = "To see whether depth hurts it, run a Sweep on the Over-smoothing page."
        return f"{spec.entry.title} has no weights, so there is no training to diagnose. {sweep}"
    if spec.task == "generate":
        return "This run generates graphs, and predicts no labels. Set it beside other runs on the Compare page."
    return None


def get_targets(run: AnyRun) -> Targets:
    if isinstance(run, ProbedRun):
        assert run.targets  # get_diagnosis_error has checked
        return run.targets
    truth, spec = truth_for(run.graph, run.spec), run.spec
    kind = "number" if spec.target == "number" else "embedding" if spec.probed else "class"
    return Targets(spec.task, kind, truth.values if truth.classes else truth.values[:, None], truth.split, truth.pairs)


def build_nearest_spec(run: AnyRun) -> Spec | None:
    """Return a run's own spec, or for a probed classifier of nodes that of a GCN as deep."""
    if isinstance(run, Run):
        return run.spec
    if run.targets and run.targets.task == "node" and run.predicts_classes and run.graph.split:
        with suppress(InputError):
            return make_spec(run.graph, "gcn", layers=min(run.steps, 256), hidden=STANDARD_HIDDEN)
    return None


class RunMetrics:
    """Each measurement is taken when it is first read. `progress` is told what is about to be done, and may raise."""

    def __init__(self, run: AnyRun, engine: Engine, progress: ProgressCallback) -> None:
        if error := get_diagnosis_error(run):
            raise InputError(error)
        self.run, self.graph, self.spec, self.targets = run, run.graph, build_nearest_spec(run), get_targets(run)
        self.task, self.split, self.metric = self.targets.task, self.targets.split, self.targets.metric
        self.layer_count = run.steps if isinstance(run, ProbedRun) else run.spec.layers
        self._engine, self.report_progress = engine, progress

    def get_measured(self, name: str) -> Any:
        """Return a measurement if it has been taken, and otherwise None. Unlike the property, this starts no work."""
        return vars(self).get(name)

    @property
    def has_classes(self) -> bool:
        return self.targets.values.ndim == 1 and self.task != "link"

    @cached_property
    def classes(self) -> np.ndarray:
        """With every label hidden but those for training and validation. Without classes, all are hidden."""
        known, classes = np.concatenate(self.split[:2]), np.full(len(self.targets.values), UNLABELLED)
        classes[known] = self.targets.values[known] if self.has_classes else UNLABELLED
        return classes

    @cached_property
    def chance(self) -> float:
        """What a constant prediction scores on the validation data."""
        if self.metric in ("auc", "r2"):
            return 0.5 if self.metric == "auc" else 0.0
        counts = np.bincount(self.classes[self.split.validation], minlength=1)
        share = float(counts.max() / max(counts.sum(), 1))
        return share if self.metric == "accuracy" else 2 * share / (1 + share) / np.count_nonzero(counts)

    def is_higher(self, first: float, second: float, factor: float = 1, part: str = "validation") -> bool:
        """Return whether `first` exceeds `second` by `factor` times the margin for the items of `part`."""
        items, middle = getattr(self.split, part), float(np.clip((first + second) / 2, 0, 1))
        count = max(len(items), 1)
        if self.metric == "r2":
            return first - second >= factor * max(MIN_R2_MARGIN, STANDARD_ERRORS * (1 - middle) / math.sqrt(count))
        if self.has_classes and self.metric != "accuracy" and len(items):  # the rare classes limit the precision
            counts = np.unique(self.classes[items], return_counts=True)[1]
            count = min(count, 2 * len(counts) ** 2 / np.sum(1 / counts))
        error = math.sqrt(middle * (1 - middle) / count)
        return first - second >= factor * max(
            MIN_LINK_MARGIN if self.task == "link" else MIN_MARGIN, STANDARD_ERRORS * error
        )

    def format_score(self, score: float, metric: str | None = None) -> str:
        metric = metric or self.metric
        return f"{score:.0%}" if metric == "accuracy" else f"{score:z.2f} {METRIC_TITLES[metric]}"

    @cached_property
    def labels_per_class(self) -> np.ndarray:
        """Of training items, for the classes that occur. Empty without classes."""
        if not self.has_classes:
            return np.zeros(0, int)
        occurring = np.unique(self.classes[self.classes != UNLABELLED])
        return np.bincount(self.classes[self.split.train], minlength=occurring.max(initial=0) + 1)[occurring]

    @cached_property
    def features(self) -> sp.csr_array | None:
        """The graph's own node features as the model receives them, or None if it receives none."""
        if isinstance(self.run, ProbedRun):
            return self.graph.features
        return input_features(self.graph, self.run.spec) if self.run.spec.features == "given" else None

    @cached_property
    def homophily(self) -> float:
        if self.task != "node" or not self.has_classes:
            return Undefined("it needs node classes")
        ends = edge_classes(known_graph(self.graph, self.spec) if self.spec else self.graph, self.classes)
        value = adjusted_homophily(ends) if len(ends) >= MIN_LABELLED_EDGES else None
        return Undefined("too few edges join training and validation nodes") if value is None else value

    @cached_property
    def gradient_norms(self) -> list[float] | Undefined:
        if isinstance(self.run, ProbedRun):
            return self.run.gradient_norms
        if self.run.spec.entry.weight_free:
            return Undefined("these layers have no weights to learn")
        if self.run.spec.entry.pools or self.run.spec.probed:
            return Undefined("this run's loss is not a function of each layer's node states")
        return self._inspect("Gradient norms", None, "gradient_norms")

    @cached_property
    def initial_gradient_norms(self) -> list[float] | Undefined:
        """Before training. A network may half recover from a gradient that starved its first epochs."""
        if isinstance(self.gradient_norms, Undefined):
            return self.gradient_norms
        if isinstance(self.run, Run):
            return self._inspect("Gradient norms", 0, "gradient_norms")
        facts = self.run.training_facts
        return facts.initial_gradient_norms if facts else Undefined("the untrained weights are not known")

    @cached_property
    def dead_shares(self) -> list[float]:
        """For each ReLU, the share of its units that are 0 for every item."""
        if isinstance(self.run, ProbedRun):
            return self.run.model_facts.dead_shares if self.run.model_facts else []
        entry = self.run.spec.entry
        if entry.activation != "relu" or entry.weight_free or entry.pools:
            return []
        shares = self._inspect("Dead units", None, "compute_dead_shares")
        return [] if isinstance(shares, Undefined) else shares

    @cached_property
    def sensitivity(self) -> np.ndarray | Undefined:
        """By distance in hops, an average node's share of the influence on a prediction."""
        if self.task == "graph":
            return Undefined("a graph's prediction belongs to no one node")
        targets = influence_targets(self.split.train if self.task == "node" else np.arange(self.graph.num_nodes))
        shares = self.compute_influence(targets)
        if isinstance(shares, Undefined):
            return shares
        if not shares.any():
            return Undefined("no gradient reaches x: the scores are constant, or the model reads its data elsewhere")
        graph = known_graph(self.graph, self.spec) if self.spec else self.graph.undirected
        hops = dijkstra(abs(graph.adjacency).T, indices=targets, unweighted=True)
        reached = np.isfinite(hops) & shares.any(axis=1, keepdims=True)
        distance = hops[reached].astype(int)
        return np.bincount(distance, shares[reached]) / np.bincount(distance)

    def compute_influence(self, targets: np.ndarray) -> np.ndarray | Undefined:
        if isinstance(self.run, ProbedRun):
            return self.run.influence
        spec = self.run.spec
        if not spec.entry.only_propagates:
            return self._inspect("Sensitivity", None, "influence", targets)
        # Without weights it is a row of the layers' own matrix, and needs no backward pass through wide states.
        matrix = spec.gathering(seen_graph(self.graph, spec).adjacency)
        starts = np.equal.outer(np.arange(self.graph.num_nodes), targets).astype(float)
        rows = abs(deque(propagate(replace(spec, norm="none"), matrix.T, starts), maxlen=1)[0].T)
        return rows / np.maximum(rows.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def _inspect(self, title: str, epoch: int | None, *query: Any) -> Any:
        run = self.run
        assert isinstance(run, Run)
        self.report_progress(title)
        try:
            require_room(input_features(run.graph, run.spec))
            return self._engine.inspect(run.graph, run.spec, run.weights_at(epoch), *query)
        except InputError:
            return Undefined("the features are too many to hold densely")
        except OutOfMemory:
            return Undefined("it ran out of memory")


def compute_gradient_ratio(layer_norms: list[float] | Undefined) -> float:
    """Return the input's gradient norm divided by the last layer's, or NaN if that is 0 or unknown."""
    norms = [] if isinstance(layer_norms, Undefined) else [one for one in layer_norms if not isinstance(one, Undefined)]
    return norms[0] / norms[-1] if norms and norms[-1] else math.nan
