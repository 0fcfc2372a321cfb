"""Link prediction: the held-out links, the best new ones, and the adjacency that the embedding gives back."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, reverse_cuthill_mckee
from scipy.special import expit

from gnnviz.analysis.links import top_links
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.training.data import links_for
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.strokes import bold, strokes
from gnnviz.ui.tasks.view import View

MATRIX_NODES, NEIGHBOURHOODS = 90, 5
MOST_TOP_LINKS = 40


def bare_network(graph: Graph, shown: Graph, title: str, note: str) -> Props:
    """`shown` at the places of `graph`. Grey nodes, small in a crowd, leave the picture to the edges."""
    panel = panels.network(replace(shown, labels=graph.labels, positions=layout(graph)), title, note)
    panel["scene"]["stretch"] = 1.5 if graph.positions is None else 1
    if graph.num_nodes > panels.CROWD:
        panel["scene"]["dotSize"] = 0.4
    return panel | {"colours": colours.grey(graph.num_nodes), "legend": []}


class HeldOutLinks:
    def __init__(self, graph: Graph, spec: Spec) -> None:
        split = links_for(graph, spec)
        held_out = np.r_[split.parts.validation, split.parts.test]
        self._rows = held_out[split.is_link[held_out]] if len(held_out) else split.parts.train
        self._edges, self._width = split.pairs[self._rows], bold(graph.num_nodes)
        note = "Coloured links were hidden from the model. Can it find them?"
        if spec.split == "time":
            note = "Coloured links were made after all that the model has seen. Can it foretell them?"
        if not len(held_out):
            why = "No link is held out" if spec.split == "none" else "This graph is too small to hide a link"
            note = f"{why}, so the training links are shown."
        self.panel = bare_network(graph, split.visible, "Predicted links", note)
        self.panel["legend"] = colours.ramp_legend("Predicted probability of the link", "0", "1", colours.EDGE_RAMP)

    def on(self, snapshot: Snapshot) -> Props:
        return {"strokes": strokes((self._edges, _shades(snapshot.predictions[self._rows]), self._width))}


def _shades(probabilities: np.ndarray) -> np.ndarray:
    return colours.diverging(2 * np.nan_to_num(probabilities, nan=0.5) - 1, colours.EDGE_RAMP)


def top_links_view(graph: Graph, spec: Spec) -> View:
    visible, whole = links_for(graph, spec).visible, graph.undirected.adjacency
    count = int(np.clip(graph.num_nodes // 3, 3, MOST_TOP_LINKS))
    kinds = {"Hidden links, found": colours.GREEN, "Not in the graph": colours.ORANGE}
    panel = bare_network(graph, visible, "", "") | {"area": "graph", "tab": "Top predicted links"}
    panel["kind"], width = "contrast", 2.5 if graph.num_nodes > panels.CROWD else 0.4

    def on(snapshot: Snapshot) -> dict[str, Props]:
        pairs, _ = top_links(np.nan_to_num(snapshot.embedding), visible.adjacency, count)
        is_real = np.array([whole[source, target] != 0 for source, target in pairs], bool)
        best = ", ".join("–".join(graph.names[end][:16] for end in ends) for ends in pairs[:3])
        note = f"Of the pairs that it has not seen joined. The best: {best}."
        lines = strokes((pairs, colours.to_rgb(list(kinds.values()))[(~is_real).astype(int)], width))
        legend = [
            {"label": f"{label}: {found.sum()}", "colour": colour, "mark": "line"}
            for (label, colour), found in zip(kinds.items(), (is_real, ~is_real), strict=True)
        ]
        ends = np.isin(np.arange(graph.num_nodes), pairs).astype(np.uint8)
        return {"top": {"strokes": lines, "note": note, "legend": legend, "stressed": ends}}

    return View({"top": panel}, on, seconds=0.5)


def adjacency_view(graph: Graph) -> View:
    """One matrix: the graph's own edges below the diagonal, and the predicted ones above it."""
    nodes = _matrix_nodes(graph.undirected)
    above = np.triu_indices(len(nodes))
    joined = np.argwhere(np.tril(graph.undirected.adjacency[nodes][:, nodes].toarray(), -1))
    among = f", among {len(nodes)} nodes" * (len(nodes) < graph.num_nodes)
    panel = {
        "kind": "matrix",
        "area": "side",
        "key": graph.key,
        "title": "Reconstruction",
        "note": f"Predicted above the diagonal, true below{among}.",
        "symbol": "A",
        "names": panels.names_of(graph, nodes),
        "order": nodes,
        "rows": np.r_[above[0], joined[:, 0]],
        "columns": np.r_[above[1], joined[:, 1]],
        "values": np.zeros(0),
        "legend": colours.ramp_legend("Probability", "0", "1", colours.EDGE_RAMP),
    }

    def on(snapshot: Snapshot) -> dict[str, Props]:
        z = np.nan_to_num(snapshot.embedding[nodes]).astype(float)
        values = np.r_[expit(z @ z.T)[above].round(2), np.ones(len(joined))].astype(np.float32)
        return {"adjacency": {"values": values, "colours": _shades(values)}}

    return View({"adjacency": panel}, on)


@lru_cache(maxsize=4)
def _matrix_nodes(graph: Graph) -> np.ndarray:
    """Ordered so that neighbours lie together. Of a large graph, the surroundings of a few hubs."""
    joined = abs(graph.adjacency)
    if graph.num_nodes <= MATRIX_NODES:
        order = reverse_cuthill_mckee(joined, symmetric_mode=True)
        return order[np.argsort(graph.labels.values[order], kind="stable")] if graph.labels else order
    chosen, appeal = np.zeros(0, int), neighbour_counts(graph).astype(float)
    # Hubs of moderate degree: around the largest, a matrix shows one row and little else.
    appeal = -abs(appeal - max(8, np.median(appeal)))
    while len(chosen) < MATRIX_NODES:
        around = breadth_first_order(joined, int(appeal.argmax()), return_predecessors=False)
        around = around[~np.isin(around, chosen)]
        chosen = np.r_[chosen, around[: MATRIX_NODES // NEIGHBOURHOODS]]
        appeal[around[: graph.num_nodes // (2 * NEIGHBOURHOODS)]] -= 1e6
        appeal[chosen] = -np.inf
    return chosen[:MATRIX_NODES]
