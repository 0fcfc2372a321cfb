"""Workers in a Dask cluster. Dask is an optional extra, so it is imported late."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from importlib import metadata, util
from typing import Any

from gnnviz.errors import InputError
from gnnviz.training.turns import Unavailable
from gnnviz.training.worker import WorkerLost

SETTING = "GNNVIZ_CLUSTER"
CONNECT_SECONDS, RECOUNT_SECONDS = 10.0, 2.0


def cluster_address() -> str:
    return os.environ.get(SETTING, "").strip()


class Cluster:
    """Workers may come and go. A slice prefers the one with its number, which has the run's graph prepared."""

    def __init__(self, address: str) -> None:
        if not util.find_spec("distributed"):
            raise InputError('A Dask cluster needs an extra. In the gnnviz checkout, run: pip install ".[cluster]"')
        self.address, self._lock = address, threading.Lock()
        self._client: Any = None
        self._workers: list[str] = []
        self._counted = -RECOUNT_SECONDS
        self.count()

    def count(self) -> int:
        return len(self._connected()[1])

    @contextmanager
    def executor(self, number: int) -> Iterator[Executor]:
        from distributed import KilledWorker

        client, workers = self._connected()
        try:
            # Dask itself moves a slice to another worker when the first one dies.
            yield client.get_executor(pure=False, workers=workers[number % len(workers)], allow_other_workers=True)
        except KilledWorker as error:
            raise WorkerLost from error
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise Unavailable(f"The connection to the Dask cluster at {self.address} was lost.") from error
            raise

    def close(self) -> None:
        if client := self._client:
            self._client = None
            with suppress(OSError):
                client.close(timeout=1)

    def _connected(self) -> tuple[Any, list[str]]:
        with self._lock:
            try:
                if not self._client or self._client.status != "running":
                    self.close()
                    self._client, self._workers = self._connect(), []
                if not self._workers or time.monotonic() > self._counted + RECOUNT_SECONDS:
                    self._workers, self._counted = self._checked_workers(), time.monotonic()
            except InputError:
                raise
            except (OSError, ValueError, RuntimeError, TypeError) as error:
                self.close()
                raise Unavailable(
                    f"No Dask scheduler answers at {self.address}. {SETTING} is an address such as tcp://host:8786."
                ) from error
            return self._client, self._workers

    def _connect(self) -> Any:
        import dask
        from distributed import Client

        # A graph travels once to each worker, which is what the warning would advise.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        try:
            _require_this_release("scheduler", lambda: client.run_on_scheduler(metadata.version, "gnnviz"))
        except InputError:
            client.close()
            raise
        return client

    def _checked_workers(self) -> list[str]:
        try:
            self._client.wait_for_workers(1, CONNECT_SECONDS)
        except TimeoutError:
            raise Unavailable(f"The Dask cluster at {self.address} has no workers.") from None
        present = self._client.nthreads()
        new = [address for address in present if address not in self._workers]
        for address in new:
            with suppress(OSError, KeyError):  # it has left again
                _require_this_release(
                    "worker", lambda one=address: self._client.run(metadata.version, "gnnviz", workers=[one])[one]
                )
        return [address for address in self._workers if address in present] + new or self._checked_workers()


def _require_this_release(role: str, ask: Any) -> None:
    """Another release could compute other numbers."""
    try:
        theirs = ask()
    except metadata.PackageNotFoundError:
        theirs = "none"
    with suppress(metadata.PackageNotFoundError):  # a checkout that is not installed has no release to compare
        if theirs != (ours := metadata.version("gnnviz")):
            raise Unavailable(f"The Dask cluster needs gnnviz {ours} on every machine, and a {role} has {theirs}.")
