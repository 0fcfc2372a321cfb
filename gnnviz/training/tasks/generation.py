"""Generating graphs: the likelihood of each graph's growth, in a fresh random order every epoch."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gnnviz.analysis.likeness import distances, set_statistics
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.growth import grown_graphs, growth_rows
from gnnviz.models.dropout import Dropout
from gnnviz.models.graphrnn import GraphRNN
from gnnviz.models.stack import Output
from gnnviz.training.data import split_for
from gnnviz.training.ranking import ranking_scores
from gnnviz.training.spec import Spec
from gnnviz.training.tasks.task import Task

SAMPLES = 64
SURVEYED_ORDERS = 16  # from which the longest edge of the training graphs is taken


class GenerationTask(Task):
    """An output's scores have a row for each node of the set: the logits of its edges to the nodes before it."""

    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        self.graph, self.spec, self.device, self._dtype, self.split = graph, spec, device, dtype, split_for(graph, spec)
        orders = (growth_rows(graph, spec.seed + turn) for turn in range(SURVEYED_ORDERS))
        used = (np.nonzero(rows[member])[1].max(initial=0) for rows in orders for member in self.split.train)
        self._reach = 1 + int(max(used))
        self._generator = GraphRNN(self._reach, spec.hidden, spec.layers).to(device)
        self.model, self.whole = self._generator, None  # type: ignore[assignment]
        self._rows, self._real = self._padded(growth_rows(graph, spec.seed))
        self._owner, self._true, self._possible = (
            self._real.nonzero()[:, 0],
            self._rows[self._real],
            _possible(self._real, self._reach),
        )
        longest = int(self._real[self.split.train].sum(dim=1).max())
        # The same numbers each time, so that the samples change only as the model does.
        self._chance = torch.rand(SAMPLES, longest + longest // 4, self._reach).to(device)

    def _padded(self, members: list[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Graphs × rows × reach, and which rows are real."""
        sizes, rows = np.array([len(one) for one in members]), np.concatenate(members)[:, : self._reach]
        real = np.arange(sizes.max()) < sizes[:, None]
        padded: np.ndarray = np.zeros((*real.shape, self._reach), self._dtype)
        padded[real, : rows.shape[1]] = rows
        return self.tensor(padded), self.tensor(real)

    def count_outputs(self) -> int:
        return self._reach

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        members = growth_rows(self.graph, self.draw_seed(generator))
        for chosen in self.batches(self.split.train, generator):
            rows, real = self._padded([members[index] for index in chosen])
            logits = self._generator.logits(dropout(self._generator.states(rows)[real]), rows[real])
            yield _surprise(logits, rows[real], _possible(real, self._reach)).mean()

    def evaluate(self) -> Output:
        states = self._generator.states(self._rows)
        last = states[torch.arange(len(states)), self._real.sum(dim=1) - 1]
        return Output(self._generator.logits(states[self._real], self._true), last, [])

    def training_loss(self, output: Output) -> Tensor:
        return _surprise(output.scores, self._true, self._possible)[self._rows_of("train")].mean()

    def _rows_of(self, part: str) -> Tensor:
        return torch.isin(self._owner, self.tensor(getattr(self.split, part)))

    def measure(self, output: Output, part: str) -> dict[str, float]:
        """The loss is in nats a node. AUC and AP rank the edges that were made above those that could have been."""
        if not (rows := self._rows_of(part)).any():
            return dict.fromkeys(("loss", "auc", "ap"), math.nan)
        logits, true, possible = output.scores[rows], self._true[rows], self._possible[rows]
        sides = (logits[possible & (true == side)].cpu().numpy() for side in (1, 0))
        return {"loss": float(_surprise(logits, true, possible).mean()), **ranking_scores(*sides)}

    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        """Each graph's surprise, in nats."""
        by_row = _surprise(output.scores, self._true, self._possible)
        return by_row.new_zeros(self.graph.num_graphs).index_add_(0, self._owner, by_row), output.embedding

    def extras(self, output: Output) -> Mapping[str, Tensor]:
        return {"grown": self._generator.grow(self._chance).bool()}

    def final_metrics(self, output: Output) -> dict[str, float]:
        if not len(self.split.test):
            return {}
        grown = set_statistics(grown_graphs(self.extras(output)["grown"].cpu().numpy()))
        apart = distances(grown, set_statistics(self.graph, self.split.test))
        return {f"test_{name}_distance": value for name, value in apart.items()}


def _possible(real: Tensor, reach: int) -> Tensor:
    """For each real row, the entries that point at a node that exists."""
    return torch.arange(reach, device=real.device) <= real.nonzero()[:, 1:]


def _surprise(logits: Tensor, true: Tensor, possible: Tensor) -> Tensor:
    return (binary_cross_entropy_with_logits(logits, true, reduction="none") * possible).sum(dim=1)
