"""One matrix beside the graph, with the working of a chosen cell."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import drawn_nodes, is_large
from gnnviz.graphs.statistics import component_of
from gnnviz.spectral.matrices import degrees, matrix
from gnnviz.spectral.orders import row_order
from gnnviz.spectral.walks import pooled_power, power
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.inputs import Inputs, is_pair
from gnnviz.ui.matrices.cells import cell_panel
from gnnviz.ui.matrices.picture import matrix_panel, shaded
from gnnviz.ui.strokes import strokes

CELL, GROUPS, LISTED_COLUMNS = "cell", 128, 10_000


class Explanation(NamedTuple):
    title: str
    sentence: str
    formula: str


MATRICES = {
    "A": Explanation("Adjacency", "Row i, column j holds the weight of the edge from i to j.", r"A_{ij} = w_{i \to j}"),
    "D": Explanation(
        "Degree", "The diagonal holds the total weight of each node's edges.", r"D_{ii} = \sum_j |A_{ij}|"
    ),
    "L": Explanation("Laplacian", "Multiplying by it compares each node with its neighbours.", "L = D - A"),
    "L_sym": Explanation(
        "Symmetric Laplacian",
        "L scaled by degree on both sides, so that hubs do not dominate.",
        "L_{sym} = D^{-1/2} L D^{-1/2}",
    ),
    "L_rw": Explanation("Random-walk Laplacian", "Each node minus the mean of its neighbours.", "L_{rw} = D^{-1} L"),
    "P": Explanation(
        "GCN's operator",
        "What a GCN layer multiplies by: A with self-loops (Ã), scaled by degree.",
        r"P = \tilde D^{-1/2} \tilde A \tilde D^{-1/2}",
    ),
    "A^k": Explanation("Powers of A", "Row i, column j counts the walks of k steps from i to j.", r"A^k = A^{k-1} A"),
    "edge_index": Explanation(
        "edge_index",
        "How PyG stores A: a column of node numbers for each entry that is not zero.",
        r"\small \{(i, j) : A_{ij} \ne 0\}",
    ),
}
IN_DEGREE = Explanation(
    "In-degree", "The diagonal holds the total weight of the edges into each node.", r"D_{ii} = \sum_j |A_{ji}|"
)
_whole_order = lru_cache(maxsize=8)(row_order)


def ordered(graph: Graph, order: str, focus: int) -> np.ndarray:
    """The rows to draw, which are those of the nodes in the picture."""
    rows = _whole_order(graph, order)
    return rows[np.isin(rows, drawn_nodes(graph, focus))]


def explain(graph: Graph, kind: str) -> Explanation:
    if kind == "D" and graph.directed:
        return MATRICES[kind]._replace(title="Out-degree", sentence=IN_DEGREE.sentence.replace("into", "out of"))
    if kind == "A" and not graph.weighted:
        return MATRICES[kind]._replace(sentence="Row i, column j is 1 where an edge leads from i to j.")
    if kind == "A":
        return MATRICES[kind]._replace(title="Weighted adjacency (A or W)")
    return IN_DEGREE if kind == "D_in" else MATRICES[kind]


def cell_input(graph: Graph) -> Inputs:
    inputs = Inputs(graph)
    inputs.add(CELL, None, lambda cell: is_pair(cell, graph.num_nodes), of_graph=True)
    return inputs


def first_cell(graph: Graph, node: int, diagonal: bool) -> list[int]:
    """What is worked out until a cell is clicked: an edge of this node."""
    neighbours = [] if diagonal else graph.adjacency[[node]].indices
    return [node, int(neighbours[0]) if len(neighbours) else node]


def show_matrix(graph: Graph, kind: str, order: str, focus: int, steps: int = 1) -> None:
    inputs, fallback = cell_input(graph), first_cell(graph, focus, kind.startswith("D"))
    numbers = _edge_index(graph, focus) if kind == "edge_index" else _matrix(graph, kind, order, steps, focus)
    board = {
        "graph": panels.network(graph, graph.title, "Hover a node to light its row, column and edges."),
        "matrix": numbers | {"picks": CELL, "cell": fallback},
        "working": {"kind": "working"},
    }

    def describe(row: int, column: int) -> dict[str, Props]:
        edge = [(row, column)] * bool(graph.adjacency[row, column])
        marks = np.isin(np.arange(graph.num_nodes), (row, column)) * panels.RING
        return {
            "working": cell_panel(graph, kind, row, column, steps) | {"stamp": f"{row},{column}"},
            "graph": {"strokes": strokes((edge, colours.DIVERGING[-1], 0.3)), "marks": marks},
        }

    def feed(frame: int) -> Update:
        cell = inputs[CELL] or fallback
        return Update({"cell": Part(cell, lambda: describe(*cell))}, True)

    areas = ["graph matrix", "working matrix"]
    show_board("matrices", board, areas=areas, columns="1fr 1.15fr", rows="1fr auto", feed=feed, inputs=inputs)


def _matrix(graph: Graph, kind: str, order: str, steps: int, focus: int) -> Props:
    title, note, _ = explain(graph, kind)
    rows, symbol = ordered(graph, order, focus), f"A^{steps}" if kind == "A^k" else kind
    if kind == "A^k" and steps * np.log10(max(1, degrees(graph.adjacency).max())) > 290:
        raise InputError("The weights are too large for this power of A to be computed. Choose a lower one.")
    values = power(graph.adjacency, steps) if kind == "A^k" else matrix(graph, kind)
    if values is None:
        return _pooled(graph, _whole_order(graph, order), steps, symbol)
    note = note.replace("k steps", f"{steps} step{'s' * (steps > 1)}")
    note += " Scroll to zoom." * (graph.num_nodes > 20)
    props = matrix_panel(graph, values, symbol, title, note, rows)
    if order == "Component":
        return props | {"bands": colours.class_colours(component_of(graph)[rows])}
    return props | ({"bands": colours.class_colours(graph.labels.values[rows])} if graph.labels else {})


def _pooled(graph: Graph, rows: np.ndarray, steps: int, symbol: str) -> Props:
    """A click chooses the first node of each group."""
    # Each run costs a product with A for each step.
    runs = GROUPS // 4 if graph.adjacency.nnz > 1_000_000 else GROUPS
    group = np.argsort(rows) * runs // graph.num_nodes
    walks = sp.csr_array(pooled_power(graph.adjacency, steps, group))
    note = f"Too full to draw entry by entry: each cell adds up the walks between two of {runs} runs of nodes."
    props = matrix_panel(graph, walks, f"Sum of {symbol}", MATRICES["A^k"].title, note, np.arange(runs))
    firsts = rows[np.searchsorted(group[rows], np.arange(runs))]
    # Walks among hubs outnumber the rest by orders of magnitude, so colour goes by rank.
    rank = abs(props["values"]).argsort().argsort() / max(1, walks.nnz)
    props |= shaded(np.sign(props["values"]) * (0.05 + 0.95 * rank**2))
    legend = colours.ramp_legend("By rank:", "fewest", "most", colours.DIVERGING[2:])
    names = [f"group {place + 1}" for place in range(runs)]
    return props | {"names": names, "groups": group.astype(np.uint8), "firsts": firsts, "legend": legend}


def _edge_index(graph: Graph, focus: int) -> Props:
    listed, (title, note, _) = graph.adjacency.tocoo(), MATRICES["edge_index"]
    note += f" Its shape is [2, {listed.nnz}]" + ("." if graph.directed else ", with each edge listed both ways.")
    shown, legend = slice(0, listed.nnz), []
    if is_large(graph):
        start = max(0, min(int(graph.adjacency.indptr[focus]), listed.nnz - LISTED_COLUMNS))
        shown = slice(start, min(start + LISTED_COLUMNS, listed.nnz))
        legend = [panels.left_out(f"Listed: columns {start:,} to {shown.stop - 1:,}, with the chosen node's")]
    return {
        "kind": "edgelist",
        "title": title,
        "note": note,
        "names": panels.names_of(graph, np.r_[listed.row[shown], listed.col[shown]]),
        "nodes": graph.num_nodes,
        "first": shown.start,
        "legend": legend * bool(listed.nnz),
        "sources": listed.row[shown],
        "targets": listed.col[shown],
        "weights": listed.data[shown] if graph.weighted else None,
        "empty": "" if listed.nnz else "This graph has no edges.",
    }
