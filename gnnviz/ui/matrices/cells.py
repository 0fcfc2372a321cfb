"""One cell of a matrix, worked out with the graph's own numbers."""

from typing import NamedTuple

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.matrices import degrees, with_loops
from gnnviz.spectral.walks import walks_from
from gnnviz.ui.feeds import Props
from gnnviz.ui.formulas import Formula, fraction, numeral, operand, root, summed, tex, working

MOST_TERMS = 6
_SYMBOLS = {"D_in": "D_{in}", "L_sym": "L_{sym}", "L_rw": "L_{rw}"}


class Cell(NamedTuple):
    """`steps` are equal to each other and to `value`. In `sentence`, {i} and {j} stand for the two nodes."""

    steps: list[Formula]
    value: float
    sentence: str


def work_out(graph: Graph, kind: str, row: int, column: int, steps: int = 1) -> Cell:
    if kind == "A^k":
        return _walks(graph, row, column, steps)
    if kind in ("D", "D_in"):
        return _degree(graph, row, column, kind == "D_in")
    if kind == "P":
        return _operator(graph, row, column)
    if kind.startswith("L"):
        return _laplacian(graph, kind, row, column)
    weight = float(graph.adjacency[row, column])
    pair = "from {i} to {j}" if graph.directed else "between {i} and {j}"
    sentence = f"This is the weight of the edge {pair}." if graph.weighted else f"There is an edge {pair}."
    return Cell([], weight, sentence if weight else f"There is no edge {pair}.")


def cell_panel(graph: Graph, kind: str, row: int, column: int, steps: int = 1) -> Props:
    cell, names = work_out(graph, kind, row, column, steps), {"i": graph.names[row], "j": graph.names[column]}
    symbol = {"A^k": f"A^{{{steps}}}", "edge_index": "A"}.get(kind) or _SYMBOLS.get(kind, kind)
    line = [tex(symbol + "[$, $]", *names.values()), *([" = ", step] for step in [*cell.steps, numeral(cell.value)])]
    code = f"edge_index has the column [{row}, {column}]" * bool(kind == "edge_index" and cell.value)
    note = f"Row i = {names['i']}, column j = {names['j']}. Click any other."
    return working(
        "One cell", [line], cell.sentence.format(i=f"node {names['i']}", j=f"node {names['j']}"), code=code
    ) | {"note": note}


def _degree(graph: Graph, row: int, column: int, incoming: bool) -> Cell:
    if row != column:
        return Cell([], 0, "D is zero away from its diagonal.")
    weights = abs((graph.adjacency[:, [row]] if incoming else graph.adjacency[[row]]).data)
    edges = "into" if incoming else "out of" if graph.directed else "of"
    terms = summed([numeral(weight) for weight in weights[:MOST_TERMS]], len(weights))
    formula = tex("Σ_{m} |A_{mi}|" if incoming else "Σ_{m} |A_{im}|")
    return Cell([formula, *[terms] * (len(weights) > 1)], weights.sum(), f"One term for each edge {edges} {{i}}.")


def _laplacian(graph: Graph, kind: str, row: int, column: int) -> Cell:
    degree, weight = degrees(graph.adjacency), float(graph.adjacency[row, column])
    own = degree[row] * (row == column)
    formula, numbers = tex("D_{ij} − A_{ij}"), f"{numeral(own)} − {operand(weight)}"
    if kind == "L":
        part = "its own value counts once for each edge" if row == column else "the value at {j} is taken away"
        sentence = f"In (Lx) at {{i}}, {part}." if own - weight else "The value at {j} plays no part in (Lx) at {i}."
        return Cell([formula, numbers], own - weight, sentence)
    first, second = degree[row], degree[column]
    if kind == "L_rw":
        below, filled, scale = tex("d_{i}"), numeral(first), first
        sentence = "The row of L is divided by the degree of {i}."
    else:
        below, filled = root(tex("d_{i} d_{j}")), root(f"{numeral(first)} · {numeral(second)}")
        scale, sentence = np.sqrt(first * second), "The entry of L is divided by the geometric mean of the two degrees."
    if not scale:
        return Cell([], 0, "A degree is 0 here. Nothing is divided by it: the entry is taken to be 0.")
    return Cell([fraction(formula, below), fraction(numbers, filled)], (own - weight) / scale, sentence)


def _operator(graph: Graph, row: int, column: int) -> Cell:
    looped = with_loops(graph.adjacency)
    weight, (first, second) = float(looped[row, column]), degrees(looped.T)[[row, column]]
    steps = [
        fraction(tex("Ã_{ij}"), root(tex("d̃_{i} d̃_{j}"))),
        fraction(numeral(weight), root(f"{numeral(first)} · {numeral(second)}")),
    ]
    sentence = (
        "The share of its own value that {i} keeps."
        if row == column
        else "The share of the value at {i} that {j} gets."
    )
    return Cell(steps, weight / np.sqrt(first * second), f"{sentence} The degrees count the self-loop.")


def _walks(graph: Graph, row: int, column: int, steps: int) -> Cell:
    before, last = walks_from(graph.adjacency, row, steps - 1), graph.adjacency[:, [column]].toarray().ravel()
    through = np.flatnonzero(before * last)
    terms = [f"{operand(before[node])} · {operand(last[node])}" for node in through[:MOST_TERMS]]
    what = "The sum of the weights multiplied along each walk" if graph.weighted else "The number of walks"
    sentence = f"{what} of {steps} step{'s' * (steps > 1)} from {{i}} to {{j}}"
    sentence += ", with a term for each last stop m before {j}." if terms else ". There is none."
    formula = tex(f"Σ_{{m}} A^{{{steps - 1}}}_{{im}} A_{{mj}}")
    return Cell([formula, *[summed(terms, len(through))] * bool(terms)], float(before @ last), sentence)
