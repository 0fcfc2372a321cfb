"""A run's network at one epoch, or as training moves on, and questions that a worker answers about it."""

import threading
import time
from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gnnviz.training.run import Run
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.inputs import Inputs, is_whole
from gnnviz.ui.runs import WatchedRun

LATEST = "Latest"
KEPT_ANSWERS = 12  # for each run
_answers: WeakKeyDictionary[WatchedRun, dict[Hashable, Any]] = WeakKeyDictionary()
_keeping = threading.Lock()


def present_epoch(run: Run) -> int:
    """The one that stands for the run: the latest in training, and afterwards the one that it keeps."""
    return run.snapshot.epoch if run.snapshot and run.checkpoint else 0


def weights_by_epoch(run: Run) -> dict[int, np.ndarray | None]:
    """The stops of a timeline, in order. The best epoch is one only once it can no longer change."""
    weights = {epoch: run.weights_at(epoch) for epoch in (run.kept_epochs if run.ended else {0, *run.milestones})}
    if run.checkpoint:
        weights.setdefault(present_epoch(run), run.checkpoint.arrays[0])
    return dict(sorted(weights.items()))


class Moment(NamedTuple):
    """`weights` None is the untrained network."""

    live: WatchedRun
    epoch: int
    weights: np.ndarray | None

    def recall(self, question: str, *details: Hashable) -> Any:
        """The answer if it has been given lately, and otherwise None."""
        with _keeping:
            answers, key = _answers.setdefault(self.live, {}), (self.epoch, question, details)
            if key in answers:
                answers[key] = answers.pop(key)
            return answers.get(key)

    def ask(self, question: str, *details: Hashable) -> Any:
        """Waits for a worker: call it in a `Part`'s build. `question` is as for `Inspection.answer`."""
        if (answer := self.recall(question, *details)) is not None:
            return answer
        run = self.live.run
        answer = shared_pool().inspect(run.graph, run.spec, self.weights, "answer", question, *details)
        with _keeping:
            answers = _answers[self.live]
            answers[self.epoch, question, details] = answer
            if len(answers) > KEPT_ANSWERS:
                del answers[next(iter(answers))]
        return answer


class Watch:
    """The board's input `setting` is a kept epoch, or `LATEST`, which follows the training and rests on its result.

    `signal` is the status that the page's buttons were drawn for.
    """

    def __init__(self, live: WatchedRun, signal: str, inputs: Inputs, setting: str) -> None:
        self.live, self.signal, self.inputs, self.setting = live, signal, inputs, setting
        inputs.add(setting, LATEST, lambda epoch: epoch == LATEST or is_whole(epoch, live.run.spec.epochs + 1))
        self._latest: Moment | None = None
        self._taken = 0.0

    def now(self, interval: float = 0.4) -> Moment | None:
        """None until a worker has the model ready. In training it moves on every `interval` seconds, no more often,
        so that questions leave the workers time to train."""
        run, chosen = self.live.copy(), self.inputs[self.setting]
        weights = weights_by_epoch(run)
        if chosen in weights:
            return Moment(self.live, chosen, weights[chosen])
        waiting = self._latest and run.status == "running" and time.monotonic() < self._taken + interval
        if run.snapshot and not waiting:
            self._latest = Moment(self.live, present_epoch(run), weights[present_epoch(run)])
            self._taken = time.monotonic()
        return self._latest
