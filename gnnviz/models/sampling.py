"""GraphSAGE's neighbourhoods of a fixed size."""

import numpy as np
import scipy.sparse as sp

from gnnviz.models.sparse import by_rows, rows_of


def sampled(operator: sp.csr_array, size: int | None, seed: int) -> sp.csr_array:
    """Each row keeps `size` of its entries, or all if it has fewer, in random order and weighted for their mean."""
    rows, counts = rows_of(operator), np.diff(operator.indptr)
    # Halved, so that the sum cannot round up into the next row.
    order = np.argsort(rows + np.random.default_rng(seed).random(len(rows)) / 2)
    if size is not None:
        order, counts = order[np.arange(len(rows)) - operator.indptr[rows] < size], np.minimum(counts, size)
    return by_rows(counts, operator.indices[order], operator.shape[1], 1 / np.repeat(counts, counts))
