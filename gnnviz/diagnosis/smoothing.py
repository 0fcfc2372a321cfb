"""Over-smoothing measured layer by layer, on weight-free propagation or on a run."""

from collections.abc import Container, Iterable, Iterator

import numpy as np
import pandas as pd

from gnnviz.analysis.classes import class_separation, probe_accuracy
from gnnviz.analysis.smoothing import cosine_distances, energies, ranks, rescaled
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.diagnosis.tracing import dense, trace_network, trace_probed
from gnnviz.errors import InputError, require_number, require_whole
from gnnviz.graphs.features import node_features, offered_features
from gnnviz.graphs.graph import Graph, Split, require_graph
from gnnviz.graphs.splits import node_split
from gnnviz.models.design import Design
from gnnviz.models.trace import Trace, propagation
from gnnviz.models.undefined import Undefined
from gnnviz.training.engine import Engine, InProcess
from gnnviz.training.run import Run
from gnnviz.training.settings import LIMITS

MOST_LAYERS = 1024
LARGEST_IDENTITY = 1000
_QUICK_COLUMNS = ("dirichlet", "rayleigh", "feature_norm", "distance")
_COSTLY_COLUMNS = ("mad", "mad_gap", "numerical_rank", "effective_rank", "probe_accuracy", "class_separation")
_WEIGHT_FREE = {"aggregation": "symmetric", "self_loops": True, "skip": "none", "alpha": 0.1, "norm": "none"}
Row = dict[str, float]


def smoothing(
    source: Graph | AnyRun,
    layers: int | None = None,
    *,
    features: str | None = None,
    epoch: int | None = None,
    **remedies: object,
) -> pd.DataFrame:
    """A row a layer, from 0 (the input). `attrs["undefined"]` gives the reason for each column that has a NaN.

    A graph is propagated without weights for `layers` steps, 32 by default. A run is measured at one of its
    `kept_epochs`, by default the best.

    >>> import gnnviz
    >>> round(float(smoothing(gnnviz.load("karate"), layers=300).numerical_rank.iloc[-1]), 6)
    1.0
    """
    if epoch is not None and not isinstance(source, Run):
        raise InputError("epoch applies to a run from gnnviz.train. Leave it out.")
    if isinstance(source, AnyRun):
        if layers is not None or features is not None or remedies:
            raise InputError("A run has its own layers, features and remedies. Leave them out.")
        return measure_run(source, InProcess(), epoch)
    require_graph(source)
    design = weight_free(32 if layers is None else layers, **remedies)
    columns = dense(node_features(source, features or smoothing_features(source)[0]))
    return _tabulate(propagation(source, columns, design), probe_split(source))


def measure_run(run: AnyRun, engine: Engine, epoch: int | None = None) -> pd.DataFrame:
    if isinstance(run, ProbedRun):
        return _tabulate(trace_probed(run), probe_split(run.graph))
    trace = trace_network(run.graph, run.spec, run.weights_at(epoch), engine)
    return _tabulate(trace, probe_split(run.graph, run.spec.seed))


def weight_free(layers: int, **remedies: object) -> Design:
    require_whole("layers", layers, 0, MOST_LAYERS)
    if unknown := remedies.keys() - _WEIGHT_FREE.keys():
        raise InputError(f"There is no remedy {min(unknown)!r} without weights. Use: {', '.join(_WEIGHT_FREE)}.")
    require_number("alpha", remedies.get("alpha", 0), *LIMITS["alpha"])
    return Design(model="sgc", layers=layers, hidden=1, **_WEIGHT_FREE | remedies)  # type: ignore[arg-type]


def smoothing_features(graph: Graph) -> list[str]:
    """The kinds of features that can be propagated densely, the most sensible first."""
    return [kind for kind in offered_features(graph) if kind != "identity" or graph.num_nodes <= LARGEST_IDENTITY]


def probe_split(graph: Graph, seed: int = 0) -> Split | None:
    """None when there are no node classes to probe for."""
    try:
        split = node_split(graph, seed)
    except InputError:
        return None
    return split if len(split.validation) and not graph.members else None


def quick_rows(trace: Trace) -> Iterator[Row]:
    gradients, gains, bound = trace.gradient_norms(), trace.gains(), 0.0
    for layer, raw in enumerate(trace.states()):
        (state, scale), limit = _rescaled(trace, layer, raw), trace.get_limit(layer)
        if isinstance(scale, Undefined):
            row: Row = dict.fromkeys(_QUICK_COLUMNS, scale)
        else:
            row = energies(state, limit.gradient, scale) | {"distance": scale * limit.distance(state)}
        if limit.unmatched:
            row |= dict.fromkeys(("dirichlet", "rayleigh", "distance"), limit.unmatched)
        elif trace.graph.signed and not trace.layer_limits:
            row["distance"] = Undefined("with negative weights there is no one collapsed state")
        if isinstance(gains, Undefined):
            bound = gains
        else:
            bound = _next_bound(trace, bound, *gains[layer - 1]) if layer else row["distance"]
        gradient = gradients if isinstance(gradients, Undefined) else gradients[layer]
        if not isinstance(gradient, Undefined) and not np.isfinite(gradient):
            gradient = Undefined("the gradient has overflowed")
        yield {"layer": layer, **row, "bound": bound, "gradient_norm": gradient}


def costly_rows(trace: Trace, split: Split | None, layers: Container[int] | None = None) -> Iterator[Row]:
    """At these `layers`, by default all. None of these metrics depends on the state's scale."""
    labels, unlabelled = trace.graph.labels, Undefined("it needs node classes, and some nodes to validate on")
    for layer, raw in enumerate(trace.states()):
        if layers is not None and layer not in layers:
            continue
        state, scale = _rescaled(trace, layer, raw)
        if isinstance(scale, Undefined):
            yield {"layer": layer, **dict.fromkeys(_COSTLY_COLUMNS, scale)}
            continue
        row = {"layer": layer, **cosine_distances(state, trace.graph), **ranks(state)}
        for name, metric in (("probe_accuracy", probe_accuracy), ("class_separation", class_separation)):
            row[name] = metric(state, labels.values, split) if split and labels else unlabelled
        yield row


def _rescaled(trace: Trace, layer: int, state: np.ndarray) -> tuple[np.ndarray, float]:
    return (state, trace.no_input) if trace.no_input and not layer else rescaled(state)


def _next_bound(trace: Trace, bound: float, gain: float, bias: float) -> float:
    """Oono and Suzuki's factor s λ, plus what a bias can add by the triangle inequality."""
    limit = trace.limit
    if isinstance(limit.rate, Undefined):
        return limit.rate
    bound = float(gain) * limit.rate * bound + float(bias) * limit.distance_of_ones
    return bound if np.isfinite(bound) else Undefined("it is too large for a double-precision number")


def reasons(rows: Iterable[Row]) -> dict[str, str]:
    """For each column that is undefined somewhere, why it first is."""
    found: dict[str, str] = {}
    for row in rows:
        for name, value in row.items():
            if isinstance(value, Undefined):
                found.setdefault(name, f"from layer {row['layer']}, {value.reason}" if row["layer"] else value.reason)
    return found


def _tabulate(trace: Trace, split: Split | None) -> pd.DataFrame:
    rows = [quick | costly for quick, costly in zip(quick_rows(trace), costly_rows(trace, split), strict=True)]
    first = ["layer", "dirichlet", "rayleigh", "mad", "numerical_rank", "effective_rank", "probe_accuracy"]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*first, *rows[0]])))
    table.attrs["undefined"] = reasons(rows)
    return table
