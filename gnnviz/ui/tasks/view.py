"""What all of these views share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from gnnviz.graphs.graph import UNLABELLED, Labels
from gnnviz.training.slices import Snapshot
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Part, Props

WRONG = {"label": "Wrong", "mark": "cross"}


class Predictions(Protocol):
    """`panel` is the graph before any prediction; `on` gives what a snapshot changes in it."""

    panel: Props

    def on(self, snapshot: Snapshot) -> Props: ...


@dataclass
class View:
    """Panels that follow a run. `on` gives what a snapshot changes in them, at most once in `seconds`."""

    panels: dict[str, Props]
    on: Callable[[Snapshot], dict[str, Props]]
    seconds: float = 0.0
    _shown: Snapshot | None = field(default=None, init=False)
    _due: float = field(default=0.0, init=False)

    def part(self, snapshot: Snapshot, is_last: bool) -> Part:
        if self._shown is None or (snapshot is not self._shown and (is_last or time.monotonic() >= self._due)):
            self._shown, self._due = snapshot, time.monotonic() + self.seconds
        shown = self._shown
        return Part(shown.epoch, lambda: {name: one | {"stamp": shown.epoch} for name, one in self.on(shown).items()})


def classified(probabilities: np.ndarray, labels: Labels) -> Props:
    predicted = probabilities.argmax(axis=1)
    return {
        "colours": colours.class_colours(predicted),
        "marks": panels.CROSS * ((predicted != labels.values) & (labels.values != UNLABELLED)).astype(np.uint8),
        "legend": [*colours.class_legend(Labels(predicted, labels.classes)), WRONG],
        "details": [
            panels.detail("Predicted", predicted, labels.classes),
            panels.detail("Confidence", probabilities.max(axis=1)),
            panels.detail("True class", labels.values, labels.classes),
        ],
    }


def by_number(values: np.ndarray, scale: np.ndarray, label: str) -> Props:
    """Colours along a ramp that spans the numbers in `scale`. Unknown values are grey."""
    low, high = np.nanmin(scale), np.nanmax(scale)
    shades = colours.diverging(np.nan_to_num(2 * (values - low) / (high - low or 1) - 1), colours.SEQUENTIAL)
    return {
        "colours": np.where(np.isnan(values)[:, None], colours.grey(len(values)), shades),
        "legend": colours.ramp_legend(label, f"{low:.3g}", f"{high:.3g}", colours.SEQUENTIAL),
        "details": [panels.detail(label, values)],
    }
