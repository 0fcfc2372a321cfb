"""Finding a matrix, and the names of its rows and columns, in a grid of cells."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.cells import gaps, numbers, without_decimals
from gnnviz.formats.edge_list import without_titles
from gnnviz.formats.headings import TOTAL
from gnnviz.formats.matrices import from_matrix, share_names
from gnnviz.formats.options import Options
from gnnviz.formats.tables import Doubt, Tables
from gnnviz.formats.text_table import TextTable

WIDEST_EDGE_LIST = 4
SAMPLE_ROWS = 1000


class _Block(NamedTuple):
    """The numbers of a matrix, as text, and the names beside and above them. `corner` is the cell between those."""

    body: pd.DataFrame
    rows: list[str] | None
    columns: list[str] | None
    corner: str | None = None

    def values(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, with 0 for a gap, and where a cell is neither."""
        text = self.body.to_numpy()
        values = numbers(text)
        bad = np.isnan(values)
        bad[bad] = ~gaps(text[bad])
        return np.nan_to_num(values), bad


def read_matrix_table(table: TextTable, options: Options) -> Tables | None:
    """None if the table looks more like a list of edges, and no layout was asked for."""
    cells = without_titles(table.cells)
    long = options.layout is None and len(cells) > max(SAMPLE_ROWS, 10 * cells.shape[1])
    if long and not _looks_like_matrix(_find_block(cells.iloc[:SAMPLE_ROWS], options.header)):
        return None
    found = _find_block(cells.loc[:, (cells != "").any()], options.header)
    block = _without_totals(found)
    if options.layout is None and not _looks_like_matrix(block):
        return None
    text, (values, bad) = block.body.to_numpy(), block.values()
    if bad.any():
        row, column = np.argwhere(bad)[0]
        hint = " If this is a table of nodes, give it together with the edges." * (
            options.layout is None and _has_words(text[:, column].tolist())
        )
        raise InputError(f"Line {block.body.index[row]}: “{text[row, column]}” in the matrix is not a number.{hint}")
    if block.rows and "" in block.rows:
        raise InputError(f"Line {block.body.index[block.rows.index('')]} of the matrix has no name.")
    if not values.size or "" in (block.columns or ()):
        raise InputError("A column of the matrix has no name." if values.size else "The matrix has no numbers.")
    unknown = np.count_nonzero(np.isnan(numbers(text, "the matrix entry")) & ~np.isin(text, ("", "-", ".")))
    incidence = options.layout is None and _joins_two_a_column(block, values)
    tables = from_matrix(values, block.rows, block.columns, "incidence" if incidence else options.layout)
    if incidence and values.min() >= 0 and not re.match(r"(?i)e(dge)?\W?\d", (block.columns or [""])[0]):
        tables.notes.append(Doubt("Each column is taken as an edge. If columns are nodes, set the layout to two-mode."))
    tables.notes += ["The totals are left out."] * (block.body.shape != found.body.shape)
    tables.notes += [Doubt(f"Missing entries, taken as no edge: {unknown:,}.")] * bool(unknown)
    return tables


def _has_words(cells: list[str]) -> bool:
    sample = np.array(cells[:SAMPLE_ROWS], dtype=object)
    return bool(cells) and bool(np.mean(np.isnan(numbers(sample)) & ~gaps(sample)) > 0.5)


def _find_block(cells: pd.DataFrame, header: bool | None) -> _Block:
    if (
        cells.iloc[0, -1] == ""
        and _has_words(cells.iloc[1:, -1].tolist())
        and not _has_words(cells.iloc[1:, 0].tolist())
    ):
        cells = cells.iloc[:, np.roll(np.arange(cells.shape[1]), 1)]  # the names are on the right
    top, side = (without_decimals(part.to_numpy()).tolist() for part in (cells.iloc[0], cells.iloc[1:, 0]))
    height, width = cells.shape
    if header is None:
        counted = width > 2 and height == width + 1 and top == list(map(str, range(width)))  # as pandas heads them
        matching = width > 3 and len(set(side)) == len(side) and sorted(side) in (sorted(top[1:]), sorted(top[:-1]))
        cornered = top[0] == "" and len(set(top)) == width and all(side)
        header = _has_words(top[1:]) or counted or matching or cornered
    if not header or height < 2:
        named = _has_words(cells.iloc[:, 0].tolist())
        return _Block(cells.iloc[:, int(named) :], cells.iloc[:, 0].tolist() if named else None, None)
    if top[-1] == "":  # no cell above the row names
        return _Block(cells.iloc[1:, 1:], side, top[:-1], "")
    if top[0] == "" or _has_words(side) or sorted(side) == sorted(top[1:]):
        return _Block(cells.iloc[1:, 1:], side, top[1:], top[0])
    return _Block(cells.iloc[1:], None, top)


def _without_totals(block: _Block) -> _Block:
    if block.rows and TOTAL.fullmatch(block.rows[-1]):
        block = block._replace(body=block.body.iloc[:-1], rows=block.rows[:-1])
    if block.columns and TOTAL.fullmatch(block.columns[-1]):
        block = block._replace(body=block.body.iloc[:, :-1], columns=block.columns[:-1])
    return block


def _looks_like_matrix(block: _Block) -> bool:
    values, bad = block.values()
    height, width = values.shape
    if width < 2 or height < 2 or bad.mean() > 0.25 or (block.rows and len(set(block.rows)) < height):
        return False
    named = bool(block.rows and not block.rows[0].isdecimal())
    if (share_names(block.rows, block.columns) and (block.corner == "" or height == width)) or (
        named and block.corner == ""
    ):
        return True
    marks = bool(np.isin(values, (-1, 0, 1)).all())
    if width > WIDEST_EDGE_LIST:
        return height == width or marks or named or bool(np.mean(values == 0) > 0.3)
    if bad.any():
        return False
    if named and block.columns:
        return marks or width > 2
    if height == width > 2 and not marks and values.diagonal().any() and np.array_equal(values, values.T):
        raise InputError("This could be an adjacency matrix or a list of edges. Say which with the layout option.")
    return min(height, width) > 2 and (marks or (height == width and not values.diagonal().any()))


def _joins_two_a_column(block: _Block, values: np.ndarray) -> bool:
    """The adjacency matrix of a ring does too, so it is ruled out first."""
    square = values.shape[0] == values.shape[1] and not (block.rows and block.columns)
    plain = square and values.min() >= 0 and (not values.diagonal().any() or np.array_equal(values, values.T))
    if plain or share_names(block.rows, block.columns) or len(values) < 3:
        return False
    return bool(((values != 0).sum(axis=0) == 2).all() and abs(values).max() == 1)
