"""Delimited text as a grid of cells, before any cell has a meaning."""

import csv
import io
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.formats.limits import LIMITS, require_within

SAMPLE_LINES = 200
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
# "#python,#rust" is an edge between hashtags; "# Nodes: 5" and "#source target" are not edges.
_COMMENT = re.compile(r'^[ \t]*(?:%.*|#(?:[ \t#].*)?|"?sep=.*|```.*|\|[-:| ]+)$', re.MULTILINE)
# NetworkX's write_edgelist ends each line with a dictionary.
_NETWORKX_ATTRIBUTES = re.compile(r"([ ,\t])\{('[^\n{}]*+)?\}[ \t]*$", re.MULTILINE)
# Rows as Python and NumPy print them: [(0, 1), (1, 2)] or [[0 1] [1 0]].
BRACKETED = re.compile(r"\s*(\[\s*[\[(]\s*[-\d']|[\[(]\s*(-?[\d.]+[, ]|'))")
# Where a spreadsheet would see a formula. Our exports put an apostrophe there, and reading takes one away.
FORMULA_AHEAD = r"(?='*[-=+@])"
_GUARDED = re.compile(f"'{FORMULA_AHEAD}")


class TextTable(NamedTuple):
    """`cells` holds stripped text, indexed by line number, without blank lines or columns."""

    name: str
    cells: pd.DataFrame
    comments: Sequence[str] = ()
    delimiter: str = ""
    sheets: Sequence[str] = ()  # of the workbook that it is from


def read_table(file: File) -> TextTable:
    require_within("lines", max(file.content.count(b"\n"), file.content.count(b"\r")))
    text = unicodedata.normalize("NFC", file.text()).replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")
    if "\0" in text:
        raise InputError(f"{file.name} is not UTF-8 text, nor in a format that gnnviz reads.")
    if BRACKETED.match(text):
        text = re.sub(r"[\[\]()]", "", re.sub(r"[\])][\s,]*+[\[(]", "\n", text)).replace("'", '"')
    comments = _COMMENT.findall(text) if any(mark in text for mark in ("%", "#", "sep=", "```", "--")) else []
    if comments:
        text = _COMMENT.sub("", text)
    if "{" in text:
        text = _NETWORKX_ATTRIBUTES.sub(_weight_alone, text)
    sample = [line[0][:20_000] for line in islice(re.finditer(r"\S.*", text), SAMPLE_LINES)]
    delimiter = max(DELIMITERS, key=lambda candidate: _fit(sample, candidate))
    require_within("cells", text.count(delimiter) - (2 * text.count("  ") if delimiter == " " else 0))
    cells = grid(_rows(text, delimiter, file.name), file.name)
    if (
        text.startswith('"')
        and cells.iloc[0, -1] == ""
        and all(cells[0].iloc[1:] == np.arange(1, len(cells)).astype(str))
    ):
        cells.iloc[0] = np.roll(cells.iloc[0], 1)  # R writes no heading over its row numbers
    if _GUARDED.search(text):
        cells = cells.map(lambda cell: cell[1:] if _GUARDED.match(cell) else cell).astype(object)
    return TextTable(file.name, cells, [comment.strip() for comment in comments], delimiter)


def grid(rows: Iterable[tuple[int, list[str]]], name: str) -> pd.DataFrame:
    """Rows of any length, each with its line number, as a rectangle."""
    # One flat list: a million small ones would keep the garbage collector busy.
    flat: list[str] = []
    lines, widths, most = array("q"), array("q"), LIMITS["cells"]
    for line, row in rows:
        flat += row
        lines.append(line)
        widths.append(len(row))
        if len(flat) > most:
            break
    width = max(widths, default=0)
    require_within("cells", len(lines) * width)
    require_within("features", width)
    cells = np.full((len(lines), width), "", dtype=object)
    cells[np.arange(width) < np.array(widths)[:, None]] = np.fromiter(map(str.strip, flat), object, len(flat))
    filled = cells != ""
    if not filled.any():
        raise InputError(f"{name} is empty.")
    kept = filled.any(axis=1)
    return pd.DataFrame(cells[kept][:, filled.any(axis=0)], index=np.array(lines)[kept], dtype=object)


def _rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterable[str] = io.StringIO(text)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # Only a quotation mark that is never closed can swallow the two lines added here.
    reader = csv.reader(chain(lines, ["\n", "\n"]), delimiter=delimiter, skipinitialspace=True)
    start, last = 1, text.count("\n") + (not text.endswith("\n"))
    try:
        for row in reader:
            if row:
                if reader.line_num > last:
                    raise csv.Error("a quotation mark is never closed")
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {start} of {name} cannot be read: {error}.") from error


def _weight_alone(attributes: re.Match[str]) -> str:
    weight = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", attributes[0])
    return attributes[1] + (weight[1] if weight else "1")


def _fit(sample: list[str], delimiter: str) -> float:
    """How many lines the delimiter splits, most of all into one width. Spaces yield, since names hold them."""
    if delimiter == " ":
        # In "1 2 0,5" the comma is a decimal one.
        decimal = all(re.fullmatch(r"([^\s,;|]+ +){2,}-?\d+(,\d+)?( +[\d,]+)*\s*", line) for line in sample[1:])
        sure = decimal and len(sample) > 1 and len({len(line.split()) for line in sample}) == 1
        return (1.01 if sure else 0.6) * sum(len(line.split()) > 1 for line in sample)
    quoted = re.compile(r'"[^"]*"')
    widths = Counter(quoted.sub("", line).count(delimiter) for line in sample)
    del widths[0]
    return 0.9 * widths.total() + 0.1 * max(widths.values(), default=0)
