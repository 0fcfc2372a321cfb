"""The spectral gap and the Fiedler cut, on a graph whose edges can be cut and added."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.graphs.statistics import components
from gnnviz.spectral.cuts import Cut, compared_part, cut_after, estimated_cuts, toggled
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, GREEN, GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, bars, chart, figure, line
from gnnviz.ui.improving import Improving
from gnnviz.ui.inputs import Inputs, is_pair
from gnnviz.ui.spectral.common import WAITING, bound, estimating, is_estimated
from gnnviz.ui.strokes import strokes

EDITS, MOST_EDITS = "cut:edits", 200
_CROSSING = "#d6409f"
Pairs = tuple[tuple[int, ...], ...]


class Outcome(NamedTuple):
    graph: Graph
    cut: Cut
    error: float = 0.0
    progress: float = 1.0


@lru_cache(maxsize=16)
def _outcome(graph: Graph, kind: str, edits: Pairs) -> Improving[Outcome]:
    def compute() -> Iterator[Outcome]:
        edited = toggled(graph, edits)
        if not is_estimated(graph):
            yield Outcome(edited, cut_after(graph, edited, kind))
            return
        for cut, estimate in estimated_cuts(edited, compared_part(graph, edited), kind):
            yield Outcome(edited, cut, estimate.error, estimate.progress)

    return Improving(compute())


def show_cut(graph: Graph, kind: str) -> None:
    def fits(edits: Any) -> bool:
        few = isinstance(edits, list) and len(edits) <= MOST_EDITS
        return few and all(is_pair(pair, graph.num_nodes) for pair in edits)

    inputs = Inputs(graph)
    inputs.add(EDITS, [], fits, of_graph=True)
    picture = panels.network(graph, "Fiedler cut", "Click an edge to cut it, or two nodes to join them.")
    board: dict[str, Props] = {
        "facts": {"kind": "tiles", "tiles": [("Spectral gap", "…")]},
        "graph": picture | {"kind": "rewire", "edits": EDITS, "mostEdits": MOST_EDITS},
        "knobs": {"kind": "knobs"},
        "values": chart("Lowest eigenvalues", "A bottleneck keeps the gap small.", empty=WAITING),
        "entries": chart("Fiedler vector", "Its sign gives each node's side.", empty=WAITING),
    }

    def feed(frame: int) -> Update:
        edits = tuple(map(tuple, inputs[EDITS]))
        first_rounds, before, first_done = _outcome(graph, kind, ()).poll()
        rounds, after, done = _outcome(graph, kind, edits).poll()
        if not (before and after):
            waiting = Part("waiting", lambda: {"facts": {"message": WAITING}})
            return Update({"cut": waiting} | estimating(graph, 0), False)
        part = Part(
            (hash(edits), first_rounds, rounds), lambda: _describe(graph, picture["scene"], edits, before, after)
        )
        return Update({"cut": part} | estimating(graph, min(before.progress, after.progress)), first_done and done)

    areas = ["facts facts", "graph values", "graph entries", "knobs entries"]
    show_board("cut", board, areas=areas, columns="1.8fr 1fr", rows="auto 1.2fr 1fr auto", feed=feed, inputs=inputs)


def _describe(graph: Graph, scene: Props, edits: Pairs, before: Outcome, after: Outcome) -> dict[str, Props]:
    cut = after.cut
    vector = -cut.vector if cut.vector @ before.cut.vector < 0 else cut.vector  # the sides keep their colours
    added = [pair for pair in edits if after.graph.adjacency[pair]]
    removed = [pair for pair in edits if pair not in added]
    legend = [
        {"label": "One side", "colour": colours.DIVERGING[1]},
        {"label": "The other", "colour": colours.DIVERGING[3]},
    ]
    legend += [{"label": "Crosses the cut", "colour": _CROSSING, "mark": "line"}] * bool(len(cut.edges))
    legend += [{"label": "Added", "colour": GREEN, "mark": "line"}] * bool(added)
    legend += [{"label": "Removed", "colour": GREY, "mark": "line dot"}] * bool(removed)
    side = np.zeros(graph.num_nodes)
    side[cut.nodes] = np.where(cut.vector[cut.nodes] > 0, 1, -1) * (1 if vector is cut.vector else -1)
    shown = panels.network(replace(after.graph, positions=layout(graph), node_types=graph.node_types), "")["scene"]
    ordered = np.sort(vector[cut.nodes])
    place, draw = np.arange(len(ordered)), bars if len(ordered) <= 200 else line
    halves = [
        draw("Entry", place[kept], ordered[kept], shade)
        for kept, shade in ((ordered <= 0, BLUE), (ordered > 0, ORANGE))
    ]
    stages = [("Before", before.cut, GREY), ("After", cut, BLUE)] if edits else [("λ", cut, BLUE)]
    lowest = [bars(name, np.arange(len(one.eigenvalues)), one.eigenvalues, shade) for name, one, shade in stages]
    return {
        "facts": _facts(before, after, bool(edits)),
        "graph": {
            "scene": shown | {"key": scene["key"], "stretch": scene["stretch"]},
            "colours": colours.diverging(side * (0.4 + 0.5 * abs(vector) / abs(vector).max())),
            "strokes": strokes((cut.edges, _CROSSING, 0.2)),
            "added": strokes((added, GREEN, 0.4)),
            "removed": strokes((removed, GREY, 0.15)),
            "faint": side == 0,
            "legend": legend,
            "details": [panels.detail("Entry", vector)],
            "stamp": len(edits),
        },
        "knobs": {"buttons": _buttons(edits, after)},
        "values": figure(lowest, axis("Index", dtick=1), axis("λ"), graph.key),
        "entries": figure(halves, axis("Nodes, sorted", showticklabels=False), axis("Entry"), graph.key)
        | {"legend": []},
    }


def _facts(before: Outcome, after: Outcome, edited: bool) -> Props:
    def tiles(outcome: Outcome) -> dict[str, str]:
        cut = outcome.cut
        above = int((cut.vector > 0).sum())
        return {
            "Spectral gap": f"{cut.gap:.4g}",
            "Edges across": f"{len(cut.edges):,}",
            "Nodes on the smaller side": f"{min(above, len(cut.nodes) - above):,}",
            "Conductance": f"{cut.conductance:.3g}",
        }

    old, new, message = tiles(before), tiles(after), ""
    if len(after.cut.nodes) == 1:
        message = "This graph has no edges to cut."
    elif after.cut.gap == 0:
        message = "The graph has come apart, so the gap is 0."
    elif len(after.cut.eigenvalues) > 2 and np.isclose(after.cut.eigenvalues[2], after.cut.gap, rtol=1e-8, atol=0):
        message = "This eigenvalue is repeated, so this is one of several cuts."
    if 1 < len(after.cut.nodes) < after.graph.num_nodes and after.cut.gap:
        message = (
            f"Of the largest of {len(components(after.graph)):,} components. The whole graph's gap is 0. {message}"
        )
    if after.error:
        message = f"The gap is an estimate, within {bound(after.error)} of an eigenvalue. {message}"
    return {
        "tiles": [(name, f"{old[name]} → {now}" if edited and old[name] != now else now) for name, now in new.items()],
        "message": message.strip(),
    }


def _buttons(edits: Pairs, outcome: Outcome) -> list[Props]:
    """The pair that the vector holds farthest apart, among non-edges or edges, tends to move the gap most."""
    graph, cut = outcome.graph, outcome.cut

    def switching(label: str, pair: np.ndarray | None) -> Props:
        key = () if pair is None else tuple(sorted(pair.tolist()))
        value = [old for old in edits if old != key] if key in edits else [*edits, key]
        return {"label": label, "name": EDITS, "value": value, "disabled": pair is None or len(value) > MOST_EDITS}

    ranked = cut.nodes[np.argsort(cut.vector[cut.nodes], kind="stable")]
    apart = (np.array([low, high]) for low in ranked[:8] for high in ranked[:-9:-1] if low != high)
    shortcut = next(
        (pair for pair in apart if not graph.adjacency[tuple(pair)] and tuple(sorted(pair)) not in edits), None
    )
    strained = cut.edges[np.ptp(cut.vector[cut.edges], axis=1).argmax()] if len(cut.edges) else None
    return [
        switching("Join the far ends", shortcut),
        switching("Cut a crossing edge", strained),
        {"label": "Undo", "name": EDITS, "value": edits[:-1], "disabled": not edits},
        {"label": "Reset", "name": EDITS, "value": [], "disabled": not edits},
    ]
