"""Seeded splits of nodes, links and graphs into training, validation and test data."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split
from gnnviz.graphs.rewiring import distinct, pair_codes, without_pairs
from gnnviz.graphs.walks import random_walks

FOLDS = 10
TRAINING_NODES_PER_CLASS = 20


def _shuffled_classes(labels: Labels, seed: int) -> list[np.ndarray]:
    order = np.random.default_rng(seed).permutation(len(labels.values))
    return [order[labels.values[order] == index] for index in range(len(labels.classes))]


def _require_two_classes(labels: Labels | None, item: str) -> Labels:
    found = 0 if labels is None else len(np.setdiff1d(labels.values, [UNLABELLED]))
    if labels is None or found < 2:
        has = "only one" if found else "no labels"
        raise InputError(f"Classifying {item} needs at least two classes, and this graph has {has}.")
    return labels


def _stratified(labels: Labels, seed: int, training: Callable[[int], int], validating: float) -> Split:
    """Of each class, `training` says how many train, and the share `validating` of the rest validates."""
    parts = []
    for items in _shuffled_classes(labels, seed):
        train = max(1, training(len(items)))
        parts.append(np.split(items, [train, train + round((len(items) - train) * validating)]))
    return Split(*(np.sort(np.concatenate(part)) for part in zip(*parts, strict=True)))


def _mostly_training(labels: Labels, seed: int) -> Split:
    return _stratified(labels, seed, lambda size: round(0.6 * size), 1 / 2)


def folds(labels: Labels, fold: int, seed: int) -> Split:
    """Of ten stratified folds, `fold` tests, the next validates, and the other eight train."""
    dealt = np.concatenate(_shuffled_classes(labels, seed))
    turn = (np.arange(len(dealt)) - fold) % FOLDS
    return Split(np.sort(dealt[turn > 1]), np.sort(dealt[turn == 1]), np.sort(dealt[turn == 0]))


def one_class(known: np.ndarray) -> Labels:
    """For a split that takes no notice of what is to be predicted."""
    return Labels(np.where(known, 0, UNLABELLED), ("",))


def _spare(split: Split, labels: Labels) -> np.ndarray:
    return np.setdiff1d(np.flatnonzero(labels.values != UNLABELLED), np.concatenate(split))


def _limited(split: Split, labels: Labels, per_class: int, seed: int) -> Split:
    """Where the training items are too few, those that are in no part make up the number."""
    rng = np.random.default_rng(seed)
    pool = np.r_[rng.permutation(split.train), rng.permutation(_spare(split, labels))]
    chosen = [pool[labels.values[pool] == index][:per_class] for index in range(len(labels.classes))]
    return split._replace(train=np.sort(np.concatenate(chosen)))


def node_split(
    graph: Graph, seed: int, kind: str = "auto", fold: int = 0, per_class: int | None = None, every_label: bool = False
) -> Split:
    """The graph's own split, a random one or a fold. With `every_label`, all that is not held out trains.

    Otherwise, at random, a fifth of each class trains (1 to 20 nodes), a third of the rest validates, and the
    remainder tests.
    """
    labels = _require_two_classes(graph.labels, "nodes")
    if kind == "folds":
        split = folds(labels, fold, seed)
        return split if every_label else _limited(split, labels, per_class or TRAINING_NODES_PER_CLASS, seed)
    if kind == "public" and not graph.split:
        raise InputError("This graph brings no split of its own. Use a random one, or folds.")
    if kind != "random" and graph.split:
        split = Split(*(nodes[labels.values[nodes] != UNLABELLED] for nodes in graph.split))
        if every_label:
            return split._replace(train=np.union1d(split.train, _spare(split, labels)))
        return _limited(split, labels, per_class, seed) if per_class else split
    if every_label:
        return _mostly_training(labels, seed)
    most, share = (per_class, 0.6) if per_class else (TRAINING_NODES_PER_CLASS, 0.2)
    return _stratified(labels, seed, lambda size: min(round(share * size), most), 1 / 3)


def graph_split(
    graph: Graph, fold: int, seed: int, kind: str = "auto", per_class: int | None = None, numeric: bool = False
) -> Split:
    """A fold, unless `kind` is "random". A `numeric` split is for predicting the members' targets."""
    if graph.members is None:
        raise InputError("Classifying graphs needs a set of graphs, such as Motifs or MUTAG.")
    if kind == "public":
        raise InputError("A set of graphs brings no split of its own. Use folds, or a random one.")
    if not numeric:
        labels = _require_two_classes(graph.members.labels, "graphs")
    elif graph.members.targets is None:
        raise InputError("Regression needs a number for each graph, and this set has none. Try Alkanes.")
    else:
        labels = one_class(np.isfinite(graph.members.targets))
    split = _mostly_training(labels, seed) if kind == "random" else folds(labels, fold, seed)
    return _limited(split, labels, per_class, seed) if per_class else split


class LinkSplit(NamedTuple):
    """`visible` is the graph without its held-out links. `parts` indexes the rows of `pairs`.

    Where the held-out links lie in the future, `present` are the nodes that have a link already, ascending.
    """

    visible: Graph
    pairs: np.ndarray
    is_link: np.ndarray
    parts: Split
    present: np.ndarray | None = None

    @property
    def avoided(self) -> np.ndarray:
        """The pairs that training never takes for non-links.

        Held-out links and non-links are avoided alike, which does not tell them apart. Of the future nothing is known.
        """
        return self.pairs if self.present is None else self.pairs[self.parts.train]


class NonLinks:
    """Draws pairs of distinct nodes, uniformly and without rejection, that are not among the rows of `taken`.

    `nodes` are all `count` of them, or else an ascending choice that includes those in `taken`.
    """

    def __init__(self, count: int, taken: np.ndarray, nodes: np.ndarray | None = None) -> None:
        self.nodes = np.arange(count) if nodes is None else nodes
        places = np.arange(count := len(self.nodes))
        self._row_start = places * (places - 1) // 2
        ends = taken if nodes is None else np.searchsorted(nodes, taken)
        low, high = np.minimum(*ends.T), np.maximum(*ends.T)
        taken = distinct((self._row_start[high] + low)[low != high])
        self._free_before = taken - np.arange(len(taken))
        self.count = count * (count - 1) // 2 - len(taken)

    def pairs(self, ranks: np.ndarray) -> np.ndarray:
        """The non-links at these places, each below `count`, in a fixed order."""
        code = ranks + np.searchsorted(self._free_before, ranks, side="right")
        high = np.searchsorted(self._row_start, code, side="right") - 1
        return self.nodes[np.column_stack([code - self._row_start[high], high])]


@lru_cache(maxsize=8)
def link_split(graph: Graph, seed: int) -> LinkSplit:
    """Hold out 5% of the links to validate and 10% to test, each beside as many non-links.

    A held-out link is hidden in both directions, and no pair appears in two parts.
    """
    graph = graph.undirected
    edges = graph.edges
    non_links = NonLinks(graph.num_nodes, edges)
    rng = np.random.default_rng(seed)
    links = rng.permutation(np.flatnonzero(edges[:, 0] != edges[:, 1]))
    if not len(links):
        raise InputError("Predicting links needs an edge between two nodes, and this graph has none.")
    if not non_links.count:
        raise InputError("Predicting links needs two nodes that are not joined, and here every pair is.")
    spare = min(len(links) - 1, non_links.count)
    test = min(max(1, round(0.10 * len(links))), (spare + 1) // 2)
    validation = min(round(0.05 * len(links)), spare - test)
    held = validation + test
    negatives = non_links.pairs(rng.choice(non_links.count, held, replace=False))
    visible = replace(without_pairs(graph, edges[links[:held]]), labels=None, split=None, positions=None)
    rows = np.arange(len(links) + held)
    with_negatives = (np.r_[part, part + len(links)] for part in (rows[:validation], rows[validation:held]))
    parts = Split(rows[held : len(links)], *with_negatives)
    return LinkSplit(visible, np.vstack([edges[links], negatives]), rows < len(links), parts)


def near_misses(graph: Graph, taken: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """Hard non-links: the ends of up to `draws` random walks of two steps, but for the pairs in `taken`."""
    starts = np.random.default_rng(seed).choice(graph.adjacency.indices, draws)
    pairs = random_walks(graph.adjacency, starts, 2, seed + 1)[:, ::2]
    is_taken = np.isin(pair_codes(pairs, graph.num_nodes), pair_codes(taken, graph.num_nodes))
    return pairs[(pairs[:, 0] != pairs[:, 1]) & ~is_taken]
