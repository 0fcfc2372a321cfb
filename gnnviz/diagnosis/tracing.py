"""One kind of trace from every source: weight-free layers, a network at some epoch, or a user's own model."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import scipy.sparse as sp

from gnnviz.diagnosis.probe.probed_run import LayerOperator, ProbedRun
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.limit import Limit
from gnnviz.models.trace import Trace, limit_of, propagation, why_no_bound
from gnnviz.models.undefined import Undefined
from gnnviz.spectral.matrices import averager
from gnnviz.training.data import input_features, seen_graph
from gnnviz.training.engine import Engine
from gnnviz.training.spec import Spec

LARGEST_STATE = 30_000_000
_TOO_LARGE = Undefined(f"the input holds over {LARGEST_STATE:,} numbers")
_POOLED = Undefined("after pooling, the loss no longer depends on a state of each node")


def require_room(features: sp.csr_array) -> None:
    nodes, columns = features.shape
    if nodes * columns > LARGEST_STATE:
        raise InputError(
            f"{nodes:,} nodes × {columns:,} features is over the limit of {LARGEST_STATE:,} numbers a layer. "
            "Use random features."
        )


def dense(features: sp.csr_array) -> np.ndarray:
    require_room(features)
    return features.toarray().astype(float, copy=False)


def trace_network(graph: Graph, spec: Spec, weights: np.ndarray | None, engine: Engine) -> Trace:
    """`weights` None is the untrained network."""
    if spec.task == "generate":
        raise InputError(f"{spec.entry.title} passes no messages along edges, so it has no layers to look into.")
    seen, given = seen_graph(graph, spec), input_features(graph, spec)
    if spec.entry.only_propagates:
        return propagation(graph, dense(given), spec, seen)
    ask = partial(engine.inspect, graph, spec, weights)
    # A knowledge graph's one-hot identities are too many to hold densely, but its hidden states are not.
    no_input = _TOO_LARGE if np.prod(given.shape) > LARGEST_STATE else None
    features = np.full((graph.num_nodes, 1), np.nan) if no_input else dense(given)
    no_gradients = _POOLED if spec.entry.pools else no_input

    def states() -> Iterator[np.ndarray]:
        yield features
        done = 0
        while done < spec.layers:
            yield from (chunk := ask("states", done))
            done += len(chunk)

    return Trace(
        graph,
        spec.layers,
        limit_of(spec, seen),
        _gathering(spec, seen),
        states,
        cache(lambda: no_gradients or ask("gradient_norms")),
        lambda: why_no_bound(spec, seen) or ask("gains"),
        hops=spec.reach,
        no_input=no_input,
    )


def _gathering(spec: Spec, seen: Graph) -> sp.csr_array:
    """The layers' own averaging, or else a plain mean along the edges that they use."""
    entry = spec.entry
    if entry.averages:
        return spec.gathering(seen.adjacency)
    if not entry.uses_edges:
        return sp.eye_array(seen.num_nodes, format="csr")
    adjacency = (seen if entry.uses_direction and not entry.relational else seen.undirected).adjacency
    return averager((adjacency if entry.uses_weights else (adjacency != 0).astype(float)).T)


def _build_limit(graph: Graph, operator: LayerOperator | Undefined) -> Limit:
    if isinstance(operator, Undefined):
        return replace(Limit.of(graph, "mean", weighted=False), unmatched=operator)
    applied = Graph(operator.adjacency, graph.names, directed=True)
    return Limit.of(applied, operator.aggregation, self_loops=operator.aggregation == "mean")


def trace_probed(run: ProbedRun, member: int | None = None) -> Trace:
    """Return the trace of the whole graph, or of one `member` of a set."""
    graph, nodes, operators = run.graph, slice(None), run.operators
    if member is not None and graph.members:
        nodes, graph = slice(*graph.members.offsets[member : member + 2]), graph.member(member)
        operators = [
            one if isinstance(one, Undefined) else one._replace(adjacency=one.adjacency[nodes, nodes])
            for one in operators
        ]
    limits, adjacency = [_build_limit(graph, operator) for operator in operators], graph.adjacency
    if limits:
        index = statistics.mode(run.operator_indices)
        limit, adjacency = limits[index], getattr(operators[index], "adjacency", adjacency)
    else:
        limit = Limit.of(graph, run.operator, weighted=run.operator == "symmetric")
    return Trace(
        graph,
        run.layers,
        limit,
        averager(adjacency.T),
        lambda: (state[nodes].astype(float) for state in run.states),
        lambda: run.gradient_norms,
        lambda: Undefined("the bound holds for plain GCN layers, which hooks cannot confirm"),
        layer_limits=[limits[index] for index in run.operator_indices],
    )


def trace_member(trace: Trace, spec: Spec, index: int) -> Trace:
    """One graph's part in the trace of a set."""
    assert trace.graph.members
    nodes, member = trace.graph.members.nodes_of(np.array([index]))[0], trace.graph.member(index)
    return replace(
        trace,
        graph=member,
        limit=limit_of(spec, member),
        gathering=trace.gathering[nodes][:, nodes],
        states=lambda: (state[nodes] for state in trace.states()),
    )
