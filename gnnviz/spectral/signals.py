"""Signals to filter: one number a node."""

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts

SIGNALS = {
    "class": "A class, with noise",
    "noise": "Noise",
    "impulse": "Impulse at a node",
    "feature": "A feature",
    "degree": "Degree",
    "painted": "Painted by you",
}


def offered_signals(graph: Graph) -> list[str]:
    lacking = {"class": graph.labels is None, "feature": graph.features is None or not graph.features.shape[1]}
    return [kind for kind in SIGNALS if not lacking.get(kind)]


def impulse(graph: Graph, node: int) -> np.ndarray:
    return (np.arange(graph.num_nodes) == node).astype(float)


def make_signal(graph: Graph, kind: str, node: int, *, feature: int = 0, noise: float = 1.0) -> np.ndarray:
    """`node` holds the impulse, or names the class that is +1 against −1 for the others, before `noise` is added."""
    if kind == "impulse":
        return impulse(graph, node)
    if kind == "degree":
        return neighbour_counts(graph).astype(float)
    if kind == "feature" and graph.features is not None:
        return graph.features[:, [feature]].toarray().ravel().astype(float)
    random = np.random.default_rng(0).normal(size=graph.num_nodes)
    if kind == "class" and graph.labels:
        return np.where(graph.labels.values == graph.labels.values[node], 1, -1) + noise * random
    return random


def most_varied_feature(graph: Graph) -> int:
    assert graph.features is not None
    features = graph.features.astype(float)
    return int((features.power(2).mean(axis=0) - features.mean(axis=0) ** 2).argmax())
