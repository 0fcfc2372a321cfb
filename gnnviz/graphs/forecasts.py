"""Links split by time: a model learns from the past, and is asked which nodes will meet next."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph, Split
from gnnviz.graphs.splits import LinkSplit, NonLinks, link_split
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.graphs.timeline import timeline, until

TRAINS_UNTIL, VALIDATES_UNTIL = 0.7, 0.8  # shares of the links


def forecast_pairs(graph: Graph, known: Graph, after: float, end: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The links first made between `after` and `end`, and as many pairs that are still apart at `end`.

    Both are among the nodes that have a link in the earlier graph `known`: a newcomer would stand out by having none.
    """
    line = timeline(graph)
    present = np.flatnonzero(neighbour_counts(known))
    links, taken = (
        pairs[np.isin(pairs, present).all(axis=1)]
        for pairs in (line.links_between(after, end), line.links_between(-np.inf, end))
    )
    apart = NonLinks(graph.num_nodes, taken, present)
    count = min(len(links), apart.count)
    return links[:count], apart.pairs(np.random.default_rng(seed).choice(apart.count, count, replace=False))


def _learning_from(past: Graph, *held_out: np.ndarray) -> LinkSplit:
    """`held_out` are the validation links and non-links, then those of the test."""
    visible = replace(past.undirected, labels=None, split=None, positions=None)
    train = visible.edges[visible.edges[:, 0] != visible.edges[:, 1]]
    if not len(train):
        raise InputError("Predicting links needs an edge between two nodes to learn from, and there is none.")
    sizes = [len(pairs) for pairs in (train, *held_out)]
    parts = Split(*np.split(np.arange(sum(sizes)), np.cumsum(sizes)[[0, 2]]))
    is_link = np.repeat([True, True, False, True, False], sizes)
    return LinkSplit(visible, np.vstack([train, *held_out]), is_link, parts, np.unique(train))


@lru_cache(maxsize=8)
def time_split(graph: Graph, seed: int) -> LinkSplit:
    """The first 70% of the links train, the next 10% validate and the last 20% test. Simultaneous ones stay together.

    No part depends on what came after it. So a validation non-link may be a link of the test.
    """
    cut, tested = map(timeline(graph).cut, (TRAINS_UNTIL, VALIDATES_UNTIL))
    past = until(graph, cut)
    test = forecast_pairs(graph, past, tested, np.inf, seed + 1)
    if not len(test[0]):
        raise InputError(
            "A split by time needs later links between nodes that were there earlier, and pairs that stay apart. "
            "This graph has too few of them, or too few different times."
        )
    return _learning_from(past, *forecast_pairs(graph, past, cut, tested, seed), *test)


@lru_cache(maxsize=2)
def no_split(graph: Graph, seed: int) -> LinkSplit:
    """Every link trains, for a model that is to be used and not scored."""
    return _learning_from(graph, *np.zeros((4, 0, 2), int))


LINK_SPLITS: dict[str, Callable[[Graph, int], LinkSplit]] = {"auto": link_split, "time": time_split, "none": no_split}
