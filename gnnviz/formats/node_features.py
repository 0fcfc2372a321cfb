"""Node columns as a matrix of numbers, without the label or an id among them."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.cells import categories, gaps, numbers
from gnnviz.formats.headings import plain
from gnnviz.formats.limits import require_within
from gnnviz.formats.options import Options, find_column, listing
from gnnviz.formats.tables import Doubt, NodeTable
from gnnviz.graphs.graph import Labels

VECTORS = "feature vectors"
MOST_CATEGORIES = 32
# A column headed like this is a feature whatever it holds.
FEATURE_HEADING = re.compile(r"(f|x|feat(ure)?s?)[\W_]?\d+|feat(ure)?s?(:.*)?", re.IGNORECASE)
_ID_HEADING = re.compile(
    r"(?i:(.*[\W_])?(u?u?id|idx|index|key)|(node|new|user)id|id[\W_].*|unnamed.*)|.*[a-z]I[dD]|id[A-Z].*"
)
_STYLE = {"pos", "position", "color", "colour", "graphics", "shape", "selected", "vx", "vy", "fx", "fy"}
_GEPHI_STYLE = {"r", "g", "b", "x", "y", "z", "size"}
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


class Features(NamedTuple):
    """`columns` are those used, of the ones `offered`. `names` has an entry for each column of `matrix`, or none."""

    matrix: sp.csr_array | None
    names: tuple[str, ...]
    columns: list[str]
    offered: list[str]


def is_id(name: str, cells: pd.Series) -> bool:
    """By its heading, or because it repeats the ids or counts the rows."""
    if _ID_HEADING.fullmatch(name[:80]):
        return True
    if len(cells) < 3 or cells.iloc[0] == cells.iloc[1] or not cells.is_unique:
        return False
    counts = (len(cells) > 7 or name == "Column 1") and (np.diff(np.sort(numbers(cells))) == 1).all()
    return bool(counts or (cells.to_numpy() == cells.index.to_numpy()).all())


def read_features(
    table: NodeTable, roles: dict[str, str], labels: Labels | None, options: Options, notes: list[str]
) -> Features:
    columns = table.columns
    barred = {name: role for role, name in roles.items() if role in ("id", "label", "split")}
    filled = columns.columns[(columns.to_numpy() != "").any(axis=0)]
    offered = [VECTORS] * (table.vectors is not None) + [name for name in filled if name not in barred]
    if options.features is None:
        chosen = _suitable(columns, [name for name in offered if name not in roles.values()], labels, notes)
    else:
        wanted = [options.features] if isinstance(options.features, str) else options.features
        known = [*columns, *offered[:1]]
        chosen = list(
            dict.fromkeys(find_column("a feature", name, known) for name in ([] if wanted is False else wanted))
        )
        if clash := next((name for name in chosen if name in barred), None):
            raise InputError(f"“{clash}” is the {barred[clash]}, so it cannot also be a feature.")
    blocks, names, used, patched = [], [], [], []
    for name in chosen:
        if name == VECTORS and table.vectors is not None:
            block, parts = table.vectors, [f"feature {place}" for place in range(table.vectors.shape[1])]
        elif encoded := _encode(name, columns[name], options.features is not None, notes):
            block, parts = encoded
        else:
            continue
        if np.isnan(block.data).any():
            block = _filled_with_means(block)
            patched.append(name)
        blocks.append(block)
        names += [part.removeprefix("feature:") for part in parts]
        used.append(name)
        require_within("features", len(names))
    if patched:
        notes.append(f"Missing numbers are filled with the column's mean: {listing(patched)}.")
    if (
        unused := [name for name in offered if name not in set(used) | set(roles.values())]
        if len(used) < len(offered)
        else []
    ):
        notes.append(f"Node columns not used: {listing(unused)}.")
    matrix = sp.csr_array(sp.hstack(blocks)) if blocks else None
    return Features(matrix, () if used == [VECTORS] else tuple(names), used, offered)


def _suitable(columns: pd.DataFrame, names: list[str], labels: Labels | None, notes: list[str]) -> list[str]:
    style = _STYLE | (_GEPHI_STYLE if {"r", "g", "b"} <= set(names) else set())
    chosen = []
    for name in names:
        if name == VECTORS or FEATURE_HEADING.fullmatch(name):
            chosen.append(name)
        elif plain(name) in style or is_id(name, columns[name]):
            continue
        elif labels and _repeats_label(columns[name], labels):
            notes.append(f"“{name}” repeats the label, so it is not a feature.")
        else:
            chosen.append(name)
    return chosen


def _repeats_label(cells: pd.Series, labels: Labels) -> bool:
    known, classes = labels.values >= 0, len(labels.classes)
    codes, words = pd.factorize(cells.to_numpy()[known])
    return 1 < len(words) == classes < known.sum() and len(np.unique(codes * classes + labels.values[known])) == classes


def _encode(name: str, cells: pd.Series, asked: bool, notes: list[str]) -> tuple[sp.csr_array, list[str]] | None:
    """Numbers stay, lists of numbers spread over columns, and categories become one-hot. NaN marks a gap."""
    codes, words = pd.factorize(cells.to_numpy())
    known = ~gaps(words)
    if not known.any():
        return None
    if all(word.lower() in _TRUTH for word in words[known]):
        words = np.array([_TRUTH.get(word.lower(), "") for word in words], dtype=object)
    values = numbers(words)
    if not (wrong := np.isnan(values) & known).any():
        return sp.csr_array(numbers(words, f"“{name}”")[codes, None]), [name]
    if (vectors := _vectors(words, known)) is not None:
        return sp.csr_array(vectors)[codes], [f"{name} {place}" for place in range(vectors.shape[1])]
    if wrong[codes].sum() < known[codes].sum() / 2:
        problem = f"“{name}” holds numbers, but also “{words[wrong][0]}”"
        if asked:
            raise InputError(f"{problem}. Correct that cell, or leave it empty.")
        notes.append(Doubt(f"{problem}, so it is not a feature."))
        return None
    kinds = categories(cells)
    if not asked and not 1 < len(kinds.classes) <= min(MOST_CATEGORIES, known[codes].sum() - 1):
        return None
    rows = np.flatnonzero(kinds.values >= 0)
    one_hot = sp.csr_array((np.ones(len(rows)), (rows, kinds.values[rows])), (len(cells), len(kinds.classes)))
    return one_hot, [f"{name} = {kind}" for kind in kinds.classes]


def _vectors(words: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    lists = [re.sub(r"[,;']", " ", word.strip("[]()")).split() for word in words[known]]
    if len({len(items) for items in lists}) > 1 or len(lists[0]) < 2:
        return None
    require_within("cells", len(words) * len(lists[0]))
    vectors = np.full((len(words), len(lists[0])), np.nan)
    try:
        vectors[known] = np.array(lists, dtype=float)
    except ValueError:
        return None
    return np.where(np.isfinite(vectors), vectors, np.nan)


def _filled_with_means(block: sp.csr_array) -> sp.csr_array:
    block = block.copy()
    missing = np.isnan(block.data)
    totals = np.bincount(block.indices[~missing], block.data[~missing], block.shape[1])
    counts = block.shape[0] - np.bincount(block.indices[missing], minlength=block.shape[1])
    block.data[missing] = (totals / np.maximum(counts, 1))[block.indices[missing]]
    return block
