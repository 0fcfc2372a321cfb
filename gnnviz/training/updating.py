"""Embeddings that follow a graph as events arrive. The weights stay, and only the rows that can change are redone."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnviz.graphs.arrivals import GrowingGraph
from gnnviz.graphs.features import node_features, scaled
from gnnviz.graphs.graph import Graph, Records
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.models.dropout import Dropout
from gnnviz.models.layer import Step
from gnnviz.models.locality import gathering_of
from gnnviz.models.sparse import SparseMatrix, by_rows
from gnnviz.models.stack import Batch
from gnnviz.training.data import input_features, known_graph
from gnnviz.training.tasks import Task

_NOBODY = np.zeros(0, np.int64)


def whole_batch(task: Task, graph: Graph) -> Batch:
    """A later state of the task's graph, with features in the columns and on the scale that it was trained on."""
    graph, spec = graph.undirected, task.spec
    return task.batch_of(graph, input_features(task.graph, spec, graph) if spec.features == "degree" else task.features)


def recomputed(task: Task, graph: Graph) -> np.ndarray:
    return task.decide(task.model(whole_batch(task, graph), Dropout())).scores.numpy()


class Updater:
    """Keeps every layer's states for a link task's model, which is on the CPU and needs no gradients.

    A layer redoes the rows whose own gathering has changed, and those beside a row that the layer before it redid.
    """

    def __init__(self, task: Task, graph: Graph) -> None:
        self._task, self._model, self._batch = task, task.model, whole_batch(task, graph)
        weighted, loops, self._division = gathering_of(task.spec)
        self._graph = GrowingGraph(graph, weighted=weighted, loops=loops)
        self._encoded = self._model.encode(self._batch.x, Dropout()) if self._model.encoder else None
        self._steps = [_own_copy(step) for step in self._model.trace(self._batch, Dropout())]
        self.embedding = self._read(self._steps).copy()
        if task.spec.features == "degree":
            trained = node_features(known_graph(task.graph, task.spec), "degree")
            both = sp.vstack([trained, sp.eye_array(trained.shape[1])], format="csr")
            self._codes = scaled(both, task.spec.scaling, slice(graph.num_nodes))[graph.num_nodes :].toarray()
            self._columns = np.minimum(neighbour_counts(graph), len(self._codes) - 1)

    def add(self, events: Records) -> np.ndarray:
        """The nodes whose embeddings were recomputed."""
        ends = self._graph.add(events)
        stale, regathered = self._refresh_features(ends), ends if self._task.spec.entry.uses_edges else _NOBODY
        if self._division == "symmetric":  # a degree also weighs the messages that its node sends
            regathered = self._around(ends)
        stale = self._graph.distinct(regathered, self._around(stale))
        if not len(stale):
            return stale
        for depth in range(len(self._steps)):
            around = self._redo(depth, stale)
            stale = around if depth + 1 < len(self._steps) else stale
        self.embedding[stale] = self._read([Step(_take(step.state, stale)) for step in self._steps])
        return stale

    def _around(self, nodes: np.ndarray) -> np.ndarray:
        return self._graph.rows(nodes).around if len(nodes) and self._task.spec.entry.uses_edges else nodes

    def _refresh_features(self, ends: np.ndarray) -> np.ndarray:
        """The nodes whose features have changed, which only degrees do."""
        if self._task.spec.features != "degree":
            return _NOBODY
        columns = np.minimum(self._graph.neighbour_counts(ends), len(self._codes) - 1)
        moved = ends[columns != self._columns[ends]]
        self._columns[ends] = columns
        x = self._batch.x
        assert isinstance(x, Tensor)  # degrees have too few columns to stay sparse
        x.numpy()[moved] = self._codes[self._columns[moved]]
        if isinstance(self._encoded, Tensor):
            _put(self._encoded, moved, self._model.encode(_take(x, moved), Dropout()))  # type: ignore[arg-type]
        return moved

    def _operator(self, nodes: np.ndarray) -> tuple[np.ndarray, sp.csr_array]:
        """The nodes and their neighbours, and an operator among those in which only the nodes' own rows are filled."""
        if not self._task.spec.entry.uses_edges:
            return nodes, sp.csr_array((len(nodes), len(nodes)))
        around, counts, places, values = self._graph.rows(nodes)
        degrees = self._graph.degrees[around]
        own = np.repeat(degrees[: len(nodes)], counts)
        if self._division:
            values = values / (own if self._division == "mean" else np.sqrt(own * degrees[places]))
        counts = np.concatenate([counts, np.zeros(len(around) - len(nodes), np.int64)])
        return around, by_rows(counts, places, len(around), values)

    def _redo(self, depth: int, nodes: np.ndarray) -> np.ndarray:
        """One layer's rows. It returns the nodes that they gathered from, which are also those that read them."""
        around, operator = self._operator(nodes)
        reads_input = self._task.spec.skip == "input" or not (depth or self._model.encoder)
        batch = Batch(self._inputs(around) if reads_input else self._batch.x, self._task.sparse(operator))
        first = self._steps[0].state if self._encoded is None and depth else self._encoded
        first = _take(first, around) if isinstance(first, Tensor) else None
        if depth:
            before = self._steps[depth - 1]
            x, memory = _take(before.state, around), before.memory and [_take(one, around) for one in before.memory]
        else:
            x, memory = batch.x if first is None else first, None  # type: ignore[assignment]
        new, old = self._model.layer_step(depth, x, first, memory, batch, Dropout()), self._steps[depth]
        for kept, rows in zip((old.state, *(old.memory or ())), (new.state, *(new.memory or ())), strict=True):
            _put(kept, nodes, rows)
        return around

    def _inputs(self, nodes: np.ndarray) -> Tensor | SparseMatrix:
        x = self._batch.x
        return _take(x, nodes) if isinstance(x, Tensor) else self._task.sparse(self._task.features[nodes])

    def _read(self, steps: list[Step]) -> np.ndarray:
        return self._task.decide(self._model.read(iter(steps), self._batch, Dropout())).scores.numpy()


def _own_copy(step: Step) -> Step:
    return Step(step.state.clone(), memory=step.memory and [part.clone() for part in step.memory])


def _take(table: Tensor, nodes: np.ndarray) -> Tensor:
    return table.index_select(0, torch.from_numpy(nodes))


def _put(table: Tensor, nodes: np.ndarray, rows: Tensor) -> None:
    table.index_copy_(0, torch.from_numpy(nodes), rows[: len(nodes)])
