"""Each eigenvector on the graph, beside the eigenvalues and their density."""

from functools import lru_cache

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components
from gnnviz.spectral.density import Density, counted, estimated_density, largest_eigenvalue
from gnnviz.spectral.estimates import Estimate
from gnnviz.spectral.matrices import matrix
from gnnviz.spectral.spectra import LARGEST_FULL, Spectrum
from gnnviz.ui import panels
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, bars, chart, figure, line, points, whole_ticks
from gnnviz.ui.inputs import Inputs, is_whole
from gnnviz.ui.spectral.common import (
    EXACT_AT_ONCE,
    WAITING,
    decomposition,
    error_text,
    estimating,
    is_faint,
    pairs_shown,
    stage,
)

INDEX, FEW = "eigenvector", 200
_ABOUT = "The graph's frequencies. "


def show_eigenvectors(graph: Graph, kind: str, highest: bool = False) -> None:
    stream, count, pieces = decomposition(graph, kind, highest), pairs_shown(graph), len(components(graph))
    first, inputs = (graph.num_nodes - count) * highest, Inputs(graph)
    inputs.add(INDEX, min(pieces, count - 1), lambda index: is_whole(index, count), of_graph=True)
    partial = f"Only the {'highest' if highest else 'lowest'} {count} of {graph.num_nodes:,}. " * (
        count < graph.num_nodes
    )
    tabs = {
        "entries": chart("", "The same vector, node by node.", empty=WAITING, area="lower", tab="Its entries"),
        "density": chart("", area="lower", tab="Density"),
    }
    board = {
        "graph": stage(graph, graph.title, "Its eigenvectors appear here once they are computed."),
        "values": chart(
            "Eigenvalues", f"{partial}{_ABOUT}Click one.", empty=WAITING, picksFrame=True, firstFrame=first
        ),
        **dict(sorted(tabs.items(), reverse=graph.num_nodes <= EXACT_AT_ONCE)),
        "timeline": {"kind": "timeline", "name": "Eigenvector", "last": count - 1, "stepMs": 700, "firstFrame": first},
    }

    def feed(frame: int) -> Update:
        (rounds, found, done), index = stream.poll(), min(frame, count - 1)
        inputs.receive({INDEX: index})
        parts = estimating(graph, found.progress if found else 0)
        if found:
            note = {"note": f"{partial}{error_text(found.error) or _ABOUT}Click one."}
            parts["values"] = Part(rounds, lambda: {"values": _eigenvalues(graph, found.spectrum, kind, first) | note})
            parts["vector"] = Part((rounds, index), lambda: _eigenpair(graph, found, index, first, pieces))
        if found and graph.num_nodes <= LARGEST_FULL:
            values = found.spectrum.eigenvalues
            top = (values[-1] or 2) if kind == "L" else 2
            parts["density"] = Part("exact", lambda: {"density": _density(counted(values, top), graph.key + kind)})
        elif graph.num_nodes > EXACT_AT_ONCE:
            parts["density"] = Part("estimate", lambda: {"density": _density(_estimate(graph, kind), graph.key + kind)})
        return Update(parts, done)

    show_board(
        "eigenvectors",
        board,
        areas=["graph values", "graph lower", "timeline timeline"],
        columns="1.6fr 1fr",
        rows="1.2fr 1fr auto",
        feed=feed,
        frame=inputs[INDEX],
        frames=inputs.describe()["key"],
        inputs=inputs,
    )


@lru_cache(maxsize=4)
def _estimate(graph: Graph, kind: str) -> Density:
    laplacian = matrix(graph, "L" if kind == "L" else "L_sym")
    return estimated_density(laplacian, 1.01 * largest_eigenvalue(laplacian) or 2 if kind == "L" else 2)


def _density(density: Density, revision: str) -> Props:
    note = "How many eigenvalues lie in each band."
    note = note if density.exact else f"Estimate, from random signals. {note}"
    trace = bars("Eigenvalues", *density.in_bands(), GREY)
    return {"note": note} | figure([trace], axis("λ", hoverformat=".3g"), axis("Eigenvalues"), revision)


def _eigenvalues(graph: Graph, found: Spectrum, kind: str, first: int) -> Props:
    values, repeated = found.eigenvalues, found.multiplicities() > 1
    index, few = first + np.arange(len(values)), len(values) <= FEW
    traces = [line("λ", index, values, BLUE, dots=few)]
    if repeated.any() and few:
        traces.insert(0, points("Repeated", index[repeated], values[repeated], ORANGE, 10) | {"hoverinfo": "skip"})
    elif repeated.any():  # as level stretches of line, which are far cheaper to draw than dots
        breaks = np.flatnonzero(np.diff(values[repeated]) > 1e-8 * abs(values[repeated][1:]) + 1e-12) + 1
        x, y = (np.insert(column[repeated].astype(float), breaks, np.nan) for column in (index, values))
        traces.insert(0, line("Repeated", x, y, ORANGE, hoverinfo="skip", line={"color": ORANGE, "width": 8}))
    x_axis = axis("Index", **whole_ticks(len(values)), tickformat="d")
    return figure(traces, x_axis, axis(f"λ of {kind}"), f"{graph.key}{kind}{first}")


def _eigenpair(graph: Graph, estimate: Estimate, index: int, first: int, pieces: int) -> dict[str, Props]:
    found = estimate.spectrum
    value, vector, repeats = found.eigenvalues[index], found.eigenvectors[:, index], found.repeats(index)
    readout = f"λ ≈ {value:.4g}" if estimate.error else f"λ = {value:.6g}"
    if value == 0 and not graph.signed:
        readout += f" · one zero for each of the {pieces:,} components" if pieces > 1 else " · one zero: one component"
    elif repeats > 1:
        at_least = "at least " * (len(found.eigenvalues) < graph.num_nodes)
        readout += f" · occurs {at_least}{repeats} times: this is one choice of vector"
    elif not first and index == pieces and not graph.signed:
        readout += " · the spectral gap" if pieces == 1 else " · the first above zero"
    ends = np.sign(vector.round(10)).astype(np.int8)[graph.edges]
    flips = int((ends[:, 0] * ends[:, 1] < 0).sum())
    note = f"Its sign flips along {flips:,} of {graph.num_edges:,} edges. The higher λ, the faster it changes."
    note = note if graph.num_edges else "Without edges, every eigenvalue is 0."
    entries = (bars if graph.num_nodes <= FEW else line)("Entry", np.arange(len(vector)), vector, GREY)
    return {
        "graph": panels.by_value(vector, "Entry")
        | {
            "title": f"Eigenvector {first + index}" + " (estimate)" * bool(estimate.error),
            "note": note,
            "faint": is_faint(vector),
            "stamp": index,
        },
        "values": {"cursor": first + index},
        "entries": figure([entries], axis("Node, in order", **whole_ticks(graph.num_nodes)), axis("Entry"), graph.key),
        "density": {"cursor": value},
        "timeline": {"readout": readout},
    }
