"""What the points stand for, nodes or the graphs of a set, and the ways to colour them."""

from functools import cached_property

import numpy as np

from gnnviz.analysis.replay import Frame
from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split
from gnnviz.graphs.palette import GREY
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.ui import colours, panels
from gnnviz.ui.choosing import names_containing
from gnnviz.ui.feeds import Props

COLOURINGS = ("Class", "Prediction", "Error", "Confidence", "Degree", "Split")
_RIGHT, _WRONG = "#8fb4d6", colours.DIVERGING[-1]


class Items:
    """`split` is None when the task divides pairs and not items. `predicts` is whether each gets a prediction."""

    def __init__(self, graph: Graph, split: Split | None, predicts: bool, numeric: bool = False) -> None:
        self.graph, self._split, self._predicts = graph, split, predicts
        self.noun = "graph" if graph.members else "node"
        self.names = tuple(f"Graph {index}" for index in range(graph.num_graphs)) if graph.members else graph.names
        self._targets = graph.members.targets if numeric and graph.members else None
        labels = graph.target_labels
        self.labels = labels if labels and labels.classes and not numeric else None

    @property
    def colourings(self) -> list[str]:
        known = self.labels is not None or self._targets is not None
        predicts = known and self._predicts
        offers = known, predicts, predicts, predicts and self.labels is not None, True, self._split is not None
        return [name for name, offered in zip(COLOURINGS, offers, strict=True) if offered]

    def title(self, colouring: str) -> str:
        return "Target" if colouring == "Class" and self._targets is not None else colouring

    @property
    def scored_classes(self) -> np.ndarray:
        """Without those of the test set: scores by epoch and by layer invite choosing one."""
        classes = self.labels.values.copy() if self.labels else np.full(len(self.names), UNLABELLED)
        if self._split:
            classes[self._split.test] = UNLABELLED
        return classes

    @cached_property
    def degrees(self) -> np.ndarray:
        """Of a set, each graph's mean."""
        counts, members = neighbour_counts(self.graph), self.graph.members
        return np.add.reduceat(counts, members.offsets[:-1]) / np.diff(members.offsets) if members else counts

    @cached_property
    def _parts(self) -> Labels:
        part = np.full(len(self.names), 3)
        for index, chosen in enumerate(self._split or ()):
            part[chosen] = index
        return Labels(part, ("Training", "Validation", "Test", "Unused"))

    def paint(self, colouring: str, frame: Frame) -> tuple[np.ndarray, list[Props]]:
        """A colour for each item, and the legend."""
        if colouring == "Degree":
            return _ramp(self.degrees, "Mean degree" if self.graph.members else "Degree", logarithmic=True)
        if colouring == "Split":
            return _categories(self._parts, [colours.BLUE, colours.ORANGE, colours.GREEN, GREY])
        if self._targets is not None:
            return _paint_numbers(colouring, self._targets, frame)
        assert self.labels
        true, classes = self.labels
        if colouring == "Confidence" and frame.confidence is not None:
            return _ramp(frame.confidence, "Confidence", (1 / len(classes), 1))
        if colouring == "Error":
            outcome = np.where(true == UNLABELLED, 2, frame.predicted != true)
            return _categories(Labels(outcome, ("Right", "Wrong", "No label")), [_RIGHT, _WRONG, GREY])
        labels = self.labels if colouring == "Class" or frame.predicted is None else Labels(frame.predicted, classes)
        return colours.class_colours(labels.values), colours.class_legend(labels)

    def details(self, frame: Frame, chosen: np.ndarray | slice) -> list[Props]:
        """The tooltips of the chosen items."""
        classes = self.labels.classes if self.labels else None
        lines = [
            ("Class", self.labels and self.labels.values, classes),
            ("Target", self._targets, None),
            ("Predicted", frame.predicted if classes or self._targets is not None else None, classes),
            ("Confidence", frame.confidence, None),
            ("Mean degree" if self.graph.members else "Degree", self.degrees, None),
            ("Split", self._split and self._parts.values, self._parts.classes),
        ]
        return [panels.detail(label, values[chosen], words) for label, values, words in lines if values is not None]

    def remark(self, frame: Frame, item: int) -> str:
        """The truth, and the prediction where that differs."""
        predicted = None if frame.predicted is None else frame.predicted[item]
        if self._targets is not None:
            return f"{self._targets[item]:.3g}, predicted {predicted:.3g}"
        if not self.labels:
            return f"degree {self.degrees[item]:g}"
        true, words = self.labels.values[item], (*self.labels.classes, "No label")
        return words[true] if predicted in (None, true) else f"{words[true]}, predicted {words[predicted]}"

    def search(self, text: str) -> np.ndarray:
        return np.array(names_containing(self.names, text), int)


def _categories(labels: Labels, palette: list[str]) -> tuple[np.ndarray, list[Props]]:
    present = np.unique(labels.values)
    legend = [{"label": labels.classes[index], "colour": palette[index]} for index in present]
    return colours.to_rgb(palette)[labels.values], legend


def _ramp(
    values: np.ndarray, label: str, ends: tuple[float, float] | None = None, logarithmic: bool = False
) -> tuple[np.ndarray, list[Props]]:
    """Unknown values are grey."""
    known = np.isfinite(values)
    low, high = ends or (values[known].min(), values[known].max())
    start, stop, places = (np.log1p(one) if logarithmic else one for one in (low, high, values))
    shades = colours.diverging(np.where(known, 2 * (places - start) / (stop - start or 1) - 1, 0), colours.SEQUENTIAL)
    shades[~known] = colours.grey(1)
    return shades, colours.ramp_legend(label, f"{low:.3g}", f"{high:.3g}", colours.SEQUENTIAL)


def _paint_numbers(colouring: str, targets: np.ndarray, frame: Frame) -> tuple[np.ndarray, list[Props]]:
    """The scales are the targets' own, so that colours mean the same at every epoch."""
    low, high = np.nanmin(targets), np.nanmax(targets)
    if colouring == "Class" or frame.predicted is None:
        return _ramp(targets, "Target")
    if colouring == "Prediction":
        return _ramp(frame.predicted, "Predicted", (low, high))
    return _ramp(abs(frame.predicted - targets), "Absolute error", (0, np.nanstd(targets)))
