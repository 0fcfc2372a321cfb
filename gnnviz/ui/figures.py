"""Plotly figures as plain dicts: building graph objects would cost more than a frame."""

from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gnnviz.ui.feeds import Props

LOG_SCALE: Props = {"type": "log", "exponentformat": "power", "nticks": 5, "minorloglabels": "none"}
MOST_POINTS, RUNS = 25_000, 2000


def chart(title: str, note: str = "", **props: Any) -> Props:
    return {"kind": "chart", "title": title, "note": note, **props}


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, *, dots: bool = False, **more: Any) -> Props:
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(y) > MOST_POINTS and not dots and "mode" not in more:
        kept = _extremes(y)
        x, y = x[kept], y[kept]
    return {
        "type": "scatter",
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines+markers" if dots else "lines",
        "line": {"color": colour, "width": 2, "simplify": True},
        "marker": {"color": colour, "size": 5},
        **more,
    }


def _extremes(values: np.ndarray) -> np.ndarray:
    """The places of the least and the greatest in each run. With more runs than pixels, the line looks the same."""
    length = -(-len(values) // RUNS)
    runs = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    return np.unique(np.array([runs.argmin(axis=1), runs.argmax(axis=1)]) + length * np.arange(len(runs)))


def points(name: str, x: ArrayLike, y: ArrayLike, colour: str, size: float = 7, symbol: str = "circle") -> Props:
    marker = {"color": colour, "size": size, "symbol": symbol, "line": {"color": colour, "width": 1.5}}
    return line(name, x, y, colour, mode="markers", marker=marker)


def bars(name: str, x: ArrayLike, y: ArrayLike, colour: str | list[str], **more: Any) -> Props:
    return {
        "type": "bar",
        "name": name,
        "x": np.asarray(x, float),
        "y": np.asarray(y, float),
        "marker": {"color": colour},
        **more,
    }


def tint(colour: str, opacity: float = 0.15) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def axis(title: str = "", /, **more: Any) -> Props:
    return {"title": {"text": title}} | {name: value for name, value in more.items() if value is not None}


def whole_ticks(span: float) -> Props:
    """Keeps Plotly from labelling half a layer or half a node."""
    return {"dtick": 1} if span <= 8 else {}


def figure(traces: list[Props], x: Props, y: Props, revision: str, **layout: Any) -> Props:
    """Props for a chart. The user's zoom lasts for as long as `revision` stays the same."""
    left = 56 if y["title"]["text"] else 42
    layout = {
        "xaxis": x,
        "yaxis": {"hoverformat": ".4~g", **y},
        "uirevision": revision,
        "showlegend": False,
        "hovermode": "x unified",
        "margin": {"l": left, "r": 12, "t": 8, "b": 38},
        **layout,
    }
    named = [trace for trace in traces if "name" in trace]
    legend = [
        {
            "label": trace["name"],
            "colour": trace["marker"]["color"],
            "mark": "dot" if trace.get("mode") == "markers" else f"line {trace.get('line', {}).get('dash', '')}",
        }
        for trace in named
    ]
    return {"figure": {"data": traces, "layout": layout}, "legend": legend if len(legend) > 1 else [], "empty": ""}


def named_axis(title: str, places: list[int], names: list[str], longest: int = 24) -> Props:
    """A list that reads downward. Plotly interprets tags and entities in labels, so the names are escaped."""
    text = [escape(name if len(name) <= longest else f"{name[: longest - 1]}…", quote=False) for name in names]
    style = {"autorange": "reversed", "automargin": True, "showgrid": False, "ticks": "", "ticklabelstandoff": 4}
    return axis(title, tickvals=places, ticktext=text, **style)
