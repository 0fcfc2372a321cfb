"""An undirected graph that takes in events, at a cost that depends on their ends' degrees and not on its size."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Records


class Rows(NamedTuple):
    """Some nodes' rows, end to end. `around` lists those nodes and then their other neighbours, and `places` has the
    place there of each entry's neighbour."""

    around: np.ndarray
    counts: np.ndarray
    places: np.ndarray
    weights: np.ndarray


class GrowingGraph:
    """It starts from a graph of `timeline.until`, and merges later events as that does.

    Unless `weighted`, every edge weighs 1. With `loops`, a node that has no loop gets one of weight 1.
    """

    def __init__(self, graph: Graph, *, weighted: bool, loops: bool) -> None:
        assert graph.records
        adjacency = graph.undirected.adjacency
        adjacency = adjacency if weighted else (adjacency != 0).astype(float)
        adjacency = sp.csr_array(adjacency + sp.diags_array(1.0 * loops * (adjacency.diagonal() == 0)))
        self._weighted, self._loops = weighted, loops
        self._neighbours = np.split(adjacency.indices.astype(np.int64), adjacency.indptr[1:-1])
        self._weights = np.split(adjacency.data, adjacency.indptr[1:-1])
        self._sums: dict[tuple[int, int], float] = defaultdict(float)
        self._place = np.zeros(graph.num_nodes, np.int64)
        self.degrees = abs(adjacency).sum(axis=1)
        if graph.records.weights is not None:
            self._add_up(graph.records)

    def _add_up(self, events: Records) -> None:
        assert events.weights is not None
        for (source, target), weight in zip(events.ends.tolist(), events.weights.tolist(), strict=True):
            self._sums[source, target] += weight

    def add(self, events: Records) -> np.ndarray:
        """The nodes whose rows have changed. A repeat of an edge without a weight changes none."""
        if events.weights is not None:
            self._add_up(events)
        changed: set[int] = set()
        for one, other in set(map(tuple, events.ends.tolist())):
            weight = 1.0
            if events.weights is not None:  # the stronger direction, and the positive one on a tie
                weight = max(self._sums[one, other], self._sums[other, one], key=lambda total: (abs(total), total))
            weight = (weight if self._weighted else float(weight != 0)) or float(self._loops and one == other)
            if self._set(one, other, weight):
                self._set(other, one, weight)
                changed |= {one, other}
        for node in changed:
            self.degrees[node] = abs(self._weights[node]).sum()
        return np.fromiter(changed, np.int64)

    def _set(self, node: int, neighbour: int, weight: float) -> bool:
        neighbours, weights = self._neighbours[node], self._weights[node]
        (known,) = (neighbours == neighbour).nonzero()
        if weight == (weights[known[0]] if len(known) else 0):
            return False
        if len(known):
            neighbours, weights = np.delete(neighbours, known), np.delete(weights, known)
        if weight:
            neighbours, weights = np.concatenate([neighbours, [neighbour]]), np.concatenate([weights, [weight]])
        self._neighbours[node], self._weights[node] = neighbours, weights
        return True

    def neighbour_counts(self, nodes: np.ndarray) -> np.ndarray:
        return np.array([np.count_nonzero(self._neighbours[node] != node) for node in nodes.tolist()], np.int64)

    def distinct(self, *nodes: np.ndarray) -> np.ndarray:
        """In the order of their first mention, found without sorting."""
        listed = np.concatenate(nodes)
        turns = np.arange(len(listed))
        self._place[listed] = len(listed)
        np.minimum.at(self._place, listed, turns)
        return listed[self._place[listed] == turns]

    def rows(self, nodes: np.ndarray) -> Rows:
        """Of one or more distinct nodes."""
        listed = nodes.tolist()
        rows = [self._neighbours[node] for node in listed]
        around = self.distinct(nodes, neighbours := np.concatenate(rows))
        self._place[around] = np.arange(len(around))
        weights = np.concatenate([self._weights[node] for node in listed])
        return Rows(around, np.fromiter(map(len, rows), np.int64, len(rows)), self._place[neighbours], weights)
