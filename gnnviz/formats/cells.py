"""What the text in a column means: numbers, dates or categories."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Labels

# "NA" may be North America, so like "-" and "?" it is a gap only among numbers.
GAPS = {"", "nan", "n/a", "#n/a", "null", "<na>"}
GAPS_AMONG_NUMBERS = GAPS | {"na", "none", "-", "–", "?", "."}
_WHOLE = re.compile(r"(-?\d+)(?:[.,]0{1,2})?")
_COMMA_UNCLEAR = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COMMA_DECIMAL = re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_SPACING = re.compile(r"(?<=\d)[ '’\u202f\u2009](?=\d{3}(?!\d))")
_LOCAL_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b")
DATE = re.compile(rf"\d{{4}}[-/]\d\d?[-/]\d|{_LOCAL_DATE.pattern}")


def as_text(value: object) -> str:
    """A value from JSON, a spreadsheet or NetworkX as a cell. Dictionaries hold nothing that we use."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT or isinstance(value, dict):
        return ""
    return str(value.tolist() if hasattr(value, "tolist") else value)


def distinct_names(headings: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = heading or f"Column {place}"
        while name in names:
            name = f"{name} ({place})"
        names[name] = None
    return list(names)


def without_decimals(words: np.ndarray) -> np.ndarray:
    """A column of whole numbers that was saved as floats writes 7 as 7.0."""
    if all(not word or _WHOLE.fullmatch(word) for word in words):
        return np.array([word and _WHOLE.sub(r"\1", word) if not word.isdecimal() else word for word in words], object)
    return words


def numbers(cells: pd.Series | np.ndarray, what: str | None = None) -> np.ndarray:
    """NaN where a cell is not a finite number. If `what` names the column, an ambiguous comma is refused."""
    try:
        values = np.asarray(cells).astype(float)
    except ValueError:
        codes, words = pd.factorize(np.asarray(cells).ravel())
        values = _local_numbers(words, what)[codes].reshape(np.shape(cells))
    return np.where(np.isfinite(values), values, np.nan)


def _local_numbers(cells: np.ndarray, what: str | None) -> np.ndarray:
    words = [_SPACING.sub("", cell.replace("−", "-")) for cell in cells]
    commas = [word for word in words if "," in word]
    unclear = [word for word in commas if _COMMA_UNCLEAR.fullmatch(word)]
    clear = set(commas) - set(unclear)
    decimal = any(map(_COMMA_DECIMAL.fullmatch, clear))
    if what and unclear and decimal == any(map(_COMMA_GROUPS.fullmatch, clear)):
        raise InputError(f"The comma in {what} {unclear[0]} could mark decimals or thousands. Write it without one.")
    values = np.full(len(words), np.nan)
    for place, word in enumerate(words):
        if decimal and (_COMMA_DECIMAL.fullmatch(word) or _POINT_GROUPS.fullmatch(word)):
            word = word.replace(".", "").replace(",", ".")
        elif "," in word and _COMMA_GROUPS.fullmatch(word):
            word = word.replace(",", "")
        with suppress(ValueError):
            values[place] = float(word)
    return values


def gaps(cells: pd.Series | np.ndarray, words: set[str] = GAPS_AMONG_NUMBERS) -> np.ndarray:
    codes, distinct = pd.factorize(np.asarray(cells))
    return np.array([cell.lower() in words for cell in distinct], dtype=bool)[codes]


def categories(cells: pd.Series | np.ndarray, prefix: str = "") -> Labels:
    """Classes in natural order. `prefix` goes before those that are bare numbers."""
    codes, words = pd.factorize(np.asarray(cells, dtype=object))
    missing = gaps(words)
    numeric = all(map(_WHOLE.fullmatch, words[~missing])) and not missing.all()
    words = np.where(missing if numeric else gaps(words, GAPS), "", words)
    words = without_decimals(words)
    classes = sorted(set(words) - {""}, key=_natural_order)
    index = {word: place for place, word in enumerate(classes)}
    values = np.array([index.get(word, -1) for word in words], dtype=np.int64)[codes]
    return Labels(values, tuple(prefix * numeric + word for word in classes))


def _natural_order(word: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), word), word


def times(cells: pd.Series, day_first: bool | None) -> np.ndarray:
    """Numbers as they are, and dates as Unix seconds."""
    if cells.dtype.kind in "iuf":
        return numbers(cells)
    codes, words = pd.factorize(cells.to_numpy())
    known = ~gaps(words)
    if not any(map(DATE.match, words[known][:20])):
        values = numbers(words, "the time")
        if not np.isnan(values[known]).any():
            return values[codes]
    words = np.where(known, words, "")
    dates = pd.to_datetime(words, format="ISO8601", errors="coerce", utc=True)
    if dates[known].isna().any():
        if unlike := [word for word in words[known] if not DATE.match(word) and not re.search(r"\d{4}\b", word)]:
            raise InputError(f"The time “{unlike[0]}” is neither a number nor a date.")
        first = _day_comes_first(words) if day_first is None else day_first
        dates = pd.to_datetime(words, format="mixed", dayfirst=first, errors="coerce", utc=True)
    if (bad := dates.isna() & known).any():
        raise InputError(f"The time “{words[bad][0]}” is neither a number nor a date.")
    return ((dates.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))[codes]


def _day_comes_first(words: np.ndarray) -> bool:
    dates = [date for word in words if (date := _LOCAL_DATE.match(word))]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    if dates and day_first == any(int(date[3]) > 12 for date in dates):
        raise InputError(f"The date {dates[0][0]} could start with the day or the month. Say which with day_first.")
    return day_first
