"""Slow work for a view. It runs off the page's thread, and only while a browser keeps asking for it."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from gnnviz.training.pacing import LONGEST_REST
from gnnviz.training.turns import as_visitor, visitor
from gnnviz.ui.crowd import watchers


def patient_threads(count: int, name: str) -> ThreadPoolExecutor:
    """They let pages and the browser go first, on Linux. Elsewhere a priority is the whole process's."""
    return ThreadPoolExecutor(count, f"gnnviz-{name}", partial(os.nice, 5) if sys.platform == "linux" else None)


_threads, _frame_thread = patient_threads(8, "view"), patient_threads(1, "frame")


class OnDemand:
    """Runs one step at a time. With an `interval` in seconds they are frames, at which all visitors take turns."""

    def __init__(self, interval: float = 0.0) -> None:
        self._interval, self._started = interval, 0.0
        self._step: Future[None] | None = None

    @property
    def idle(self) -> bool:
        """Raises what the last step raised."""
        return self._step is None or (self._step.done() and self._step.result() is None)

    def ask(self, step: Callable[[], None]) -> None:
        if self.idle and time.monotonic() >= self._started + self._interval:
            threads, work = (_frame_thread, partial(_draw, step)) if self._interval else (_threads, step)
            self._started, self._step = time.monotonic(), threads.submit(as_visitor, visitor.get(), work)


def _draw(frame: Callable[[], None]) -> None:
    """In a crowd, frames get an eighth of the time. A busy server takes longer over one, and so rests longer too."""
    began = time.monotonic()
    frame()
    time.sleep(min((time.monotonic() - began) * min(max(watchers() - 2, 0), 7), LONGEST_REST))


class Stream[Item]:
    """Collects what an iterator yields."""

    def __init__(self, source: Iterator[Item]) -> None:
        self._source, self._work = source, OnDemand()
        self._items: list[Item] = []
        self._finished = False

    def poll(self) -> tuple[list[Item], bool]:
        """The items so far, and whether that is all of them."""
        finished = self._finished
        if not finished:
            self._work.ask(self._collect)
        return self._items[:], finished

    def _collect(self) -> None:
        deadline = time.monotonic() + 0.25
        for item in self._source:
            self._items.append(item)
            if time.monotonic() > deadline:
                return
        self._finished = True
