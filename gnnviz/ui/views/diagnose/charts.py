"""A diagnosis's charts as board panels."""

from html import escape

import numpy as np

from gnnviz.diagnosis.findings import Chart
from gnnviz.ui.colours import BLUE, GREEN, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import LOG_SCALE, axis, bars, figure, line, named_axis, whole_ticks

_COLOURS = dict.fromkeys(("This run", "Before", "As trained", "As listed", "As given", "Training"), ORANGE) | {
    "Untrained": GREY
}
_SCALES: dict[str, Props] = {
    "percent": {"range": [0, 1.04], "tickformat": ".0%", "hoverformat": ".1%"},
    "score": {"range": [0, 1.04]},
    "linear": {"rangemode": "tozero"},
}


def draw_chart(chart: Chart) -> Props:
    drawn = _draw_bars(chart) if chart.is_bar_chart else _draw_lines(chart)
    return drawn | {"note": chart.note}


def _draw_bars(chart: Chart) -> Props:
    names, traces = list(dict.fromkeys(name for values in chart.series.values() for name in values)), []
    style: Props = {"orientation": "h", "texttemplate": f"%{{text:{chart.number_format}}}", "textangle": 0}
    style |= {"hoverinfo": "skip", "constraintext": "none", "textfont": {"size": 11}, "cliponaxis": False}
    for title, values in chart.series.items():
        colours = [_COLOURS.get(name, BLUE) for name in values] if len(chart.series) == 1 else _COLOURS.get(title, BLUE)
        lengths = np.maximum(list(values.values()), 1e-3 if chart.scale in ("score", "percent") else -np.inf)  # R² < 0
        positions = [names.index(name) for name in values]
        traces.append(bars(escape(title), lengths, positions, colours, text=list(values.values()), **style))
    y_axis = named_axis("", list(range(len(names))), names, longest=28) | {
        "autorange": False,
        "range": [max(len(names), 3) - 0.5, -0.5],
    }
    if chart.reference is None:
        return figure(traces, axis(chart.y_title, **_SCALES[chart.scale]), y_axis, chart.title)
    reference: Props = {"type": "line", "yref": "paper", "layer": "below", "line": {"color": GREY, "dash": "dot"}}
    reference |= {"x0": chart.reference, "x1": chart.reference, "y0": 0, "y1": 1}
    drawn = figure(traces, axis(chart.y_title, **_SCALES[chart.scale]), y_axis, chart.title, shapes=[reference])
    return drawn | {"legend": [{"label": "Guessing", "colour": GREY, "mark": "line dot"}]}


def _draw_lines(chart: Chart) -> Props:
    traces, is_log = [], chart.scale == "log"
    for index, (name, points) in enumerate(chart.series.items()):
        x, y, colour = list(points), np.array(list(points.values())), _COLOURS.get(name, GREEN if index > 1 else BLUE)
        marker = (
            {"mode": "markers", "marker": {"color": colour, "size": 11}, "cliponaxis": False} if len(x) == 1 else {}
        )
        traces.append(line(name, x, np.where(y, y, np.nan) if is_log else y, colour, dots=len(x) < 16, **marker))
    last = max(trace["x"][np.isfinite(trace["y"])].max(initial=1) for trace in traces)
    scale = _build_log_scale(np.concatenate([trace["y"] for trace in traces])) if is_log else _SCALES[chart.scale]
    x_axis = axis(chart.x_title, range=[-0.03 * last, 1.03 * last], **whole_ticks(last))
    return figure(traces, x_axis, axis(chart.y_title, **scale), chart.title)


def _build_log_scale(values: np.ndarray) -> Props:
    """Span at least two decades, so that a level curve looks level."""
    exponents = np.log10(values[(values > 0) & np.isfinite(values)])
    if not len(exponents):
        return LOG_SCALE
    low, high = min(exponents.min(), exponents.max() - 2) - 0.2, exponents.max() + 0.2
    return LOG_SCALE | {"range": [low, high], "dtick": np.ceil((high - low) / 4).item()}
