"""Workers on this computer."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

from loky import BrokenProcessPool, ProcessPoolExecutor

from gnnviz.training import worker
from gnnviz.training.worker import WorkerLost

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # loky would take a large graph for a leak, and restart the worker in the middle of a run.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Processes:
    """Each has an executor of its own, so that losing one costs its slice and nobody else's.

    loky starts them, because multiprocessing's spawn would run the current Streamlit script in each.
    """

    def __init__(self, size: int) -> None:
        self._executors, self._closed = [_start() for _ in range(size)], False

    def warm_up(self) -> None:
        for executor in self._executors:
            with suppress(RuntimeError):  # it has been shut down, or lost
                executor.submit(worker.warm_up)

    def count(self) -> int:
        return len(self._executors)

    @contextmanager
    def executor(self, number: int) -> Iterator[Executor]:
        try:
            yield self._executors[number]
        except BrokenProcessPool as error:
            self._executors[number].shutdown(wait=False, kill_workers=True)
            if not self._closed:
                self._executors[number] = _start()
                self._executors[number].submit(worker.warm_up)
            raise WorkerLost from error

    def close(self) -> None:
        self._closed = True
        for executor in self._executors:
            executor.shutdown(kill_workers=True)


def _start() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=worker.begin, initargs=(os.getpid(),), env=_ENVIRONMENT)
