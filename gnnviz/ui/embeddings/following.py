"""Keeps a replay up with its run, a frame at a time and only while a browser is looking."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gnnviz.analysis.replay import Frame, Picture, Read, Replay
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.training.run import Run
from gnnviz.ui.background import OnDemand
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.runs import TSNE_FRAME_SECONDS, WatchedRun
from gnnviz.ui.watching import present_epoch, weights_by_epoch

QUESTION = "gnnviz.training.questions.embedding:rows_at"
REST_SECONDS = 0.4  # settling waits this long after the timeline moves, and leaves the processor to the scrubbing


class Stops(NamedTuple):
    """The timeline: how to read each epoch, in order. `goal` is the place of the one that stands for the run.

    Pictures go on only from `lasting` epochs. The others, the present and the best, depend on when one looks.
    `run` is as it then was. A model trained elsewhere has none.
    """

    reads: dict[int, Read]
    lasting: list[int]
    goal: int
    training: bool = False
    run: Run | None = None


def run_stops(live: WatchedRun, layer: int | None) -> Stops:
    run = live.copy()
    ask = partial(shared_pool().inspect, run.graph, run.spec)
    reads: dict[int, Read] = {
        epoch: partial(ask, weights, "answer", QUESTION, layer, epoch)
        for epoch, weights in weights_by_epoch(run).items()
    }
    return Stops(reads, sorted({0, *run.milestones}), list(reads).index(present_epoch(run)), live.busy, run)


def probed_stops(run: ProbedRun, layer: int | None) -> Stops:
    """A user's own model is seen once, as it was when probed."""
    predictions = run.predictions if run.predicts_classes else None
    if run.predictions is not None and run.graph.members and run.graph.members.targets is not None:
        predictions = run.predictions[:, 0]
    return Stops(
        {0: lambda: (run.embedding if layer is None else run.graph.pool_mean(run.states[layer]), predictions)}, [0], 0
    )


class Sight(NamedTuple):
    """What to show for a place on the timeline: that epoch's frame, or until it is drawn an earlier one."""

    stops: Stops
    epoch: int
    frame: Frame | None
    pictures: tuple[Picture, ...]
    done: bool


class Follower:
    def __init__(self, replay: Replay, stops: Callable[[], Stops]) -> None:
        self.replay, self.stops, self._work = replay, stops, OnDemand()
        self._place, self._moved, self._drawn = -1, 0.0, 0.0

    def look(self, place: int) -> Sight:
        if place != self._place:
            self._place, self._moved = place, time.monotonic()
        idle, stops = self._work.idle, self.stops()
        epoch = list(stops.reads)[min(place, len(stops.reads) - 1)]
        frames, pictures = self.replay.frames, self.replay.pictures
        drawn = [one for one in frames if one <= epoch and frames[one].key in pictures]
        frame = frames[max(drawn)] if drawn else None
        done = idle and not self._ask_for_next(stops, epoch)
        return Sight(stops, epoch, frame, pictures[frame.key] if frame else (), done)

    def _ask_for_next(self, stops: Stops, watched: int) -> bool:
        """Whether any work is left. Every epoch is drawn, but only the watched one is settled, which costs far more."""
        replay, now = self.replay, time.monotonic()
        if missing := [epoch for epoch in stops.reads if epoch not in replay.frames]:
            if missing[0] in stops.lasting or not stops.training or now > self._drawn + TSNE_FRAME_SECONDS:
                self._drawn = now
                self._work.ask(partial(self._draw, stops, missing[0]))
            return True
        restless = not replay.is_settled(frame := replay.frames[watched])
        if restless and not stops.training and now > self._moved + REST_SECONDS:
            self._work.ask(partial(replay.settle, frame))
        return restless or stops.training

    def _draw(self, stops: Stops, epoch: int) -> None:
        after = max((one for one in stops.lasting if one < epoch), default=None)
        self.replay.add(epoch, stops.reads[epoch], after)
        self.replay.keep(stops.reads)
