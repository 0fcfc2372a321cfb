"""What one layer computes for one node, worked out term by term from its weights, as the papers write it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from gnnviz.models.design import Design
from gnnviz.spectral.matrices import degrees, with_loops

LEAKY_SLOPE, BATCH_NORM_EPSILON = 0.2, 1e-5  # PyG's and torch's
Weights = Mapping[str, np.ndarray]


class Given(NamedTuple):
    """`inputs` has what the layer receives, a row a node. `weights` has PyG's names."""

    design: Design
    adjacency: sp.csr_array
    inputs: sp.csr_array
    weights: Weights
    node: int
    head: int


class Worked(NamedTuple):
    """`carried` and each of the `scalars` have a row for each of the `sources`, whose message is `carried` times the
    scalar "c". `lines` lead from the messages gathered, "s", to the output, "z", and are whole vectors.

    `matrix` is the first that meets the input. With heads, all but "b" and "z" belong to one, which fills `columns`.
    """

    sources: np.ndarray
    carried: sp.csr_array
    scalars: dict[str, np.ndarray]
    lines: dict[str, np.ndarray]
    matrix: np.ndarray
    columns: slice = slice(0, None)


def _incoming(adjacency: sp.csr_array, node: int) -> tuple[np.ndarray, np.ndarray]:
    column = adjacency[:, [node]].tocoo()
    return column.row, column.data


def _gcn(at: Given) -> Worked:
    adjacency = with_loops(at.adjacency) if at.design.self_loops else at.adjacency
    (sources, edge), degree = _incoming(adjacency, at.node), degrees(adjacency.T)
    own = np.full(len(sources), degree[at.node])
    below = own if at.design.aggregation == "mean" else np.sqrt(own * degree[sources])
    share = np.divide(edge, below, out=np.zeros(len(sources)), where=below > 0)
    matrix, bias = at.weights["lin.weight"], at.weights["bias"]
    carried = at.inputs[sources] @ matrix.T
    lines = {"s": share @ carried, "b": bias, "z": share @ carried + bias}
    scalars = {"w": edge, "di": own, "d": degree[sources], "c": share}
    return Worked(sources, sp.csr_array(carried), scalars, lines, matrix)


def _leaky(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, LEAKY_SLOPE * values)


def _attend(at: Given) -> Worked:
    """GAT and GATv2. Arrays are sources × heads × units."""
    weights, (sources, _) = at.weights, _incoming(with_loops(at.adjacency), at.node)
    heads, units = weights.get("att", weights.get("att_src")).shape[1:]

    def transformed(name: str, nodes: np.ndarray) -> np.ndarray:
        product = at.inputs[nodes] @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)
        return product.reshape(-1, heads, units)

    if at.design.model == "gat":
        carried = transformed(name := "lin", sources)
        own = (transformed("lin", np.array([at.node])) * weights["att_dst"]).sum(axis=2)
        theirs = (carried * weights["att_src"]).sum(axis=2)
        scalars = {"ei": own + 0 * theirs, "ej": theirs, "e": own + theirs, "l": (score := _leaky(own + theirs))}
    else:
        carried = transformed(name := "lin_l", sources)
        score = (_leaky(carried + transformed("lin_r", np.array([at.node]))) * weights["att"]).sum(axis=2)
        scalars = {"e": score}
    scalars["c"] = softmax(score, axis=0)
    gathered, bias = (scalars["c"][:, :, None] * carried).sum(axis=0), weights["bias"]
    head, joined = min(at.head, heads - 1), len(bias) == heads * units
    columns = slice(head * units, (head + 1) * units)
    merged = gathered.ravel() if joined else gathered.mean(axis=0)
    lines = {"s": gathered[head]} | ({} if joined else {"heads": merged}) | {"b": bias, "z": merged + bias}
    scalars = {symbol: values[:, head] for symbol, values in scalars.items()}
    matrix = weights[f"{name}.weight"][columns]
    return Worked(
        sources, sp.csr_array(carried[:, head]), scalars, lines, matrix, columns if joined else slice(0, None)
    )


def _gather(carried: sp.csr_array, aggregation: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's share, and the result. Without rows that is zero."""
    count = carried.shape[0]
    share = np.full(count, 1 / max(count, 1) if aggregation == "mean" else 1.0)
    return share, carried.max(axis=0).toarray() if aggregation == "max" and count else share @ carried


def _sage(at: Given) -> Worked:
    weights, (sources, _) = at.weights, _incoming(at.adjacency, at.node)
    carried = at.inputs[sources]
    if "lin.weight" in weights:  # the pooling aggregator
        carried = sp.csr_array(np.maximum(carried @ weights["lin.weight"].T + weights["lin.bias"], 0))
    share, gathered = _gather(carried, at.design.aggregation)
    matrix, bias = weights["lin_l.weight"], weights["lin_l.bias"]
    own = weights["lin_r.weight"] @ at.inputs[[at.node]].toarray()[0]
    lines = {"s": gathered, "Ws": matrix @ gathered, "own": own, "b": bias, "z": matrix @ gathered + own + bias}
    return Worked(sources, carried, {"c": share}, lines, matrix)


def _gin(at: Given) -> Worked:
    weights, (sources, _) = at.weights, _incoming(at.adjacency, at.node)

    def normalised(values: np.ndarray, place: str) -> np.ndarray:
        if f"{place}.running_mean" not in weights:
            return values
        mean, variance = weights[f"{place}.running_mean"], weights[f"{place}.running_var"]
        standard = (values - mean) / np.sqrt(variance + BATCH_NORM_EPSILON)
        return standard * weights[f"{place}.weight"] + weights[f"{place}.bias"]

    share, gathered = _gather(at.inputs[sources], at.design.aggregation)
    own = (1 + weights["eps"]) * at.inputs[[at.node]].toarray()[0]
    first = weights["nn.0.weight"] @ (own + gathered) + weights["nn.0.bias"]
    hidden = np.maximum(normalised(first, "nn.1"), 0)
    output = normalised(weights["nn.3.weight"] @ hidden + weights["nn.3.bias"], "nn.4")
    lines = {"s": gathered, "own": own, "t": own + gathered, "u": first, "r": hidden, "z": output}
    return Worked(sources, at.inputs[sources], {"c": share}, lines, weights["nn.0.weight"])


WORKINGS: dict[str, Callable[[Given], Worked]] = {
    "gcn": _gcn,
    "sage": _sage,
    "gat": _attend,
    "gatv2": _attend,
    "gin": _gin,
}
