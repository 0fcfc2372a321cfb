"""Random walks, all advanced together."""

import numpy as np
import scipy.sparse as sp


def random_walks(adjacency: sp.csr_array, starts: np.ndarray, steps: int, seed: int) -> np.ndarray:
    """A row for each start: it, then the node after each step. Weights are ignored, and a dead end stays put."""
    rng, walks = np.random.default_rng(seed), np.repeat(starts[:, None], steps + 1, axis=1).astype(np.int64)
    for step in range(steps):
        first, end = adjacency.indptr[walks[:, step]], adjacency.indptr[walks[:, step] + 1]
        moves = end > first
        walks[:, step + 1] = walks[:, step]
        walks[moves, step + 1] = adjacency.indices[rng.integers(first[moves], end[moves])]
    return walks
