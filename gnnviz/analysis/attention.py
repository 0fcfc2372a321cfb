"""Reading a layer's attention. `edges` are its (source, target) rows; `weights` has a column a head."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import entr

from gnnviz.graphs.graph import UNLABELLED, Graph, Labels
from gnnviz.spectral.matrices import propagator


def attention_table(names: tuple[str, ...], edges: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    heads = weights.shape[1]
    source, target = (pd.Index(names).take(np.repeat(ends, heads)) for ends in edges.T)
    head = np.tile(np.arange(heads), len(edges))
    return pd.DataFrame({"source": source, "target": target, "head": head, "weight": weights.ravel()})


def even_share(edges: np.ndarray) -> np.ndarray:
    """The weight each edge would have if its target listened to all its sources equally."""
    return 1 / np.bincount(edges[:, 1])[edges[:, 1]]


def unevenness(edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each head, the share of a node's attention that departs from an even split, averaged over nodes.

    This is the total variation distance. Nodes that can only attend to themselves are left out.
    """
    choosers = np.count_nonzero(np.bincount(edges[:, 1]) > 1)
    return abs(weights - even_share(edges)[:, None]).sum(axis=0) / 2 / max(choosers, 1)


def _by_target(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    count = len(edges)
    return sp.csr_array((np.ones(count), (edges[:, 1], np.arange(count))), (edges.max(initial=0) + 1, count)) @ values


def is_shared_out(edges: np.ndarray, weights: np.ndarray) -> bool:
    """Whether each target's weights are shares of 1, as a softmax's are. A user's own layer may differ."""
    return bool((weights >= 0).all() and np.allclose(_by_target(edges, weights)[edges[:, 1]], 1, atol=1e-3))


def entropy(edges: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes that have a choice, how many sources each has, and each head's entropy there in bits."""
    sources = np.bincount(edges[:, 1])
    nodes = np.flatnonzero(sources > 1)
    return nodes, sources[nodes], _by_target(edges, entr(weights.astype(float)))[nodes] / np.log(2)


def gcn_weights(graph: Graph, edges: np.ndarray) -> np.ndarray:
    """GCN's fixed weights on these edges, in magnitude, and scaled to sum to 1 for each target as attention does."""
    if not len(edges):
        return np.zeros(0)
    pairs = abs(propagator(graph.adjacency))[edges[:, 0], edges[:, 1]]
    total = _by_target(edges, pairs)[edges[:, 1]]
    return np.divide(pairs, total, out=np.zeros(len(edges)), where=total > 0)


def shares(edges: np.ndarray, weights: np.ndarray, kinds: Labels) -> np.ndarray:
    """A row for each kind of edge: its share of a node's attention, averaged over nodes.

    Edges without a kind are left out, and the others' weights scaled to sum to 1 again. Zero if none is left.
    """
    known = kinds.values != UNLABELLED
    edges, weights = edges[known], weights[known].astype(float)
    total = _by_target(edges, weights)
    scaled = np.divide(weights, total[edges[:, 1]], out=np.zeros_like(weights), where=total[edges[:, 1]] > 0)
    summed = np.zeros((len(kinds.classes), weights.shape[1]))
    np.add.at(summed, kinds.values[known], scaled)
    return summed / np.maximum(np.count_nonzero(total, axis=0), 1)


def by_source(edges: np.ndarray, labels: Labels) -> Labels:
    """Each edge's kind is its source's label. A loop has none: a node is not its own neighbour."""
    return Labels(np.where(edges[:, 0] == edges[:, 1], UNLABELLED, labels.values[edges[:, 0]]), labels.classes)


def by_agreement(edges: np.ndarray, labels: Labels) -> Labels:
    """Whether an edge joins nodes of one class. A loop always would, so it is left out."""
    source, target = by_source(edges, labels).values, labels.values[edges[:, 1]]
    known = (source != UNLABELLED) & (target != UNLABELLED)
    return Labels(np.where(known, source != target, UNLABELLED), ("Same class", "Another class"))


def by_relation(graph: Graph, edges: np.ndarray) -> Labels | None:
    """For a model that is blind to relations: the one that joins each edge's ends, in either direction."""
    if not graph.records or not graph.records.relations:
        return None
    relations, pairs = graph.records.relations, np.sort(graph.records.ends) @ [graph.num_nodes, 1]
    known = pd.Series(relations.values, pairs).groupby(level=0).agg(["min", "max"])
    kinds = known["min"].where(known["min"] == known["max"], len(relations.classes))
    values = kinds.reindex(np.sort(edges) @ [graph.num_nodes, 1], fill_value=UNLABELLED).to_numpy()
    classes = relations.classes + ("Several",) * bool((values == len(relations.classes)).any())
    return Labels(np.where(edges[:, 0] == edges[:, 1], UNLABELLED, values), classes)


def favourites(table: np.ndarray) -> np.ndarray:
    """Of tables of queries × keys: how many different keys come first for some query. Static attention has one."""
    return (table.argmax(axis=-1)[..., None] == np.arange(table.shape[-1])).any(axis=-2).sum(axis=-1)
