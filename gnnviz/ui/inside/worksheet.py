"""A node's arithmetic laid out for the "worksheet" panel: the formula, a table of its numbers, and the result."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from gnnviz.analysis.excerpt import Excerpt, largest
from gnnviz.models.design import Design
from gnnviz.ui.feeds import Props
from gnnviz.ui.formulas import Formula, numeral, operand, summed, tex
from gnnviz.ui.inside.notation import Notation

MOST_TERMS = 3
# A difference this small, against the size of the output, is rounding in double precision.
ROUNDING = 1e-9
_SCALARS = {"gcn": ["d", "c"], "gat": ["ej", "e", "l", "c"], "gatv2": ["e", "c"], "sage": ["c"], "gin": []}
_HEADINGS = {"ej": "a_{2}·Wh_{j}", "l": "Leaky"}
_SIGNS = {"b": "+ ", "own": "+ ", "z": "= ", "t": "= "}


def cell(value: float) -> str:
    """Five characters or so."""
    size = abs(value)
    if value % 1 == 0 and size < 1e4:
        return numeral(value)
    text = f"{size:.3f}".removeprefix("0") if size < 0.9995 else f"{size:.3g}" if size < 999 else f"{size:.0e}"
    return "−" * bool(value < 0) + text.replace("e+0", "e")


class Worksheet:
    """`names` are the senders'. `classes` are there when the layer's output is their scores."""

    def __init__(self, found: Excerpt, design: Design, names: list[str], classes: Sequence[str]) -> None:
        self._found, self._design, self._names, self._classes = found, design, names, classes
        self._notation = Notation(design, found.state is not None, bool(classes))
        self._early = self._notation.gathers_first
        worked = found.worked
        # Messages are as wide as the input if it is gathered first, and otherwise as the output.
        self._columns, self.followed = found.units, found.unit
        if self._early:
            self._columns = found.carrying
            self.followed = int(found.carrying[abs(worked.lines["s"][found.carrying]).argmax()])
        self._first = worked.columns.start
        self._result = softmax(found.output) if classes else found.state

    def props(self, nodes: np.ndarray) -> Props:
        """`nodes` are the senders, as the board numbers them."""
        found, notation = self._found, self._notation
        agrees = found.error <= ROUNDING * (1 + abs(found.output).max())
        check = "✓ Equals the layer's own output." if agrees else f"This is {found.error:.2g} off the layer's output."
        return {
            "formula": notation.formula(set(found.worked.lines)),
            "meanings": {name: meaning for name, (_, meaning) in notation.symbols.items()},
            "table": self._senders(nodes) + self._below(),
            "numbers": self._numbers(),
            "result": f"{self._outcome()} {check}",
            "unit": found.unit,
            "units": len(found.output[found.worked.columns]),
            "first": self._first,
            "empty": "",
        }

    def _strip(self, symbol: str, values: np.ndarray, columns: np.ndarray, scale: np.ndarray | None = None) -> Props:
        reach = abs(values if scale is None else scale).max(initial=0) or 1
        marked = self.followed if columns is self._columns else self._found.unit if columns is self._found.units else -1
        cells = [[cell(values[place]), float(values[place] / reach), bool(place == marked)] for place in columns]
        return {"symbol": symbol, "cells": cells}

    def _senders(self, nodes: np.ndarray) -> list[Props]:
        """A row a sender, from its input to its message."""
        found, symbol = self._found, self._notation.symbol
        blocks = [("h", found.inputs, found.features)]
        if not self._early:
            blocks.append(("Wh", found.worked.carried.toarray(), found.units))
        scalars = ["w"] * bool((found.worked.scalars.get("w", np.ones(1)) != 1).any()) + _SCALARS[self._design.model]
        scalars = [] if self._design.aggregation == "max" else scalars
        blocks += [(name, found.worked.scalars[name][:, None], np.array([0])) for name in scalars]
        blocks.append(("m", found.messages, self._columns))
        self._last, items = max(len(blocks), 3), list[Props]()  # the sums' labels need a column to themselves
        for column, (name, values, shown) in zip([*range(1, len(blocks)), self._last], blocks, strict=True):
            items.append({"at": [0, column], "formula": symbol(name, tex(_HEADINGS.get(name, "")))})
            if name not in scalars:
                picks = shown is found.units
                items.append({"at": [1, column], "indices": shown.tolist(), "picks": picks})
            scale = np.full(1, np.inf) if name in ("d", "w") else values[:, shown]
            for row, node in enumerate(nodes.tolist()):
                items.append({"at": [row + 2, column], "node": node} | self._strip(name, values[row], shown, scale))
        items.append({"at": [1, 0], "text": "From"})
        items += [{"at": [row + 2, 0], "text": self._names[row], "node": int(node)} for row, node in enumerate(nodes)]
        row = len(nodes) + 2
        if left := found.senders - len(nodes):
            items.append({"at": [row, 0], "text": f"{left:,} more"})
            items.append({"at": [row, self._last]} | self._strip("m", found.others, self._columns))
        elif not found.senders:
            items.append({"at": [row, 0], "text": "nobody"})
        return items

    def _below(self) -> list[Props]:
        """The matrix under the inputs that it multiplies, and the way to the result under the messages."""
        found, symbol = self._found, self._notation.symbol
        top, items = len(found.inputs) + 3, list[Props]()
        columns = found.carrying if self._design.model == "sage" else found.features
        items.append({"at": [top, 1], "indices": columns.tolist()})
        for row, (unit, weights) in enumerate(zip(found.units, found.worked.matrix, strict=True), top + 1):
            items.append({"at": [row, 0], "formula": [symbol("W"), f" row {self._first + unit}"]})
            items.append({"at": [row, 1]} | self._strip("W", weights, columns, found.worked.matrix))
        lines = found.worked.lines | ({} if self._result is None else {"state": self._result})
        is_input = {"s", "own", "t"} if self._design.model == "gin" else {"s"}
        for row, (name, values) in enumerate(lines.items(), top):
            if name in ("Ws", "u"):  # from here on the columns are units
                items.append({"at": [row, self._last], "indices": found.units.tolist(), "picks": True})
            row += self._early and name not in is_input
            values = values[self._first :] if name in ("b", "z", "state") else values
            strip = self._strip(name, values, self._columns if name in is_input else found.units)
            items.append({"at": [row, 2], "until": self._last, "formula": [_SIGNS.get(name, ""), symbol(name)]})
            items.append({"at": [row, self._last], "ruled": name in ("s", "z")} | strip)
        return items

    def _number(self, symbol: str, value: float, bare: bool = False) -> Formula:
        return self._notation.symbol(symbol, (numeral if bare else operand)(float(value), 3))

    def _products(self, left: str, lefts: np.ndarray, right: str, rights: np.ndarray, count: int = 0) -> Formula:
        products = lefts * rights
        terms = [
            [self._number(left, lefts[place]), " × ", self._number(right, rights[place])]
            for place in largest(products, MOST_TERMS)
            if products[place]
        ]
        return summed(terms, count or int(np.count_nonzero(products)))

    def _numbers(self) -> list[Formula]:
        """The followed column, written out."""
        found, number, lines, unit = self._found, self._number, self._found.worked.lines, self._found.unit
        share, carried = found.worked.scalars["c"], found.worked.carried.toarray()[:, self.followed]
        row, column = found.worked.matrix[unit - found.units[0]], self._first + unit

        def equation(symbol: str, index: int, right: Formula, value: float, name: str = "") -> Formula:
            left = self._notation.symbol(symbol, [tex(name or symbol), f"[{index}]"])
            return [left, " = ", right, " = ", number(symbol, value, True)]

        if self._design.aggregation == "max":
            rivals = np.r_[carried, found.others[[self.followed]]] if found.senders > len(carried) else carried
            listed = [
                piece for value in np.sort(rivals)[::-1][:MOST_TERMS] for piece in (", ", number("m", value, True))
            ]
            gathered = ["max(", listed[1:], ", …" * (found.senders > MOST_TERMS), ")"]
        else:
            gathered = self._products("c", share, "h" if self._early else "Wh", carried, found.senders)
        sums = equation("s", self._first + self.followed, gathered, lines["s"][self.followed])
        if self._design.model == "gin":
            bias = lines["u"][unit] - row @ lines["t"]
            first = [self._products("W", row, "t", lines["t"]), " + ", number("u", bias)]
            return [sums, equation("u", unit, first, lines["u"][unit], "(W_{1} t + b_{1})")]
        parts = ["Ws", "own"] if self._early else ["heads" if "heads" in lines else "s"]
        terms = [*(number(name, lines[name][unit]) for name in parts), number("b", lines["b"][column])]
        output = equation("z", column, summed(terms, len(terms)), lines["z"][column], "z_{i}")
        if self._early:
            return [
                sums,
                equation("Ws", unit, self._products("W", row, "s", lines["s"]), lines["Ws"][unit], "(W s)"),
                output,
            ]
        return [*self._one_sender(), [sums], output]

    def _one_sender(self) -> list[Formula]:
        """How the strongest message gets its share."""
        scalars, number = self._found.worked.scalars, self._number
        if not self._found.senders:
            return []
        place = int(abs(self._found.messages[:, self.followed]).argmax())
        of = {name: number(name, values[place], True) for name, values in scalars.items()}
        if self._design.model == "gcn":
            below = of["di"] if self._design.aggregation == "mean" else ["√(", of["di"], " × ", of["d"], ")"]
            right: Formula = [of["w"], " / ", below]
        else:
            score = of["e"]
            if "l" in of:
                score = ["LeakyReLU(", of["ei"], " + ", number("ej", scalars["ej"][place]), ")"]
            right = ["exp(", score, ") / ", tex("Σ_{j} exp(…)")]
        return [[self._notation.symbol("c"), f" from {self._names[place][:16]} = ", right, " = ", of["c"]]]

    def _outcome(self) -> str:
        found, column = self._found, self._first + self._found.unit
        output, own = numeral(found.output[column], 3), len(found.output[found.worked.columns])
        if self._result is None:
            return f"Unit {column} of the node's embedding is {output}."
        result = self._result[column]
        if self._classes:
            return f"A score of {output} for {self._classes[column]}, which softmax turns into {result:.1%}."
        sentence = f"Unit {column} of the new state is {self._notation.finished(output)} = {numeral(result, 3)}."
        if own < len(found.output):
            sentence += f" Joined with the others, this head is units {self._first}–{self._first + own - 1}."
        return sentence
