"""Node features: the graph's own, or stand-ins when it has none, and their scaling."""

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts

RANDOM_COLUMNS = 32
LARGEST_DEGREE = 63
FEATURES = {
    "given": "The graph's own",
    "identity": "One-hot identity",
    "degree": "One-hot degree",
    "random": "Random numbers",
}


def offered_features(graph: Graph) -> list[str]:
    """The kinds that suit this graph, the most sensible first."""
    # An identity means nothing in another graph of a set.
    stand_ins = ["degree", "random"] if graph.members else ["identity", "degree", "random"]
    return stand_ins if graph.features is None else ["given", *stand_ins]


def require_features(graph: Graph, kind: str) -> None:
    if kind == "given" and graph.features is None:
        raise InputError(f"This graph has no features of its own. Use {' or '.join(offered_features(graph))}.")
    require_choice("features", kind, offered_features(graph))


def node_features(graph: Graph, kind: str, width: int | None = None) -> sp.csr_array:
    """`width` holds one-hot codes to the columns that a model was made for."""
    require_features(graph, kind)
    if kind == "identity":
        return sp.eye_array(graph.num_nodes, width, format="csr")
    if kind == "degree":
        degree = np.minimum(neighbour_counts(graph), width - 1 if width else LARGEST_DEGREE)
        return sp.eye_array(width or degree.max() + 1, format="csr")[degree]
    if kind == "random":
        return sp.csr_array(np.random.default_rng(0).normal(size=(graph.num_nodes, RANDOM_COLUMNS)))
    return graph.features


def projected(features: sp.csr_array, columns: int) -> sp.csr_array:
    """Random mixtures of the features, which keep lengths and angles on average."""
    mixing = np.random.default_rng(0).normal(size=(features.shape[1], columns)) / np.sqrt(columns)
    return sp.csr_array(features @ mixing)


def is_sparse(features: sp.csr_array) -> bool:
    return features.nnz < 0.25 * np.prod(features.shape)


def is_count_like(features: sp.csr_array) -> bool:
    """One-hot codes and bags of words, as opposed to measurements."""
    return bool((features.data == 1).all() or (is_sparse(features) and (features.data >= 0).all()))


def scaled(features: sp.csr_array, scaling: str, fit_on: np.ndarray | slice = slice(None)) -> sp.csr_array:
    """`rows` makes each row's magnitudes sum to 1; `standard` gives the rows `fit_on` mean 0 and variance 1."""
    if scaling == "rows":
        total = abs(features).sum(axis=1)
        return sp.csr_array(sp.diags_array(1 / np.where(total > 0, total, 1)) @ features)
    if scaling == "standard":
        dense = features.toarray().astype(float)
        varies = np.ptp(dense[fit_on], axis=0) > 0
        centre = np.where(varies, dense[fit_on].mean(axis=0), 0)
        return sp.csr_array((dense - centre) / np.where(varies, dense[fit_on].std(axis=0), 1))
    return features
