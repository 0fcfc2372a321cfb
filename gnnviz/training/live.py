"""A run that trains in the background and obeys start, pause, step and stop."""

import copy
import logging
import threading
import time
from functools import partial

from gnnviz.errors import InputError
from gnnviz.training.pacing import FRAME_SECONDS, LONGEST_REST, Pacer, expected_epochs_left, rest_after
from gnnviz.training.pool import LOSSES_IN_A_ROW, Pool
from gnnviz.training.run import Run
from gnnviz.training.slices import OutOfMemory, Progress, Request
from gnnviz.training.turns import Unavailable, as_visitor, visitor
from gnnviz.training.worker import WorkerLost

SLICE_COST = 0.003  # seconds of the server's own time


class LiveRun:
    """Commands return at once. A thread sends slices to the pool while there is work, and ends when not."""

    def __init__(self, run: Run, pool: Pool) -> None:
        self.run, self._pool = run, pool
        self.pacer = Pacer(run.spec.epochs)
        self._changed = threading.Condition()
        self._steps = self._losses = 0
        self._stopping = self._clicked = self._refused = False
        self._visitor, self._last_wait = visitor.get(), 0.0
        self._driver: threading.Thread | None = None
        if not run.snapshot:
            self._command()  # the untrained model's

    @property
    def busy(self) -> bool:
        return self._driver is not None

    def start(self) -> None:
        """Start or resume."""
        self._command("running")

    def pause(self) -> None:
        self._command("paused")

    def step(self) -> None:
        with self._changed:
            self._steps += 1
            self._command("paused")

    def stop(self) -> None:
        """End now, at the best epoch so far."""
        with self._changed:
            self._stopping = True
            self._command()

    def copy(self) -> Run:
        """The run as it is between two slices."""
        with self._changed:
            return copy.copy(self.run)

    def rested(self) -> None:
        """Called on the run's own thread whenever it has nothing left to compute."""

    def advanced(self, run: Run) -> None:
        """Called on the run's own thread with what it is about to become, before anybody can see that."""

    def wait(self, timeout: float | None = None) -> None:
        """Block until there is nothing left to compute."""
        with self._changed:
            self._changed.wait_for(lambda: not self.busy, timeout)

    def _command(self, status: str | None = None) -> None:
        with self._changed:
            if self.run.ended:
                return
            self.run.status, self._clicked = status or self.run.status, True
            if self._refused:
                self._refused, self.run.message = False, ""
            self._changed.notify_all()
            if not self._driver:
                drive = partial(as_visitor, self._visitor, self._drive)
                self._driver = threading.Thread(target=drive, name="gnnviz-run", daemon=True)
                self._driver.start()

    def _drive(self) -> None:
        due = time.monotonic()
        while request := self._next_request():
            run = self.run
            epoch, left = run.epoch, self._epochs_left()
            self._compute(request)
            with self._changed:
                self._steps = max(0, self._steps - (run.epoch - epoch))
                # Lateness of up to a frame is made up; more would show as a burst.
                due = max(due + self.pacer.spend(run.epoch - epoch, left), time.monotonic() - FRAME_SECONDS)
                if run.status == "running" and not (self._clicked or self._stopping):
                    self._changed.wait(due - time.monotonic())
                due = min(due, time.monotonic())
        self.rested()

    def _epochs_left(self) -> float:
        progress = self.run.checkpoint.progress if self.run.checkpoint else Progress()
        return expected_epochs_left(self.run.spec, progress.epoch, progress.improved_at)

    def _next_request(self) -> Request | None:
        run = self.run
        with self._changed:
            has_work = self._stopping or run.status == "running" or self._steps or not run.snapshot
            if run.ended or self._refused or not has_work:
                self._driver = None
                self._changed.notify_all()
                return None
            # In a crowd there are fewer frames, each of more epochs, so the run keeps its pace.
            frame = max(FRAME_SECONDS, rest_after(SLICE_COST, self._pool.turns.visitors), self._last_wait)
            epochs = self._steps
            if run.status == "running":
                epochs = self.pacer.epochs_per_slice(self._epochs_left(), FRAME_SECONDS if self._clicked else frame)
            seconds = min(0.6 * frame, self._pool.slice_seconds) if self.pacer.duration else 2 * FRAME_SECONDS
            return Request(run.spec, run.checkpoint, epochs, seconds, self._stopping)

    def _compute(self, request: Request) -> None:
        with self._changed:
            urgent, self._clicked = self._clicked, False
        asked, ahead = time.monotonic(), self.copy()
        try:
            result = self._pool.attempt(ahead.graph, request, urgent)
        except Exception as error:
            with self._changed:
                self._recover_or_fail(error)
            return
        computing = result.checkpoint.progress.seconds - ahead.seconds
        self._last_wait = min(time.monotonic() - asked - computing, LONGEST_REST) if ahead.rows else 0.0
        ahead.absorb(result)
        self.advanced(ahead)
        with self._changed:
            self._losses = 0
            self.run.absorb(result)

    def _recover_or_fail(self, error: Exception) -> None:
        run = self.run
        if self._pool.closed:
            run.fail("the server was shut down")
        elif isinstance(error, Unavailable):
            self._refused, self._stopping, self._steps = True, False, 0
            run.status, run.message = "paused" if run.rows else "ready", str(error)
            self._changed.wait(0.5)  # or whoever restarts it at once would spin
        elif isinstance(error, WorkerLost):
            self._losses += 1
            run.message = f"A worker was lost after epoch {run.epoch}. A new one took over from there."
            if self._losses == LOSSES_IN_A_ROW:
                run.fail("its worker kept dying, most likely for lack of memory. Try a smaller model")
        elif isinstance(error, OutOfMemory | MemoryError):
            run.fail_for_memory(error)
        elif isinstance(error, InputError):
            run.fail(str(error).rstrip("."))
        else:
            logging.getLogger(__name__).error("A slice failed", exc_info=error)
            run.fail(f"an unexpected {type(error).__name__}, which the server's log describes")
