"""Edge tables: one edge, event or triple a line, with or without a header."""

import re

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.cells import DATE, distinct_names, numbers
from gnnviz.formats.headings import edge_roles, names_two_sides, plain
from gnnviz.formats.options import Options, listing
from gnnviz.formats.tables import Tables
from gnnviz.formats.text_table import DELIMITERS, TextTable

HEADER_SEARCH_LINES = 10
SAMPLE_ROWS = 2000
EARLIEST_TIMESTAMP = 1e8
_TWINS = re.compile(r"(\D+)[1a] \1[2b]")


def find_header(table: TextTable, options: Options) -> int | None:
    """The place of the row that heads a source and a target column."""
    named = {end.casefold() for end in (options.source, options.target) if isinstance(end, str)}
    for place in range(0 if options.header is False else min(HEADER_SEARCH_LINES, len(table.cells))):
        row = table.cells.iloc[place].tolist()
        if {"source", "target"} <= edge_roles(row).keys() or (named and named <= set(map(str.casefold, row))):
            return None if not named and _numbered_twins(table.cells, place) else place
    return None


def _numbered_twins(cells: pd.DataFrame, place: int) -> bool | None:
    """For a row that opens like "node1, node2": are there nodes named like that, so that it is an edge too?"""
    twins = _TWINS.fullmatch(" ".join(map(plain, cells.iloc[place, :2])))
    below = cells.iloc[place + 1 : SAMPLE_ROWS, :2].to_numpy().ravel()
    return twins and any(re.fullmatch(rf"{twins[1]}(\d+|[a-z])", plain(name)) for name in below)


def read_edge_table(table: TextTable, options: Options) -> Tables:
    if table.cells.shape[1] < 2:
        raise InputError(f"{table.name} has one column. An edge list needs two: source and target.")
    place = find_header(table, options)
    if place is None:
        rows, roles = _columns_by_position(table, options)
    else:
        rows = under_header(table, place, options.skip_bad_rows)
        roles = edge_roles(rows.columns)
    if rows.empty and not {"source", "target"} <= roles.keys():  # with them, a node table may still make a graph
        raise InputError(f"{table.name} has a header but no edges.")
    kind = "Edge table" + (f", separated by {DELIMITERS[table.delimiter]}" if table.delimiter else "")
    tables = Tables(kind, rows, roles, unit="Line")
    headed = not table.cells.iloc[:HEADER_SEARCH_LINES].isin(rows.columns).sum(axis=1).lt(2).all()
    if len(rows) and (skipped := rows.index[-1] - len(rows) - headed) > 0:
        tables.notes.append(f"Blank, comment and title lines skipped: {skipped:,}.")
    tables.bipartite = {"source", "target"} <= roles.keys() and names_two_sides(roles)
    _read_comments(table, tables)
    _read_gephi_types(tables)
    if table.name.lower().endswith(".cites") and place is None:
        roles["source"], roles["target"] = roles["target"], roles["source"]
        tables.notes.append("A .cites file names the cited paper first, so edges run from column 2 to column 1.")
    return tables


def under_header(table: TextTable, place: int, skip_bad_rows: bool = False) -> pd.DataFrame:
    """The rows below the header at `place`, with its cells as their column names."""
    headings, rows = table.cells.iloc[place].to_numpy(), table.cells.iloc[place + 1 :]
    width = np.flatnonzero(headings != "")[-1] + 1
    spill = (rows.iloc[:, width:] != "").any(axis=1)
    if spill.any() and not skip_bad_rows:
        raise InputError(f"Line {spill.idxmax()} has more cells than the header. Quote names with commas.")
    elif spill.any():
        rows = rows.copy()
        rows.loc[spill] = ""  # to be counted among the bad rows
    if (repeats := rows[width - 1] == headings[width - 1]).any():  # files that were joined end to end
        rows = rows[~(repeats & (rows == headings).all(axis=1))]
    return rows.iloc[:, :width].set_axis(distinct_names(headings[:width]), axis=1)


def without_titles(cells: pd.DataFrame) -> pd.DataFrame:
    """A title is a first line that names no node, and has one cell, or a width of its own above numbered nodes."""
    top = cells.iloc[:SAMPLE_ROWS].to_numpy()
    widths, numbered = (top != "").sum(axis=1), ~np.isnan(numbers(top[:, :2])).any(axis=1)
    body = int(numbered.argmax())
    for place in range(min(HEADER_SEARCH_LINES, len(top) - 1)):
        word = top[place][top[place] != ""][0]
        odd = place < body and numbered[body:].all() and top[place, 0] and widths[place] not in widths[body:]
        if not (widths[place] == 1 or odd) or word.isdecimal() or word in top[place + 1 :, :2]:
            break
        cells = cells.iloc[1:]
    return cells.loc[:, (cells != "").any() | (cells.columns < 2)] if cells.shape[1] > widths[-1] else cells


def _columns_by_position(table: TextTable, options: Options) -> tuple[pd.DataFrame, dict[str, str]]:
    cells = without_titles(_without_hash_comments(table.cells))
    if cells.shape[1] > 2 and cells.iloc[0, 0].lower() in ("", "id") and cells.iloc[1:, 0].is_unique:  # row numbers
        cells, header = cells.iloc[:, 1:], True
    else:
        header = _starts_with_header(cells) if options.header is None else options.header
    if cells.shape[1] > 4 and not header and options.source is None and options.layout is None:
        raise InputError(
            f"There are {cells.shape[1]} columns. Head two “source” and “target”, or set the layout to edges."
        )
    rows = cells.iloc[int(header) :]
    if table.delimiter == " " and not options.skip_bad_rows and (words := (rows != "").sum(axis=1)).nunique() > 1:
        line = (words != words.mode()[0]).idxmax()
        raise InputError(f"Line {line} has a different number of words. Quote names that hold spaces, or use commas.")
    # SNAP and KONECT put their headings in the last comment.
    commented = re.split(r"[\s,;]+", table.comments[-1].strip("#% \t")) if table.comments else []
    if not header and len(commented) == rows.shape[1] and {"source", "target"} <= edge_roles(commented).keys():
        rows = rows.set_axis(distinct_names(commented), axis=1)
        return rows, _roles_by_content(rows, False) | edge_roles(rows.columns)
    rows = rows.set_axis(distinct_names(cells.iloc[0] if header else [""] * rows.shape[1]), axis=1)
    return rows, _roles_by_content(rows, header)


def _without_hash_comments(cells: pd.DataFrame) -> pd.DataFrame:
    """Among numbers, a line that starts with # holds no hashtag."""
    hashed = np.array([cell[:1] == "#" for cell in cells[0].to_numpy()])
    return cells[~hashed] if hashed.any() and not hashed.all() and cells[0][~hashed].str.isdecimal().all() else cells


def _starts_with_header(cells: pd.DataFrame) -> bool:
    """Decide for a first line whose words are not familiar headings."""
    first, rest = cells.iloc[0].tolist(), cells.iloc[1:]
    numeric = np.column_stack([~np.isnan(numbers(column)) for column in cells.iloc[:SAMPLE_ROWS, :8].to_numpy().T])
    words = [word for word, number in zip(first[:3], numeric[0], strict=False) if word and not number]
    if rest.empty or numeric[0, :2].all() or rest.isin(words).any(axis=None):
        return False
    if (
        (numeric[1:, :2].all(axis=0) & ~numeric[0, :2]).any()
        or edge_roles(first[2:])
        or "relation" in edge_roles(first)
    ):
        return True
    if _numbered_twins(cells, 0) is False:
        return True
    if numeric[0].any() or any(map(DATE.match, first)):
        return False
    if numeric[1:].all(axis=0).any() or not pd.Index(rest.iloc[:, :2].to_numpy().ravel()).is_unique:
        raise InputError(
            f"Line {cells.index[0]} ({first[0]}, {first[1]}) could be a header or an edge. "
            "Say which (“First line” in the app, header= in Python), or head the columns “source” and “target”."
        )
    return False


def _roles_by_content(rows: pd.DataFrame, header: bool) -> dict[str, str]:
    names, sample = list(rows.columns), rows.iloc[:: 1 + len(rows) // SAMPLE_ROWS]
    named = {role: name for role, name in edge_roles(names).items() if role not in ("source", "target")}
    if len(names) - len(named) < 2:
        if plain(named.get("weight", "")) == "weight":
            raise InputError(f"The columns {listing(names)} lack a source or a target.")
        named = {}
    if not header and len(names) > 2 and (place := _time_column(rows)) is not None:
        named["time"] = names[place]
    free = [name for name in names if name not in named.values()]
    source, target, *rest = _ends_first(free, sample) if header else free
    roles = {"source": source, "target": target} | named
    for name in rest if len(rows) else []:
        values = numbers(sample[name])
        numeric = np.mean(~np.isnan(values)) >= 0.5
        if name == rest[0] and "relation" not in roles and _is_triple(sample[source], sample[target], sample[name]):
            roles |= {"relation": target, "target": name}
        elif DATE.match(sample[name].iloc[0]) or (numeric and np.nanmin(values) >= EARLIEST_TIMESTAMP and not header):
            roles.setdefault("time", name)
        elif not header and name == rest[0]:
            if not numeric and (sample[name] == "").any() and sample[name].isin(sample[source]).any():
                raise InputError("The lines list different numbers of neighbours. Give one edge a line instead.")
            roles["weight" if numeric else "relation"] = name
        elif not header and numeric and "relation" in roles and np.nanmax(values) < 1000:
            roles["weight"] = name
    return roles


def _ends_first(names: list[str], sample: pd.DataFrame) -> list[str]:
    """A column of fractions, such as a score, gives way to a pair of headings such as “gene_a” and “gene_b”."""
    whole = [name for name in names if not np.nan_to_num(numbers(sample[name]) % 1).any()]
    if whole[:2] != names[:2] and len(whole) > 1 and _TWINS.fullmatch(" ".join(sorted(map(plain, whole[:2])))):
        return [*whole[:2], *(name for name in names if name not in whole[:2])]
    return names


def _time_column(rows: pd.DataFrame) -> int | None:
    """In a log, one column only ever rises: Unix times before the ends, or any clock after pairs that repeat."""
    top = rows.iloc[:SAMPLE_ROWS, :3]
    first, second, third = (numbers(top[name]) for name in top)
    if (np.diff(first) >= 0).all() and first.min() >= EARLIEST_TIMESTAMP > max(second.max(), third.max(), 0):
        return 0 if np.isin(second, third).any() else None
    rising = rows.shape[1] == 3 and (np.diff(third) >= 0).all() and len(np.unique(third)) > 20
    return 2 if rising and top.iloc[:, :2].duplicated().any() else None


def _is_triple(first: pd.Series, middle: pd.Series, last: pd.Series) -> bool:
    """Is the relation in the middle? Ends share names; failing that, the relation has the fewest values."""
    numeric = [np.mean(~np.isnan(numbers(column))) >= 0.5 for column in (first, middle, last)]
    if numeric[1] or DATE.match(last.iloc[0]):
        return False
    if numeric[2]:
        return bool(numeric[0] and last.isin(first).any())
    shared = last.isin(first).sum() - middle.isin(first).sum()
    return bool(shared > 0 if shared else middle.nunique() <= last.nunique() and not middle.isin(first).any())


def _read_comments(table: TextTable, tables: Tables) -> None:
    """SNAP says "Directed" even of graphs that list every edge both ways, so only "undirected" is believed."""
    konect = re.match(r"%\s*(sym|asym|bip)\b", table.comments[0], re.IGNORECASE) if table.comments else None
    if konect:
        tables.directed, tables.bipartite = konect[1].lower() == "asym", konect[1].lower() == "bip"
        if tables.edges.shape[1] == 4:
            tables.roles.setdefault("time", tables.edges.columns[3])
    elif any(re.match(r"[#%\s]*undirected\b", comment, re.IGNORECASE) for comment in table.comments[:20]):
        tables.directed = False


def _read_gephi_types(tables: Tables) -> None:
    for name in [name for name in tables.edges.columns if plain(name) in ("type", "direction")]:
        codes, words = pd.factorize(tables.edges[name].to_numpy())
        kinds = np.array([word.lower() for word in words], dtype=object)
        if set() < set(kinds) - {""} <= {"directed", "undirected", "mutual"}:
            tables.state_directions(((kinds == "directed") | ((kinds == "") & ("directed" in kinds)))[codes])
            others = edge_roles(tables.edges.columns.drop(name))
            tables.roles = {role: column for role, column in (others | tables.roles).items() if column != name}
            tables.roles |= {"direction": name}
