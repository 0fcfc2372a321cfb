"""Predicted classes of nodes, on the graph."""

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.training.data import seen_graph, split_for, unlabelled_pool
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.tasks.view import classified


class NodeClasses:
    def __init__(self, graph: Graph, spec: Spec) -> None:
        assert graph.labels
        self._labels, self._spreads = graph.labels, not spec.learns
        self._rings = np.zeros(graph.num_nodes, np.uint8)
        self._rings[split_for(graph, spec).train] = panels.RING
        self.panel = panels.network(seen_graph(graph, spec), "True classes")
        self._note = "Colour is the predicted class. Only ringed nodes teach the model."
        if spec.probed:
            self._note = "By a linear probe on the ringed nodes. The model sees no label."
        elif self._spreads:
            self._note = "The ringed nodes' labels spread a step an epoch. Grey nodes are not reached yet."
        if spec.inductive:
            hidden = ~np.isin(np.arange(graph.num_nodes), unlabelled_pool(graph, spec))
            self.panel["scene"] |= {"types": hidden.astype(int), "typeNames": ("Seen in training", "Never seen")}
            self._note = "Squares and their edges were removed during training. Colour is the predicted class."

    def on(self, snapshot: Snapshot) -> Props:
        props = classified(snapshot.predictions, self._labels)
        if self._spreads:
            unreached = np.ptp(snapshot.predictions, axis=1) == 0
            props["colours"][unreached], props["marks"][unreached] = colours.grey(1), 0
        props["marks"] |= self._rings
        props["legend"].append({"label": "Training node", "mark": "ring"})
        return props | {"title": "Predictions", "note": self._note}
