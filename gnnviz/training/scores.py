"""Scores of predictions, equal to scikit-learn's, whose input checks cost more than an epoch."""

import math

import numpy as np

from gnnviz.training.ranking import ranking_scores

METRIC_TITLES = {"accuracy": "accuracy", "auc": "AUC", "macro_f1": "macro-F1", "r2": "R²"}
# The ratio of the largest class to the smallest from which labels count as imbalanced.
BINARY_IMBALANCE_RATIO, MULTICLASS_IMBALANCE_RATIO = 3, 10
MAX_RECALL_CLASSES = 100


def is_imbalanced(classes: np.ndarray) -> bool:
    counts = np.unique(classes, return_counts=True)[1]
    ratio = BINARY_IMBALANCE_RATIO if len(counts) == 2 else MULTICLASS_IMBALANCE_RATIO
    return len(counts) > 1 and bool(counts.max() >= ratio * counts.min())


def choose_class_metric(train_classes: np.ndarray, validation_classes: np.ndarray) -> str:
    """Return "accuracy", or for imbalanced labels "auc" (two classes) or "macro_f1" (more)."""
    shared = np.intersect1d(train_classes, validation_classes)  # a class in one part only cannot be scored
    train, validation = (classes[np.isin(classes, shared)] for classes in (train_classes, validation_classes))
    if not (is_imbalanced(np.r_[train, validation]) or is_imbalanced(train)):
        return "accuracy"
    return "auc" if len(np.union1d(train_classes, validation_classes)) == 2 else "macro_f1"


def compute_mean_auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the ROC AUC of (items, columns) arrays, averaged over the columns with labels of both 1 and 0."""
    values = [
        ranking_scores(column[true == 1], column[true == 0])["auc"]
        for column, true in zip(scores.T, labels.T, strict=True)
        if (true == 1).any() and (true == 0).any()
    ]
    return float(np.mean(values)) if values else math.nan


def compute_class_scores(scores: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    """Return accuracy, one-vs-rest auc, macro_f1 and recall_<class index>.

    `scores` holds probabilities or their logarithms, with shape (items, classes). Macro-F1 averages over the classes
    that occur or are predicted. A row with NaN counts as a wrong prediction.
    """
    class_count, is_valid = scores.shape[1], ~np.isnan(scores).any(axis=1)
    predicted = scores.argmax(axis=1)
    is_correct = (predicted == classes) & is_valid
    correct_counts, true_counts, predicted_counts = (
        np.bincount(values, minlength=class_count) for values in (classes[is_correct], classes, predicted[is_valid])
    )
    occurs, present = true_counts + predicted_counts > 0, np.flatnonzero(true_counts)
    ranked = np.where(is_valid[:, None], scores[:, present], -np.inf)
    with np.errstate(invalid="ignore"):
        result = {
            "accuracy": is_correct.sum() / np.float64(len(classes)),
            "auc": compute_mean_auc(ranked, classes[:, None] == present),
            "macro_f1": np.sum(2 * correct_counts[occurs] / (true_counts + predicted_counts)[occurs]) / occurs.sum(),
        }
        if class_count <= MAX_RECALL_CLASSES:
            result |= {f"recall_{index}": recall for index, recall in enumerate(correct_counts / true_counts)}
    return {name: float(value) for name, value in result.items()}


def compute_regression_scores(predictions: np.ndarray, targets: np.ndarray) -> dict[str, float]:
    """Return mae, rmse and r2 of (items, targets) arrays. R² is averaged over the targets that vary."""
    if not len(targets):
        return dict.fromkeys(("mae", "rmse", "r2"), math.nan)
    errors, variances = predictions.astype(float) - targets, targets.var(axis=0)
    unexplained = np.mean(errors**2, axis=0)[variances > 0] / variances[variances > 0]
    return {
        "mae": float(abs(errors).mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "r2": 1 - float(unexplained.mean()) if len(unexplained) else math.nan,
    }
