"""What every reader hands over: a table of edges, and what is known of the nodes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.cells import as_text, distinct_names
from gnnviz.formats.headings import edge_roles
from gnnviz.formats.limits import require_within


class Doubt(str):
    """A note that deserves a second look. Python raises it as a warning."""


@dataclass
class NodeTable:
    """`columns` holds text, empty where missing, and is indexed by node id. `vectors` has the same rows."""

    columns: pd.DataFrame
    vectors: sp.csr_array | None = None
    roles: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, ids: Iterable[object], columns: Mapping[str, Any] | None = None, **more: Any) -> NodeTable:
        return cls(pd.DataFrame(columns, index=pd.Index(list(map(str, ids)), dtype=object), dtype=object), **more)


@dataclass
class Tables:
    """`edges` is indexed by `unit`. Its ends are ids as text, or whole numbers that are rows of `nodes`.

    `directed` is what the file states; where it mixes both kinds, `mutual` marks the undirected edges.
    `parts` are fields of the Graph that need no interpreting.
    """

    kind: str
    edges: pd.DataFrame
    roles: dict[str, str]
    nodes: NodeTable | None = None
    directed: bool | None = None
    mutual: np.ndarray | None = None
    bipartite: bool = False
    unit: str = "Edge"
    notes: list[str] = field(default_factory=list)
    sheets: Sequence[str] = ()
    parts: dict[str, Any] = field(default_factory=dict)

    def state_directions(self, arrows: Sequence[bool] | np.ndarray) -> Tables:
        """For formats in which each edge says whether it is directed."""
        arrows = np.asarray(arrows, dtype=bool)
        if len(arrows):
            self.directed = bool(arrows.any())
            self.mutual = ~arrows if arrows.any() and not arrows.all() else None
        return self


def from_positions(kind: str, ends: Any, nodes: NodeTable, directed: bool | None = None, **columns: Any) -> Tables:
    """`ends` is a row of sources and a row of targets. `columns` may give a weight, a relation and a time."""
    ends, count = np.asarray(ends), len(nodes.columns)
    require_within("edges", ends.shape[1])
    if ends.size and not 0 <= ends.min() <= ends.max() < count:
        raise InputError(f"Some edges name nodes outside the {count:,} that there are.")
    if (ends != (whole := ends.astype(np.int64))).any():
        raise InputError("The ends of the edges must be whole numbers.")
    given = {role: values for role, values in columns.items() if values is not None}
    edges = pd.DataFrame({"source": whole[0], "target": whole[1], **given}, index=pd.RangeIndex(1, ends.shape[1] + 1))
    return Tables(kind, edges, {role: role for role in edges}, nodes, directed)


def from_attributes(
    kind: str,
    nodes: Sequence[tuple[object, Mapping[Any, Any]]],
    edges: Sequence[tuple[object, object, Mapping[Any, Any]]],
    directed: bool | None,
) -> Tables:
    """For formats in which nodes and edges carry dictionaries, as NetworkX's do."""
    require_within("nodes", len(nodes))
    require_within("edges", len(edges))
    table = NodeTable.of((as_text(node) for node, _ in nodes), _columns([data for _, data in nodes]))
    if (repeated := table.columns.index.duplicated()).any():
        raise InputError(f"Two nodes have the id “{table.columns.index[repeated][0]}”.")
    columns = _columns([data for *_, data in edges])
    headings = distinct_names(["source", "target", *columns])
    cells = [[as_text(edge[0]) for edge in edges], [as_text(edge[1]) for edge in edges], *columns.values()]
    frame = pd.DataFrame(dict(zip(headings, cells, strict=True)), pd.RangeIndex(1, len(edges) + 1), dtype=object)
    return Tables(kind, frame, edge_roles(headings), table if nodes else None, directed)


def _columns(rows: Sequence[Mapping[Any, Any]]) -> dict[str, list[str]]:
    keys = dict.fromkeys(key for row in rows for key in row)
    require_within("cells", len(keys) * len(rows))
    return {str(key): [as_text(row.get(key)).strip() for row in rows] for key in keys}
