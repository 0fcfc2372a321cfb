"""Who lies near whom in an embedding, and what that says of the classes and of a picture. Distances are Euclidean."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from gnnviz.late import late
from gnnviz.models.undefined import Undefined

NEIGHBOURS = 5
_BLOCK = 128  # rows whose distances stay in the processor's cache
_ALL_ALIKE = Undefined("all points are the same")


def nearest_to(rows: np.ndarray, item: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The closest other rows, nearest first, and their distances."""
    distances = np.linalg.norm(rows - rows[item].astype(np.float64), axis=1)
    order = np.argsort(distances, kind="stable")
    chosen = order[order != item][:count]
    return chosen, distances[chosen]


def _distance_blocks(rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Squared distances, a few rows at a time. A row is infinitely far from itself."""
    norms = np.einsum("ij,ij->i", rows, rows)
    for start in range(0, len(rows), _BLOCK):
        these = slice(start, start + _BLOCK)
        block = (-2 * rows[these]) @ rows.T
        block += norms
        block += norms[these, None]
        np.fill_diagonal(block[:, start:], np.inf)
        yield these, block


def nearest(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its `count` closest others in any order, and their distances."""
    places, squared = [], []
    for _, block in _distance_blocks(rows):
        places.append(np.argpartition(block, count - 1, axis=1)[:, :count].copy())
        squared.append(np.take_along_axis(block, places[-1], axis=1))
    return np.vstack(places), np.sqrt(np.maximum(np.vstack(squared), 0), dtype=np.float64)


def trustworthiness(rows: np.ndarray, points: np.ndarray) -> float:
    """1 when each point's nearest in the picture are its nearest among `rows` too (Venna and Kaski, 2001).

    Counting the closer rows gives the few ranks that are needed, without sorting every row's distances.
    """
    total = len(rows)
    count = min(NEIGHBOURS, (total - 1) // 2)
    if count < 1:
        return Undefined("it needs three points")
    if (rows == rows[0]).all():
        return _ALL_ALIKE
    found = KDTree(points).query(points, count + 1)[1]
    # A point is not always first in its own list, when others lie on top of it.
    others = np.argsort(found == np.arange(total)[:, None], axis=1, kind="stable")[:, :count]
    found = np.take_along_axis(found, others, axis=1)
    excess = 0
    for these, block in _distance_blocks(rows):
        for reach in np.take_along_axis(block, found[these], axis=1).T:
            closer = np.count_nonzero(block < reach[:, None], axis=1)
            excess += np.maximum(closer + 1 - count, 0).sum()
    return float(1 - 2 * excess / (total * count * (2 * total - 3 * count - 1)))


def _why_no_score(rows: np.ndarray, classes: np.ndarray) -> Undefined | None:
    if not 1 < len(np.unique(classes)) < len(classes):
        return Undefined("it needs two classes, one of them with two labelled points")
    return _ALL_ALIKE if (rows == rows[0]).all() else None


def silhouette(rows: np.ndarray, classes: np.ndarray) -> float:
    """From −1 to 1: how much closer a point lies to its own class than to the nearest other (Rousseeuw, 1987)."""
    problem = _why_no_score(rows, classes)
    return float(late("sklearn.metrics").silhouette_score(rows, classes)) if problem is None else problem


def neighbour_accuracy(rows: np.ndarray, classes: np.ndarray) -> float:
    """The share of points whose nearest others vote for their class. A tie goes to the lower class.

    No more vote than a middling class has other points, or small classes would be outvoted however well they cluster.
    """
    if (problem := _why_no_score(rows, classes)) is not None:
        return problem
    voters = int(np.clip(np.median(np.unique(classes, return_counts=True)[1]) - 1, 1, NEIGHBOURS))
    votes = np.sort(classes[nearest(rows, voters)[0]], axis=1)
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return float(np.mean(votes[np.arange(len(votes)), support.argmax(axis=1)] == classes))
