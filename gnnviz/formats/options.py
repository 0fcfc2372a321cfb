"""The user's corrections to how a file is understood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from gnnviz.errors import InputError, require_choice, require_flag

LAYOUTS = ("edges", "adjacency", "two-mode", "incidence")
EDGE_ROLES = ("source", "target", "weight", "relation", "time")
NODE_ROLES = ("id", "names", "label", "split", "type")
# A heading, a position counted from 1, False for no column, or None to leave it to the reader.
Column = str | int | Literal[False] | None


@dataclass(frozen=True)
class Options:
    """None always means: as the file says."""

    directed: bool | None = None
    header: bool | None = None
    layout: str | None = None
    bipartite: bool | None = None
    day_first: bool | None = None
    skip_bad_rows: bool = False
    sheet: str | None = None
    source: Column = None
    target: Column = None
    weight: Column = None
    relation: Column = None
    time: Column = None
    id: Column = None
    names: Column = None
    label: Column = None
    split: Column = None
    type: Column = None
    features: Sequence[str] | Literal[False] | None = None

    def __post_init__(self) -> None:
        for name in ("directed", "header", "bipartite", "day_first", "skip_bad_rows"):
            if (value := getattr(self, name)) is not None:
                require_flag(name, value)
        if self.layout is not None:
            require_choice("layout", self.layout, LAYOUTS)
        if not (self.features is None or self.features is False or isinstance(self.features, Iterable)):
            raise InputError(f"features must be a list of columns, or False, not {self.features!r}.")


def find_column(role: str, wanted: object, columns: Sequence[str]) -> str:
    if isinstance(wanted, int) and not isinstance(wanted, bool) and 1 <= wanted <= len(columns):
        return columns[wanted - 1]
    if isinstance(wanted, str):
        if wanted in columns:
            return wanted
        for column in columns:
            if column.casefold() == wanted.strip().casefold():
                return column
    raise InputError(f"There is no column {wanted!r} to use as {role}. The columns are: {listing(columns)}.")


def choose_columns(
    guessed: dict[str, str], options: Options, roles: Sequence[str], columns: Sequence[str]
) -> dict[str, str]:
    """The column of each role. A column that the user gives a role loses the one that was guessed for it."""
    asked = {role: wanted for role in roles if (wanted := getattr(options, role)) is not None}
    chosen = {role: find_column(role, wanted, columns) for role, wanted in asked.items() if wanted is not False}
    kept = {role: column for role, column in guessed.items() if role not in asked and column not in chosen.values()}
    return kept | chosen


def listing(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(name[:40] for name in names[:most]) or "none"
    return shown + f" and {len(names) - most:,} more" * (len(names) > most)
