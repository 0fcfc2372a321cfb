"""Where two runs disagree, drawn on the graph."""

from itertools import product

import numpy as np

from gnnviz.diagnosis.outcomes import ITEMS, Truth, outcome, who_is_right
from gnnviz.graphs.graph import Graph
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.strokes import bold, strokes
from gnnviz.ui.tasks.gallery import Gallery
from gnnviz.ui.tasks.links import bare_network

TITLE, SHOWN_GRAPHS = "Where A and B disagree", 9
_CASES = "They agree", "Only A is right", "Only B is right", "Both are wrong", "No label"
_NEITHER, _UNKNOWN = "#d11141", "#5b4b8a"


def waiting_panel(graph: Graph, spec: Spec) -> Props:
    if spec.task == "generate":
        return Gallery(
            graph,
            np.arange(min(graph.num_graphs, SHOWN_GRAPHS)),
            "The set",
            "Generators make no predictions to disagree on.",
        ).panel
    note = "It shows once both have been trained to the end."
    if graph.members:
        panel = Gallery(graph, np.arange(min(graph.num_graphs, SHOWN_GRAPHS)), TITLE, note).panel
        return panel | {"colours": colours.grey(len(panel["colours"])), "legend": []}
    return bare_network(graph, graph, TITLE, note) | {"kind": "contrast"}


def disagreement_panel(firsts: list[Run], seconds: list[Run], shades: list[str]) -> Props:
    """From the first two runs that share a seed and a fold, if any do."""
    if firsts[0].spec == seconds[0].spec:
        return {"note": "Add a second model in the sidebar."}
    matched = [pair for pair in product(firsts, seconds) if len({(run.spec.seed, run.spec.fold) for run in pair}) == 1]
    first, second = matched[0] if matched else (firsts[0], seconds[0])
    if first.spec.task == "link" and first.spec.split != second.spec.split:
        return {"note": "These runs split the links differently, so they were asked about different pairs."}
    (truth, one), (other_truth, other), task = outcome(first), outcome(second), first.spec.task
    if task == "link" and not matched:
        return {"note": "These runs hid different links. Train more seeds, so that they share one."}
    if not truth.classes:
        return _furthest_apart(first.graph, truth, one, other, shades) | {"stamp": "both"}
    # Items that taught either run say nothing of which is the better model.
    items = np.setdiff1d(np.arange(len(one)), np.r_[truth.split.train, other_truth.split.train])
    cases = np.zeros(len(one), int)
    cases[items] = who_is_right(truth, one, other)[items]
    palette, counts = [colours.GREY, *shades, _NEITHER, _UNKNOWN], np.bincount(cases[items], minlength=len(_CASES))
    mark = "dot" if truth.pairs is None else "line"
    legend = [
        {"label": f"{_CASES[case]}: {counts[case]:,}", "colour": palette[case], "mark": mark}
        for case in range(1, len(_CASES))
        if counts[case] or case < 3
    ]
    note = f"On {counts[1:].sum():,} of the {len(items):,} held-out {ITEMS[task]}s."
    props, paint, differing = (
        {"legend": legend, "note": note, "stamp": "both"},
        colours.to_rgb(palette)[cases],
        np.flatnonzero(cases),
    )
    if truth.pairs is not None:
        return props | {"strokes": strokes((truth.pairs[differing], paint[differing], bold(first.graph.num_nodes)))}
    answers = {"A says": one, "B says": other, "True class": truth.values}
    if task == "node":
        details = [panels.detail(label, values, truth.classes) for label, values in answers.items()]
        return props | {"colours": paint, "details": details, "stressed": (cases > 0).astype(np.uint8)}
    if not len(differing):
        return props
    gallery = Gallery(first.graph, differing[:SHOWN_GRAPHS], TITLE)
    details = [panels.detail(label, values[gallery.owner], truth.classes) for label, values in answers.items()]
    captions = [f"A: {truth.classes[one[item]][:10]}, B: {truth.classes[other[item]][:10]}" for item in gallery.members]
    return gallery.panel | props | {"colours": paint[gallery.owner], "details": details, "captions": captions}


def _furthest_apart(graph: Graph, truth: Truth, one: np.ndarray, other: np.ndarray, shades: list[str]) -> Props:
    items = np.r_[truth.split.validation, truth.split.test]
    if not len(items):
        return {"note": "This set is too small to hold any of it out."}
    note = "The held-out graphs on which they differ most, with the true number in brackets."
    gallery = Gallery(graph, items[np.argsort(-abs(one - other)[items])][:SHOWN_GRAPHS], TITLE, note)
    second_is_closer = abs(other - truth.values) < abs(one - truth.values)
    return gallery.panel | {
        "colours": colours.to_rgb(shades)[second_is_closer[gallery.owner].astype(int)],
        "captions": [
            f"A: {one[item]:.3g}, B: {other[item]:.3g} ({truth.values[item]:.3g})" for item in gallery.members
        ],
        "legend": [{"label": f"{name} is closer", "colour": shade} for name, shade in zip("AB", shades, strict=True)],
        "details": [],
    }
