"""A run: everything that training has produced so far."""

import numpy as np
import pandas as pd

from gnnviz.analysis.attention import attention_table
from gnnviz.errors import InputError, require_whole
from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.models.trace import attention_edges, attention_relations
from gnnviz.training.data import seen_graph
from gnnviz.training.settings import TRAINING_SETTINGS
from gnnviz.training.slices import WILL_NOT_FIT, Checkpoint, Result, Snapshot
from gnnviz.training.spec import Spec

_NO_MEMORY = "it ran out of memory"


class Run:
    """`status` is "ready", "running", "paused", or one of the endings "finished", "stopped" and "failed".

    After an ending, `metrics` and `snapshot` are those of the epoch that did best on validation data.
    On CUDA, `gpu_memory` is the bytes that the process held after the latest slice, and those that the GPU has.
    """

    def __init__(self, graph: Graph, spec: Spec) -> None:
        self.graph, self.spec = graph, spec
        self.status = "ready"
        self.message = ""
        self.device = ""
        self.gpu_memory: tuple[int, int] | None = None
        self.metrics: dict[str, float] = {}
        self.rows: list[dict[str, float]] = []
        self.snapshot: Snapshot | None = None
        self.checkpoint: Checkpoint | None = None
        self.milestones: dict[int, np.ndarray] = {}

    @property
    def epoch(self) -> int:
        return len(self.rows)

    @property
    def ended(self) -> bool:
        return self.status in ("finished", "stopped", "failed")

    @property
    def parameters(self) -> int:
        """How many numbers are learnt. 0 until the model has been built."""
        return self.checkpoint.arrays[2].shape[1] if self.checkpoint else 0

    @property
    def seconds(self) -> float:
        """The time spent in epochs, with their evaluation but without pauses."""
        return self.checkpoint.progress.seconds if self.checkpoint else 0.0

    @property
    def selection_metric(self) -> str:
        """The validation metric that selects the kept epoch when `spec.keep` is "score"."""
        return (self.checkpoint and self.checkpoint.progress.metric) or self.spec.score

    @property
    def history(self) -> pd.DataFrame:
        """A row an epoch: loss and scores on training and validation data, measured without dropout."""
        return pd.DataFrame(self.rows)

    @property
    def kept_epochs(self) -> list[int]:
        """The epochs whose weights can be inspected. Epoch 0 is the untrained network."""
        return sorted({0, *self.milestones, self.checkpoint.progress.kept_epoch if self.checkpoint else 0})

    def weights_at(self, epoch: int | None = None) -> np.ndarray | None:
        """By default those of the best epoch so far. None stands for the untrained weights, which the seed gives."""
        checkpoint = self.checkpoint
        if checkpoint and epoch in (None, checkpoint.progress.kept_epoch):
            return checkpoint.arrays[1]
        if epoch is not None and epoch not in self.kept_epochs:
            raise InputError(f"epoch must be a kept one ({', '.join(map(str, self.kept_epochs))}), not {epoch!r}.")
        return self.milestones.get(epoch or 0)

    def attention(self, layer: int = 0) -> pd.DataFrame:
        """Columns source, target, head and weight, self-loops included. Weights sum to 1 per target and head."""
        if not MODELS[self.spec.model].attends:
            raise InputError(f"{MODELS[self.spec.model].title} has no attention. Train a GAT.")
        if self.snapshot is None:
            raise InputError("This run has no attention to show, because it never started.")
        require_whole("layer", layer, 0, self.spec.layers - 1)
        if not self.snapshot.attention:
            raise InputError("A sampled run on a graph this large keeps no attention, to bound its memory.")
        seen, weights = seen_graph(self.graph, self.spec), self.snapshot.attention[layer]
        table = attention_table(self.graph.names, attention_edges(seen, self.spec), weights)
        if relations := attention_relations(seen, self.spec):
            table["relation"] = np.repeat(relations.words(), weights.shape[1])
        return table

    def absorb(self, result: Result) -> None:
        """Add a slice. Each field is replaced whole, and the status last, for readers on other threads."""
        self.checkpoint, self.device, self.gpu_memory = result.checkpoint, result.device, result.gpu_memory
        self.milestones = self.milestones | result.milestones
        self.rows = self.rows + result.rows
        if (snapshot := result.snapshot or self.snapshot) and result.batch:
            snapshot = snapshot._replace(extras={**snapshot.extras, **result.batch})
        self.snapshot, self.metrics = snapshot, result.metrics or {}
        if result.ending == "diverged":
            self.fail("the loss blew up. Lower the learning rate, or use fewer layers or less dropout")
        elif result.ending:
            self.status = result.ending

    def fail(self, cause: str) -> None:
        kept = " The history up to there is kept." if self.rows else ""
        self.message = f"Training ended in epoch {self.epoch + 1}: {cause}.{kept}"
        self.status = "failed"

    def fail_for_memory(self, error: Exception | None = None) -> None:
        if isinstance(error, InputError):  # it was foreseen
            self.message, self.status = str(error), "failed"
            return
        samples = self.spec.sampler == "none" and TRAINING_SETTINGS["sampler"].applies(self.spec)
        self.fail(f"{_NO_MEMORY}. Use {'a sampler, or ' * samples}fewer hidden units, heads or layers")

    @property
    def lacked_memory(self) -> bool:
        return self.status == "failed" and any(words in self.message for words in (_NO_MEMORY, WILL_NOT_FIT))

    def __repr__(self) -> str:
        shown = [name for name in self.metrics if name.startswith("test") and not name.startswith("test_recall")]
        scores = "".join(f", {name} {self.metrics[name]:.3f}" for name in shown)
        return f"<Run {self.spec.model} on {self.graph.title!r}: {self.status} at epoch {self.epoch}{scores}>"
