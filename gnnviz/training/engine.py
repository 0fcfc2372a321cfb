"""Where torch's work is done: in this process, or on a pool of workers. Experiments do not mind which."""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.training import worker
from gnnviz.training.cluster import cluster_address
from gnnviz.training.pool import Pool
from gnnviz.training.run import Run
from gnnviz.training.slices import OutOfMemory, Request, Result
from gnnviz.training.spec import Spec


class Engine(Protocol):
    """`size` runs can be computed at once. `slice_seconds` is how long one may hold the engine."""

    slice_seconds: float

    @property
    def size(self) -> int: ...

    def advance(self, graph: Graph, request: Request) -> Result: ...

    def inspect(self, graph: Graph, spec: Spec, weights: np.ndarray | None, question: str, *details: Any) -> Any:
        """`question` names a method of `Inspection`."""


class InProcess:
    size, slice_seconds = 1, 1.0
    inspect = staticmethod(worker.inspect)

    def advance(self, graph: Graph, request: Request) -> Result:
        result = worker.compute(graph.key, request, graph)
        assert result  # the graph was sent
        return result


def default_engine() -> Engine:
    """For the library's own calls: the Dask cluster if one is set, and otherwise this process."""
    return _cluster_pool(address) if (address := cluster_address()) else InProcess()


@cache
def _cluster_pool(address: str) -> Pool:
    pool = Pool(cluster=address)
    pool.slice_seconds = InProcess.slice_seconds
    return pool


def finish(run: Run, engine: Engine, between_slices: Callable[[], None] = lambda: None) -> Run:
    """Train to the end. `between_slices` may raise, to give up."""
    try:
        while not run.ended:
            between_slices()
            request = Request(run.spec, run.checkpoint, run.spec.epochs, engine.slice_seconds)
            run.absorb(engine.advance(run.graph, request))
    except OutOfMemory as error:
        run.fail_for_memory(error)
    return run
