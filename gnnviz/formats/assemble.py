"""From any reader's tables to a Graph, with an account of what was understood."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.formats.cells import categories
from gnnviz.formats.edge_roles import edge_columns, read_records
from gnnviz.formats.limits import require_within
from gnnviz.formats.node_features import Features, read_features
from gnnviz.formats.node_roles import guess_roles, look_alikes, masks_as_split, read_classes, read_names, read_split
from gnnviz.formats.node_table import join, match_notes, read_node_table
from gnnviz.formats.options import NODE_ROLES, Options, choose_columns, listing
from gnnviz.formats.tables import Doubt, NodeTable, Tables
from gnnviz.formats.text_table import TextTable
from gnnviz.graphs.graph import Graph, Records
from gnnviz.graphs.statistics import neighbour_counts

SAMPLE_ROWS = 3


class Reading(NamedTuple):
    """A graph, and how its source was understood: in sentences, and as the column of each role.

    `edges` and `nodes` are the first rows of the two tables.
    """

    graph: Graph
    notes: Sequence[str] = ()
    kind: str = ""
    roles: dict[str, str] = {}  # noqa: RUF012
    edges: pd.DataFrame | None = None
    nodes: pd.DataFrame | None = None
    features: Sequence[str] = ()
    offered_features: Sequence[str] = ()
    sheets: Sequence[str] = ()


def assemble(tables: Tables, options: Options, title: str, extras: Sequence[TextTable | NodeTable] = ()) -> Reading:
    """`extras` are node tables that came apart from the edges."""
    notes = list(tables.notes)
    require_within("edges", len(tables.edges))
    roles = edge_columns(tables, options)
    records, numbered, kept = read_records(tables, roles, options, notes)
    if extras and "members" in tables.parts:
        raise InputError("A set of graphs in the TU layout takes no node table.")
    nodes = _gather_nodes(tables.nodes, numbered, extras, options, notes)
    ids = nodes.columns.index
    if not len(ids):
        raise InputError(f"{title} has no edges and no nodes.")
    records = records._replace(ends=ids.get_indexer(numbered.columns.index)[records.ends])
    nodes.columns = masks_as_split(nodes.columns)
    described = choose_columns(guess_roles(nodes), options, NODE_ROLES[1:], list(nodes.columns))
    described |= {role: name for role, name in nodes.roles.items() if role == "id"}
    parts, features = _describe_nodes(nodes, described, options, notes)
    names = read_names(ids, nodes.columns[described["names"]]) if "names" in described else ids.tolist()
    parts |= {"title": title, "records": records if records.relations or records.times is not None else None}
    mutual = None if tables.mutual is None else tables.mutual[kept]
    stated = False if tables.directed is None and "side" in numbered.columns else tables.directed
    graph, account = _connect(names, records, stated, mutual, options.directed, parts | tables.parts)
    if alike := look_alikes(graph.names):
        notes.append(f"Names that look alike, such as {alike}, are different nodes.")
    samples = tables.edges.head(SAMPLE_ROWS).copy(), nodes.columns.head(SAMPLE_ROWS).copy()
    notes = [*account, *_oddities(graph), *notes]
    return Reading(
        graph, notes, tables.kind, roles | described, *samples, features.columns, features.offered, tables.sheets
    )


def _gather_nodes(
    declared: NodeTable | None,
    numbered: NodeTable,
    extras: Sequence[TextTable | NodeTable],
    options: Options,
    notes: list[str],
) -> NodeTable:
    """Nodes keep the order of the first table that lists them."""
    linked = numbered.columns.index
    tables = [declared] if declared else []
    if declared and declared is not numbered and len(strangers := linked[~linked.isin(declared.columns.index)]):
        notes.append(Doubt(f"Edges name nodes that the file does not list, so they are added: {listing(strangers)}."))
    known = declared.columns.index.union(linked, sort=False) if declared else linked
    for extra in extras:
        table = read_node_table(extra, known, options) if isinstance(extra, TextTable) else extra
        notes += match_notes(table, known, extra.name if isinstance(extra, TextTable) else "the features")
        tables.append(table)
    # Bare lists of features come last: their order means nothing.
    ordering = sorted(tables, key=lambda table: table is not declared and table.columns.empty)
    ids = pd.Index(pd.unique(np.concatenate([table.columns.index for table in (*ordering, numbered)])), dtype=object)
    require_within("nodes", len(ids))
    return join([numbered] * (numbered is not declared) + tables, ids)


def _describe_nodes(
    nodes: NodeTable, roles: dict[str, str], options: Options, notes: list[str]
) -> tuple[dict[str, Any], Features]:
    columns = nodes.columns
    labels = read_classes(columns[roles["label"]], notes) if "label" in roles else None
    features = read_features(nodes, roles, labels, options, notes)
    if (
        labels is None
        and options.label is None
        and (worded := [n.split(" = ")[0] for n in features.names if " = " in n])
    ):
        notes.append(f"No column is the class yet. If “{worded[0]}” is, choose it as the label (Nodes tab, or label=).")
    parts = {
        "labels": labels,
        "features": features.matrix,
        "feature_names": features.names,
        "split": read_split(columns[roles["split"]]) if "split" in roles else None,
        "node_types": categories(columns[roles["type"]], "Type ") if "type" in roles else None,
    }
    return parts, features


def _connect(
    names: list[str],
    records: Records,
    stated: bool | None,
    mutual: np.ndarray | None,
    asked: bool | None,
    parts: dict[str, Any],
) -> tuple[Graph, list[str]]:
    """The graph, and sentences on its direction and on what was merged."""
    ends, weights = records.ends, records.weights
    if mutual is not None:
        back = np.flatnonzero(mutual & (ends[:, 0] != ends[:, 1]))
        ends, weights = np.vstack([ends, ends[back, ::-1]]), None if weights is None else np.r_[weights, weights[back]]
    graph = Graph.from_edges(names, ends, weights, directed=True, **parts)
    both_ways = not (graph.adjacency != graph.adjacency.T).nnz
    directed = next(choice for choice in (asked, stated, not both_ways) if choice is not None)
    if not directed and stated is False and not both_ways:
        # Between undirected edges, a–b and b–a are repeats, and not two directions.
        ends = np.sort(ends, axis=1)
        graph = Graph.from_edges(names, ends, weights, directed=True, **parts)
    if asked is not None:
        reason = "as you chose" + ("" if directed or both_ways else "; each pair keeps its stronger direction")
    elif stated is not None:
        reason = "as the source has it" + ("; its undirected edges run both ways" * (mutual is not None))
    else:
        reason = "since every edge is listed both ways" if both_ways else "since not every edge is listed both ways"
    notes = [f"{'Directed' if directed else 'Undirected'}, {reason}."]
    pairs = len(np.unique(ends[:, 0] * len(names) + ends[:, 1])) if weights is not None else graph.num_edges
    if repeats := len(ends) - pairs:
        notes.append(f"Repeated edges merged: {repeats:,}{', with their weights summed' * (weights is not None)}.")
    if zeros := pairs - graph.num_edges:
        notes.append(f"Edges left out because they weigh 0: {zeros:,}.")
    if directed:
        return graph, notes
    return replace(graph, directed=False) if both_ways else graph.undirected, notes


def _oddities(graph: Graph) -> list[str]:
    counts: dict[str, Any] = {
        "Self-loops": np.count_nonzero(graph.adjacency.diagonal()),
        "Isolated nodes": np.count_nonzero(neighbour_counts(graph) == 0),
        "Negative weights, which degrees count by their size": np.count_nonzero(graph.weights < 0),
    }
    if graph.records:
        counts["Events kept" if graph.records.times is not None else "Triples kept"] = len(graph.records.ends)
        counts["Relations"] = len(graph.records.relations.classes) if graph.records.relations else 0
    return [f"{what}: {count:,}." for what, count in counts.items() if count]
