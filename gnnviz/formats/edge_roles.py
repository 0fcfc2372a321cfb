"""The edge columns that give ends, weights, relations and times."""

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.cells import categories, numbers, times, without_decimals
from gnnviz.formats.limits import require_within
from gnnviz.formats.options import EDGE_ROLES, Options, choose_columns, listing
from gnnviz.formats.tables import Doubt, NodeTable, Tables
from gnnviz.graphs.graph import Records

_SKIP_HINT = " Correct it, or skip bad rows."


def edge_columns(tables: Tables, options: Options) -> dict[str, str]:
    edges = tables.edges
    guessed = {role: name for role, name in tables.roles.items() if role in EDGE_ROLES[:2] or _is_filled(edges[name])}
    roles = choose_columns(guessed, options, EDGE_ROLES, list(edges.columns))
    # Choosing the target's column as the source swaps the two.
    for end, other in (("source", "target"), ("target", "source")):
        if end not in roles and guessed.get(other) not in (None, *roles.values()):
            roles[end] = guessed[other]
    if len({roles.get("source"), roles.get("target")} - {None}) < 2:
        raise InputError("The source and the target must be two different columns.")
    if tables.nodes and {roles["source"], roles["target"]} != {guessed["source"], guessed["target"]}:
        raise InputError("This format states the ends of its edges. They can only be swapped.")
    return roles


def _is_filled(cells: pd.Series) -> bool:
    return bool(len(cells) and (cells.dtype.kind in "biuf" or cells.iloc[0] != "" or (cells != "").any()))


def read_records(
    tables: Tables, roles: dict[str, str], options: Options, notes: list[str]
) -> tuple[Records, NodeTable, np.ndarray]:
    """The usable rows, the nodes that they are numbered by, and which rows those were."""
    edges = tables.edges
    ends = edges[[roles["source"], roles["target"]]].to_numpy()
    bad = np.zeros(len(edges), bool) if ends.dtype.kind == "i" else (ends == "").any(axis=1)
    if bad.any() and not options.skip_bad_rows:
        raise InputError(f"{tables.unit} {edges.index[bad][0]} needs both a source and a target.{_SKIP_HINT}")
    weights = None
    if "weight" in roles:
        weights = _weights(edges[roles["weight"]], tables.unit, options.skip_bad_rows)
        bad |= np.isnan(weights)
    if bad.any():
        notes.append(Doubt(f"Bad rows skipped: {bad.sum():,} ({listing([*map(str, edges.index[bad])], 5)})."))
        edges, ends, weights = edges[~bad], ends[~bad], None if weights is None else weights[~bad]
    relations = categories(edges[roles["relation"]].astype(str), "Relation ") if "relation" in roles else None
    moments = None
    try:
        moments = times(edges[roles["time"]], options.day_first) if "time" in roles else None
    except InputError as problem:
        if options.time is not None:
            raise
        notes.append(Doubt(f"{problem} The column “{roles.pop('time')}” is not used."))
    if unused := [name for name in edges if name not in roles.values() and _is_filled(edges[name])]:
        notes.append(f"Edge columns not used: {listing(unused)}.")
    bipartite = tables.bipartite if options.bipartite is None else options.bipartite
    if ends.dtype.kind == "i" and tables.nodes:
        codes, nodes = ends, tables.nodes
    elif bipartite and not tables.nodes:
        codes, nodes = _number_sides(ends, (roles["source"], roles["target"]), notes)
    else:
        codes, ids = _number_nodes(ends, edges.index if tables.unit == "Line" else None, exact=bool(tables.nodes))
        nodes = NodeTable.of(ids)
    return Records(codes, weights, relations, moments), nodes, ~bad


def _weights(cells: pd.Series, unit: str, skip_bad_rows: bool) -> np.ndarray:
    weights = numbers(cells, "the weight")
    if unit != "Line" and cells.dtype.kind == "O":  # an attribute may be left out, unlike a cell
        weights[(cells == "").to_numpy()] = 1
    if (bad := np.isnan(weights)).any() and not skip_bad_rows:
        cell = cells[bad].iloc[0]
        fault = f"“{cell}” is not a number" if cell else "is missing"
        raise InputError(f"{unit} {cells.index[bad][0]}: the weight {fault}.{_SKIP_HINT}")
    return weights


def _number_nodes(
    ends: np.ndarray, lines: pd.Index | None = None, exact: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes are in order of appearance, or by value when every name is a whole number."""
    codes, names = pd.factorize(ends.ravel())
    require_within("nodes", len(names))
    joined = "".join(names)
    if lines is not None and "\n" in joined:
        line = lines[np.array(["\n" in name for name in names])[codes].argmax() // 2]
        raise InputError(f"A name on line {line} runs over several lines. Check its quotation marks.")
    if not exact and not joined.isdecimal():
        merged, names = pd.factorize(without_decimals(names))
        codes = merged[codes]
    if all(name.isdecimal() and len(name) < 19 for name in names):
        order = np.argsort([int(name) for name in names], kind="stable")
        codes, names = np.argsort(order)[codes], names[order]
    return codes.reshape(ends.shape), names


def _number_sides(ends: np.ndarray, headings: tuple[str, str], notes: list[str]) -> tuple[np.ndarray, NodeTable]:
    sides = ("left", "right") if headings[0].startswith("Column ") else headings
    (sources, left), (targets, right) = _number_nodes(ends[:, 0]), _number_nodes(ends[:, 1])
    if not set(left).isdisjoint(right):
        left, right = f"{sides[0]} " + left, f"{sides[1]} " + right
        notes.append(f"The two sides are numbered separately, and named {sides[0]} and {sides[1]}.")
    kinds = {"side": [sides[0]] * len(left) + [sides[1]] * len(right)}
    return np.column_stack([sources, targets + len(left)]), NodeTable.of([*left, *right], kinds, roles={"type": "side"})
