"""Scores for an embedding that was learnt without labels: a linear probe, and clustering."""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

# The ridge penalties, as multiples of the number of training items, and the factors that turn outputs into logits.
PENALTIES = (0.001, 0.03, 0.3, 3.0)
SHARPNESS = (2.0, 4.0, 8.0, 16.0, 32.0)
Known = tuple[Tensor, Tensor]  # items and their classes


def probe_scores(embedding: Tensor, train: Known, validation: Known, classes: int) -> Tensor:
    """Logits from a ridge regression on the training items' standardised embeddings.

    Penalty and sharpness are those with the lowest validation loss. It is solved exactly, so it can follow every epoch.
    """
    with torch.no_grad():
        rows = embedding[train[0]]
        centre, spread = rows.mean(dim=0), rows.std(dim=0, correction=0)
        # A column that hardly varies in training must not be blown up.
        spread = spread.maximum(torch.where(spread.mean() > 0, 0.5 * spread.mean(), 1.0))
        rows, wanted = (rows - centre) / spread, one_hot(train[1], classes).to(rows.dtype)
        prior = wanted.mean(dim=0)
        ridge = rows.new_tensor(PENALTIES).view(-1, 1, 1) * len(rows) * torch.eye(len(centre), device=rows.device)
        weights = torch.linalg.solve_ex(rows.T @ rows + ridge, (rows.T @ (wanted - prior))[None])[0] / spread[:, None]
        items, true = validation if len(validation[0]) else train
        outputs = ((embedding[items] - centre) @ weights + prior).mT
        logits = rows.new_tensor(SHARPNESS).view(-1, 1, 1, 1) * outputs
        losses = -logits.log_softmax(dim=2)[:, :, true, torch.arange(len(true), device=true.device)].mean(dim=2)
        sharpness, penalty = divmod(int(losses.argmin()), len(PENALTIES))
    return SHARPNESS[sharpness] * ((embedding - centre) @ weights[penalty] + prior)


def clustering_scores(embedding: np.ndarray, true: np.ndarray, seed: int) -> dict[str, float]:
    """How well k-means on the embedding's directions finds the classes, with as many clusters as there are."""
    from sklearn.cluster import KMeans  # scikit-learn takes a second to import
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
    from sklearn.preprocessing import normalize

    if len(true) < 2 or not np.isfinite(embedding).all():
        return {"nmi": np.nan, "ari": np.nan}
    with warnings.catch_warnings(action="ignore"):  # that some points coincide
        found = KMeans(len(np.unique(true)), n_init=10, random_state=seed).fit_predict(normalize(embedding))
        return {"nmi": float(normalized_mutual_info_score(true, found)), "ari": float(adjusted_rand_score(true, found))}
