"""Warm workers, here or in a cluster, at which visitors take turns."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Protocol

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.training import worker
from gnnviz.training.allowances import allowance
from gnnviz.training.cluster import Cluster
from gnnviz.training.processes import Processes
from gnnviz.training.slices import OutOfMemory, Request, Result
from gnnviz.training.spec import Spec
from gnnviz.training.turns import SHUT_DOWN, Turns, Unavailable
from gnnviz.training.worker import WorkerLost

LOSSES_IN_A_ROW = 3


class Workers(Protocol):
    def count(self) -> int: ...

    def executor(self, number: int) -> AbstractContextManager[Executor]:
        """If the worker dies within it, WorkerLost is raised."""

    def close(self) -> None: ...


class Pool:
    """Of the Dask cluster at the address `cluster`, or else of `size` processes. Its calls block until answered."""

    slice_seconds = 0.1  # short, so that a sweep leaves room for the runs that people are watching

    def __init__(self, size: int | None = None, cluster: str = "") -> None:
        self._workers: Workers = Cluster(cluster) if cluster else Processes(size or allowance("GNNVIZ_WORKERS"))
        self.turns = Turns(self._workers.count(), allowance("GNNVIZ_QUEUE"))

    @property
    def size(self) -> int:
        self.turns.resize(self._workers.count())
        return self.turns.size

    @property
    def closed(self) -> bool:
        return self.turns.closed

    def attempt(self, graph: Graph, request: Request, urgent: bool) -> Result:
        """One try at a slice. It is `urgent` if somebody waits for it after a click."""
        return self._in_turn(partial(self._compute, graph, request), urgent)

    def advance(self, graph: Graph, request: Request) -> Result:
        return self._insist(partial(self._compute, graph, request), urgent=False)

    def inspect(self, graph: Graph, spec: Spec, weights: np.ndarray | None, question: str, *details: Any) -> Any:
        return self.call(worker.inspect, graph, spec, weights, question, *details)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """For other work that needs torch. `function` is defined at the top of a module."""
        return self._insist(lambda executor: _ask(executor, function, *arguments), urgent=True, trains=False)

    def warm_up(self) -> None:
        """Start the processes now, and not at their first slice."""
        if isinstance(self._workers, Processes):
            self._workers.warm_up()

    def close(self) -> None:
        self.turns.close()
        self._workers.close()

    def _insist(self, work: Callable[[Executor], Any], urgent: bool, trains: bool = True) -> Any:
        for _ in range(LOSSES_IN_A_ROW):
            with suppress(WorkerLost):
                return self._in_turn(work, urgent, trains)
        raise OutOfMemory

    def _in_turn(self, work: Callable[[Executor], Any], urgent: bool, trains: bool = True) -> Any:
        with self.turns.take(urgent, trains) as number, self._workers.executor(number) as executor:
            if (count := self._workers.count()) != self.turns.size:
                self.turns.resize(count)
            try:
                return work(executor)
            except Exception as error:
                if self.closed:
                    raise Unavailable(SHUT_DOWN) from error
                raise

    def _compute(self, graph: Graph, request: Request, executor: Executor) -> Result:
        compute = partial(_ask, executor, worker.compute, graph.key, request)
        return (request.checkpoint and compute()) or compute(graph)


def _ask(executor: Executor, function: Callable[..., Any], *arguments: Any) -> Any:
    # In one piece, or Dask would search the arguments for tasks of its own.
    return executor.submit(partial(function, *arguments)).result()
