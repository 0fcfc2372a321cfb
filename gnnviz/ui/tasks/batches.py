"""A sampled run's latest batch, drawn on the graph."""

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.training.data import seen_graph
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.strokes import strokes
from gnnviz.ui.tasks.view import View

SECONDS_A_BATCH = 0.7  # on screen, so that each can be seen
_HOW = {
    "neighbours": "Some training nodes, up to {fanout} neighbours of each, and so on for each layer.",
    "cluster": "A few closely knit clusters. Edges that leave them are cut.",
    "saint": "The ends of random edges, and all edges among them, reweighted to be unbiased.",
}
_PLACES = "Outside the batch", "In the batch", "In the loss"
_SHADES = "#b4b9c2", "#7c6cf0", "#e8467c"  # none of which is a class's


class _Batches(View):
    def part(self, snapshot: Snapshot, is_last: bool) -> Part:
        """A batch may change within an epoch."""
        part = super().part(snapshot, is_last)
        assert self._shown
        return part._replace(version=(part.version, *map(int, self._shown.extras.get("batch", ()))))


def batch_view(graph: Graph, spec: Spec) -> View:
    shades, how = colours.to_rgb(list(_SHADES)), _HOW[spec.sampler].format(fanout=spec.fanout)
    legend = [{"label": label, "colour": shade} for label, shade in zip(_PLACES, _SHADES, strict=True)][::-1]
    panel = panels.network(seen_graph(graph, spec), "", how) | {
        "kind": "spotlight",
        "area": "graph",
        "tab": "Batch",
        "leads": True,
        "legend": legend,
    }

    def on(snapshot: Snapshot) -> dict[str, Props]:
        if "batch" not in (extras := snapshot.extras):
            return {}
        (epoch, number, count, messages), nodes, edges = extras["batch"], extras["batch_nodes"], extras["batch_edges"]
        place = np.zeros(graph.num_nodes, np.uint8)
        place[nodes], place[extras["batch_targets"]] = 1, 2
        drawn = " (not all are drawn)" * (len(edges) < int(messages))
        size = f"{len(nodes):,} of {graph.num_nodes:,} nodes and {messages:,} messages a layer{drawn}"
        lines = strokes((edges, _SHADES[1], 0.22))
        props = {"colours": shades[place], "marks": panels.RING * (place == 2).astype(np.uint8), "strokes": lines}
        props |= {"faint": (place == 0).astype(np.uint8), "details": [panels.detail("This step", place, _PLACES)]}
        return {"batch": props | {"note": f"Batch {number} of {count} in epoch {epoch}: {size}. {how}"}}

    return _Batches({"batch": panel | {"colours": shades[np.zeros(graph.num_nodes, int)]}}, on, SECONDS_A_BATCH)
