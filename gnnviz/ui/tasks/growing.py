"""The generator: graphs that grow node by node, and their statistics beside the training set's."""

import numpy as np

from gnnviz.analysis.likeness import set_statistics
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.growth import grown_graphs
from gnnviz.graphs.layout import layout
from gnnviz.training.data import split_for
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.ui import colours
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, bars, chart, figure, whole_ticks
from gnnviz.ui.tasks.gallery import Gallery, gallery_panel
from gnnviz.ui.tasks.view import View, by_number

SHOWN = 9
GROWING_SECONDS, RESTING_SECONDS = 2.2, 0.8
MOST_BARS = 12
_CHARTS = {
    "degree": ("Degree", "Share of nodes", "side"),
    "clustering": ("Clustering", "Share of nodes", "embedding"),
    "size": ("Nodes a graph", "Share of graphs", "score"),
}


def growing_views(graph: Graph, spec: Spec) -> list[View]:
    train = split_for(graph, spec).train
    real = Gallery(
        graph, np.random.default_rng(0).permutation(train)[:SHOWN], "", "Some of the graphs that it learns from."
    )
    real.panel |= {"colours": colours.class_colours(np.zeros(len(real.nodes), int)), "legend": [], "details": []}
    # Until the first samples arrive, an empty scene.
    waiting = real.panel | {"kind": "growing", "colours": None, "note": "", "empty": "Preparing…"}
    galleries = {
        "graph": waiting | {"tab": "Generated", "scene": {"key": "", "names": (), "stretch": 1}},
        "real": real.panel | {"area": "graph", "tab": "Training graphs"},
    }
    charts = {name: chart(title, "Bars should match.", area=area) for name, (title, _, area) in _CHARTS.items()}
    wanted = set_statistics(graph, train)

    def statistics(snapshot: Snapshot) -> dict[str, Props]:
        grown = set_statistics(grown_graphs(snapshot.extras["grown"]))
        return {name: _histogram(name, wanted[name], grown[name]) for name in _CHARTS}

    return [View(galleries, _samples, GROWING_SECONDS + RESTING_SECONDS), View(charts, statistics, 0.3)]


def _samples(snapshot: Snapshot) -> dict[str, Props]:
    grown = grown_graphs(snapshot.extras["grown"][:SHOWN])
    layouts = [layout(grown.member(index)) for index in range(grown.num_graphs)]
    births = np.concatenate([np.arange(len(points)) for points in layouts])
    note = f"Drawn from the model of epoch {snapshot.epoch}. Each new node chooses its edges to the earlier ones."
    panel = gallery_panel(grown, layouts, "", note) | by_number(births + 1.0, births + 1.0, "Order of growth")
    return {"graph": panel | {"kind": "growing", "births": births, "growMs": 1000 * GROWING_SECONDS, "empty": ""}}


def _histogram(name: str, wanted: np.ndarray, grown: np.ndarray) -> Props:
    """The bins are set by the training graphs, so they hold still. The outer ones take what lies beyond."""
    if name == "clustering":
        centres, step = np.linspace(0, 1, 6), 0.2
    else:
        low, high = (1 if name == "size" else min(1, wanted.min())), wanted.max() + 2
        step = -(-(high - low + 1) // MOST_BARS)
        centres = np.arange(low, high + 1, step) + (step - 1) / 2
    traces = []
    for title, values, colour in (("Training", wanted, colours.BLUE), ("Generated", grown, colours.ORANGE)):
        bins = np.clip(np.round((values - centres[0]) / step), 0, len(centres) - 1).astype(int)
        traces.append(bars(title, centres, np.bincount(bins, minlength=len(centres)) / len(values), colour))
    x = axis(_CHARTS[name][0], **({} if name == "clustering" else whole_ticks(centres[-1])))
    return figure(traces, x, axis(_CHARTS[name][1], tickformat=".0%", hoverformat=".0%"), name, bargap=0.2)
