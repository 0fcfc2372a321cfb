"""The sheets of an xlsx workbook, as grids of cells."""

import io
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gnnviz.errors import InputError, require_choice
from gnnviz.formats.cells import as_text
from gnnviz.formats.files import File, open_zip, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.text_table import TextTable, grid


def read_sheets(file: File) -> list[TextTable]:
    """The visible sheets that hold anything. A formula gives the value that was saved with it."""
    import openpyxl  # slow to import, and rarely needed

    open_zip(file).close()
    tables = []
    with parsing(file.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True).worksheets:
            rows = _rows(sheet)
            if sheet.sheet_state == "visible" and (first := next(rows, None)):
                tables.append(TextTable(sheet.title, grid(chain([first], rows), sheet.title)))
    if not tables:
        raise InputError(f"{file.name} is empty.")
    return [table._replace(sheets=[other.name for other in tables]) for table in tables]


def pick_sheet(sheets: list[TextTable], name: str) -> TextTable:
    require_choice("sheet", name, [sheet.name for sheet in sheets])
    return next(sheet for sheet in sheets if sheet.name == name)


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    cells = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        require_within("lines", line)
        require_within("cells", cells := cells + len(row))
        words = [as_text(value).replace("\xa0", " ") for value in row]
        if any(map(str.strip, words)):
            yield line, words
