"""A graph as GraphML."""

import io
import re
from collections.abc import Iterator

import networkx as nx
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.workspace.tables import edge_table, feature_headings, node_table

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def graph_as_graphml(graph: Graph) -> bytes:
    """Features default to 0, so only the others are written."""
    kinds = (nx.MultiGraph, nx.MultiDiGraph) if graph.records else (nx.Graph, nx.DiGraph)
    headings, network = feature_headings(graph), kinds[graph.directed]()
    nodes, edges = node_table(graph), edge_table(graph)
    if any(_NOT_IN_XML.search(text) for text in (*nodes.to_numpy().ravel(), *headings, *edges.get("relation", ()))):
        raise InputError("A name holds a control character, which GraphML cannot. Export CSV instead.")
    network.add_nodes_from((row.pop("id"), _given(row)) for row in _rows(nodes))
    if graph.labels:  # beside a split, even an empty one, a label is read as a class
        network.nodes[graph.names[0]].setdefault("split", "")
    if graph.features is not None:
        network.graph["node_default"] = dict.fromkeys(headings, 0.0)
        network.nodes[graph.names[0]].update(network.graph["node_default"])  # declares every key, in order
        cells = graph.features.tocoo()
        for node, column, value in zip(cells.row, cells.col, cells.data.astype(float).tolist(), strict=True):
            network.nodes[graph.names[node]][headings[column]] = value
    network.add_edges_from((row.pop("source"), row.pop("target"), _given(row)) for row in _rows(edges))
    for number, (*_, attributes) in enumerate(network.edges(data=True)):
        attributes["id"] = f"e{number}"  # NetworkX would repeat its multigraph keys as ids
    nx.write_graphml_xml(network, target := io.BytesIO(), edge_id_from_attribute="id")
    return target.getvalue()


def _rows(table: pd.DataFrame) -> Iterator[dict[str, object]]:
    """As `to_dict("records")`, which is many times slower on text."""
    names = list(table)
    return (dict(zip(names, row, strict=True)) for row in zip(*(table[name].tolist() for name in names), strict=True))


def _given(row: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in row.items() if value != "" and not pd.isna(value)}
