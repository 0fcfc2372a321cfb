"""What an embedding says about links, when a pair's score is the dot product of its two rows."""

import numpy as np
import scipy.sparse as sp

_ROWS_AT_ONCE = 128
# The search is exact among this many of the longest rows, which bounds its time when all are about as long.
MOST_CANDIDATES = 20_000


def top_links(embedding: np.ndarray, known: sp.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The highest-scoring pairs of distinct nodes that the symmetric `known` does not join, and their scores.

    A dot product is at most the product of the lengths, so long rows go first and most pairs are never scored.

    >>> top_links(np.array([[2.0], [3.0], [1.0]]), sp.csr_array([[0, 1, 0], [1, 0, 0], [0, 0, 0]]), 1)
    (array([[1, 2]]), array([3.]))
    """
    lengths = np.linalg.norm(embedding, axis=1)
    order = np.argsort(-lengths, kind="stable")[:MOST_CANDIDATES]
    z, lengths, known = embedding[order], lengths[order], known[order][:, order]
    pairs, scores = np.zeros((0, 2), int), np.zeros(0)
    for start in range(0, len(z), _ROWS_AT_ONCE):
        least = scores[-1] if len(scores) == count else -np.inf
        stop = np.count_nonzero(lengths * lengths[start] > least)
        if stop <= start + 1:
            break
        rows = slice(start, min(start + _ROWS_AT_ONCE, stop))
        block = z[rows] @ z[start:stop].T
        block[np.tril_indices(len(block))] = block[known[rows, start:stop].nonzero()] = -np.inf
        best = np.flatnonzero(block > least)
        if len(best) > count:
            best = best[np.argpartition(-block.ravel()[best], count)[:count]]
        found = np.column_stack(np.unravel_index(best, block.shape)) + start
        pairs, scores = np.vstack([pairs, found]), np.r_[scores, block.ravel()[best]]
        kept = np.argsort(-scores, kind="stable")[:count]
        pairs, scores = pairs[kept], scores[kept]
    return np.sort(order[pairs], axis=1), scores
