"""The one stack: depth, dropout, normalisation, skips and readout around any layer of the catalogue."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch_geometric.nn import PairNorm

from gnnviz.models.design import Design
from gnnviz.models.dropout import Dropout
from gnnviz.models.layer import ANY_GROUND, Context, Ground, Layer, Place, Step
from gnnviz.models.readout import Level, read_out
from gnnviz.models.sparse import Beside, SparseMatrix, Then

_NORMS = {"pair": lambda width: PairNorm(), "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


class Batch(NamedTuple):
    """`graph` is the layer's `operator`. For a set, `pool` sums nodes into their graphs."""

    x: Tensor | SparseMatrix
    graph: SparseMatrix
    pool: SparseMatrix | None = None


class Output(NamedTuple):
    """`embedding` is what the last layer, or the classifier, decides from.

    `penalty` is the model's own addition to the loss. `extras` are what else it has to show, by name.
    """

    scores: Tensor
    embedding: Tensor
    attention: list[Tensor]
    penalty: Tensor | float = 0.0
    extras: Mapping[str, Tensor] = {}


class _OnDemand(Mapping[str, Tensor]):
    """Most epochs are never drawn, so an extra is computed only when it is read."""

    def __init__(self, makers: Mapping[str, Callable[[], Tensor]]) -> None:
        self._makers = makers

    @torch.no_grad()
    def __getitem__(self, name: str) -> Tensor:
        return self._makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class Stack(nn.Module):
    """Each hidden layer is followed by its normalisation, its activation and its skip connection, in that order.

    With `readout`, every layer's states are pooled over each graph and feed a classifier of graphs.
    """

    def __init__(
        self, design: Design, *, inputs: int, outputs: int, readout: bool, ground: Ground = ANY_GROUND
    ) -> None:
        super().__init__()
        self.design, entry, width = design, design.entry, design.width
        classifies = readout or entry.head or design.jumping != "none"
        self._hidden_layers = design.layers if classifies or entry.weight_free else design.layers - 1
        encoded = [inputs, width, outputs][: entry.encoder + 1]
        self.encoder: Any = nn.ModuleList(nn.Linear(*ends) for ends in pairwise(encoded))
        width = encoded[-1] if entry.weight_free else width
        self.layer_type: type[Layer] = resolve_name(entry.layer)
        layers: list[Any] = []
        for depth in range(design.layers):
            last, incoming = depth == self._hidden_layers, width + inputs * (design.skip == "input")
            sizes = incoming if depth else encoded[-1], outputs if last else design.hidden
            layers.append(
                layers[0] if depth and entry.shared else self.layer_type(Place(design, depth, *sizes, last, ground))
            )
        self.layers: Any = nn.ModuleList(layers)
        self.norms = nn.ModuleList(
            _NORMS[design.norm](width) for _ in range(self._hidden_layers) if design.norm in _NORMS
        )
        self.activation = (
            getattr(nn.functional, entry.activation) if entry.activation and not entry.weight_free else None
        )
        self._reads_all = readout or design.jumping != "none"
        joined = design.layers if (readout and not entry.sums_readouts) or design.jumping == "concat" else 1
        joined *= 2 if design.readout == "mean-max" else 1
        self.embedding_size = joined * width if self._hidden_layers else outputs
        self.classifier: nn.Module | None = None
        if entry.pools:
            self.classifier = nn.Sequential(nn.Linear(self.embedding_size, width), nn.ReLU(), nn.Linear(width, outputs))
        elif classifies:
            self.classifier = nn.Linear(self.embedding_size, outputs)
        self._batch_norms = [module for module in self.modules() if isinstance(module, nn.BatchNorm1d)]
        self._smoothed: WeakKeyDictionary[SparseMatrix, Tensor] = WeakKeyDictionary()

    def train(self, mode: bool = True) -> Self:
        """Only batch normalisation reads the mode, and walking every module twice an epoch is not free."""
        for module in (self, *self._batch_norms):
            vars(module)["training"] = mode  # past Module.__setattr__, which is slow too
        return self

    def receptive_field(self, operator: sp.csr_array, nodes: np.ndarray) -> np.ndarray:
        """The nodes, ascending, on which the outputs at `nodes` depend. Through statistics over nodes that is all."""
        reach = self.design.reach
        reached = np.full(operator.shape[0], bool(self._batch_norms) or self.design.norm == "pair" or reach is None)
        reached[nodes] = True
        for _ in range(len(self.layers) * (reach or 0)):
            reached[operator[reached].indices] = True
        return np.flatnonzero(reached)

    def trace(self, batch: Batch, dropout: Dropout) -> Iterator[Step]:
        """Each layer's state in turn, as the next layer receives it. A pooled node shows what became of it."""
        for step in self._steps(batch, dropout):
            yield step._replace(state=step.memory.by_node()) if self.design.entry.pools else step

    def _steps(self, batch: Batch, dropout: Dropout) -> Iterator[Step]:
        x: Any = self.encode(batch.x, dropout)
        first, memory = x if self.encoder or self.design.entry.weight_free else None, None
        for depth in range(len(self.layers)):
            yield (step := self.layer_step(depth, x, first, memory, batch, dropout))
            x, first, memory = step.state, step.state if first is None else first, step.memory

    def layer_step(self, depth: int, x: Any, first: Tensor | None, memory: Any, batch: Batch, dropout: Dropout) -> Step:
        """One layer with all that surrounds it. `x` and `memory` are what the layer before it left."""
        design, entry = self.design, self.design.entry
        # A recurrent state is left whole between steps, since dropout would erase what the gates keep.
        before = dropout if design.dropout_at == "before" and not (entry.weight_free or entry.shared) else Dropout()
        given: Any = before.features(x)
        if depth and design.skip == "input":
            given = Beside(given, before.features(batch.x))
        if design.dropout_at == "after" and depth < self._hidden_layers and not entry.attends:
            given = Then(given, dropout)  # attention layers drop out their transformed features anyway
        context = Context(batch.graph, dropout, first, memory, batch.pool)
        state, attention, memory = self.layers[depth].step(given, context)
        if depth < self._hidden_layers:
            state = self._normalise(state, depth, batch) if self.norms else state
            state = self.activation(state, inplace=True) if self.activation else state
            state = state if first is None else design.skipped(state, x, first)
        return Step(state, attention, memory)

    def encode(self, x: Any, dropout: Dropout) -> Tensor | SparseMatrix:
        for place, dense in enumerate(self.encoder):
            x = dropout.features(x) @ dense.weight.T + dense.bias
            x = x if place else x.relu_()  # a second dense layer gives raw scores
        return x.to_dense() if self.design.entry.weight_free else x

    def _normalise(self, state: Tensor, depth: int, batch: Batch) -> Tensor:
        if self.design.norm == "pair" and batch.pool:  # each graph of a set on its own
            return self.norms[depth](state, batch.pool.pattern.rows)
        return self.norms[depth](state)

    def forward(self, batch: Batch, dropout: Dropout) -> Output:
        if self.classifier and self.design.entry.weight_free:
            scores = self._classify_smoothed(batch, dropout)
            return Output(scores, scores, [])
        # As in GIN, a classifier of graphs drops out at the readout alone.
        return self.read(self._steps(batch, Dropout() if batch.pool else dropout), batch, dropout)

    def _classify_smoothed(self, batch: Batch, dropout: Dropout) -> Tensor:
        classifier: Any = self.classifier
        nodes, columns = batch.graph.pattern.shape[0], classifier.in_features
        if not dropout.acts and not self.norms and 4 * len(self.layers) * len(batch.graph.values) < nodes * columns:
            # All is linear, and a few narrow scores are quicker to smooth than wide, smoothed features are to read.
            *_, last = self._steps(batch._replace(x=batch.x @ classifier.weight.T), dropout)
            return last.state + classifier.bias
        # Nothing before the classifier is learnt, so it is computed once for each graph.
        if batch.graph not in self._smoothed:
            self._smoothed[batch.graph] = self.read(self.trace(batch, dropout), batch, Dropout()).embedding
        return classifier(dropout(self._smoothed[batch.graph]))

    def read(self, steps: Iterator[Step], batch: Batch, dropout: Dropout) -> Output:
        """The scores that follow from a trace. States that do not decide them are let go at once."""
        if self.design.entry.pools:
            return self._read_levels([step.memory for step in steps], dropout)
        states: list[Tensor] = []
        attention = []
        for step in steps:
            states = [*(states if self._reads_all else states[-1:]), step.state]
            attention += [] if step.attention is None else [step.attention]
        extras = _OnDemand({"response": self.layers[0].response} if self.design.aggregation == "spectral" else {})
        if not self.classifier:
            return Output(states[-1], states[0], attention, extras=extras)
        if self.design.jumping == "max":
            embedding = torch.stack(states).amax(dim=0)
        else:
            embedding = torch.cat(states, dim=1) if self._reads_all else states[-1]
        embedding = read_out(batch.pool, embedding, self.design.readout) if batch.pool else embedding
        return Output(self.classifier(dropout(embedding)), embedding, attention, extras=extras)

    def _read_levels(self, levels: list[Level], dropout: Dropout) -> Output:
        assert self.classifier
        summaries = [level.summary for level in levels]
        embedding = (
            torch.stack(summaries).sum(dim=0) if self.design.entry.sums_readouts else torch.cat(summaries, dim=1)
        )
        penalty = sum(level.penalty for level in levels)
        return Output(self.classifier(dropout(embedding)), embedding, [], penalty, _OnDemand(levels[-1].extras))
