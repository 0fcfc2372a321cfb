"""The states of a forward pass, layer by layer, whatever produced them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels
from gnnviz.models.design import Design
from gnnviz.models.limit import LAPLACIANS, Limit
from gnnviz.models.relations import relation_names, typed_adjacency, with_own_relation
from gnnviz.models.undefined import Undefined
from gnnviz.spectral.matrices import with_loops

PAIR_NORM_EPSILON = 1e-5  # PyG's


@dataclass(frozen=True)
class Trace:
    """`states` streams the input and then each layer's state, afresh at each call, so few are in memory at a time.

    `gradient_norms` has the loss's gradient at each state. `gains` has a row a layer: the largest singular value of
    its weights, and its bias's length. Both may be slow, and are undefined where they do not apply. `gathering` is
    the layers' averaging matrix, or stands in for it. `linear` is there when the layers are one linear map of each
    column: it gives the states for any other input. `hops` is how far one layer looks, None for any distance.
    With `no_input`, the input is too large to hold, and a column of NaN takes its place.
    `layer_limits` has one for each layer of a model whose layers may differ, and `limit` is then the commonest.
    """

    graph: Graph
    layers: int
    limit: Limit
    gathering: sp.csr_array
    states: Callable[[], Iterator[np.ndarray]]
    gradient_norms: Callable[[], Sequence[float] | Undefined]
    gains: Callable[[], np.ndarray | Undefined]
    linear: Callable[[np.ndarray], Iterator[np.ndarray]] | None = None
    hops: int | None = 1
    no_input: Undefined | None = None
    layer_limits: Sequence[Limit] = ()

    def get_limit(self, state_index: int) -> Limit:
        """Return the limit of the layer that made a state. The input is measured by the first layer's."""
        return self.layer_limits[max(state_index - 1, 0)] if self.layer_limits else self.limit


def propagate(design: Design, gathering: sp.csr_array, features: np.ndarray) -> Iterator[np.ndarray]:
    """X, PX, P²X, … with the design's remedies: SGC's states, without torch and in double precision."""
    yield (state := features)
    for _ in range(design.layers):
        gathered = gathering @ state
        if design.norm == "pair":
            gathered -= gathered.mean(axis=0)
            gathered /= np.sqrt(PAIR_NORM_EPSILON + np.vdot(gathered, gathered) / len(gathered))
        yield (state := design.skipped(gathered, state, features))


def propagation(graph: Graph, features: np.ndarray, design: Design, seen: Graph | None = None) -> Trace:
    """The design with its weights and activations taken away. Messages pass along `seen`, by default both ways."""
    seen = seen or graph.undirected
    gathering = design.gathering(seen.adjacency)
    run = partial(propagate, design, gathering)
    return Trace(
        graph,
        design.layers,
        limit_of(design, seen),
        gathering,
        partial(run, features),
        lambda: Undefined("these layers have no weights to learn"),
        lambda: why_no_bound(design, seen) or np.tile([1.0, 0.0], (design.layers, 1)),
        run if design.norm == "none" else None,
    )


def limit_of(design: Design, seen: Graph) -> Limit:
    """Where the layers have no limit of their own, that of averaging stands in, and is marked `unmatched`."""
    aggregation = design.aggregation if design.aggregation in LAPLACIANS else "mean"
    limit = Limit.of(seen, aggregation, weighted=design.entry.uses_weights, self_loops=design.self_loops)
    return replace(limit, unmatched=_why_unmatched(design))


def _why_unmatched(design: Design) -> Undefined | None:
    if design.entry.pools:
        return Undefined("pooled layers act on smaller graphs, so no one Laplacian fits them")
    if design.model == "rgcn":
        return Undefined("each relation has its own matrix, so no one Laplacian fits these layers")
    if design.aggregation == "own":
        return Undefined("this layer gathers in a way of its own, for which no Laplacian is known")
    if design.model == "ggnn" or design.aggregation == "lstm":
        return Undefined("gates make a state depend on the node's degree, so no Laplacian fits these layers")
    return None


def why_no_bound(design: Design, seen: Graph) -> Undefined | None:
    """Oono and Suzuki (2020) bound plain averaging, a matrix and a ReLU, on an undirected graph."""
    if seen.directed or seen.signed:
        return Undefined("the bound needs an undirected graph with positive weights")
    if not design.entry.averages or design.entry.encoder or (design.skip, design.norm) != ("none", "none"):
        return Undefined("the bound holds for plain GCN layers, without skips or normalisation")
    return None


def attention_sources(adjacency: sp.csr_array) -> sp.csr_array:
    """Row i marks the nodes that i attends to: those with an edge into it, and itself."""
    sources = sp.csr_array(with_loops(adjacency).T != 0)
    sources.sort_indices()
    return sources


def attention_edges(seen: Graph, design: Design | None = None) -> np.ndarray:
    """The (source, target) of each row of a layer's attention, ordered by target, self-loops included.

    A relational design has a row for each relation that joins the pair, and for each inverse.
    """
    relational = design and design.entry.relational
    attended = with_own_relation(typed_adjacency(seen)) if relational else attention_sources(seen.adjacency)
    targets, sources = attended.tocoo().coords
    return np.column_stack([sources, targets])


def attention_relations(seen: Graph, design: Design) -> Labels | None:
    """The relation of each of the `attention_edges`, if the design tells them apart."""
    if not design.entry.relational:
        return None
    return Labels(with_own_relation(typed_adjacency(seen)).data.astype(int), ("self", *relation_names(seen)))
