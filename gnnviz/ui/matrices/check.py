"""Our P against PyG's own normalisation, step by step. PyG's side is computed by a worker."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.normalisation import Steps, largest_difference, our_steps, pygs_steps
from gnnviz.ui import panels
from gnnviz.ui.background import Stream
from gnnviz.ui.board import show_board
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.formulas import numeral, tex, working
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.matrices.picture import matrix_panel
from gnnviz.ui.matrices.view import CELL, cell_input, first_cell, ordered

STEP, ROUNDING = "check:step", 1e-12


class Stage(NamedTuple):
    label: str
    symbol: str
    formula: str
    code: str
    diagonal: bool = False


STAGES = [
    Stage("The edges", "A", "A_{ij} = w_{ij}", "edge_index, w = from_scipy_sparse_matrix(A)"),
    Stage(
        "Add self-loops",
        "Ã",
        "Ã = A + I, where a node has no loop yet",
        "edge_index, w = add_remaining_self_loops(edge_index, w, 1.0, n)",
    ),
    Stage("Add up degrees", "D̃", "d̃_{j} = Σ_{i} Ã_{ij}", 'deg = scatter(w, edge_index[1], reduce="sum")', True),
    Stage("Inverse square root", "D̃^-½", "D̃^{−1/2} = diag(d̃^{−1/2})", "deg_inv_sqrt = deg.pow(-0.5)", True),
    Stage("Scale both ends", "P", "P = D̃^{−1/2} Ã D̃^{−1/2}", "edge_index, w = gcn_norm(edge_index, w, n)"),
]


@lru_cache(maxsize=2)
def _from_pyg(graph: Graph) -> Stream[Steps]:
    def ask() -> Iterator[Steps]:
        yield shared_pool().call(pygs_steps, graph.adjacency)

    return Stream(ask())


def show_check(graph: Graph, order: str, focus: int) -> None:
    inputs, rows = cell_input(graph), ordered(graph, order, focus)
    ours, stream = our_steps(graph.adjacency), _from_pyg(graph)
    inputs.add(STEP, len(STAGES), lambda step: is_whole(step, len(STAGES) + 1) and step > 0)
    board = {
        "steps": {"kind": "steps", "name": STEP, "labels": [stage.label for stage in STAGES]},
        "graph": panels.network(graph, graph.title, "Hover a node to light its row."),
        "matrix": {"kind": "matrix"},
        "pyg": {"kind": "matrix", "title": "PyG's", "names": [], "order": [], "empty": "Asking PyG…"},
        "working": {"kind": "working"},
    }

    def pictures(step: int, theirs: Steps | None) -> dict[str, Props]:
        stage, sides = STAGES[step], {"matrix": ("Ours", "SciPy.", ours), "pyg": ("PyG's", "torch_geometric.", theirs)}
        chosen = {"picks": CELL, "cell": first_cell(graph, focus, stage.diagonal), "empty": ""}
        changed = {}
        for name, (title, library, steps) in sides.items():
            if steps:
                values = steps[step].copy()
                values.data = np.nan_to_num(values.data)
                values.eliminate_zeros()
                changed[name] = matrix_panel(graph, values, stage.symbol, title, f"From {library}", rows) | chosen
        return changed

    def feed(frame: int) -> Update:
        (found, done), step = stream.poll(), inputs[STEP] - 1
        theirs, cell = found[0] if found else None, inputs[CELL] or first_cell(graph, focus, STAGES[step].diagonal)
        parts = {
            "pictures": Part((step, len(found)), lambda: pictures(step, theirs)),
            "working": Part((step, len(found), cell), lambda: {"working": _compare(graph, step, cell, ours, theirs)}),
        }
        return Update(parts, done)

    areas = ["steps steps steps", "graph matrix pyg", "working working working"]
    show_board("check", board, areas=areas, columns="3fr 4fr 4fr", rows="auto 1fr 150px", feed=feed, inputs=inputs)


def _compare(graph: Graph, step: int, cell: list[int], ours: Steps, theirs: Steps | None) -> Props:
    stage, (row, column) = STAGES[step], cell
    if theirs is None:
        return working(stage.label, [tex(stage.formula)], code=stage.code)
    mine, other = (numeral(float(steps[step][row, column]), 8).replace("nan", "NaN") for steps in (ours, theirs))
    sentence = f"At [{graph.names[row]}, {graph.names[column]}], ours is {mine} and PyG's is {other}. Click any cell."
    difference = largest_difference(ours[step], theirs[step])
    if difference <= ROUNDING:
        verdict = f"All {count:,} entries agree" if (count := ours[step].nnz) > 1 else "Every entry agrees"
        verdict += f", to {difference:.0e}." if difference else " exactly."
    else:
        verdict = (
            "PyG gives NaN, drawn here as 0." if np.isnan(difference) else f"They differ, by up to {difference:.0%}."
        )
        verdict += " It adds negative weights with their sign; we add magnitudes." * graph.signed
    return working(stage.label, [tex(stage.formula)], sentence, code=stage.code, verdict=verdict)
