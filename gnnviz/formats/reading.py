"""Which reader each file needs, and how several files make one graph."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats import tu
from gnnviz.formats.arrays import read_npz
from gnnviz.formats.assemble import Reading, assemble
from gnnviz.formats.edge_list import find_header, read_edge_table
from gnnviz.formats.files import File, unpack
from gnnviz.formats.gml import read_gml
from gnnviz.formats.json_graphs import read_json
from gnnviz.formats.matrix_market import read_matrix_market
from gnnviz.formats.matrix_table import read_matrix_table
from gnnviz.formats.node_table import NODE_FILE, describes_nodes
from gnnviz.formats.options import Options, listing
from gnnviz.formats.pajek import read_pajek
from gnnviz.formats.spreadsheet import pick_sheet, read_sheets
from gnnviz.formats.tables import Doubt, NodeTable, Tables
from gnnviz.formats.text_table import BRACKETED, TextTable, read_table
from gnnviz.formats.xml_graphs import read_xml

Piece = Tables | NodeTable | TextTable
# Text is known by how it opens, so that pasted text needs no name.
_OPENINGS = [
    (read_xml, (".graphml", ".gexf", ".xml"), r"\A\s*<(\?xml|graphml|gexf|!--|!doctype)"),
    (read_json, (".json", ".cyjs"), r'\A\s*(\{\s*"|\[\s*[\[{])'),
    (read_pajek, (".paj",), r"^[ \t]*\*vertices\s+\d"),
    (read_gml, (".gml",), r"^[ \t]*graph\s*\[\s*\w+\s"),
]
_UNREAD = {".xls", ".ods", ".pkl", ".pickle", ".gpickle", ".pt", ".pth", ".npy", ".mat", ".tar", ".tgz", ".bz2", ".dot"}


class NoEdgesError(InputError):
    """The files describe nodes alone, so they may belong with a graph that came earlier."""


def read_files(files: Sequence[File], node_files: Sequence[File] = (), options: Options | None = None) -> Reading:
    """One graph from files that belong together. `node_files` are known to be node tables."""
    options = options or Options()
    tables, extras = read_edges(files, options)
    return assemble(tables, options, title_of(files, extras), [*extras, *read_nodes(node_files)])


def title_of(files: Sequence[File], extras: Sequence[TextTable | NodeTable] = ()) -> str:
    """Named after the edges, where there is a choice. `extras` are the node tables among the files."""
    of_nodes = {table.name for table in extras if isinstance(table, TextTable)}
    return listing(
        sorted((file.name for file in files), key=lambda name: name in of_nodes or bool(NODE_FILE.search(name))), 1
    )


def read_edges(files: Sequence[File], options: Options) -> tuple[Tables, list[TextTable | NodeTable]]:
    """The edges that the files hold, and any node tables among them."""
    unpacked = unpack(files)
    if not unpacked:
        raise InputError("There is no file to read here.")
    if any(file.name.lower().endswith(tu.MARKER) for file in unpacked):
        return tu.read_set(unpacked), []
    notes: list[str] = []
    pieces = [piece for file in unpacked for piece in _pieces(file, options, notes)]
    graphs: list[Tables] = []
    extras: list[TextTable | NodeTable] = []
    grids = [piece for piece in pieces if isinstance(piece, TextTable)]
    for piece in pieces:
        if isinstance(piece, Tables):
            graphs.append(piece)
        elif isinstance(piece, NodeTable) or (
            describes_nodes(piece, grids) if pieces[1:] else _is_plainly_nodes(piece, options)
        ):
            extras.append(piece)
        else:
            graphs.append(read_cells(piece, options))
    if not graphs:
        raise NoEdgesError(
            f"{title_of(files)} describes nodes but no edges. Give it with the edges, or set the layout."
        )
    tables = graphs[0] if len(graphs) == 1 else _end_to_end(graphs, title_of(unpacked))
    tables.notes += notes
    return tables, extras


def read_nodes(files: Iterable[File]) -> list[TextTable | NodeTable]:
    tables: list[TextTable | NodeTable] = []
    for file in unpack(files):
        if file.suffix == ".xlsx":
            sheets = read_sheets(file)
            tables.append(next(filter(describes_nodes, sheets), sheets[0]))
        elif isinstance(piece := _pieces(file, Options(), [])[0], Tables):
            raise InputError(f"{file.name} is a whole graph, not a table of nodes.")
        else:
            tables.append(piece)
    return tables


def read_cells(table: TextTable, options: Options) -> Tables:
    """A grid of cells as a matrix or as a list of edges."""
    listed = options.layout == "edges" or (
        options.layout is None and (options.source is not None or find_header(table, options) is not None)
    )
    tables = (None if listed else read_matrix_table(table, options)) or read_edge_table(table, options)
    return replace(tables, sheets=table.sheets)


def _is_plainly_nodes(table: TextTable, options: Options) -> bool:
    """A file that comes alone is taken for edges, unless its first column is headed "id" and never repeats."""
    if options.layout or options.source is not None:
        return False
    first = table.cells[0]
    headed = first.iloc[0].lower() == "id" and first.is_unique and not first.iloc[1:].isin(table.cells.iloc[0]).any()
    return table.name.lower().endswith(".content") or (
        headed and find_header(table, options) is None and not _all_marks(table)
    )


def _all_marks(table: TextTable) -> bool:
    return table.cells.shape[1] > 2 and bool(table.cells.iloc[1:, 1:].isin(["0", "1", ""]).all(axis=None))


def _pieces(file: File, options: Options, notes: list[str]) -> Sequence[Piece]:
    if not file.content or file.content.isspace():
        raise InputError(f"{file.name} is empty.")
    if file.suffix in _UNREAD:
        raise InputError(f"{file.suffix} files are not supported. Save the graph as CSV, xlsx, GraphML or npz.")
    if file.suffix == ".npz":
        return [read_npz(file, options)]
    if file.suffix == ".xlsx":
        return _useful_sheets(read_sheets(file), options, notes)
    opening = file.content[:20_000].decode("utf-8-sig", "ignore").replace("\r", "\n")
    if re.match(r"\s*%+\s*matrixmarket", opening, re.IGNORECASE):
        return [read_matrix_market(file, options)]
    if file.suffix == ".mtx":
        raise InputError(f"{file.name} lacks its %%MatrixMarket line. If it is a plain edge list, rename it to .txt.")
    if BRACKETED.match(opening) and file.suffix != ".json":
        return [read_table(file)]
    for reader, suffixes, pattern in _OPENINGS:
        if file.suffix in suffixes or re.search(pattern, opening, re.IGNORECASE | re.MULTILINE):
            return [reader(file)]
    return [read_table(file)]


def _useful_sheets(sheets: list[TextTable], options: Options, notes: list[str]) -> list[TextTable]:
    """One sheet of edges, and one of nodes if there is one."""
    if options.sheet is not None:
        edges = pick_sheet(sheets, options.sheet)
    else:
        edges = min(
            sheets,
            key=lambda sheet: (
                find_header(sheet, options) is None,
                sheet.cells.shape[1] < 2,
                describes_nodes(sheet, sheets),
            ),
        )
    used = [edges, *[sheet for sheet in sheets if sheet is not edges and describes_nodes(sheet, [edges])][:1]]
    if unused := [sheet.name for sheet in sheets if sheet.name not in [table.name for table in used]]:
        notes.append(Doubt(f"The edges are from the sheet “{edges.name}”. Sheets not read: {listing(unused)}."))
    return used


def _end_to_end(graphs: list[Tables], title: str) -> Tables:
    """Tables with the same columns, such as training and test triples, are parts of one list."""
    first = graphs[0]
    for other in graphs:
        same = (list(other.edges), other.roles, other.directed) == (list(first.edges), first.roles, first.directed)
        if other.nodes or other.mutual is not None or not same:
            raise InputError(
                f"{title}: these are several graphs, or tables with different columns. Give one at a time."
            )
    edges = pd.concat([tables.edges for tables in graphs])
    edges.index = np.concatenate([tables.edges.index for tables in graphs])
    return replace(first, edges=edges, notes=[f"The edges of {len(graphs)} files are joined."])
