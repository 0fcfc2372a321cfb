"""A filter at work: its response, and a signal's spectrum and picture before and after."""

from functools import lru_cache

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.chebyshev import Response
from gnnviz.spectral.density import Density, energy, estimated_energy
from gnnviz.spectral.filters import apply_filter, laplacian_of, renormalised
from gnnviz.spectral.spectra import spectrum
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, bars, chart, figure, line, tint
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.spectral.common import EXACT_AT_ONCE, FREQUENCIES, frequency_axis, gain_axis, signal_props, stage
from gnnviz.ui.spectral.responses import DRAWING, DRAWING_AXIS, DRAWN, Choice
from gnnviz.ui.spectral.signals import Signal

FEW = 80


def show_filter(graph: Graph, signal: Signal, choice: Choice, inputs: Inputs) -> None:
    filtered_on = renormalised(graph) if choice.renormalised else graph
    x_axis = frequency_axis("Frequency of I − P" if choice.renormalised else "Frequency λ")
    exact, drawn = graph.num_nodes <= EXACT_AT_ONCE, choice.name == DRAWN
    how = "Drag to draw it." if drawn else "How much of each frequency gets through."
    board = {
        "before": signal.panel(graph, "Before"),
        "after": stage(graph, "After"),
        "knobs": choice.controls,
        "response": chart("Response", how, kind="curve", **DRAWING if drawn else {}),
        "energy": chart(
            "Spectrum" if exact else "Spectrum (estimate)", "How much of the signal lies at each frequency."
        ),
    }

    @lru_cache(maxsize=1)
    def spread_of(values: bytes) -> Density:
        signal = np.frombuffer(values)
        return energy(spectrum(filtered_on), signal) if exact else estimated_energy(laplacian_of(filtered_on), signal)

    def filtered(values: np.ndarray, response: Response, stamp: float) -> dict[str, Props]:
        gain, output = response(FREQUENCIES), apply_filter(filtered_on, response, values)
        curve = line("g(λ)", FREQUENCIES, gain, ORANGE, fill="tozeroy", fillcolor=tint(ORANGE))
        size = np.linalg.norm(values)
        changed = {
            "after": signal_props(filtered_on, output, values),
            "response": figure([curve], x_axis, DRAWING_AXIS if drawn else gain_axis(gain), choice.name),
            "energy": _spectra(spread_of(values.tobytes()), response, x_axis, graph.key),
        }
        changed["after"]["note"] += f" It is {np.linalg.norm(output) / size:.2g} times the size." if size else ""
        return {name: props | {"stamp": f"{stamp:g}"} for name, props in changed.items()}

    def feed(frame: int) -> Update:
        now = inputs.values
        version, settings = signal.version(now), choice.settings(now)
        parts = {
            "before": Part(version, lambda: {"before": signal_props(filtered_on, signal.values(now))}),
            # As text, because hash(-1) equals hash(-2).
            "after": Part(
                hash(str((version, settings))), lambda: filtered(signal.values(now), choice.response(now), settings[0])
            ),
        }
        return Update(parts, True)

    show_board(
        "filter",
        board,
        areas=["before after", "knobs knobs", "response energy"],
        columns="1fr 1fr",
        rows="1.6fr auto 1fr",
        feed=feed,
        inputs=inputs,
        selected=signal.anchor,
    )


def _spectra(before: Density, response: Response, x_axis: Props, revision: str) -> Props:
    """In amplitudes, so that each bar after is the bar before times the gain."""
    after, lines = before.scaled(response(before.frequencies)), before.exact and len(before.mass) <= FEW
    traces = []
    for name, density, colour, width in (("Before", before, GREY, 1.0), ("After", after, ORANGE, 0.7)):
        places, mass = density.merged() if lines else density.in_bands()
        traces.append(bars(name, places, np.sqrt(mass), colour, width=width * (0.03 if lines else 0.043)))
    return figure(traces, x_axis, axis("Amplitude", rangemode="tozero"), revision, barmode="overlay")
