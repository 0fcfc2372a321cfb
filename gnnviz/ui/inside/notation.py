"""Each layer's formula, in symbols that can be pointed at. The names are those of `analysis.arithmetic`."""

import re

from gnnviz.models.design import Design
from gnnviz.ui.formulas import Formula, fraction, root, tex

_GATHERED = {"sum": "Σ_{j}", "mean": "mean_{j}", "max": "max_{j}"}
_ACTIVATIONS = {"relu": "ReLU", "elu": "ELU"}
# How a symbol is written, and what it means.
_SYMBOLS = {
    "h": ("h_{j}", "What each sender knows: its row of the layer's input."),
    "W": ("W", "The learnt matrix, the same for every node. It has a row for each unit and a column for each input."),
    "Wh": ("W h_{j}", "A sender's input after the matrix: each unit is a weighted sum of all its inputs."),
    "w": ("w_{ij}", "The weight of the edge."),
    "di": ("d_{i}", "The receiver's degree, with its self-loop if loops are on."),
    "d": ("d_{j}", "The sender's degree, with its self-loop if loops are on. A busy sender counts for less."),
    "c": ("c_{ij}", "How much of each sender's vector gets through. The graph fixes it."),
    "ei": ("a_{1}·W h_{i}", "The receiver's part of the score. It is the same for every sender."),
    "ej": ("a_{2}·W h_{j}", "The sender's part of the score. It is the same whoever listens."),
    "e": ("e_{ij}", "The raw score of each edge."),
    "l": ("LeakyReLU", "Keeps a positive score, and multiplies a negative one by 0.2."),
    "m": ("message", "What travels along the edge."),
    "s": ("Σ_{j}", "The messages, gathered into one vector, column by column."),
    "heads": ("mean of heads", "Each head gathers on its own, and the results are averaged."),
    "Ws": ("W s", "What was gathered, after the learnt matrix."),
    "own": ("W_{self} h_{i}", "The node's own input takes a path of its own."),
    "t": ("t", "What the small network receives."),
    "u": ("W_{1} t + b_{1}", "The first layer of the small network."),
    "r": ("ReLU BN", "Batch normalisation with the statistics learnt in training, then negatives set to 0."),
    "b": ("b", "The learnt bias, the same for every node."),
    "z": ("z_{i}", "The layer's output for this node."),
    "state": ("h_{i}^{new}", "The node's new state, which the next layer receives."),
}
_ATTENTION = ("α_{ij}", "Attention: exp of each score, divided by their sum, so the column adds up to 1.")
_CHANGES = {
    "gat": {"c": _ATTENTION},
    "gatv2": {"c": _ATTENTION},
    "gin": {
        "own": ("(1 + ε) h_{i}", "The node's own input, added to what it gathered."),
        "W": ("W_{1}", _SYMBOLS["W"][1]),
    },
}


class Notation:
    def __init__(self, design: Design, is_hidden: bool, is_scores: bool) -> None:
        self._design, self._is_hidden, self._is_scores = design, is_hidden, is_scores
        self.symbols = _SYMBOLS | _CHANGES.get(design.model, {})
        self.gathers_first = design.model in ("sage", "gin")
        if self.gathers_first:
            self.symbols["s"] = _GATHERED[design.aggregation], _SYMBOLS["s"][1]
        if is_scores:
            self.symbols["state"] = "p_{i}", "The probability of each class."

    def symbol(self, name: str, written: Formula = None) -> Formula:
        return {"symbol": [name, written or tex(self.symbols[name][0])]}

    def _read(self, source: str, *more: Formula) -> Formula:
        """<name> is a symbol, <name:text> one written another way, and $ the next of `more`."""
        left, pattern = list(more), r"<(\w+)(?::([^>]*))?>|\$"
        found = re.findall(pattern, source)
        slots = [self.symbol(name, text and tex(text)) if name else left.pop(0) for name, text in found]
        return tex(re.sub(pattern, "$", source), *slots)

    def finished(self, inside: str) -> str:
        """What happens to the layer's output, written around `inside`."""
        design = self._design
        if not self._is_hidden:
            return f"softmax({inside})" if self._is_scores else inside
        inside = inside if design.norm == "none" else f"norm({inside})"
        activated = f"{_ACTIVATIONS.get(str(design.entry.activation), 'σ')}({inside})"
        return f"skip({activated})" if design.skip in ("residual", "initial") else activated

    def formula(self, lines: set[str]) -> list[Formula]:
        """`lines` are those of the working."""
        design, read = self._design, self._read
        result = [read(f"<state> = {self.finished('<z>')}")] * (self._is_hidden or self._is_scores)
        if design.model == "gcn":
            below = read("<di>") if design.aggregation == "mean" else root(read("<di> <d>"))
            return [read("<c> = $", fraction(read("<w>"), below)), read("<z> = <s> <c> <W> <h> + <b>"), *result]
        if design.model == "sage":
            pooled = "<m:ReLU(W_{pool} h_{j} + b_{pool})>" if design.aggregation == "max" else "<h>"
            return [read(f"<s:s> = <s> {pooled}"), read("<z> = <W> <s:s> + <own> + <b>"), *result]
        if design.model == "gin":
            output = "BN(W_{2} <r:r> + b_{2})" if self._is_hidden else "W_{2} <r:r> + b_{2}"
            network = read("<r:r> = <r>(<W> <t:t> + <u:b_{1}>)")
            return [read("<t:t> = <own> + <s> <h>"), network, read(f"<z> = {output}"), *result]
        if design.model == "gat":
            scores = [read("<e> = <ei> + <ej>"), read("<c> = <c:softmax_{j}> <l>(<e>)")]
        else:
            scores = [read("<e> = a·LeakyReLU(V h_{i} + <Wh>)"), read("<c> = <c:softmax_{j}> <e>")]
        return [*scores, read(f"<z> = {'<heads> ' * ('heads' in lines)}<s> <c> <W> <h> + <b>"), *result]
