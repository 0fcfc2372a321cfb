"""Direct checks on the features: a copy of the label among them, and their scale."""

import numpy as np
import scipy.sparse as sp

from gnnviz.diagnosis.findings import Chart, Finding, build_bar_chart
from gnnviz.graphs.graph import Split

_MIN_ITEMS, _MIN_CLASS_ITEMS, _MAX_ITEMS, _CANDIDATES = 40, 3, 20_000, 3
_MAX_CLASSES, _LEAK_ACCURACY, _LEAK_CORRELATION = 200, 0.99, 0.99
_LARGE_VALUE, _SMALL_VALUE, _COLUMN_RATIO, _OFFSET_RATIO = 20.0, 5e-3, 100.0, 4.0


def _correlate(features: sp.csr_array, targets: np.ndarray) -> np.ndarray:
    """Return the magnitude of the correlation of each feature column with each column of `targets`."""
    targets = (targets - targets.mean(axis=0)) / np.maximum(targets.std(axis=0), 1e-30)
    variances = features.power(2).mean(axis=0) - features.mean(axis=0) ** 2
    return abs(features.T @ targets) / len(targets) / np.sqrt(np.where(variances > 1e-24, variances, np.inf))[:, None]


def _score_interval(column: np.ndarray, is_member: np.ndarray) -> float:
    """Return the balanced accuracy with which the range of a class's values, less 0.5% at each end, identifies it."""
    low, high = np.quantile(column[is_member], [0.005, 0.995], method="nearest")
    is_inside = (low <= column) & (column <= high)
    return float(is_inside[is_member].mean() + 1 - is_inside[~is_member].mean()) / 2


def _find_label_columns(features: sp.csr_array, values: np.ndarray) -> dict[int, float]:
    """Return columns that identify every class but at most one, or that follow a numeric target, with their scores."""
    if len(values) < _MIN_ITEMS:
        return {}
    if values.ndim > 1:
        correlations = _correlate(features, values).max(axis=1)
        return {int(column): correlations[column] for column in np.flatnonzero(correlations > _LEAK_CORRELATION)}
    classes = np.flatnonzero(np.bincount(values) >= _MIN_CLASS_ITEMS)
    if not 2 <= len(classes) <= _MAX_CLASSES:
        return {}
    memberships = values[:, None] == classes
    correlations = _correlate(features, memberships.astype(float))
    shared_candidates = np.argsort(-(correlations**2).sum(axis=1))[:_CANDIDATES]  # as for a column of class indices
    columns, identified_count = dict[int, float](), 0
    for is_member, class_correlations in zip(memberships.T, correlations.T, strict=True):
        candidates = {*np.argsort(-class_correlations)[:_CANDIDATES].tolist(), *shared_candidates.tolist()}
        scores = {column: _score_interval(features[:, [column]].toarray()[:, 0], is_member) for column in candidates}
        columns |= (found := {column: score for column, score in scores.items() if score >= _LEAK_ACCURACY})
        identified_count += bool(found)
    return columns if identified_count >= max(2, len(classes) - 1) else {}


def check_label_in_features(
    features: sp.csr_array, values: np.ndarray, split: Split, names: tuple[str, ...]
) -> Finding | None:
    """`features` and `values` have a row for each item. A copy of the training labels alone is found too."""
    for items, scope in (
        (np.union1d(split.train, split.validation), "every item"),
        (split.train, "the training items"),
    ):
        items = np.random.default_rng(0).permutation(items)[:_MAX_ITEMS]
        if columns := dict(sorted(_find_label_columns(sp.csc_array(features[items]), values[items]).items())):
            titles = [names[column] if names else f"Column {column}" for column in columns]
            subject = (
                f"“{titles[0]}”" if len(titles) == 1 else f"{len(titles)} columns, “{titles[0]}” to “{titles[-1]}”,"
            )
            sentence = f"The features hold the label: for {scope}, {subject} can tell it without any model."
            scores = dict(list(zip(titles, columns.values(), strict=True))[:8])
            note = "How well one column identifies a class or number."
            chart = build_bar_chart("Label in the features", note, "Score of one column", scores, "percent")
            caveat = "Unless those values are known before the label is, the score cannot be trusted."
            return Finding("data-leak", [sentence, caveat], chart, {"drop_columns": list(columns)})
    return None


def check_feature_scale(features: sp.csr_array) -> Finding | None:
    """Return a suspicion, which only an experiment can confirm."""
    counts = np.bincount(features.indices, minlength=features.shape[1])
    sizes = np.sqrt(features.power(2).sum(axis=0)[counts > 0] / counts[counts > 0])  # of the non-zero values
    if not len(sizes):
        return None
    means, is_dense = abs(features.mean(axis=0))[counts > 0], counts[counts > 0] == features.shape[0]
    deviations = np.sqrt(np.maximum(sizes**2 - means**2, 0))
    is_offset = (is_dense & (means > _OFFSET_RATIO * deviations) & (means > _OFFSET_RATIO)).any()
    if _SMALL_VALUE < sizes.max() < min(_LARGE_VALUE, _COLUMN_RATIO * np.median(sizes)) and not is_offset:
        return None
    ordered = np.sort(sizes)[::-1]
    ranks = np.unique(np.geomspace(1, len(ordered), 60).astype(int))
    series = {"Root mean square": {int(rank): float(ordered[rank - 1]) for rank in ranks}}
    chart = Chart(
        "Feature scale", "Initialisation assumes values near 1.", "Column, largest first", "Size", series, "log"
    )
    sentence = (
        f"The largest feature column has values of about {ordered[0]:.3g}, and a typical one {np.median(sizes):.3g}."
    )
    return Finding("feature-scale", [sentence], chart, {"scaling": "standard"})
