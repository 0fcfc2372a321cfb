"""What `gnnviz.probe` keeps of a user's own model. Plain data, so it is saved and viewed without torch."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.analysis.attention import attention_table
from gnnviz.diagnosis.findings import Changes, Finding, Trial, get_trial_key
from gnnviz.errors import InputError, require_whole
from gnnviz.graphs.graph import Graph, Split
from gnnviz.models.undefined import Undefined
from gnnviz.training.run import Run
from gnnviz.training.scores import choose_class_metric
from gnnviz.training.slices import Snapshot

UNKNOWN_OPERATOR = "unknown"


class Attention(NamedTuple):
    """(source, target) rows ordered by target, and their weights with a column a head."""

    edges: np.ndarray
    weights: np.ndarray


class LayerOperator(NamedTuple):
    """`adjacency[i, j]` is the weight of the message i → j before normalisation, with the layer's own self-loops."""

    aggregation: str
    adjacency: sp.csr_array


class Targets(NamedTuple):
    """What the model predicts. `task` is "node", "link", "edge" or "graph".

    `kind` is "class", "number", "multi-label", or "embedding" for classes read by a linear probe. `values` has class
    indices (−1 where unknown) or a row of numbers for each item. `split` is as the user gave it, overlaps included.
    """

    task: str
    kind: str
    values: np.ndarray
    split: Split
    pairs: np.ndarray | None = None

    @property
    def metric(self) -> str:
        """The metric that a diagnosis compares, for which higher is better."""
        if self.values.ndim > 1 or self.task == "link":
            return "r2" if self.kind == "number" else "auc"
        return choose_class_metric(self.values[self.split.train], self.values[self.split.validation])


class ModelFacts(NamedTuple):
    """Seen in one forward pass. `dead_shares` has, for each ReLU call, the share of units that are 0 for every item."""

    hidden: int
    dropout: float
    output_activations: tuple[str, ...]
    dead_shares: list[float]
    has_untrainable_parameters: bool


class TrainingFacts(NamedTuple):
    """Seen in the first steps of train=, and in a re-initialised copy. `optimizer` is empty if none was seen.

    `penalty_ratio` is the first loss that was differentiated over that of the loss functions alone.
    `fallback_reason` says why the reference loop stands in for train=, and is empty if it does not.
    """

    optimizer: str
    lr: float
    weight_decay: float
    penalty_ratio: float
    fallback_reason: str
    findings: list[Finding]
    initial_gradient_norms: list[float] | Undefined


class Retrainer(Protocol):
    """Both methods raise InputError with the reason why they cannot run."""

    def observe_training(self) -> TrainingFacts: ...

    def run_trial(self, changes: Changes) -> Trial: ...


@dataclass(eq=False, repr=False)
class ProbedRun:
    """`states` starts with the first layer's input. `steps` counts aggregations, of which a layer may do several.

    Layer i applied `operators[operator_indices[i]]`; without them, every layer applied `operator` to the graph.
    `influence` has a row for each of the `influence_targets`. `trials` keeps each result of `retrainer`, or the
    reason why there is none, so that a saved run can be diagnosed without the user's code.
    """

    graph: Graph
    title: str
    operator: str
    steps: int
    states: list[np.ndarray]
    gradient_norms: list[float] | Undefined
    influence: np.ndarray | Undefined
    attentions: dict[int, Attention]
    metrics: dict[str, float]
    predictions: np.ndarray | None
    embedding: np.ndarray
    operators: list[LayerOperator | Undefined] = field(default_factory=list)
    operator_indices: list[int] = field(default_factory=list)
    targets: Targets | None = None
    model_facts: ModelFacts | None = None
    findings: list[Finding] = field(default_factory=list)
    training_facts: TrainingFacts | None = None
    trials: dict[str, Trial | str] = field(default_factory=dict)
    retrainer: Retrainer | None = None
    status, message, ended = "finished", "", True
    is_diagnosed = False

    @property
    def layers(self) -> int:
        return len(self.states) - 1

    @property
    def predicts_classes(self) -> bool:
        """Whether `predictions` has a column for each of the graph's classes, and a row for each node or member."""
        labels, targets = self.graph.target_labels, self.targets
        is_by_item = targets is None or (targets.task in ("node", "graph") and targets.values.ndim == 1)
        return is_by_item and labels is not None and np.shape(self.predictions)[:1] == labels.values.shape

    @property
    def history(self) -> pd.DataFrame:
        """Empty: the model was trained elsewhere."""
        return pd.DataFrame()

    def observe_training(self) -> TrainingFacts:
        """Return what the first steps of training show. Raise InputError if they cannot be run."""
        if not self.training_facts:
            self.training_facts = self._get_retrainer().observe_training()
        return self.training_facts

    def retrain(self, hops: int = 1, **changes: Any) -> Trial:
        """Train a copy of the model with nodes joined up to `hops` apart, and with the `changes` of `changes.py`.

        Raise InputError if that is impossible.
        """
        changes = {
            name: value
            for name, value in changes.items()
            if name != "reinitialise" or changes.keys() == {name, "deterministic_evaluation"}
        }
        changes |= {} if hops == 1 else {"hops": hops}
        if (key := get_trial_key(changes)) not in self.trials:
            retrainer = self._get_retrainer()
            try:
                self.trials[key] = retrainer.run_trial(changes)
            except InputError as error:
                self.trials[key] = str(error)
        if isinstance(trial := self.trials[key], str):
            raise InputError(trial)
        return trial

    def _get_retrainer(self) -> Retrainer:
        if not self.retrainer:
            raise InputError("It needs a copy of the model, which this run does not hold. Probe the model again.")
        return self.retrainer

    def attention(self, layer: int = 0) -> pd.DataFrame:
        """Columns source, target, head and weight, on the edges that the layer itself reports."""
        require_whole("layer", layer, 0, self.layers - 1)
        if layer not in self.attentions:
            others = f" These do: {', '.join(map(str, self.attentions))}." if self.attentions else ""
            raise InputError(f"Layer {layer} of {self.title} reports no attention.{others}")
        return attention_table(self.graph.names, *self.attentions[layer])

    def __repr__(self) -> str:
        return f"<Probed {self.title}: {self.layers} layers, {self.operator} aggregation, on {self.graph!r}>"


AnyRun = Run | ProbedRun


def snapshot_of(run: AnyRun) -> Snapshot | None:
    """What a picture of its predictions needs."""
    if isinstance(run, Run):
        return run.snapshot
    return None if run.predictions is None else Snapshot(0, run.predictions, run.embedding, [])


def influence_targets(nodes: np.ndarray) -> np.ndarray:
    """The few of these nodes whose predictions are differentiated, at a backward pass each."""
    return np.random.default_rng(0).permutation(nodes)[:6]
