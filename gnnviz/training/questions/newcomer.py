"""What a network makes of a node that was added after training."""

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.training.data import input_features, known_graph, seen_graph
from gnnviz.training.inspection import Inspection
from gnnviz.training.tasks import Task


def last_node(inspection: Inspection, grown: Graph) -> np.ndarray:
    """Its class probabilities."""
    task = inspection.network
    assert isinstance(task, Task)
    features = input_features(task.graph, task.spec, known_graph(grown, task.spec))
    output = task.model(task.batch_of(seen_graph(grown, task.spec), features), Dropout())
    return task.decide(output).scores[-1].softmax(dim=0).numpy()
