"""One way in for every source of a graph."""

import os
import unicodedata
import warnings
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.assemble import Reading, assemble
from gnnviz.formats.benchmarks import BENCHMARKS, benchmark_in, load_benchmark
from gnnviz.formats.files import File, is_clutter, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.matrices import from_matrix
from gnnviz.formats.objects import from_dgl, from_frame, from_networkx, from_pyg
from gnnviz.formats.options import Options
from gnnviz.formats.reading import read_cells, read_edges, read_nodes, title_of
from gnnviz.formats.tables import Doubt, NodeTable, Tables
from gnnviz.formats.text_table import TextTable
from gnnviz.graphs.builtin import BUILT_IN, built_in
from gnnviz.graphs.graph import Graph

_PARTNERS = {".cites": ".content", ".content": ".cites"}


def load(source: Any = None, /, **options: Any) -> Graph:
    """Load a built-in or benchmark name, files, or a NetworkX, PyG, DGL, SciPy, NumPy or pandas object.

    Keywords are a generator's settings, or corrections to how the source is read: `nodes` (a node table),
    `directed`, `label`, `features` and the other fields of `Options`. What is doubtful is raised as a warning.

    >>> load("cycle", nodes=5).num_edges
    5
    """
    reading = preview(options.pop("source", None) if source is None else source, **options)
    for note in reading.notes:
        if isinstance(note, Doubt):
            warnings.warn(note, stacklevel=2)
    return reading.graph


def preview(source: Any, /, **options: Any) -> Reading:
    """As `load`, but with an account of what was understood.

    >>> preview(np.array([[0, 2], [2, 1]])).notes
    ['Undirected, since every edge is listed both ways.', 'Self-loops: 1.']
    """
    name = _plain(source) if isinstance(source, str) else None
    if name in BUILT_IN or name in BENCHMARKS or isinstance(source, Graph):
        directed = Options(options.pop("directed", None)).directed
        if name in BUILT_IN:
            return Reading(_with_direction(built_in(name, **options), directed))
        _require_options(options, "directed")
        return Reading(_with_direction(load_benchmark(name) if name else source, directed))
    if isinstance(source, str | os.PathLike) and (graph := benchmark_in(Path(source).expanduser())):
        return preview(graph, **options)
    _require_options(options, "nodes", *(field.name for field in fields(Options)))
    nodes = _node_tables(options.pop("nodes", None))
    chosen = Options(**options)
    if _is_paths(source):
        files = _files(source)
        tables, extras = read_edges(files, chosen)
        return assemble(tables, chosen, title_of(files, extras), [*extras, *nodes])
    if isinstance(source, nx.Graph):
        return _read_networkx(source, chosen, nodes)
    with parsing(f"This {type(source).__name__}", "a graph"):
        tables = _object_tables(source, chosen)
    return assemble(tables, chosen, tables.kind, nodes)


def _read_networkx(network: nx.Graph, options: Options, nodes: list[TextTable | NodeTable]) -> Reading:
    """Nodes keep their names, and attributes become the label or features only when they are asked for."""
    unasked = (
        {}
        if nodes
        else {role: False for role in ("names", "label", "split", "features") if getattr(options, role) is None}
    )
    title = str(network.name or "NetworkX graph")
    reading = assemble(from_networkx(network), replace(options, directed=None, **unasked), title, nodes)  # type: ignore[arg-type]
    return reading._replace(graph=_with_direction(reading.graph, options.directed))


def _object_tables(source: Any, options: Options) -> Tables:
    if isinstance(source, pd.DataFrame):
        return read_cells(from_frame(source, "The DataFrame"), options)
    if isinstance(source, np.ndarray) and source.ndim == 2 and options.layout == "edges":
        return read_cells(from_frame(pd.DataFrame(source), "The array"), options)
    if (sp.issparse(source) or isinstance(source, np.ndarray)) and source.ndim == 2:
        return from_matrix(source, layout=options.layout)
    if hasattr(source, "edge_stores") or hasattr(source, "edge_index"):
        return from_pyg(source)
    if hasattr(source, "ndata") and hasattr(source, "edges"):
        return from_dgl(source)
    raise InputError(
        f"Cannot load a {type(source).__name__}. Give a name, a path, a matrix, a DataFrame, "
        "or a NetworkX, PyG or DGL graph."
    )


def _node_tables(nodes: Any) -> list[TextTable | NodeTable]:
    if isinstance(nodes, pd.DataFrame):
        return [from_frame(nodes, "the node table")]
    if nodes is not None and not _is_paths(nodes):
        raise InputError(f"nodes must be a path, a list of paths or a DataFrame, not {type(nodes).__name__}.")
    return [] if nodes is None else read_nodes(File.at(Path(path).expanduser()) for path in _as_list(nodes))


def _as_list(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def _is_paths(source: Any) -> bool:
    return all(isinstance(item, str | os.PathLike) for item in _as_list(source))


def _files(source: Any) -> list[File]:
    """A folder stands for the files in it, and half of a .content and .cites pair for both."""
    paths = []
    for path in (Path(item).expanduser() for item in _as_list(source)):
        with parsing(str(path), "a file or a folder"):
            if not path.exists():
                raise InputError(f"{path} is neither a file nor one of: {', '.join([*BUILT_IN, *BENCHMARKS])}.")
            if path.is_dir():
                paths += sorted(item for item in path.iterdir() if item.is_file() and not is_clutter(item.name))
                continue
        paths.append(path)
        if path.suffix in _PARTNERS and (partner := path.with_suffix(_PARTNERS[path.suffix])).is_file():
            paths.append(partner)
    require_within("files", len(paths))
    require_within("bytes", sum(path.stat().st_size for path in set(paths)))
    return [File.at(path) for path in dict.fromkeys(paths)]


def _with_direction(graph: Graph, directed: bool | None) -> Graph:
    if directed is None:
        return graph
    return replace(graph, directed=True) if directed else graph.undirected


def _plain(name: str) -> str:
    """“Les Misérables” and “les_miserables” both become “les-miserables”."""
    return unicodedata.normalize("NFKD", name.lower()).replace("\u0301", "").replace("_", "-").replace(" ", "-")


def _require_options(options: dict[str, Any], *allowed: str) -> None:
    if unknown := options.keys() - set(allowed):
        raise InputError(f"{min(unknown)!r} does not apply to this source. It takes: {', '.join(allowed)}.")
