"""A run's predictions, drawn on the graph."""

from gnnviz.diagnosis.outcomes import truth_for
from gnnviz.graphs.graph import Graph
from gnnviz.training.spec import Spec
from gnnviz.ui.tasks.edges import EdgeClasses
from gnnviz.ui.tasks.links import HeldOutLinks
from gnnviz.ui.tasks.nodes import NodeClasses
from gnnviz.ui.tasks.sets import SetPredictions
from gnnviz.ui.tasks.view import Predictions


def predictions_for(graph: Graph, spec: Spec, member: int) -> Predictions:
    if spec.task == "graph":
        return SetPredictions(graph, truth_for(graph, spec), member, spec.layers if spec.entry.pools else 0)
    if spec.task == "edge":
        return EdgeClasses(graph, spec)
    return HeldOutLinks(graph, spec) if spec.task == "link" else NodeClasses(graph, spec)
