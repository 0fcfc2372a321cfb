"""Edge classification, on the graph."""

import numpy as np

from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import Graph
from gnnviz.training.slices import Snapshot
from gnnviz.training.spec import Spec
from gnnviz.ui import colours
from gnnviz.ui.feeds import Props
from gnnviz.ui.strokes import bold, strokes
from gnnviz.ui.tasks.links import bare_network
from gnnviz.ui.tasks.view import WRONG


class EdgeClasses:
    def __init__(self, graph: Graph, spec: Spec) -> None:
        split = edge_split(graph, spec.fold, spec.seed)
        held_out = np.r_[split.parts.validation, split.parts.test]
        self._rows = held_out if len(held_out) else split.parts.train
        self._edges, self._true = split.pairs[self._rows], split.labels.values[self._rows]
        self._width = bold(graph.num_nodes)
        shown = "Hidden edges" if len(held_out) else "Training edges"
        note = f"{shown}, coloured by what is predicted for each: {split.about}."
        legend = [entry | {"mark": entry.get("mark", "line")} for entry in colours.class_legend(split.labels)]
        self.panel = bare_network(graph, split.visible, "Predicted edges", note)
        self.panel |= {"kind": "crossed", "legend": [*legend, WRONG]}

    def on(self, snapshot: Snapshot) -> Props:
        predicted = snapshot.predictions[self._rows].argmax(axis=1)
        wrong = self._edges[predicted != self._true]
        return {"strokes": strokes((self._edges, colours.class_colours(predicted), self._width)), "crossed": wrong}
