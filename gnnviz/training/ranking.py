"""Scores for ranking links above non-links."""

import numpy as np


def ranking_scores(links: np.ndarray, non_links: np.ndarray) -> dict[str, float]:
    """ROC AUC and average precision. Equal to scikit-learn's, whose input checks cost more than an epoch."""
    if not len(links) or not len(non_links):
        return {"auc": np.nan, "ap": np.nan}
    links, non_links = np.sort(links), np.sort(non_links)
    below, up_to = np.searchsorted(non_links, links), np.searchsorted(non_links, links, "right")
    true_above = len(links) - np.searchsorted(links, links)
    return {
        "auc": float(np.mean(below + up_to) / 2 / len(non_links)),
        "ap": float(np.mean(true_above / (true_above + len(non_links) - below))),
    }
