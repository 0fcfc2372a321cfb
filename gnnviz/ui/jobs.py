"""An experiment of many runs, carried out on a thread of its own whichever page its visitor is on."""

import logging
import threading
from collections.abc import Callable

from gnnviz.errors import InputError
from gnnviz.training.turns import Unavailable, visitor

Checkpoint = Callable[..., None]


class _Stopped(Exception):
    pass


class Job[Subject]:
    """`work` leaves its results in `subject`. It calls its argument often, with what it is doing if that is new.

    `status` is "ready", "running", "stopped", "finished" or "failed". A stopped job can be started again.
    """

    def __init__(self, subject: Subject, work: Callable[[Checkpoint], object]) -> None:
        self.subject, self._work = subject, work
        self.status, self.step, self.problem = "ready", "", ""
        self.is_set_aside = False
        self._stopping, self._lock = False, threading.Lock()
        self._visitor = visitor.get()

    def start(self) -> None:
        with self._lock:
            self._stopping = self.is_set_aside = False
            if self.status in ("ready", "stopped"):
                self.status, self.problem = "running", ""
                threading.Thread(target=self._run, name="gnnviz-job", daemon=True).start()

    def stop(self) -> None:
        self._stopping = True

    def set_aside(self) -> None:
        """Stop until its page is open again."""
        self.is_set_aside = self.status == "running" and not self._stopping
        self.stop()

    def _checkpoint(self, step: str | None = None) -> None:
        visitor.set(self._visitor)  # a sweep has threads of its own, and they all pass here
        self.step = step or self.step
        if self._stopping:
            raise _Stopped

    def _run(self) -> None:
        visitor.set(self._visitor)
        try:
            self._work(self._checkpoint)
            self.status = "finished"
        except _Stopped:
            self.status = "stopped"
        except Unavailable as problem:
            self.problem, self.status = str(problem), "stopped"
        except InputError as problem:
            self.problem, self.status = str(problem), "failed"
        except Exception as error:
            if threading.main_thread().is_alive():  # otherwise the workers were shut down under it
                logging.getLogger(__name__).exception("A job failed")
            self.problem, self.status = (
                f"This failed with {type(error).__name__}. The server's log has details.",
                "failed",
            )
