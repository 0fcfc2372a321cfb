"""The choice of a signal, and the panel that shows it or lets it be painted."""

from typing import Any, NamedTuple

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import hops_from
from gnnviz.spectral.signals import SIGNALS, make_signal, most_varied_feature, offered_signals
from gnnviz.ui.choosing import choose_node
from gnnviz.ui.feeds import MOST_INPUT_BYTES, Props
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.spectral.common import stage, telling_hops
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import number, select, slider

PAINTED = "painted"


class Signal(NamedTuple):
    """`fixed` is None for a painted one. `anchor` is the node that it was made from, if any."""

    name: str
    fixed: np.ndarray | None
    anchor: int | None

    def version(self, inputs: dict[str, Any]) -> int:
        return hash(inputs.get(PAINTED))

    def values(self, inputs: dict[str, Any]) -> np.ndarray:
        if self.fixed is not None:
            return self.fixed
        marks = np.frombuffer(inputs[PAINTED].encode(), "S1")
        return (marks == b"+").astype(float) - (marks == b"-")

    def panel(self, graph: Graph, title: str) -> Props:
        props = stage(graph, f"{title}: {self.name}")
        return props | ({"kind": "brush", "paints": PAINTED} if self.fixed is None else {})


def choose_signal(graph: Graph, inputs: Inputs) -> Signal:
    # A painting comes from the browser as a character for each node.
    offered = [kind for kind in offered_signals(graph) if kind != PAINTED or graph.num_nodes < 0.9 * MOST_INPUT_BYTES]
    kind = select(f"signal:{offered[0]}", "Signal", offered, SIGNALS.__getitem__)
    if kind == PAINTED:
        aside("Drag over the left graph to paint it.")
        start = "".join(np.where(hops_from(graph, visit().focus) < telling_hops(graph), "+", "0"))
        inputs.add(PAINTED, start, lambda marks: _is_painting(marks, graph.num_nodes), of_graph=True)
        return Signal("your painting", None, None)
    if kind == "feature" and graph.features is not None:
        last = graph.features.shape[1] - 1
        column = number("signal:feature", f"Feature (0 to {last})", 0, last, most_varied_feature(graph)) if last else 0
        name = graph.feature_names[column] if graph.feature_names else f"feature {column}"
        return Signal(name, make_signal(graph, kind, 0, feature=column), None)
    if kind == "class" and graph.labels:
        noise, node = slider("signal:class_noise", "Noise added", 0.0, 2.0, 1.0, step=0.1), choose_node()
        aside("The class of this node is +1, and the others −1. Click a node to use its class.")
        name = (graph.labels.words()[node] or "no label") + ", with noise" * bool(noise)
        return Signal(name, make_signal(graph, kind, node, noise=noise), node)
    if kind == "impulse":
        node = choose_node()
        aside("Click a node to move the impulse there.")
        return Signal(f"an impulse at {graph.names[node]}", make_signal(graph, kind, node), node)
    return Signal(SIGNALS[kind].lower(), make_signal(graph, kind, 0), None)


def _is_painting(marks: Any, count: int) -> bool:
    return isinstance(marks, str) and len(marks) == count and set(marks) <= set("+-0")
