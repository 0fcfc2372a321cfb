"""Powers of A, which count walks. They fill up fast, so a large one is summed over groups of nodes."""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp

MOST_ENTRIES = 120_000
_MOST_PRODUCTS = 1_000_000  # at once


def power(adjacency: sp.csr_array, steps: int) -> sp.csr_array | None:
    """None if it has more than MOST_ENTRIES, which is found out before they are all computed."""
    result, lengths = adjacency, np.diff(adjacency.indptr)
    for _ in range(steps - 1):
        # Rows are taken in runs, each short enough that its product cannot be large.
        work = np.r_[0, np.cumsum(lengths[result.indices])][result.indptr[:-1]]
        starts = np.unique(work // _MOST_PRODUCTS, return_index=True)[1]
        blocks, entries = [], 0
        for start, stop in pairwise([*starts, len(lengths)]):
            blocks.append(result[start:stop] @ adjacency)
            if (entries := entries + blocks[-1].nnz) > MOST_ENTRIES:
                return None
        result = sp.vstack(blocks, format="csr")
    return result


def pooled_power(adjacency: sp.csr_array, steps: int, group: np.ndarray) -> np.ndarray:
    """Sᵀ Aᵏ S, for S the membership of the groups: the walks from each group to each other."""
    members = sp.csc_array((np.ones(len(group)), (np.arange(len(group)), group)))
    columns = []
    for start in range(0, members.shape[1], 16):
        reached = members[:, start : start + 16].toarray()
        for _ in range(steps):
            reached = adjacency @ reached
        columns.append(members.T @ reached)
    return np.hstack(columns)


def walks_from(adjacency: sp.csr_array, node: int, steps: int) -> np.ndarray:
    """One row of Aᵏ."""
    row = (np.arange(adjacency.shape[0]) == node).astype(float)
    for _ in range(steps):
        row = row @ adjacency
    return row
