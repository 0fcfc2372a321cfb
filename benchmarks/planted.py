"""Graphs and settings built so that one cause is at work. Sizes and strengths are drawn from the seed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels, Split

Random = np.random.Generator
Case = tuple[Graph, dict[str, Any]]


def labelled(rng: Random, edges: Any, features: np.ndarray, classes: np.ndarray, per_class: int, **parts: Any) -> Graph:
    """`per_class` training nodes of each class. Of the other labelled nodes, two thirds validate."""
    order = rng.permutation(np.flatnonzero(classes >= 0))
    train = np.concatenate([order[classes[order] == index][:per_class] for index in np.unique(classes[order])])
    rest = order[~np.isin(order, train)]
    split = Split(*map(np.sort, (train, *np.split(rest, [2 * len(rest) // 3]))))
    labels = Labels.encode(classes, classes >= 0)
    return Graph.from_edges(len(classes), edges, features=sp.csr_array(features), labels=labels, split=split, **parts)


def noisy_features(rng: Random, classes: np.ndarray, columns: int, signal: float) -> np.ndarray:
    features = rng.normal(size=(len(classes), columns))
    features[np.arange(len(classes)), classes] += signal
    return features


def blocks(
    rng: Random, *, degree: float, homophily: float, signal: float, columns: int = 24, per_class: int = 20
) -> Graph:
    count, size = int(rng.integers(3, 6)), int(rng.integers(110, 170))
    chances = np.full((count, count), degree * (1 - homophily) / (size * (count - 1)))
    np.fill_diagonal(chances, degree * homophily / size)
    network = nx.stochastic_block_model([size] * count, chances, seed=int(rng.integers(2**31)))
    classes = np.repeat(np.arange(count), size)
    return labelled(rng, list(network.edges), noisy_features(rng, classes, columns, signal), classes, per_class)


def reference_blocks(seed: int) -> Graph:
    """4 blocks of 250, p 0.05 inside and 0.01 between, 32 noisy features, and 100 training nodes."""
    rng, classes = np.random.default_rng(seed), np.repeat(np.arange(4), 250)
    network = nx.planted_partition_graph(4, 250, 0.05, 0.01, seed=seed)
    return labelled(rng, list(network.edges), noisy_features(rng, classes, 32, 1), classes, 25, title="Block model")


def regions(rng: Random) -> Graph:
    """Nearest neighbours in a plane cut into sectors. It mixes slowly, so depth alone does it little harm."""
    points, count = rng.normal(size=(int(rng.integers(450, 700)), 2)), int(rng.integers(3, 6))
    classes = ((np.arctan2(*points.T) / np.pi + 1) / 2 * count).astype(int) % count
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1 : rng.integers(5, 8)]
    edges = [(node, other) for node, others in enumerate(nearest) for other in others]
    return labelled(rng, edges, noisy_features(rng, classes, 24, rng.uniform(1.2, 2)), classes, 20)


def easy(rng: Random) -> Graph:
    if rng.random() < 0.5:
        return regions(rng)
    return blocks(rng, degree=rng.uniform(7, 14), homophily=rng.uniform(0.8, 0.92), signal=rng.uniform(1.2, 2))


def healthy(rng: Random) -> Case:
    return easy(rng), {"model": rng.choice(["gcn", "gcn", "appnp", "sgc", "gat"]), "epochs": 150}


def over_smoothing(rng: Random) -> Case:
    graph = blocks(rng, degree=rng.uniform(16, 30), homophily=rng.uniform(0.55, 0.68), signal=rng.uniform(1, 1.6))
    return graph, {"model": "sgc", "layers": int(rng.integers(40, 100))} if rng.random() < 0.6 else {"layers": 40}


def vanishing_gradient(rng: Random) -> Case:
    return regions(rng), {"model": rng.choice(["gcn", "gcn", "mlp"]), "layers": int(rng.integers(28, 48))}


def over_squashing(rng: Random) -> Case:
    """A labelled node's class is written only at the far end of a chain of hubs, each with many chattering leaves."""
    length, leaves, count = int(rng.integers(4, 7)), int(rng.integers(4, 8)), int(rng.integers(3, 5))
    chain = nx.path_graph(length + 1)
    chain.add_edges_from((hub, (hub, leaf)) for hub in range(1, length) for leaf in range(leaves))
    copies, size = 50 * count, len(chain)
    network, answers = nx.disjoint_union_all([chain] * copies), np.arange(copies) % count
    features = np.hstack([np.zeros((len(network), count)), rng.normal(size=(len(network), 16))])
    features[np.arange(copies) * size + length, answers] = 1
    classes = np.full(len(network), -1)
    classes[::size] = answers
    return labelled(rng, list(network.edges), features, classes, 15), {"layers": length}


def heterophily(rng: Random) -> Case:
    graph = blocks(rng, degree=rng.uniform(6, 14), homophily=rng.uniform(0.1, 0.22), signal=rng.uniform(2.2, 3.2))
    return graph, {"model": rng.choice(["gcn", "gcn", "sgc", "gat"]), "epochs": 150}


def over_fitting(rng: Random) -> Case:
    """Hundreds of noise columns, a wide model, and nothing to restrain it."""
    columns, signal = int(rng.integers(400, 900)), rng.uniform(1.5, 2.5)
    graph = blocks(rng, degree=rng.uniform(2, 4), homophily=rng.uniform(0.65, 0.8), signal=signal, columns=columns)
    return graph, {"hidden": 128, "dropout": 0, "weight_decay": 0, "epochs": 300, "lr": 0.05}


def under_fitting(rng: Random) -> Case:
    hobbles = [{"lr": 2e-5}, {"epochs": 2}, {"hidden": 1}, {"weight_decay": 50}]
    return easy(rng), hobbles[rng.integers(len(hobbles))]


def too_few_labels(rng: Random) -> Case:
    shape = {"degree": rng.uniform(5, 8), "homophily": rng.uniform(0.7, 0.8), "signal": rng.uniform(1.2, 1.6)}
    return blocks(rng, **shape, columns=48, per_class=int(rng.integers(1, 3))), {}


def inconclusive(rng: Random) -> Case:
    """The labels are shuffled, so there is nothing to find."""
    graph = easy(rng)
    assert graph.labels
    return replace(graph, labels=graph.labels.take(rng.permutation(graph.num_nodes))), {}


PLANTS: dict[str, Callable[[Random], Case]] = {
    plant.__name__.replace("_", "-"): plant
    for plant in (
        *(healthy, over_smoothing, vanishing_gradient, over_squashing, heterophily),
        *(over_fitting, under_fitting, too_few_labels, inconclusive),
    )
}


def get_expected_cause(cause: str, settings: dict[str, Any]) -> str:
    """A run that under-fits because of its learning rate or weight decay has the cause of that name."""
    specific = {"lr": "learning-rate", "weight_decay": "over-regularisation"} if cause == "under-fitting" else {}
    return next((name for setting, name in specific.items() if setting in settings), cause)


def planted(cause: str, seed: int) -> Case:
    graph, settings = PLANTS[cause](np.random.default_rng([seed, list(PLANTS).index(cause)]))
    return graph, {"seed": seed, "device": "cpu"} | settings
