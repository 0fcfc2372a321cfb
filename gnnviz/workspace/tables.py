"""Graphs, matrices and results as tables."""

import io
import re
import zipfile
from collections.abc import Mapping
from csv import QUOTE_NONNUMERIC

import numpy as np
import pandas as pd

from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.errors import InputError
from gnnviz.formats.limits import LIMITS
from gnnviz.formats.text_table import FORMULA_AHEAD
from gnnviz.graphs.graph import Graph
from gnnviz.spectral.matrices import matrix

DENSE_UP_TO = 500
_FORMULA = re.compile(f"^{FORMULA_AHEAD}")


def csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    guarded = table.set_axis([_FORMULA.sub("'", str(name)) for name in table.columns], axis=1)
    for place in np.flatnonzero([not pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]):
        codes, cells = pd.factorize(table.iloc[:, place].astype(str), use_na_sentinel=False)
        guarded.isetitem(place, pd.Index([_FORMULA.sub("'", str(cell)) for cell in cells]).take(codes))
    return guarded.to_csv(index=False, quoting=QUOTE_NONNUMERIC).encode("utf-8-sig", "replace")


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def edge_table(graph: Graph) -> pd.DataFrame:
    """Every event or triple, if the graph has them."""
    ends, weights, relations, times = graph.records or (
        graph.edges,
        graph.weights if graph.weighted else None,
        None,
        None,
    )
    source, target = np.array(graph.names, dtype=object)[ends].T
    columns = {
        "source": source,
        "target": target,
        "weight": weights,
        "relation": relations and relations.words(),
        "time": times,
    }
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def node_table(graph: Graph) -> pd.DataFrame:
    """Without features. Even when empty, label and split are there: beside a split, a label is read as a class."""
    parts = {
        "label": graph.labels.words() if graph.labels else "",
        "split": graph.split.words(graph.num_nodes) if graph.split else "",
        "type": graph.node_types and graph.node_types.words(),
    }
    return pd.DataFrame({"id": graph.names} | {name: words for name, words in parts.items() if words is not None})


def feature_headings(graph: Graph) -> list[str]:
    """Marked, so that a reader takes none for a label or an id."""
    count = 0 if graph.features is None else graph.features.shape[1]
    return [f"feature:{name}" for name in graph.feature_names or range(count)]


def graph_as_csv(graph: Graph) -> bytes:
    """A zip of edges.csv, and nodes.csv."""
    nodes, headings = node_table(graph), feature_headings(graph)
    if graph.num_nodes * len(headings) > LIMITS["cells"]:
        raise InputError(f"The features would fill over {LIMITS['cells']:,} cells. Save a workspace instead.")
    if graph.features is not None:
        values = graph.features.toarray().astype(float)
        whole = (values == values.round()).all() and abs(values).max() < 2**53
        nodes = nodes.join(pd.DataFrame(values.astype(int) if whole else values, columns=headings))
    edges = edge_table(graph).assign(direction="Directed" if graph.directed else "Undirected")
    return zipped({"edges.csv": csv(edges), "nodes.csv": csv(nodes)})


def matrix_table(graph: Graph, kind: str) -> pd.DataFrame:
    """The whole grid for a small graph, and a row for each non-zero entry of a large one."""
    values, names = matrix(graph, kind), np.array(graph.names, dtype=object)
    if graph.num_nodes <= DENSE_UP_TO:
        table = pd.DataFrame(values.toarray(), columns=names)
        table.insert(0, "", names, allow_duplicates=True)
        return table
    cells = values.tocoo()
    return pd.DataFrame({"row": names[cells.row], "column": names[cells.col], "value": cells.data})


def embedding_table(run: AnyRun) -> pd.DataFrame:
    if isinstance(run, ProbedRun):
        values = run.embedding
    elif run.snapshot:
        values = run.snapshot.embedding
    else:
        raise InputError("This run has no embedding, because it never started.")
    items = {"graph": range(len(values))} if run.graph.members else {"id": run.graph.names}
    return pd.DataFrame(items).join(pd.DataFrame(values).add_prefix("x"))
