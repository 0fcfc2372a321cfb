"""How predictions fall against the truth: a confusion matrix, or for numbers a scatter plot."""

from html import escape

import numpy as np

from gnnviz.diagnosis.outcomes import Truth, count_confusions
from gnnviz.errors import InputError
from gnnviz.training.slices import Snapshot
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, chart, figure, points, tint
from gnnviz.ui.tasks.view import View

MOST_CLASSES, MOST_WRITTEN, MOST_POINTS = 30, 10, 1500


def confusion_figure(counts: np.ndarray, classes: tuple[str, ...], colour: str) -> Props:
    """Each cell is shaded by its share of its row. Beyond some number, the rarest classes are merged."""
    if not counts.any():
        return {"figure": None, "empty": "This graph is too small to hold any of it out."}
    if len(classes) > MOST_CLASSES:
        common = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: MOST_CLASSES - 1])
        merged = np.full(len(classes), len(common))
        merged[common] = np.arange(len(common))
        joins = np.eye(MOST_CLASSES, dtype=int)[merged]
        counts, classes = joins.T @ counts @ joins, (*(classes[index] for index in common), "Others")
    # Plotly interprets tags and entities in labels.
    names = [escape(name, quote=False) for name in classes]
    cells = {
        "type": "heatmap",
        "z": (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, tint(colour, 0.04)], [1, tint(colour, 0.7)]],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hovertext": [
            [f"{true} taken for {said}: {n:,}" for said, n in zip(names, row, strict=True)]
            for true, row in zip(names, counts, strict=True)
        ],
        "hoverinfo": "text",
    }
    # A trace of its own: a heatmap's text takes no notice of what shows through the cells.
    rows, columns = np.nonzero(counts * (len(classes) <= MOST_WRITTEN))
    numbers = {"type": "scatter", "mode": "text", "x": columns, "y": rows, "hoverinfo": "skip"}
    numbers |= {"text": [*map(str, counts[rows, columns])], "textfont": {"size": 14 if len(classes) <= 4 else 10}}
    span = [-0.5, len(classes) - 0.5]
    ticks = {
        "tickvals": list(range(len(classes))),
        "automargin": True,
        "showgrid": False,
        "fixedrange": True,
        "ticks": "",
    }
    short = [escape(name, quote=False) for name in _shortened(classes)]
    x, y = (
        axis("Predicted", ticktext=short, range=span, **ticks),
        axis("True", ticktext=short, range=span[::-1], **ticks),
    )
    return figure([cells, numbers], x, y, "confusion", hovermode="closest", margin={"l": 8, "r": 8, "t": 4, "b": 8})


def _shortened(classes: tuple[str, ...]) -> list[str]:
    """Without a first word that all of them share, as in "Class 3"."""
    if len({name.partition(" ")[0] for name in classes}) == 1 and all(" " in name for name in classes):
        classes = tuple(name.partition(" ")[2] for name in classes)
    room = 10 if len(classes) <= 4 else 6
    return [name if len(name) <= room else f"{name[: room - 1]}…" for name in classes]


def scatter_figure(series: dict[str, tuple[np.ndarray, np.ndarray, str]], scale: np.ndarray) -> Props:
    """Each series has true values, predicted ones and a colour. Both axes span `scale`."""
    low, high = float(np.nanmin(scale)), float(np.nanmax(scale))
    margin = 0.08 * (high - low) or 1
    ends = [low - margin, high + margin]
    traces = [
        points(name, true[:MOST_POINTS], said[:MOST_POINTS], colour, 3) for name, (true, said, colour) in series.items()
    ]
    perfect = {"type": "line", "x0": ends[0], "y0": ends[0], "x1": ends[1], "y1": ends[1], "layer": "below"}
    perfect["line"] = {"color": GREY, "dash": "dot", "width": 1}
    x, y = axis("True", range=ends), axis("Predicted", range=ends)
    return figure(traces, x, y, "scatter", hovermode="closest", shapes=[perfect])


def confusion_view(truth: Truth) -> View:
    items = truth.split.validation

    def on(snapshot: Snapshot) -> dict[str, Props]:
        try:
            counts = count_confusions(truth, truth.decide(snapshot.predictions), items)
        except InputError as problem:
            return {"confusion": {"empty": str(problem)}}
        return {"confusion": confusion_figure(counts, truth.classes, ORANGE)}

    return View(
        {"confusion": chart("Confusion", "Validation data. Correct on the diagonal.", area="side")}, on, seconds=0.25
    )


def scatter_view(truth: Truth) -> View:
    parts = {"Training": (truth.split.train, BLUE), "Validation": (truth.split.validation, ORANGE)}

    def on(snapshot: Snapshot) -> dict[str, Props]:
        said = truth.decide(snapshot.predictions)
        series = {name: (truth.values[items], said[items], colour) for name, (items, colour) in parts.items()}
        return {"scatter": scatter_figure(series, truth.values)}

    return View(
        {"scatter": chart("Predicted and true", "A dot on the line is exactly right.", area="side")}, on, seconds=0.15
    )
