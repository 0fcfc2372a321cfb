"""Spreading a run over a watchable time. Pacing decides when epochs happen, never what they compute."""

import math

from gnnviz.training.spec import Spec

WATCH_SECONDS = 15.0
FRAME_SECONDS = 1 / 15
LONGEST_REST = 4.0


def rest_after(cost: float, visitors: int) -> float:
    """Seconds until a visitor's next frame, if one costs the server `cost` seconds.

    One visitor needs no rest. A crowd's frames of one kind take about a twelfth of a core, and clicks get the rest.
    """
    others = max(0, visitors - 1)
    return min(cost * others * min(others, 12), LONGEST_REST)


def expected_epochs_left(spec: Spec, epoch: int, improved_at: int) -> float:
    """With early stopping the end is a guess, which is the farther off the more recent the last improvement."""
    at_most = spec.epochs - epoch
    if spec.patience is None:
        return at_most
    patience_left = spec.patience - (epoch - improved_at)
    at_least = min(at_most, patience_left)
    return at_least + 0.4 * (at_most - at_least) * patience_left / spec.patience


class Pacer:
    """`duration` is the wanted length of the whole run in seconds, or None for full speed."""

    def __init__(self, epochs: int, duration: float | None = WATCH_SECONDS) -> None:
        self.duration = duration
        self._share_left = 1.0
        # A run that stops early ends a little sooner, rather than crawling through its last epochs.
        self._largest_share = 1 / min(epochs, 100)

    def seconds_per_epoch(self, epochs_left: float) -> float:
        return (self.duration or 0) * min(self._share_left / epochs_left, self._largest_share)

    def epochs_per_slice(self, epochs_left: float, frame_seconds: float = FRAME_SECONDS) -> int:
        """Enough to fill about a frame."""
        interval = self.seconds_per_epoch(epochs_left)
        return max(1, round(frame_seconds / interval)) if interval else math.ceil(epochs_left)

    def spend(self, epochs: int, epochs_left: float) -> float:
        """Account for a slice, and return the seconds that it should have taken."""
        seconds = epochs * self.seconds_per_epoch(epochs_left)
        self._share_left *= max(0.0, 1 - epochs / epochs_left)
        return seconds
