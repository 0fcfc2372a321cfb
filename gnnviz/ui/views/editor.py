"""The drawing canvas, with A and L beside it."""

import numpy as np

from gnnviz.graphs.drawing import LARGEST_NUMBER, LIMITS
from gnnviz.graphs.graph import Graph
from gnnviz.spectral.matrices import matrix
from gnnviz.ui import colours
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Props
from gnnviz.ui.matrices.picture import matrix_panel
from gnnviz.ui.state import visit


def editor_panel() -> Props:
    editor = {"kind": "editor", "title": "Canvas", "palette": colours.CLASSES, "grey": colours.GREY}
    return editor | {"limits": LIMITS | {"number": LARGEST_NUMBER}} | visit().canvas_props()


def advice(graph: Graph | None) -> str:
    """What the drawing lacks before a model can learn its classes."""
    if graph is None or not graph.num_edges:
        return "Click to add nodes, and drag from one to another to join them."
    if graph.labels is None or len(set(graph.labels.values[graph.labels.values >= 0])) < 2:
        return "To give a model something to learn, press Class and paint the nodes in two or more classes."
    return "Every other page follows what you draw here."


def show_editor(graph: Graph | None) -> None:
    degrees = "Out-degrees" if graph and graph.directed else "Degrees"
    degrees += ", from |weight|," * bool(graph and graph.signed)
    board = {
        "editor": editor_panel(),
        "adjacency": _matrix(graph, "A", "Adjacency A", "The weight from row to column."),
        "matrix": _matrix(graph, "L", "Laplacian L = D − A", f"{degrees} on the diagonal."),
    }
    show_board("editor", board, areas=["editor adjacency", "editor matrix"], columns="2fr 1fr", rows="1fr 1fr")


def _matrix(graph: Graph | None, kind: str, title: str, note: str) -> Props:
    if graph is None:
        return {"kind": "matrix", "title": title, "names": [], "empty": "It appears here as you draw"}
    return matrix_panel(graph, matrix(graph, kind), kind, title, note, np.arange(graph.num_nodes)) | {"legend": []}
