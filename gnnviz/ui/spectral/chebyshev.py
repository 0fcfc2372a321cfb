"""A filter cut off at order K: how close it comes, and how far it reaches."""

import numpy as np

from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import hops_from
from gnnviz.spectral.chebyshev import Response, Truncations, series, truncations
from gnnviz.spectral.filters import laplacian_of
from gnnviz.spectral.signals import impulse
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import LOG_SCALE, axis, bars, chart, figure, line, points, whole_ticks
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.spectral.common import FREQUENCIES, bound, frequency_axis, gain_axis, stage, support_props, telling_hops
from gnnviz.ui.spectral.responses import DRAWING, DRAWING_AXIS, DRAWN, Choice

ORDER, HIGHEST, FLOOR = "chebyshev:order", 30, 1e-13


def show_chebyshev(graph: Graph, choice: Choice, inputs: Inputs, focus: int) -> None:
    knob, drawn = inputs.knob(ORDER, Knob("Order K", 0, telling_hops(graph), HIGHEST)), choice.name == DRAWN
    hops, signal = hops_from(graph, focus), impulse(graph, focus)
    board = {
        "graph": stage(graph, "An impulse, filtered"),
        "knobs": choice.controls | {"knobs": [knob, *choice.controls["knobs"]]},
        "response": chart("Response", "The polynomial, and its target.", kind="curve", **DRAWING if drawn else {}),
        "error": chart("", picks=ORDER, area="lower", tab="Error"),
        "reach": chart("", picks=ORDER, area="lower", tab="Reach"),
    }

    def describe(response: Response, order: int) -> dict[str, Props]:
        cut = truncations(laplacian_of(graph), response, signal, HIGHEST)
        target, gain = response(FREQUENCIES), series(response).cutdeg(order)(FREQUENCIES)
        curves = [line("Target", FREQUENCIES, target, GREY), line(f"Order {order}", FREQUENCIES, gain, ORANGE)]
        note = reach_sentence(hops, cut.outputs[order], order)
        return {
            "graph": support_props(cut.outputs[order]) | {"note": f"{note} Click a node to move it.", "stamp": order},
            "response": figure(
                curves, frequency_axis(), DRAWING_AXIS if drawn else gain_axis(target, gain), choice.name
            ),
            "error": _errors(cut, order),
            "reach": _reach(cut, hops, order, graph.key),
        }

    def feed(frame: int) -> Update:
        now = inputs.values
        version = hash(str((now[ORDER], choice.settings(now))))
        return Update({"order": Part(version, lambda: describe(choice.response(now), int(now[ORDER])))}, True)

    show_board(
        "chebyshev",
        board,
        areas=["graph response", "graph lower", "knobs knobs"],
        columns="1.2fr 1fr",
        rows="1fr 1.1fr auto",
        feed=feed,
        inputs=inputs,
        selected=focus,
    )


def reach_sentence(hops: np.ndarray, output: np.ndarray, order: int) -> str:
    """Read off the output, not assumed."""
    if not output.any():
        return "The output is 0 everywhere."
    farthest = int(hops[output != 0].max())
    distance = f"{farthest} hop{'s' * (farthest != 1)}"
    if farthest == order:
        return f"Order {order} reaches exactly {distance}."
    why = "no node is farther" if farthest == hops[np.isfinite(hops)].max() else "its higher terms vanish"
    return f"Order {order} reaches {distance}: {why}."


def _errors(cut: Truncations, order: int) -> Props:
    orders = np.arange(HIGHEST + 1)
    traces = [
        line("Worst gain", orders, cut.gain_errors.clip(FLOOR), GREY, dots=True),
        line("This output", orders, cut.output_errors.clip(FLOOR), ORANGE, dots=True),
    ]
    note = f"No gain is off by more than {bound(cut.gain_errors[order])}."
    return figure(traces, axis("Order K"), axis("Error", **LOG_SCALE), "error") | {"cursor": order, "note": note}


def _reach(cut: Truncations, hops: np.ndarray, order: int, revision: str) -> Props:
    orders = np.arange(int(min(HIGHEST, max(order, hops[np.isfinite(hops)].max() + 1))) + 1)
    within, touched = (hops <= orders[:, None]).sum(axis=1), np.count_nonzero(cut.outputs[orders], axis=1)
    traces = [bars("Within K hops", orders, within, GREY), points("Output not 0", orders, touched, BLUE)]
    x, y = axis("Order K", **whole_ticks(orders[-1])), axis("Nodes", rangemode="tozero", **whole_ticks(within[-1]))
    return figure(traces, x, y, revision) | {"cursor": order, "note": "Order K stays within K hops."}
