"""What runs in a worker process, or in the caller's. The server imports this file too, so torch is imported late."""

import contextlib
import gc
import hashlib
import os
import signal
import threading
import time
import warnings
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from gnnviz.graphs.graph import Graph
from gnnviz.training.allowances import MB, allowance
from gnnviz.training.caches import bytes_of, trim_caches
from gnnviz.training.slices import OutOfMemory, Request, Result
from gnnviz.training.spec import Spec

if TYPE_CHECKING:
    from gnnviz.training.inspection import Inspection
    from gnnviz.training.loop import Trainer

_AUTOGROUP = Path("/proc/self/autogroup")


class WorkerLost(Exception):
    """The process died during a slice. It has been replaced."""


class Shelf[Kept]:
    """What is costly to prepare. The longest unused go once there are too many or too much, but never the latest."""

    def __init__(self, most: int) -> None:
        self._most, self._items = most, dict[Hashable, tuple[Kept, int]]()

    def get(self, key: Hashable) -> Kept | None:
        if key not in self._items:
            return None
        self._items[key] = self._items.pop(key)
        return self._items[key][0]

    def put(self, key: Hashable, item: Kept) -> None:
        if key in self._items:
            return
        self._items[key], most_bytes = (item, bytes_of(item)), allowance("GNNVIZ_CACHE_MB") * MB // 4
        while len(self._items) > 1 and (
            len(self._items) > self._most or sum(size for _, size in self._items.values()) > most_bytes
        ):
            del self._items[next(iter(self._items))]
        if psutil.Process().memory_info().rss > 2 * most_bytes:  # weighing takes time
            trim_caches(most_bytes)

    def drop(self, key: Hashable) -> None:
        self._items.pop(key, None)

    def clear(self) -> None:
        self._items.clear()


# A class needs a trainer for each of its runs at once.
_trainers: Shelf[Trainer] = Shelf(128)
_inspections: Shelf[Inspection] = Shelf(2)


def _stand_back() -> None:
    priority = psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else min(os.nice(0) + 10, 19)
    psutil.Process().nice(priority)
    if not _AUTOGROUP.exists():
        return
    # Linux shares time between sessions first, and the browser has its own. It takes ten such changes a second.
    with contextlib.suppress(OSError):
        os.setsid()
        for _ in range(100):
            with contextlib.suppress(BlockingIOError):
                _AUTOGROUP.write_text(str(priority))
                break
            time.sleep(0.1)


def begin(server: int) -> None:
    """Leave Ctrl-C to the server, let it and the browser go first, and never outlive it."""
    _stand_back()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.filterwarnings("ignore", "`torch.jit.script`", FutureWarning)  # PyG's import causes it; no user can act

    def follow() -> None:
        with contextlib.suppress(psutil.Error):
            psutil.Process(server).wait()
        os._exit(0)

    threading.Thread(target=follow, daemon=True).start()


def warm_up() -> None:
    """Pay for the imports and for the optimiser's first step before anyone clicks Start."""
    from gnnviz.training.runtime import reproducible, trains_on

    with reproducible():
        trains_on("cpu", "gcn", "node")
    gc.freeze()  # or a full collection would stall a slice to walk through torch


def compute(graph_key: str, request: Request, graph: Graph | None = None) -> Result | None:
    """None asks the caller to send the graph, which is too large to travel with every slice."""
    from gnnviz.training.runtime import make_trainer, reproducible

    key = graph_key, request.spec
    try:
        with reproducible():
            trainer = _trainers.get(key) or (graph and make_trainer(graph, request.spec))
            if not trainer:
                return None
            result = trainer.advance(request)
            _trainers.drop(key) if result.ending else _trainers.put(key, trainer)
            return result
    except BaseException as error:
        # An interrupted epoch may have left the trainer in any state.
        _trainers.drop(key)
        if isinstance(error, OutOfMemory):
            import torch

            _trainers.clear()
            torch.cuda.empty_cache()
        raise


def inspect(graph: Graph, spec: Spec, weights: np.ndarray | None, question: str, *details: Any) -> Any:
    from gnnviz.training.inspection import Inspection
    from gnnviz.training.runtime import reproducible

    key = graph.key, spec, None if weights is None else hashlib.sha256(weights.tobytes()).digest()
    with reproducible():
        inspection = _inspections.get(key) or Inspection(graph, spec, weights)
        _inspections.put(key, inspection)
        return getattr(inspection, question)(*details)
