"""A visitor's runs and experiments."""

import hashlib
import threading
import time
import weakref
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np

from gnnviz.analysis.tsne import MovingTSNE
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.graphs.graph import Graph
from gnnviz.training.live import LiveRun
from gnnviz.training.naming import describe
from gnnviz.training.run import Run
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.training.turns import as_visitor, visitor
from gnnviz.ui.background import OnDemand
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.jobs import Job
from gnnviz.workspace.store import Store

KEPT_RUNS, KEPT_UNTRAINED, KEPT_PROBED, KEPT_JOBS = 24, 8, 4, 12
KEEP_EVERY = 30.0  # seconds of training
TSNE_FRAME_SECONDS = 0.22


class WatchedRun(LiveRun):
    """A live run that is written to `store` when it rests, with a t-SNE picture that follows it while watched."""

    def __init__(self, run: Run, store: Store | None) -> None:
        self.store, self._stored = store, (run.epoch, run.status)
        self._stored_at, self._storing = time.monotonic(), threading.Lock()
        super().__init__(run, shared_pool())
        self.tsne = MovingTSNE(run.graph.num_graphs if run.graph.members else run.graph.num_nodes)
        self._work = OnDemand(TSNE_FRAME_SECONDS)
        self._picture: tuple[int, int, np.ndarray] | None = None

    def rested(self) -> None:
        run = self.copy()
        if self._pool.closed and run.status == "failed":  # by the shutdown, so it can go on after a restart
            run.status, run.message = "paused", ""
        self._keep(run)

    def advanced(self, run: Run) -> None:
        """Whatever has been seen to end is on the disk already."""
        if run.ended or (run.epoch > 1 and time.monotonic() > self._stored_at + KEEP_EVERY):
            self._keep(run)

    def _keep(self, run: Run) -> None:
        with self._storing:
            if (store := self.store) and run.rows and (run.epoch, run.status) != self._stored:
                self._stored_at = time.monotonic()
                if store.put_run(run, repr(run.spec)):
                    self._stored = run.epoch, run.status

    def picture(self, snapshot: Snapshot) -> tuple[tuple[int, int, np.ndarray] | None, bool]:
        """The latest (frame number, epoch, points), and whether it is final for this snapshot."""
        settled = self._work.idle and self.tsne.is_settled_on(snapshot.embedding)
        if not settled:
            self._work.ask(lambda: self._draw(snapshot))
        return self._picture, settled

    def _draw(self, snapshot: Snapshot) -> None:
        number = self._picture[0] + 1 if self._picture else 0
        self._picture = number, snapshot.epoch, self.tsne.advance(snapshot.embedding)


def _identity(run: AnyRun) -> str:
    return repr(run.spec) if isinstance(run, Run) else hashlib.sha256(run.states[-1].tobytes()).hexdigest()


def _halt(runs: dict[tuple[Graph, Spec], WatchedRun], jobs: dict[Hashable, Job[Any]]) -> None:
    for live in list(runs.values()):
        if live.run.status == "running":
            live.pause()
    for job in list(jobs.values()):
        job.stop()


class Runs:
    """`jobs` are the visitor's sweeps and diagnoses. `forgotten` says which run last had to make room."""

    def __init__(self, store: Store | None = None) -> None:
        self._store, self.forgotten = store, ""
        self._owner = object()  # the visitor in the queue, which must not keep their work alive
        self._runs: dict[tuple[Graph, Spec], WatchedRun] = {}
        self.probed: list[ProbedRun] = []
        self.jobs: dict[Hashable, Job[Any]] = {}
        # Work outlives its page, but not its visitor's session.
        weakref.finalize(self, _halt, self._runs, self.jobs).atexit = False
        for run in store.runs() if store else ():
            self.adopt(run, keep=False)

    def attend(self) -> None:
        """From here on, this thread's work counts as this visitor's."""
        visitor.set(self._owner)

    def halt(self, wait: float = 0.0) -> None:
        """Nothing is lost: runs pause, and jobs can be resumed. `wait` is for each run to reach the disk."""
        _halt(self._runs, self.jobs)
        for live in list(self._runs.values()):
            live.wait(wait)
            if wait:
                live.rested()

    @property
    def trained(self) -> list[WatchedRun]:
        """The oldest first."""
        return [live for live in list(self._runs.values()) if live.run.status != "ready"]

    def get(self, graph: Graph, model: str) -> WatchedRun | None:
        """The model's latest."""
        return next((live for live in reversed(self.on(graph)) if live.run.spec.model == model), None)

    def on(self, graph: Graph) -> list[WatchedRun]:
        return [live for (other, _), live in list(self._runs.items()) if other == graph]

    def begun(self, graph: Graph) -> dict[str, WatchedRun | ProbedRun]:
        """By name, the latest first."""
        own = {describe(graph, live.run.spec): live for live in reversed(self.on(graph)) if live.run.status != "ready"}
        probed, seen = dict[str, ProbedRun](), Counter[str]()
        for run in (run for run in self.probed if run.graph == graph):  # oldest first, so that numbers stay put
            seen[run.title] += 1
            probed[f"Your {run.title}" + f" ({seen[run.title]})" * (seen[run.title] > 1)] = run
        return own | dict(reversed(probed.items()))

    def open(self, run: Run) -> WatchedRun:
        """Take the place of the same experiment, and of this model's untrained one. Past the limit, the oldest goes."""
        key, latest = (run.graph, run.spec), self.get(run.graph, run.spec.model)
        if latest and latest.run.status == "ready":
            del self._runs[run.graph, latest.run.spec]
        self._close(key)
        for old in [old for old, live in list(self._runs.items()) if live.run.status == "ready"][: 1 - KEPT_UNTRAINED]:
            self._close(old)
        live = self._runs[key] = as_visitor(self._owner, WatchedRun, run, self._store)
        self.make_room()
        return live

    def make_room(self) -> None:
        """Only a run that has begun pushes out another, so looking at a model costs nobody a result."""
        for live in self.trained[:-KEPT_RUNS]:
            graph, spec = live.run.graph, live.run.spec
            self._close((graph, spec))
            self.forgotten = f"{describe(graph, spec)} on {graph.title}"
            if self._store:
                self._store.drop_run(graph, repr(spec))

    def forget_all_but(self, graph: Graph | None) -> None:
        """Frees the disk of what is on other graphs, and then keeps what had found no room."""
        for key in [key for key in list(self._runs) if key[0] != graph]:
            self._close(key)
        self.probed, self.forgotten = [run for run in self.probed if run.graph == graph], ""
        if self._store:
            self._store.drop_all_but(graph)
            left: list[AnyRun] = [*self.probed, *(live.copy() for live in self.trained)]
            for run in left:
                self._store.put_run(run, _identity(run))

    def _close(self, key: tuple[Graph, Spec]) -> None:
        if live := self._runs.pop(key, None):
            live.store = None
            live.pause()

    def adopt(self, run: AnyRun, *, keep: bool) -> None:
        """A run that was made elsewhere. With `keep` it is written to the store."""
        if isinstance(run, Run):
            self.open(run)
        elif all(_identity(run) != _identity(other) for other in self.probed):
            self.probed.append(run)
            if len(self.probed) > KEPT_PROBED and (oldest := self.probed.pop(0)) and self._store:
                self._store.drop_run(oldest.graph, _identity(oldest))
        if keep and self._store:
            self._store.put_run(run, _identity(run))

    def train(self, graph: Graph, spec: Spec) -> WatchedRun:
        """At full speed, unless it has been trained already."""
        live = self._runs.get((graph, spec)) or self.open(Run(graph, spec))
        live.pacer.duration = None
        live.start()
        return live

    def launch(self, key: Hashable, job: Job[Any]) -> None:
        if key not in self.jobs and len(self.jobs) == KEPT_JOBS:
            self.jobs.pop(next(iter(self.jobs))).stop()
        self.jobs[key] = job
        job.start()
