"""Tables that describe nodes, and joining them to the nodes that the edges name."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.cells import distinct_names, gaps, numbers, without_decimals
from gnnviz.formats.edge_list import HEADER_SEARCH_LINES, SAMPLE_ROWS, find_header, under_header
from gnnviz.formats.headings import TOTAL, node_roles
from gnnviz.formats.limits import require_within
from gnnviz.formats.options import Options, find_column, listing
from gnnviz.formats.tables import Doubt, NodeTable
from gnnviz.formats.text_table import TextTable

NODE_FILE = re.compile(r"node|vertex|vertices|label|target|feat|attr|\.content$", re.IGNORECASE)
MOST_ID_CANDIDATES = 12


def describes_nodes(table: TextTable, beside: Iterable[TextTable] = ()) -> bool:
    """By its headings or its name, or else because it lists the nodes of a table that came `beside` it."""
    if find_header(table, Options()) is not None or re.search(r"edge|link", table.name, re.IGNORECASE):
        return False
    if NODE_FILE.search(table.name) or "id" in node_roles(table.cells.iloc[_first_full_row(table)]):
        return True
    return any(_lists_ends(table, other) for other in beside if other is not table)


def _lists_ends(table: TextTable, edges: TextTable) -> bool:
    """Whether one of its columns never repeats, and holds most of two columns of `edges`."""
    cells, others = (one.cells.iloc[_first_full_row(one) :] for one in (table, edges))
    top, ends = cells.iloc[0], others.iloc[1:SAMPLE_ROWS, :MOST_ID_CANDIDATES]
    # The edges of a tree never repeat a source either. But parts of one list are as wide, and open alike or on a node.
    opens_on_node = top.isin([*cells[0].iloc[1:SAMPLE_ROWS], *ends.to_numpy().ravel()]).any()
    if cells.shape[1] == others.shape[1] and (opens_on_node or list(top) == list(others.iloc[0])):
        return False
    named = [pd.Index(without_decimals(column)) for column in ends.to_numpy().T]
    lists = (column for column in cells.iloc[1:, :MOST_ID_CANDIDATES].to_numpy().T if pd.Index(column).is_unique)
    return any(sum(end.isin(ids).sum() > len(end) / 2 for end in named) > 1 for ids in map(without_decimals, lists))


def read_node_table(table: TextTable, known: pd.Index, options: Options) -> NodeTable:
    """`known` are the ids met so far. They tell which column holds the ids, and whether line 1 is a header."""
    if table.name.lower().endswith(".content"):
        return _read_content(table)
    place = _first_full_row(table)
    top = table.cells.iloc[place].tolist()
    if "id" not in node_roles(top) and (top[0] in known or top[0].isdecimal()):
        rows = table.cells.iloc[place:].set_axis(distinct_names([""] * len(top)), axis=1)
    else:
        rows = under_header(table, place)
    if rows.empty:
        raise InputError(f"{table.name} has a header but no nodes.")
    require_within("nodes", len(rows))
    column = find_column("id", options.id, list(rows.columns)) if options.id else _id_column(rows, known)
    if TOTAL.fullmatch(last := rows[column].iloc[-1]) and last not in known and len(rows) > 1:
        rows = rows.iloc[:-1]
    if (blank := rows[column] == "").any() and not options.skip_bad_rows:
        raise InputError(f"Line {blank.idxmax()} of {table.name} has no id. Give it one, or skip bad rows.")
    return NodeTable(_by_id(rows[~blank], column, table.name), roles={"id": column})


def _first_full_row(table: TextTable) -> int:
    """Titles above a header have fewer cells than the rows below it."""
    top = table.cells.iloc[: HEADER_SEARCH_LINES + 1]
    for place in range(len(top) - 1):
        if (top.iloc[place] != "").sum() > 1 and "id" in node_roles(top.iloc[place, :MOST_ID_CANDIDATES]):
            return place
    return int(((top != "").sum(axis=1) > 1).to_numpy().argmax())


def _id_column(rows: pd.DataFrame, known: pd.Index) -> str:
    """The column headed like an id, or else the first, unless another one clearly names more nodes."""
    headed = node_roles(rows.columns).get("id")
    usual = headed or rows.columns[0]
    # Beside a real id column, other numbers are measurements, and match only by chance.
    rivals = [name for name in rows.columns[:MOST_ID_CANDIDATES] if not headed or not rows[name].iloc[0].isdecimal()]
    rivals += [name for name in rows.columns if name.lower().endswith("id")]
    matches = {name: known.isin(without_decimals(pd.unique(rows[name].to_numpy()))).sum() for name in [usual, *rivals]}
    best = max(matches, key=lambda name: matches[name])
    return best if matches[best] > max(2 * matches[usual], min(len(rows), len(known)) / 2) else usual


def _by_id(rows: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    ids = pd.Index(without_decimals(rows[column].to_numpy()), dtype=object)
    if not ids.is_unique:
        kept = ~rows.duplicated().to_numpy()
        rows, ids = rows[kept], ids[kept]
        if (again := ids.duplicated()).any():
            raise InputError(f"Line {rows.index[again][0]} of {name} describes “{ids[again][0]}” again, differently.")
    return rows.set_axis(ids)


def _read_content(table: TextTable) -> NodeTable:
    """LINQS: an id, the features, and the class."""
    if table.cells.shape[1] < 2:
        raise InputError(f"Each line of {table.name} needs an id, its features and a class.")
    if (short := table.cells.iloc[:, -1] == "").any():
        raise InputError(f"Line {short.idxmax()} of {table.name} has fewer cells than the others.")
    rows = _by_id(table.cells.rename(columns={0: "id"}), "id", table.name)
    text = rows.iloc[:, 1:-1].to_numpy()
    values = numbers(text, "the feature")
    if (bad := np.isnan(values)).any() and not gaps(text[bad]).all():
        raise InputError(f"The feature “{text[bad][~gaps(text[bad])][0]}” in {table.name} is not a number.")
    vectors = sp.csr_array(values) if values.size else None
    return NodeTable.of(rows.index, {"class": rows.iloc[:, -1].to_numpy()}, vectors=vectors, roles={"label": "class"})


def match_notes(table: NodeTable, known: pd.Index, name: str) -> list[str]:
    """What a table leaves out or adds. Both at once suggest ids that are spelled differently."""
    ids = table.columns.index
    missing, added = known[~known.isin(ids)], ids[~ids.isin(known)]
    if len(known) and len(missing) == len(known):
        raise InputError(
            f"No id in {name} ({listing(list(ids[:3]))}) is a node of the graph ({listing(list(known[:3]))})."
        )
    if not len(missing):
        return []
    note = f"Nodes without a row in {name}: {listing(list(missing), 3)}."
    return [Doubt(f"{note} Its rows without an edge: {listing(list(added), 3)}.") if len(added) else note]


def join(tables: list[NodeTable], ids: pd.Index) -> NodeTable:
    """One table with a row for each of `ids`."""
    frames, blocks = [], []
    roles: dict[str, str] = {}
    for table in tables:
        row = table.columns.index.get_indexer(ids)
        require_within("cells", len(ids) * table.columns.shape[1])
        frames.append(table.columns.reindex(ids, fill_value=""))
        roles |= table.roles
        if table.vectors is not None:
            blank = sp.csr_array((1, table.vectors.shape[1]))
            blocks.append(sp.vstack([table.vectors, blank], format="csr")[row])
    columns = pd.concat(frames, axis=1) if frames else pd.DataFrame(index=ids)
    # A later table's column replaces an earlier one of the same name.
    columns = columns.loc[:, ~columns.columns.duplicated(keep="last")]
    return NodeTable(columns, sp.csr_array(sp.hstack(blocks)) if blocks else None, roles)
