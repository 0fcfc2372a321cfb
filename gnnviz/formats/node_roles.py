"""The node columns that give names, classes, types and the split."""

import re

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.cells import categories, gaps, numbers
from gnnviz.formats.headings import node_roles, plain
from gnnviz.formats.node_features import FEATURE_HEADING, is_id
from gnnviz.formats.tables import Doubt, NodeTable
from gnnviz.graphs.graph import Labels, Split

_PARTS = {"train": "train(ing)?", "validation": "val(id(ation)?)?|dev", "test": "test(ing)?", "": "unused|unlabell?ed"}


def guess_roles(table: NodeTable) -> dict[str, str]:
    columns = table.columns
    free = [name for name in columns if name not in table.roles.values() and (columns[name] != "").any()]
    roles = node_roles(free)
    roles.pop("id", None)
    if "split" in roles and plain(roles["split"]) != "split" and _unknown_parts(columns[roles["split"]]):
        del roles["split"]
    if "type" in roles and not _is_numbered_or_worded(columns[roles["type"]]):
        del roles["type"]
    # Gephi's "Label" is a name to show; in machine learning it is the class.
    if "label" in roles and plain(roles["label"]) == "label" and "split" not in node_roles(columns):
        known = columns[roles["label"]][lambda cells: cells != ""]
        numbered = not np.isnan(numbers(known)).any() and np.isnan(numbers(known.index.to_numpy())).all()
        if known.nunique() > 0.8 * len(known) and len(known) >= len(columns) / 2 and not numbered:
            shown = roles.pop("label")
            roles.setdefault("names", shown)
            roles |= {
                role: name
                for role, name in node_roles(name for name in free if name != shown).items()
                if role == "label"
            }
    if "label" in roles and not _is_numbered_or_worded(columns[roles["label"]]):
        del roles["label"]
    rest = [name for name in free if name not in roles.values() and not is_id(name, columns[name])]
    # An only column of a few repeated values is what there is to predict, unless an empty label column denies it.
    if len(rest) == 1 and "label" not in roles and not FEATURE_HEADING.fullmatch(rest[0]):
        denied = any(plain(name) == "label" and name not in free for name in columns)
        cells = columns[rest[0]]
        if not denied and 1 < cells.nunique() <= min(len(cells) / 2, 50) and _is_numbered_or_worded(cells):
            roles["label"] = rest[0]
    return roles | table.roles


def _is_numbered_or_worded(cells: pd.Series) -> bool:
    """As opposed to a measurement."""
    values = numbers(cells[~gaps(cells)])
    return bool(np.isnan(values).any() or (values == values.round()).all())


def read_names(ids: pd.Index, cells: pd.Series) -> list[str]:
    """A node without a name keeps its id, and one that shares its name adds its id."""
    names = pd.Series(np.where(cells == "", ids, cells), dtype=object)
    shared = names.duplicated(keep=False).to_numpy()
    names[shared] = [f"{name} ({id})" for name, id in zip(names[shared], ids[shared], strict=True)]
    return list(names if names.is_unique else ids)


def read_classes(cells: pd.Series, notes: list[str]) -> Labels:
    labels = categories(cells, "Class ")
    if not labels.classes:
        raise InputError(f"No node has a value for “{cells.name}”.")
    if len(labels.classes) > 20 and not _is_numbered_or_worded(cells):
        raise InputError(f"“{cells.name}” holds measurements, and a label must hold classes. Use it as a feature.")
    if unlabelled := int((labels.values < 0).sum()):
        notes.append(f"Nodes without a label: {unlabelled:,}.")
    if "NA" in labels.classes:
        notes.append(Doubt("“NA” is taken as a class. Leave a cell empty for a node without a label."))
    if alike := look_alikes(labels.classes):
        notes.append(Doubt(f"{alike} are different classes."))
    return labels


def look_alikes(names: tuple[str, ...]) -> str:
    """Two names that differ only in case or a final full stop."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.casefold().rstrip("."), name)) != name:
            return f"“{other}” and “{name}”"
    return ""


def _part(word: str) -> str | None:
    return next((part for part, pattern in _PARTS.items() if re.fullmatch(pattern, word, re.IGNORECASE)), None)


def _unknown_parts(cells: pd.Series) -> list[str]:
    return [word for word in cells[~gaps(cells)].unique() if _part(word) is None]


def read_split(cells: pd.Series) -> Split:
    if unknown := _unknown_parts(cells):
        raise InputError(f"The split “{unknown[0]}” in “{cells.name}” is not train, validation or test.")
    codes, words = pd.factorize(cells.to_numpy())
    split = Split.from_words(np.array([_part(word) or "" for word in words])[codes])
    if split is None:
        raise InputError(f"The split in “{cells.name}” has no training node.")
    return split


def masks_as_split(columns: pd.DataFrame) -> pd.DataFrame:
    """PyG's train_mask, val_mask and test_mask columns become one."""
    named = [name for name in columns if plain(name).endswith("mask")]
    masks = {name: part for name in named if (part := _part(plain(name).removesuffix("mask")))}
    if "train" not in masks.values() or "split" in columns:
        return columns
    marked = [columns[name].str.lower().isin(["1", "1.0", "true", "yes"]) for name in masks]
    return columns.drop(columns=list(masks)).assign(
        split=np.select(marked, np.array([*masks.values()]), "").astype(object)
    )
