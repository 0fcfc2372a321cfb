"""A trained model follows its graph for a while, and is timed at it."""

import time
from itertools import pairwise

import numpy as np
import torch

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.timeline import timeline, until
from gnnviz.training.inspection import Inspection
from gnnviz.training.tasks import Task
from gnnviz.training.updating import Updater, recomputed

RECOMPUTATIONS = 3


@torch.no_grad()
def follow(
    inspection: Inspection, graph: Graph, moments: np.ndarray
) -> tuple[list[tuple[np.ndarray, int, float]], np.ndarray, dict[str, float]]:
    """From the first of the `moments`, one update for each later one.

    For each update, the nodes that it recomputed as packed bits, their number, and its seconds. Then the embedding at
    the end. Then the seconds of a full recomputation at the end, and the largest difference between the two.
    """
    task, line = inspection.network, timeline(graph)
    assert isinstance(task, Task)
    updater, updates = Updater(task, until(graph, moments[0])), []
    for after, now in pairwise(moments):
        events, began = line.events_between(after, now), time.perf_counter()
        nodes = updater.add(events)
        seconds = time.perf_counter() - began
        updates.append((np.packbits(np.bincount(nodes, minlength=graph.num_nodes)), len(nodes), seconds))
    # Merging the events into a graph is not counted against the full recomputation.
    latest, durations = until(graph, moments[-1]).undirected, []
    for _ in range(RECOMPUTATIONS):
        began = time.perf_counter()
        whole = recomputed(task, latest)
        durations.append(time.perf_counter() - began)
    difference = float(abs(updater.embedding - whole).max())
    return updates, updater.embedding, {"recompute_seconds": float(np.median(durations)), "difference": difference}
