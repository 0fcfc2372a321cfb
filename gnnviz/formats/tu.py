"""Sets of graphs in the TUDataset layout (Morris et al., 2020)."""

import io
import warnings
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.assemble import assemble
from gnnviz.formats.files import File, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.options import Options
from gnnviz.formats.tables import NodeTable, Tables, from_positions
from gnnviz.graphs.graph import Graph, Labels, Members

MARKER = "_graph_indicator.txt"


def file_names(name: str) -> list[str]:
    return [f"{name}_{part}.txt" for part in ("A", "graph_indicator", "graph_labels", "node_labels")]


def read(folder: Path, name: str) -> Graph:
    tables = read_set([File.at(folder / file) for file in file_names(name)])
    return assemble(tables, Options(directed=False), name).graph


def read_set(files: list[File]) -> Tables:
    """Features are the one-hot node labels, and then the node attributes. The first graph attribute is the target."""
    by_name = {file.name.lower(): file for file in files}
    stem, *others = (file.name[: -len(MARKER)] for file in files if file.name.lower().endswith(MARKER))
    if others:
        raise InputError(f"There are several sets of graphs here, {stem} and {others[0]}. Give one at a time.")

    def part(name: str, rows: int | None = None, dtype: type = int) -> np.ndarray | None:
        if (file := by_name.get(f"{stem}_{name}.txt".lower())) is None:
            return None
        require_within("lines", file.content.count(b"\n"))
        with parsing(file.name, "a table of numbers"), warnings.catch_warnings(action="ignore"):
            values: np.ndarray = np.loadtxt(io.StringIO(file.text().replace(",", " ")), dtype=dtype, ndmin=2)
        if rows is not None and len(values) != rows:
            raise InputError(f"{file.name} has {len(values):,} lines where {rows:,} are expected.")
        return values

    edges, owner = part("A"), part("graph_indicator")
    if edges is None or owner is None or edges.shape[1] != 2 or not owner.size:
        raise InputError(f"A set of graphs needs {stem}_A.txt, with two nodes a line, and {stem}{MARKER}.")
    require_within("nodes", count := len(owner))
    graphs, starts = np.unique(owner := owner[:, 0], return_index=True)
    if (np.diff(owner) < 0).any():
        raise InputError(f"{stem}{MARKER} must list the nodes graph by graph.")
    nodes, relations = NodeTable.of(range(count)), part("edge_labels", len(edges))
    tables = from_positions(
        "Set of graphs (TU)", edges.T - 1, nodes, relation=None if relations is None else relations[:, 0]
    )
    if (owner[edges[:, 0] - 1] != owner[edges[:, 1] - 1]).any():
        raise InputError(f"An edge in {stem}_A.txt joins two different graphs.")
    blocks = []
    if (types := part("node_labels", count)) is not None:
        distinct, code = np.unique(types[:, 0], return_inverse=True)
        blocks.append(sp.csr_array((np.ones(count), (np.arange(count), code))))
        tables.parts["labels"] = Labels(code, tuple(f"Type {value}" for value in distinct))
    if (attributes := part("node_attributes", count, float)) is not None:
        blocks.append(sp.csr_array(attributes))
    nodes.vectors = sp.csr_array(sp.hstack(blocks)) if blocks else None
    classes = part("graph_labels", len(graphs))
    labels = Labels.unknown(len(graphs)) if classes is None else Labels.encode(classes[:, 0])
    numbers = part("graph_attributes", len(graphs), float)
    tables.parts["members"] = Members(np.r_[starts, count], labels, None if numbers is None else numbers[:, 0])
    return tables
