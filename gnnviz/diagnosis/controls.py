"""The experiments behind a diagnosis. They read training and validation data only."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.analysis.classes import probe_accuracy
from gnnviz.analysis.smoothing import unit_rows
from gnnviz.diagnosis.changes import DATA_REPAIRS, describe_changes
from gnnviz.diagnosis.findings import Changes, Finding, Trial, build_trial, downsample_losses
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.diagnosis.run_metrics import STANDARD_HIDDEN, ProgressCallback, RunMetrics
from gnnviz.diagnosis.smoothing import weight_free
from gnnviz.diagnosis.tracing import dense
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Split
from gnnviz.models.trace import propagate
from gnnviz.training.data import input_features, links_for, seen_graph, split_for
from gnnviz.training.engine import Engine, finish
from gnnviz.training.ranking import ranking_scores
from gnnviz.training.recipes import from_recipe
from gnnviz.training.run import Run
from gnnviz.training.slices import OutOfMemory
from gnnviz.training.spec import Spec

CONTROLS = {
    "own": "This run",
    "retrained": "Same model, retrained",
    "weight_free": "Same depth, no weights",
    "no_graph": "Same model, no edges",
    "shallow": "Same model, 2 layers",
    "standard": "Standard graph model",
    "mlp": "Standard MLP",
    "self_weight": "Residual GraphSAGE",
    "shortcuts": "Same model, with shortcuts",
    "more_labels": "No weights, more labels",
    "own_more_labels": "Same model, more labels",
}
SHALLOW = 2
# Smoothing is followed at least this far, to see whether the answer lies beyond a shallow model's reach.
MIN_PROBED_DEPTH = 8
PROBED_DEPTHS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128)
# The linear probe learns from a sample of the training items: as many as hold these values, but at least so many.
MAX_PROBE_VALUES, MIN_PROBE_ITEMS = 100_000, 400
NO_TRIAL = Trial(math.nan, math.nan)
SELF_WEIGHT_MODEL = {"model": "sage", "layers": 4, "hidden": 32, "skip": "residual", "norm": "batch", "dropout": 0.2}
_SHARED_SETTINGS = "task", "target", "features", "split", "labels_per_class", "inductive", "seed", "fold", "device"


class ControlExperiments(RunMetrics):
    """Each experiment runs when it is first asked for.

    `scores` has those that ran, by control name or title, and `skipped` says why others could not. `repairs` are the
    changes that later experiments build on. `findings` grows while the diagnosis runs.
    """

    def __init__(self, run: AnyRun, engine: Engine, progress: ProgressCallback = lambda _: None) -> None:
        super().__init__(run, engine, progress)
        if not run.ended:
            raise InputError("This run has not ended yet. Finish or stop it first.")
        self.own = self._summarise(run) if isinstance(run, Run) else build_trial(run.metrics, self.metric)
        self.scores, self.skipped = {"own": self.own}, dict[str, str]()
        self.findings: list[Finding] = []
        self.repairs: Changes = {}
        # A diagnosis that is resumed starts anew with these.
        self.trained_runs: dict[tuple[Any, Spec], Trial] = (
            {(run.graph, run.spec): self.own} if isinstance(run, Run) else {}
        )

    @property
    def version(self) -> int:
        """Grows with each experiment, finding and measurement."""
        return len(self.scores) + len(self.skipped) + len(self.findings) + len(vars(self))

    def drop_columns(self, columns: list[int]) -> None:
        """From here on, built-in models get a graph without these leaked features."""
        assert self.run.graph.features is not None
        is_kept = ~np.isin(np.arange(self.run.graph.features.shape[1]), columns)
        features = sp.csr_array(self.run.graph.features @ sp.diags_array(is_kept.astype(float)))
        features.eliminate_zeros()
        self.graph = replace(self.run.graph, features=features)
        vars(self).pop("features", None)

    def _record(self, name: str, experiment: Callable[[], Trial]) -> Trial:
        title = CONTROLS.get(name, name)
        self.report_progress(title)
        try:
            self.scores = self.scores | {name: experiment()}  # replaced whole, for readers on other threads
            return self.scores[name]
        except InputError as error:
            self.skipped[title] = str(error)
        except OutOfMemory, MemoryError:
            self.skipped[title] = "It ran out of memory."
        return NO_TRIAL

    def run_trial(self, changes: Changes, name: str | None = None, base: Changes | None = None) -> Trial:
        """Train with `changes` on top of `base`, by default the `repairs`. Return NO_TRIAL if that is impossible."""
        known = {"standard": self.standard_changes, "mlp": {"model": "mlp"}, "self_weight": SELF_WEIGHT_MODEL}
        known |= {"no_graph": {"hops": 0}, "shallow": {"layers": SHALLOW}, "retrained": {"reinitialise": True}}
        name = name or next((name for name, value in known.items() if value == changes), None)
        name = name or ("shortcuts" if changes.keys() == {"hops"} else describe_changes(changes, self.run)[0])
        combined = (self.repairs if base is None else base) | changes
        if "model" in changes:
            combined = {key: value for key, value in combined.items() if key in DATA_REPAIRS} | changes
        return self._record(name, lambda: self._train(combined, CONTROLS.get(name, name)))

    def _train(self, changes: Changes, title: str) -> Trial:
        if isinstance(self.run, ProbedRun) and self.targets.kind == "embedding" and "model" in changes:
            raise InputError("It learns from labels, and so is no fair control for an embedding.")
        if isinstance(self.run, ProbedRun) and not (self.spec and "model" in changes):
            return self.run.retrain(**changes)
        key = self.graph, self.build_spec(changes)
        if key not in self.trained_runs:
            run = finish(Run(*key), self._engine, lambda: self.report_progress(title))
            if run.lacked_memory:
                raise InputError(run.message)
            self.trained_runs[key] = self._summarise(run)
        return self.trained_runs[key]

    def build_spec(self, changes: Changes) -> Spec:
        """Return the built-in run for `changes`. Another model comes with its recipe, on the same data and split."""
        if not (spec := self.spec):
            raise InputError("No built-in model can use this run's split.")
        settings = {name: value for name, value in changes.items() if name in vars(spec)}
        if "model" in settings:
            is_label_free = isinstance(self.run, Run) and spec.probed
            shared = {name: getattr(spec, name) for name in _SHARED_SETTINGS}
            shared["training"] = "semi-supervised" if spec.training == "fine-tune" else spec.training
            wider: Changes = {"hidden": STANDARD_HIDDEN} if spec.task == "node" and not is_label_free else {}
            changed = from_recipe(
                self.graph, **shared | (wider if settings["model"] in ("gcn", "mlp") else {}) | settings
            )
        else:
            if "hops" in settings and spec.entry.relational:
                raise InputError("A relational model needs the graph's own edges, with their kinds.")
            if "hidden" in settings and isinstance(self.run, Run) and spec.embeds:
                settings["embedding_size"] = max(settings["hidden"], spec.embedding_size)
            if "weight_decay" in settings:
                settings["layer_decay"] = None
            changed = replace(spec, **settings)
            if changed != spec and isinstance(self.run, Run) and self.run.status == "stopped":
                changed = replace(changed, epochs=settings.get("epochs", max(spec.pretrain_epochs + 1, self.run.epoch)))
        seen_graph(self.graph, changed)  # refuses shortcuts that are too many
        return changed

    def _summarise(self, run: Run) -> Trial:
        """`fit` is the higher of the training score at the kept epoch and in the last epochs."""
        history = run.rows[run.spec.pretrain_epochs :]
        losses = downsample_losses([row["train_loss"] for row in history])
        curve = {step: {name: value for name, value in history[step - 1].items() if name != "epoch"} for step in losses}
        trial = build_trial(run.metrics, self.metric)._replace(losses=losses, validation_curve=curve, lr=run.spec.lr)
        late = [row[name] for row in history[len(history) * 9 // 10 :] if (name := f"train_{self.metric}") in row]
        if run.status == "failed" and not history:
            trial = trial._replace(train=self.chance, validation=self.chance)
        return trial._replace(fit=max(trial.train, float(np.median(late or [trial.train]))))

    @property
    def standard_changes(self) -> Changes:
        """A shallow model with its paper's recipe."""
        return {"model": "gin" if self.task == "graph" else "gcn"}

    @cached_property
    def standard(self) -> Trial:
        return self.run_trial(self.standard_changes)

    @cached_property
    def mlp(self) -> Trial:
        return self.run_trial({"model": "mlp"})

    @cached_property
    def no_graph(self) -> Trial:
        # Without edges or weights, one layer does the same as many.
        is_weight_free = isinstance(self.run, Run) and self.run.spec.entry.weight_free
        return self.run_trial({"hops": 0} | ({"layers": 1} if is_weight_free else {}), "no_graph")

    @cached_property
    def by_depth(self) -> dict[int, float]:
        """The linear probe's validation score after each of some numbers of layers without weights."""
        found: dict[int, float] = {}

        def run_experiment() -> Trial:
            if not (spec := self.spec) or self.task == "edge" or self.metric == "r2":
                raise InputError("It is not made for this task.")
            skip = spec.skip if spec.entry.weight_free else "none"
            options = {"aggregation": "symmetric" if spec.aggregation == "symmetric" else "mean", "skip": skip}
            design = weight_free(
                max(spec.layers, MIN_PROBED_DEPTH), **options, self_loops=spec.self_loops, alpha=spec.alpha
            )
            features = dense(input_features(self.graph, self.build_spec(self.standard_changes)))
            matrix = design.gathering(seen_graph(self.graph, spec).adjacency)
            for depth, state in enumerate(propagate(design, matrix, features)):
                self.report_progress(CONTROLS["weight_free"])
                if depth in PROBED_DEPTHS or depth == spec.layers:
                    pooled = np.add.reduceat(state, self.graph.members.offsets[:-1]) if self.graph.members else state
                    found[depth] = self._score_state(pooled, self._disjoint_split)
                    if found[depth] > max([-1, *list(found.values())[:-1]]):
                        self._best_state = pooled
            return Trial(math.nan, found[spec.layers])

        self._record("weight_free", run_experiment)
        return found

    @property
    def _disjoint_split(self) -> Split:
        assert self.spec
        return split_for(self.graph, self.spec)

    @cached_property
    def more_labels(self) -> Trial:
        """The best of those probes, also trained on each half of the validation data and scored on the other."""

        def run_experiment() -> Trial:
            if not self.by_depth or not self.has_classes:
                raise InputError("It needs classes, and the control without weights.")
            train, validation, _ = self._disjoint_split
            order = validation[np.argsort(self.classes[validation], kind="stable")]
            halves = order[::2], order[1::2]
            splits = [Split(np.r_[train, one], other, train[:0]) for one, other in (halves, halves[::-1])]
            return Trial(math.nan, float(np.mean([self._score_state(self._best_state, split) for split in splits])))

        if not self.spec and self.has_classes:
            return self.run_trial({"more_labels": True}, "own_more_labels")
        return self._record("more_labels", run_experiment)

    def score_own_states(self) -> float:
        """Return the linear probe's validation score on what the run's last layer decides from."""
        run = self.run
        states = run.states[-2:][-run.layers :] if isinstance(run, ProbedRun) else [run.snapshot.embedding]  # type: ignore[union-attr]
        return max(self._score_state(np.nan_to_num(state).astype(float), self._disjoint_split) for state in states)

    def _score_state(self, state: np.ndarray, split: Split) -> float:
        assert self.spec
        if self.task != "link":
            limit = MAX_PROBE_VALUES // min(state.shape[1], MAX_PROBE_VALUES // MIN_PROBE_ITEMS)
            train = np.sort(np.random.default_rng(0).permutation(split.train)[:limit])
            return probe_accuracy(state, self.classes, split._replace(train=train), self.metric)
        pairs = links_for(self.graph, self.spec).pairs[split.validation]
        first, second = unit_rows(state - state.mean(axis=0))[pairs.T]
        return ranking_scores(*np.vecdot(first, second).reshape(2, -1))["auc"]
