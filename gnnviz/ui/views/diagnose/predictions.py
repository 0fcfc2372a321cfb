"""The predictions of a built-in run or of a probed model, on its graph."""

import numpy as np

from gnnviz.diagnosis.outcomes import Truth
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.diagnosis.run_metrics import build_nearest_spec
from gnnviz.training.slices import Snapshot
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.strokes import bold, strokes
from gnnviz.ui.tasks.links import bare_network
from gnnviz.ui.tasks.sets import SetPredictions
from gnnviz.ui.tasks.view import Predictions, by_number
from gnnviz.ui.views.predictions import predictions_for


def build_predictions(run: AnyRun, member: int) -> Predictions:
    graph = run.graph
    if spec := build_nearest_spec(run):
        return predictions_for(graph, spec, member)
    assert isinstance(run, ProbedRun) and run.targets
    if (members := graph.members) and run.predicts_classes:
        return SetPredictions(graph, Truth(*members.labels, run.targets.split), member)
    if members and members.targets is not None:
        return SetPredictions(graph, Truth(members.targets, (), run.targets.split), member)
    return ProbedPredictions(run, member)


class ProbedPredictions:
    """Numbers or labels of nodes, and scores of validation pairs."""

    def __init__(self, run: ProbedRun, member: int) -> None:
        assert run.targets
        self._targets, self._graph = run.targets, run.graph.member(member)
        self.panel = panels.network(self._graph, run.graph.title)
        if run.targets.pairs is not None:
            self.panel = bare_network(self._graph, self._graph, "Predictions", "")

    def on(self, snapshot: Snapshot) -> Props:
        targets, predictions = self._targets, np.nan_to_num(snapshot.predictions)
        if targets.pairs is not None:
            return self._draw_pairs(predictions, targets.pairs)
        if targets.task != "node" or targets.values.ndim == 1:
            return {}
        if targets.kind == "number":
            values = np.where(np.isnan(targets.values[:, 0]), np.nan, predictions[:, 0])
            return by_number(values, targets.values[:, 0], "Predicted") | {
                "title": "Predictions",
                "note": "Colour is the first predicted number.",
            }
        shares = np.where(
            np.isnan(targets.values[:, 0]), np.nan, np.mean((predictions > 0.5) == targets.values, axis=1)
        )
        return by_number(shares, np.array([0.0, 1]), "Share right") | {
            "title": "Predictions",
            "note": "Colour is the share of a node's labels that is right.",
        }

    def _draw_pairs(self, predictions: np.ndarray, pairs: np.ndarray) -> Props:
        targets = self._targets
        rows = targets.split.validation[(pairs[targets.split.validation] < self._graph.num_nodes).all(axis=1)]
        if targets.task == "link":
            rows, note = rows[targets.values[rows] == 1], "Validation links, coloured by their predicted probability."
            shades = colours.diverging(2 * predictions[rows] - 1, colours.EDGE_RAMP)
            legend = colours.ramp_legend("Predicted probability of the link", "0", "1", colours.EDGE_RAMP)
        elif targets.values.ndim == 1:
            shades, legend = colours.class_colours(predictions[rows].argmax(axis=1)), []
            note = "Validation edges, coloured by their predicted class."
        else:
            coloured, note = by_number(predictions[rows, 0], targets.values[:, 0], "Predicted"), "Validation edges."
            shades, legend = coloured["colours"], coloured["legend"]
        return {"strokes": strokes((pairs[rows], shades, bold(self._graph.num_nodes))), "legend": legend, "note": note}
