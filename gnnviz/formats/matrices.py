"""Matrices as graphs: adjacency, two-mode (rows against columns), and incidence (nodes against edges)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.limits import require_within
from gnnviz.formats.options import listing
from gnnviz.formats.tables import Doubt, NodeTable, Tables, from_positions

Names = Sequence[str] | None


def from_matrix(
    matrix: Any, rows: Names = None, columns: Names = None, layout: str | None = None, first: int = 0
) -> Tables:
    """Nodes without names are numbered from `first`."""
    height, width = matrix.shape
    require_within("nodes", height if height == width else height + width)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The entries of a matrix must be real numbers, not {matrix.dtype}.")
    for names in (rows, None if layout == "incidence" else columns):
        if names and (repeated := pd.Index(names).duplicated()).any():
            raise InputError(f"The matrix has two rows or columns called “{names[repeated.argmax()]}”.")
    require_within("edges", (matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)) / 2)
    entries = sp.coo_array(matrix.astype(float))
    if layout == "incidence":
        return _from_incidence(entries, rows)
    if layout == "adjacency" or (
        layout is None and (share_names(rows, columns) if rows and columns else height == width)
    ):
        return _from_adjacency(entries, rows, columns, first)
    left = rows or [str(first + place) for place in range(height)]
    right = columns or [str(first + place) for place in range(width)]
    if set(left) & set(right):
        left, right = [f"row {name}" for name in left], [f"column {name}" for name in right]
    nodes = NodeTable.of([*left, *right], {"side": ["Rows"] * height + ["Columns"] * width}, roles={"type": "side"})
    tables = from_positions("Two-mode matrix", [entries.row, height + entries.col], nodes, False, weight=entries.data)
    if layout is None and not (rows and columns):
        tables.notes.append(Doubt(f"The matrix is {height} by {width}, so rows and columns are different nodes."))
    return tables


def share_names(rows: Names, columns: Names) -> bool:
    """Do rows and columns stand for the same nodes? Numbers are the same by chance, unless all of them are."""
    if not rows or not columns:
        return False
    left, right = (set(map(str.casefold, names)) for names in (rows, columns))
    if all(map(str.isdecimal, left | right)):
        return left == right
    return len(left & right) >= min(len(left), len(right)) / 2


def _from_adjacency(entries: sp.coo_array, rows: Names, columns: Names, first: int) -> Tables:
    height, width = entries.shape
    names, place, lonely = list(rows or columns or map(str, range(first, first + height))), np.arange(width), []
    if rows and columns and share_names(rows, columns):
        spelling = {name.casefold(): name for name in rows} | {name: name for name in rows}
        columns = [spelling.get(name) or spelling.get(name.casefold(), name) for name in columns]
        names, lonely = list(dict.fromkeys([*rows, *columns])), sorted(set(rows) ^ set(columns))
        place = pd.Index(names).get_indexer(columns)
    elif height != width:
        raise InputError(f"An adjacency matrix is square, but this has {height} rows and {width} columns.")
    ends = [entries.row, place[entries.col]]
    tables = from_positions("Adjacency matrix", ends, NodeTable.of(names), weight=entries.data)
    tables.notes += [Doubt(f"Nodes with only a row or only a column: {listing(lonely)}.")] * bool(lonely)
    return tables


def _from_incidence(entries: sp.coo_array, names: Names) -> Tables:
    """An edge runs from its negative entry to its positive one, as in NetworkX. One entry alone is a loop."""
    edges = entries.tocsc()
    edges.eliminate_zeros()
    counts = np.diff(edges.indptr)
    if (wrong := (counts < 1) | (counts > 2)).any():
        column = wrong.argmax()
        raise InputError(f"Column {column + 1} of the incidence matrix has {counts[column]} entries. An edge has two.")
    places = np.array([edges.indptr[:-1], edges.indptr[1:] - 1])
    ends, values = edges.indices[places], edges.data[places]
    weights = abs(values).max(axis=0)
    return from_positions(
        "Incidence matrix",
        np.where(values[1] < 0, ends[::-1], ends),
        NodeTable.of(names or range(edges.shape[0])),
        bool((values < 0).any()),
        weight=weights if (weights != 1).any() else None,
    )
