"""Edges as things to classify, and their split."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split
from gnnviz.graphs.rewiring import distinct, pair_codes, without_pairs
from gnnviz.graphs.splits import folds, one_class


class EdgeSplit(NamedTuple):
    """`labels` and `parts` follow the rows of `pairs`. `visible` is the graph without the held-out pairs."""

    visible: Graph
    pairs: np.ndarray
    labels: Labels
    parts: Split
    about: str


def _candidates(graph: Graph) -> list[tuple[np.ndarray, Labels, str]]:
    edges = graph.edges
    found = [(edges, Labels((graph.weights > 0).astype(int), ("Negative", "Positive")), "the sign of its weight")]
    if graph.records and graph.records.relations:
        found.insert(0, (graph.records.ends, graph.records.relations, "its relation"))
    if graph.labels:
        ends = graph.labels.values[edges]
        crossing = np.where((ends != UNLABELLED).all(axis=1), ends[:, 0] != ends[:, 1], UNLABELLED)
        found.append((edges, Labels(crossing, ("Within a class", "Between classes")), "whether it joins two classes"))
    return found


@lru_cache(maxsize=8)
def edge_split(graph: Graph, fold: int, seed: int) -> EdgeSplit:
    """An edge's class is its relation, or else its sign, or else whether it joins two classes of nodes.

    The folds are dealt by pair of nodes, so an edge, its reverse and its repeats are hidden together.
    """
    for ends, labels, about in _candidates(graph):
        count, usable = graph.num_nodes, (ends[:, 0] != ends[:, 1]) & (labels.values != UNLABELLED)
        if np.count_nonzero(np.bincount(classes := labels.values[usable])) > 1:
            listed = ends[:, 0].astype(np.int64) * count + ends[:, 1] if graph.directed else pair_codes(ends, count)
            listed, classes = np.divmod(distinct(listed[usable] * len(labels.classes) + classes), len(labels.classes))
            pairs = np.column_stack(np.divmod(listed, count))
            codes, pair_of_row = np.unique(pair_codes(pairs, graph.num_nodes), return_inverse=True)
            dealt = folds(one_class(np.ones(len(codes), bool)), fold, seed)
            parts = Split(*(np.flatnonzero(np.isin(pair_of_row, part, kind="table")) for part in dealt))
            visible = without_pairs(graph, np.delete(pairs, parts.train, axis=0))
            return EdgeSplit(visible, pairs, Labels(classes, labels.classes), parts, about)
    raise InputError("Classifying edges needs two kinds of them: relations, signs, or classes at their ends.")
