"""The memory that a run will take, from the sizes of its graph and model. It needs no torch.

The factors count the arrays that each layer holds. `benchmarks.sampling` sets the sums beside measured peaks.
"""

import math
from typing import NamedTuple

import numpy as np

from gnnviz.graphs.features import is_sparse, node_features
from gnnviz.graphs.graph import Graph
from gnnviz.models.design import Design
from gnnviz.models.relations import relation_names
from gnnviz.training.data import batch_nodes_of, known_graph, labels_for, seen_graph, split_for
from gnnviz.training.spec import Spec

FLOAT = 4
PART_BYTES = 200_000_000  # for the edges of one part of a sampled run's evaluation
WEIGHT_COPIES = 20  # the gradient, the decay and Adam's moments, and checkpoints of them


class Need(NamedTuple):
    """Bytes beyond the graph itself: `held` throughout, and on top of that in a training `step` or an `evaluation`.

    `step_nodes` is how many nodes a step computes on.
    """

    held: float
    step: float
    evaluation: float
    step_nodes: float

    @property
    def peak(self) -> float:
        return self.held + max(self.step, self.evaluation)


class _Costs(NamedTuple):
    """A layer's bytes for a node or an entry: `kept` for the backward pass, `passing` while it runs, and indices."""

    node_kept: float
    node_passing: float
    entry_kept: float = 0
    entry_passing: float = 0
    entry_indices: float = 0


def _costs(design: Design, relations: int = 1) -> _Costs:
    state, heads, model = FLOAT * design.hidden * design.heads, design.heads, design.model
    if design.entry.make:  # PyG copies each end's state to every edge, and a message is made of a few such copies
        return _Costs(5 * state, 8 * state, 6 * state, 8 * state, 24)
    if design.entry.attends:
        pairs = state * (model == "gatv2")
        return _Costs(5 * state, 5 * state, 24 * heads + pairs, 22 * heads + 1.5 * pairs, 21 * heads + 40 * bool(pairs))
    if model == "graph-lstm":
        return _Costs(9 * state, 16 * state, 2 * state, 3 * state, 60)
    if design.aggregation == "lstm":
        return _Costs(4 * state, 10 * state, 9 * state, 9 * state, 16)
    if model == "rgcn":
        return _Costs(state, (3 + (design.bases or min(relations, 8))) * state, 0, 40, 30 * (design.bases or 1))
    kept, passing = {"ggnn": (8, 8), "gin": (4, 4), "cheb": (1, 6 + design.order), "spectral": (1, 11)}.get(
        model, (1, 4)
    )
    kept += model == "gcnii"
    largest = 4 * (design.aggregation == "max")
    return _Costs(0 if design.entry.weight_free else (kept + largest) * state, (passing + largest) * state)


def entries_a_part(design: Design) -> int | None:
    """How many of its operator's entries a layer may take at once. None if there is no need, or no way, to cut it."""
    costs = _costs(design)
    if not costs.entry_passing or design.reach != 1:
        return None
    return max(1, int(PART_BYTES / (costs.entry_passing + costs.entry_indices)))


def memory_needed(graph: Graph, spec: Spec) -> Need:
    seen, entry, labels = seen_graph(graph, spec), spec.entry, labels_for(graph, spec)
    nodes, relations = seen.num_nodes, len(relation_names(seen)) if entry.relational else 1
    entries = (seen.adjacency.nnz * min(relations, 2) + nodes) * entry.uses_edges
    outputs = len(labels.classes) if labels and not spec.embeds else spec.embedding_size
    inputs, stored, row = _inputs(graph, spec, outputs)
    costs = _costs(spec, relations)
    if entry.weight_free:  # its states are as wide as the scores, or without an encoder as the input
        costs = _Costs(0, 3 * FLOAT * (spec.hidden if entry.encoder else inputs))
    deep = spec.layers if entry.head or graph.members or spec.jumping != "none" else spec.layers - 1
    state, scores = FLOAT * spec.width, 4 * FLOAT * outputs
    joined = 2 * state * spec.layers * bool(graph.members or spec.jumping != "none")
    extra = (
        2 * bool(spec.dropout) * (not entry.weight_free and not entry.shared)
        + (spec.norm != "none")
        + (spec.skip != "none")
    )

    step_nodes, step_entries = _step_size(graph, spec, seen, entries)
    by_node = 3 * row + deep * (costs.node_kept + extra * state) + costs.node_passing / 2 + joined + scores
    by_entry = 44 + deep * costs.entry_kept + costs.entry_passing + 1.6 * costs.entry_indices
    step = (step_nodes * by_node + step_entries * by_entry) * (
        2 if spec.training in ("contrastive", "fine-tune") else 1
    )

    at_once = min(entries, entries_a_part(spec) or entries) if spec.sampler != "none" else entries
    evaluation = nodes * (costs.node_passing + joined + scores) + at_once * costs.entry_passing
    shown = nodes * (state + scores / 2) + 2 * FLOAT * at_once * spec.heads * deep * entry.attends
    matrices = {"cheb": spec.order + 1, "spectral": 8, "rgcn": 1 + (spec.bases or 1)}.get(spec.model, 1)
    matrices *= 2 if spec.model in ("sage", "spatial", "gatv2") else 1
    weights = matrices * (inputs * (outputs if entry.only_propagates else spec.width) + deep * spec.width**2)
    held = entries * (28 + 12 * (spec.sampler != "none")) + at_once * costs.entry_indices + stored + shown
    held += FLOAT * WEIGHT_COPIES * weights + 70 * nodes * spec.frequencies * (spec.model == "spectral")
    pairs = _scored_pairs(graph, spec) * (5 * FLOAT * spec.embedding_size + 60)
    return Need(held, step + pairs, evaluation, step_nodes)


def _inputs(graph: Graph, spec: Spec, classes: int) -> tuple[int, float, float]:
    """The columns of the input, the bytes of all its copies, and those of one row as the model reads it."""
    if not spec.reads_features:
        return classes, 0, 0
    features = node_features(known_graph(graph, spec), spec.features)
    (nodes, columns), filled = features.shape, spec.scaling == "standard"
    listed = nodes * columns if filled else features.nnz
    row = 12 * listed / nodes if is_sparse(features) and not (filled or spec.entry.make) else FLOAT * columns
    return columns, (24 if filled else 12) * listed + nodes * row, row


def _step_size(graph: Graph, spec: Spec, seen: Graph, entries: int) -> tuple[float, float]:
    """The nodes and the operator's entries in one training step."""
    nodes, hops = seen.num_nodes, spec.layers * (spec.reach or 0)
    degree = entries / nodes
    if spec.sampler == "neighbours":
        reached = frontier = float(batch_nodes_of(graph, spec))
        drawn, fanout = 0.0, float(np.minimum(np.diff(seen.adjacency.indptr), spec.fanout).mean())
        for _ in range(hops):
            drawn += frontier * fanout
            frontier = (nodes - reached) * -math.expm1(-frontier * fanout / nodes)
            reached += frontier
        return reached, drawn + reached
    if spec.sampler != "none":
        size = batch_nodes_of(graph, spec)
        return size, size * min(degree, 2 + degree * (size / nodes) ** 0.5)
    if graph.members:
        share = min(1, spec.batch_size / graph.num_graphs)
        return share * nodes, share * entries
    whole = spec.norm in ("batch", "pair") or spec.model == "gin" or spec.reach is None
    if whole or spec.task != "node" or spec.training not in ("semi-supervised", "supervised"):
        return nodes, entries
    inside = np.zeros(nodes, bool)
    inside[split_for(graph, spec).train] = True
    for _ in range(hops):
        if np.array_equal(inside, inside := inside | (seen.adjacency @ inside != 0)):
            break
    return inside.sum(), (np.diff(seen.adjacency.indptr)[inside] + 1).sum() * inside.mean() ** 0.5 * bool(entries)


def _scored_pairs(graph: Graph, spec: Spec) -> float:
    """The pairs of nodes whose embeddings one step compares."""
    if spec.task == "link":
        return (1 + spec.negative_ratio) * (1.7 * graph.num_edges + graph.num_nodes)
    if spec.task == "edge":
        return 1.5 * graph.num_edges
    return 6 * graph.num_nodes * (spec.task == "node" and spec.training == "unsupervised")
