"""The graph Fourier transform of a signal, and the signal rebuilt from its lowest frequencies."""

from functools import lru_cache

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components
from gnnviz.spectral.fourier import Transform, transform
from gnnviz.spectral.spectra import Spectrum
from gnnviz.ui import panels
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, bars, chart, figure, line, whole_ticks
from gnnviz.ui.inputs import Inputs, is_whole
from gnnviz.ui.spectral.common import WAITING, decomposition, estimating, is_estimated, pairs_shown, signal_props, stage
from gnnviz.ui.spectral.signals import Signal

KEPT, FEW = "fourier:k", 200


def show_fourier(graph: Graph, signal: Signal, inputs: Inputs) -> None:
    stream, count = decomposition(graph, "L_sym", False), pairs_shown(graph)
    start = min(count, len(components(graph)) + max(3, graph.num_nodes // 40))
    inputs.add(KEPT, start, lambda kept: is_whole(kept, count + 1), of_graph=True)
    partial = f"Only the lowest {count} of {graph.num_nodes:,}{', estimated' * is_estimated(graph)}. " * (
        count < graph.num_nodes
    )
    board = {
        "graph": signal.panel(graph, "Signal"),
        "rebuilt": stage(graph, "Rebuilt", WAITING) | panels.by_value(np.zeros(graph.num_nodes), "Value"),
        "timeline": {
            "kind": "timeline",
            "name": "Frequencies:",
            "last": count,
            "stepMs": max(40, min(500, 9000 / count)),
        },
        "coefficients": chart(
            "Fourier transform", f"{partial}How much of each eigenvector it holds.", empty=WAITING, picksFrame=True
        ),
        "error": chart("What is missing", "The error, as a share of the signal.", empty=WAITING, picksFrame=True),
    }

    def feed(frame: int) -> Update:
        (rounds, found, done), kept = stream.poll(), min(frame, count)
        inputs.receive({KEPT: kept})
        version, values = signal.version(inputs.values), signal.values(inputs.values)

        @lru_cache
        def transformed() -> Transform:
            assert found
            return transform(found.spectrum, values)

        parts = estimating(graph, found.progress if found else 0)
        parts["signal"] = Part(version, lambda: {"graph": signal_props(graph, values)})
        if found:
            parts["charts"] = Part((rounds, version), lambda: _charts(graph, transformed()))
            parts["rebuilt"] = Part(
                (rounds, version, kept), lambda: _rebuilt(graph, found.spectrum, transformed(), kept, values)
            )
        return Update(parts, done)

    show_board(
        "fourier",
        board,
        areas=["graph rebuilt", "timeline timeline", "coefficients error"],
        columns="1fr 1fr",
        rows="1.8fr auto 1fr",
        feed=feed,
        frame=inputs[KEPT],
        frames=inputs.describe()["key"],
        inputs=inputs,
        selected=signal.anchor,
    )


def _charts(graph: Graph, found: Transform) -> dict[str, Props]:
    count = len(found.coefficients)
    index, few = np.arange(count + 1), count <= FEW
    sizes = (
        bars("Coefficient", index[1:], found.coefficients, BLUE)
        if few
        else line("Coefficient", index[1:], found.coefficients, GREY)
    )
    missing = line("Error", index, found.errors, ORANGE, dots=count <= 50)
    ticks = whole_ticks(count)
    share = axis("Error", range=[0, 1.05], tickformat=".0%", hoverformat=".1%")
    return {
        "coefficients": figure([sizes], axis("Frequencies, lowest first", **ticks), axis("Coefficient"), graph.key),
        "error": figure([missing], axis("Frequencies kept", **ticks), share, graph.key),
    }


def _rebuilt(graph: Graph, spectrum: Spectrum, found: Transform, kept: int, signal: np.ndarray) -> dict[str, Props]:
    values = spectrum.eigenvalues
    readout = f"{1 - found.errors[kept] ** 2:.1%} of the energy" if signal.any() else "The signal is zero"
    if 0 < kept < len(values) and np.isclose(values[kept - 1], values[kept], rtol=1e-8, atol=1e-12):
        readout += " · splits a repeated eigenvalue"
    elif kept:
        readout += f" · up to λ = {values[kept - 1]:.3g}"
    title = f"Rebuilt from {kept:,} of {graph.num_nodes:,} frequencies"
    return {
        "rebuilt": signal_props(graph, found.rebuilt(kept), signal) | {"title": title, "stamp": kept},
        "timeline": {"readout": readout},
        "coefficients": {"cursor": kept + 0.5},
        "error": {"cursor": kept},
    }
