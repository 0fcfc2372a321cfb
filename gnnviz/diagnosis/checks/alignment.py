"""Whether edges, features and labels describe the same nodes, by testing each pair of them for independence."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackError, eigsh

from gnnviz.graphs.features import is_sparse
from gnnviz.graphs.graph import UNLABELLED, Graph
from gnnviz.graphs.rewiring import distinct, pair_codes
from gnnviz.graphs.statistics import neighbour_counts

# Two things count as related from this many standard errors above independence.
RELATED = 3.5
_MAX_EDGES, _MAX_ITEMS, _PERMUTATIONS = 10_000, 5000, 40
_MIN_LABELLED_EDGES, _MIN_LABELS, _MIN_EDGES = 50, 100, 1000
_STRUCTURE_RATIO, _MAX_STRUCTURE_EDGES = 1.08, 500_000


class Alignment(NamedTuple):
    """Standard errors above independence. NaN where the data is too little to test."""

    features_labels: float
    edges_labels: float
    edges_features: float


def _sample_edges(edges: np.ndarray, node_count: int, rng: np.random.Generator) -> np.ndarray:
    codes = distinct(pair_codes(edges[edges[:, 0] != edges[:, 1]], node_count))
    pairs = np.column_stack(np.divmod(rng.permutation(codes)[:_MAX_EDGES], node_count))
    return rng.permuted(pairs, axis=1)


def _compute_z_score(value: float, null_values: np.ndarray) -> float:
    return float((value - null_values.mean()) / deviation) if (deviation := null_values.std(ddof=1)) > 1e-12 else 0.0


def _standardise(features: sp.csr_array) -> sp.csr_array | np.ndarray:
    """Sparse rows get unit length. Dense columns get mean 0 and variance 1, clipped so that no outlier dominates."""
    if is_sparse(features):
        return sp.csr_array(sp.diags_array(1 / np.maximum(np.sqrt(features.power(2).sum(axis=1)), 1e-30)) @ features)
    dense = features.toarray()
    return np.clip((dense - dense.mean(axis=0)) / np.maximum(dense.std(axis=0), 1e-30), -4, 4)


def _compare_similarity(edges: np.ndarray, rows: sp.csr_array | np.ndarray, rng: np.random.Generator) -> float:
    """Return by how many standard errors the ends of `edges` are more alike than the same ends paired at random."""
    if len(edges) < 20:
        return np.nan
    sources = rows[edges[:, 0]]
    joined, unjoined = ((sources * rows[ends]).sum(axis=1) for ends in (edges[:, 1], rng.permutation(edges[:, 1])))
    error = np.sqrt((joined.var() + unjoined.var()) / len(edges))
    return float((joined.mean() - unjoined.mean()) / error) if error > 1e-12 else np.nan


def compute_edge_alignment(edges: np.ndarray, features: sp.csr_array | None, classes: np.ndarray) -> float:
    """Return by how many standard errors neighbours are alike or unlike, in features or in class, whichever is more."""
    rng = np.random.default_rng(0)
    labelled = _sample_edges(edges[(classes[edges] != UNLABELLED).all(axis=1)], len(classes), rng)
    one_hot = sp.eye_array(max(classes.max() + 1, 1), format="csr")[np.maximum(classes, 0)]
    scores = [0.0, _compare_similarity(labelled, one_hot, rng)]
    if features is not None:
        scores.append(_compare_similarity(_sample_edges(edges, len(classes), rng), _standardise(features), rng))
    return float(np.nanmax(np.abs(scores)))


def _test_columns(columns: sp.csr_array | np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> float:
    """Permutation test of the variance between classes, over all columns together and in the best one."""
    variances = (columns * columns).mean(axis=0) - columns.mean(axis=0) ** 2
    counts, item_count = np.maximum(np.bincount(classes), 1), len(classes)

    def compute_statistics(order: np.ndarray) -> tuple[float, float]:
        sums = sp.csr_array((np.ones(item_count), (order, np.arange(item_count))), (len(counts), item_count)) @ columns
        between = (1 / counts) @ (sums * sums) - item_count * columns.mean(axis=0) ** 2
        ratios = between[variances > 1e-12] / variances[variances > 1e-12]
        return ratios.sum(), ratios.max(initial=0)

    null = np.array([compute_statistics(rng.permutation(classes)) for _ in range(_PERMUTATIONS)])
    total, largest = map(_compute_z_score, compute_statistics(classes), null.T, strict=True)
    return max(total, largest / 2)  # a maximum has a longer tail


def _test_class_pairs(edges: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> float:
    """Permutation test of the table of classes at the two ends of each edge, whatever its pattern."""
    if len(edges) < _MIN_LABELLED_EDGES:
        return np.nan
    nodes, ends = np.unique(edges, return_inverse=True)
    class_count = classes.max() + 1

    def compute_deviance(node_classes: np.ndarray) -> float:
        shares = np.bincount(node_classes[ends].ravel(), minlength=class_count) / ends.size
        codes, counts = np.unique(pair_codes(node_classes[ends], class_count), return_counts=True)
        first, second = np.divmod(codes, class_count)
        return counts @ np.log(counts / (len(ends) * shares[first] * shares[second] * np.where(first == second, 1, 2)))

    null = [compute_deviance(rng.permutation(classes[nodes])) for _ in range(_PERMUTATIONS)]
    return _compute_z_score(compute_deviance(classes[nodes]), np.array(null))


def compute_alignment(graph: Graph, classes: np.ndarray) -> Alignment:
    """`classes` hides the test labels. A relation to the degree counts as one to the edges."""
    rng, edges = np.random.default_rng(0), graph.undirected.edges
    known = rng.permutation(np.flatnonzero(classes != UNLABELLED))[:_MAX_ITEMS]
    log_degrees = np.log1p(neighbour_counts(graph))
    features_labels = edges_labels = edges_features = np.nan
    if len(known):
        labelled = _sample_edges(edges[(classes[edges] != UNLABELLED).all(axis=1)], len(classes), rng)
        edges_labels = _test_class_pairs(labelled, classes, rng)
        by_degree = _test_columns(log_degrees[known, None], classes[known], rng)
        edges_labels = by_degree if by_degree > np.fmax(edges_labels, 2 * RELATED) else edges_labels
    if graph.features is not None:
        rows = _standardise(graph.features)
        features_labels = _test_columns(rows[known], classes[known], rng) if len(known) else np.nan
        sample = _sample_edges(edges, graph.num_nodes, rng)
        edges_features = abs(_compare_similarity(sample, rows, rng))
        if RELATED < edges_features < 3 * RELATED:  # edges that share a hub are not independent, as that assumes
            null = [_compare_similarity(rng.permutation(graph.num_nodes)[sample], rows, rng) for _ in range(10)]
            edges_features /= max(1, np.sqrt(np.mean(np.square(null))))
        if (sizes := np.diff(graph.features.indptr)).std() and log_degrees.std():
            by_degree = abs(np.corrcoef(sizes, log_degrees)[0, 1]) * np.sqrt(graph.num_nodes)
            edges_features = np.fmax(edges_features, by_degree)
        has_enough_labels = len(known) >= _MIN_LABELS and not np.isnan(edges_labels)
        if edges_features < RELATED and len(edges) < _MIN_EDGES and not has_enough_labels:
            edges_features = np.nan
    return Alignment(float(features_labels), float(edges_labels), float(edges_features))


def has_communities(graph: Graph) -> bool:
    """Compare the second eigenvalue of the regularised adjacency with that of a random graph of the same degrees."""
    edges, rng = graph.undirected.edges, np.random.default_rng(0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    if not 20 < len(edges) <= _MAX_STRUCTURE_EDGES:
        return False
    degrees = np.bincount(edges.ravel(), minlength=graph.num_nodes)
    scale = sp.diags_array((degrees + degrees.mean()) ** -0.5)

    def compute_eigenvalue(pairs: np.ndarray) -> float:
        adjacency = Graph.from_edges(graph.num_nodes, pairs[pairs[:, 0] != pairs[:, 1]]).adjacency
        return eigsh(scale @ adjacency @ scale, 2, which="LA", v0=rng.normal(size=len(degrees)), tol=1e-3)[0].min()

    try:
        return bool(
            compute_eigenvalue(edges)
            > _STRUCTURE_RATIO * compute_eigenvalue(rng.permutation(edges.ravel()).reshape(-1, 2))
        )
    except ArpackError:
        return False


def has_correlated_columns(features: sp.csr_array) -> bool:
    """Return whether the features are more than independent noise or one-hot identities."""
    rng = np.random.default_rng(0)
    sample = features[rng.permutation(features.shape[0])[:2000]]
    columns = sample[:, np.argsort(-(sample != 0).sum(axis=0), kind="stable")[:200]].toarray()
    columns = (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-30)
    return bool(np.linalg.norm(columns, 2) > 1.15 * np.linalg.norm(rng.permuted(columns, axis=0), 2))
