"""Which networks can follow a new edge by recomputing only the nodes near it, and how their layers gather."""

from typing import NamedTuple

from gnnviz.models.design import Design


class Gathering(NamedTuple):
    """A layer's operator in words: whether it reads the edges' weights, whether it adds loops, and how it divides by
    degrees: "symmetric", "mean", or not at all."""

    weighted: bool
    loops: bool
    division: str | None


_PLAIN = {"gat": (True, None), "gatv2": (True, None), "graph-lstm": (True, "mean"), "ggnn": (False, None)}
_BY_AGGREGATION = "spatial", "sage", "gin", "mlp"
_NOT_LOCAL = {
    "spectral": "One new edge changes every eigenvector, and with them every node's embedding.",
    "cheb": "Updates spread one hop a layer, and a ChebNet layer is a polynomial that reaches further.",
}


def why_not_local(design: Design) -> str | None:
    entry = design.entry
    if design.norm == "pair":
        return "PairNorm centres and scales over all nodes, so one new edge changes every embedding."
    if design.aggregation == "lstm":
        return "The LSTM's order of neighbours is drawn for the whole graph, so one new edge changes every embedding."
    if entry.relational:
        return f"Updates merge all edges between two nodes, and {entry.title} needs their kinds kept apart."
    if entry.averages or design.model in (*_PLAIN, *_BY_AGGREGATION) or (entry.make and entry.hops == 1):
        return None
    return _NOT_LOCAL.get(design.model, f"{entry.title} has no rule for updating single nodes.")


def gathering_of(design: Design) -> Gathering:
    if design.entry.averages:
        return Gathering(True, design.self_loops, design.aggregation)
    usual = False, "mean" if design.aggregation == "mean" and not design.entry.make else None
    return Gathering(design.entry.uses_weights, *_PLAIN.get(design.model, usual))
