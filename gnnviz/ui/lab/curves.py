"""The metrics of one or two subjects against depth."""

from typing import NamedTuple

import numpy as np

from gnnviz.diagnosis.smoothing import Row, reasons
from gnnviz.models.limit import LAPLACIANS
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import LOG_SCALE, axis, chart, figure, line, whole_ticks
from gnnviz.ui.lab.study import Study

_SHARE: Props = {"tickformat": ".0%", "hoverformat": ".1%"}


class Curves(NamedTuple):
    area: str
    tab: str
    note: str
    columns: dict[str, str]
    y: Props


CHARTS = {
    "energy": Curves(
        "left",
        "Energy",
        "How much neighbours differ",
        {"rayleigh": "Rayleigh quotient"},
        axis("Rayleigh quotient", **LOG_SCALE),
    ),
    "dirichlet": Curves(
        "left",
        "Raw energy",
        "It also falls when features merely shrink.",
        {"dirichlet": "Dirichlet energy"},
        axis("Dirichlet energy", **LOG_SCALE),
    ),
    "mad": Curves(
        "left",
        "MAD",
        "Distance to neighbours, and its gap to the rest.",
        {"mad": "MAD", "mad_gap": "MADGap"},
        axis("Cosine distance", rangemode="tozero"),
    ),
    "bound": Curves(
        "left",
        "Theory",
        "How far collapse still is",
        {"distance": "Distance", "bound": "Bound"},
        axis("Distance", **LOG_SCALE),
    ),
    "rank": Curves(
        "middle",
        "Rank",
        "Directions left",
        {"effective_rank": "Effective", "numerical_rank": "Numerical"},
        axis("Rank", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000], minorloglabels="complete"),
    ),
    "norms": Curves(
        "middle",
        "Norms",
        "The size of each state, and of its gradient.",
        {"feature_norm": "Features", "gradient_norm": "Gradient"},
        axis("Norm", **LOG_SCALE),
    ),
    "probe": Curves(
        "right",
        "Probe",
        "Can the classes still be read off?",
        {"probe_accuracy": "Validation accuracy"},
        axis("Validation accuracy", **_SHARE, range=[0, 1.08]),
    ),
    "separation": Curves(
        "right",
        "Separation",
        "The share of variance that lies between classes.",
        {"class_separation": "Separation"},
        axis("Share of variance", **_SHARE, rangemode="tozero"),
    ),
}


def curve_panels() -> dict[str, Props]:
    return {
        name: chart("", one.note, empty="Measuring…", area=one.area, tab=one.tab, picksFrame=True)
        for name, one in CHARTS.items()
    }


def curves(studies: list[Study], tables: list[list[Row]], key: str) -> dict[str, Props]:
    last = max(study.trace.layers for study in studies)
    x = axis("Layer", range=[-0.02 * last, 1.02 * last], **whole_ticks(last))
    return {name: _chart(name, studies, tables, x, key) for name in CHARTS}


def _chart(name: str, studies: list[Study], tables: list[list[Row]], x: Props, key: str) -> Props:
    plan, traces, undefined, peaks = CHARTS[name], list[Props](), dict[str, dict[str, None]](), []
    for side, rows in enumerate(tables):
        who = "AB"[side] + ": " if len(tables) > 1 else ""
        why = reasons(rows)
        for place, (column, title) in enumerate(plan.columns.items()):
            known = [(row["layer"], row[column]) for row in rows if np.isfinite(row.get(column, np.nan))]
            if column in why:
                undefined.setdefault(why[column], {})[title] = None
            if not known:
                continue
            layers, values = np.array(known).T
            colour = (BLUE, ORANGE)[side if who else place]
            traces.append(line(who + title, layers, values, colour, dots=len(known) < 4 or len(known) <= layers[-1]))
            traces[-1]["line"]["dash"] = "dot" if place and who else "solid"
            if column == "probe_accuracy" and layers[-1] == studies[side].trace.layers:
                peaks.append((who, int(layers[values.argmax()]), values.max(), colour, values[-1] == values.max()))
    lacks = [
        f"{' and '.join(titles)} {'are' if len(titles) > 1 else 'is'} undefined: {reason}."
        for reason, titles in undefined.items()
    ]
    if not traces:
        return {"figure": None, "legend": [], "empty": " ".join(lacks) or "Measuring…"}
    y = plan.y if any(trace["y"].any() for trace in traces) else plan.y | {"type": "linear"}  # zeros have no logarithm
    if name == "rank":  # from 1, so that even a level line has a tick
        y = y | {"range": [-0.05, np.log10(max(trace["y"].max() for trace in traces)) + 0.1]}
    marks = [
        {
            "type": "line",
            "x0": layer,
            "x1": layer,
            "y0": 0,
            "y1": best,
            "line": {"color": colour, "dash": "dash", "width": 1.5},
        }
        for _, layer, best, colour, _ in peaks
    ]
    cause = "Smoothing" if studies[0].trace.linear else "Depth"
    note = " ".join(_peak(who, layer, best, holds, cause) for who, layer, best, _, holds in peaks) or _note(
        name, studies
    )
    props = figure(traces, x, y, key, shapes=marks) | {"note": " ".join([note, *lacks])}
    if len(plan.columns) == 1:
        props["legend"] = []
    elif len(tables) > 1:  # the colours of A and B are in their captions
        styles = zip(plan.columns.values(), ("line", "line dot"), strict=False)
        props["legend"] = [{"label": title, "colour": GREY, "mark": mark} for title, mark in styles]
    return props


def _peak(who: str, layer: int, best: float, holds: bool, cause: str) -> str:
    if who:
        return f"{who}best at layer {layer} ({best:.0%})."
    if not layer:
        return f"No layer helps: the input is best ({best:.0%})."
    return f"{cause} stops helping at layer {layer} ({best:.0%}){', but does no harm' * bool(holds)}."


def _note(name: str, studies: list[Study]) -> str:
    limits = [study.trace.limit for study in studies if not study.trace.limit.unmatched]
    if name == "energy":
        return (
            f"{CHARTS[name].note}, under {' and '.join(dict.fromkeys(LAPLACIANS[one.aggregation] for one in limits))}."
        )
    if name == "rank":
        in_parts = studies[0].trace.limit.component.any()
        return f"{CHARTS[name].note}; {'at most 1 a component' if in_parts else '1'} is collapse."
    if name == "bound":
        rates = [
            f"{round(one.rate, 12):.4g}" for one in limits if np.isfinite(vars(one).get("rate", np.nan))
        ]  # if computed
        return f"{CHARTS[name].note}." + f" The rate λ is {' and '.join(dict.fromkeys(rates))}." * bool(rates)
    return CHARTS[name].note
