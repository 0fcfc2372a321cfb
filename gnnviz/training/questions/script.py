"""The data and the constants of a run, from which a stand-alone script is written."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import Graph
from gnnviz.models import diffpool, rgat, spectral
from gnnviz.models.frequencies import lowest_modes
from gnnviz.models.relations import relation_names, typed_adjacency
from gnnviz.training import loop
from gnnviz.training.data import labels_for, links_for, unlabelled_pool
from gnnviz.training.inspection import Inspection
from gnnviz.training.tasks import Task, contrastive, probe, walks

Arrays = dict[str, np.ndarray]
_CONSTANTS = {
    "relation_size": rgat.RELATION_SIZE,
    "entropy_weight": diffpool.ENTROPY_WEIGHT,
    "views": contrastive.NODE_VIEWS,
    "dropped_nodes": contrastive.DROPPED_NODES,
    "most_contrasted": contrastive.MOST_CONTRASTED,
    "walk_steps": walks.STEPS,
    "distortion": walks.DISTORTION,
    "penalties": probe.PENALTIES,
    "sharpness": probe.SHARPNESS,
    "pretraining_rate": loop.PRETRAINING_RATE,
}


def ingredients(inspection: Inspection) -> tuple[Arrays, dict[str, Any]]:
    task = inspection.network
    assert isinstance(task, Task)  # it has been trained
    return _inputs(task) | _targets(task), _CONSTANTS | _facts(task)


def _entries(name: str, matrix: sp.csr_array) -> Arrays:
    listed = matrix.tocoo()
    return {f"{name}_index": np.vstack(listed.coords), f"{name}_value": listed.data}


def _edges(task: Task, name: str, graph: Graph, nodes: np.ndarray) -> Arrays:
    """Those of a graph that has none outside `nodes`, numbered by their places there."""
    if task.spec.entry.relational:  # without the inverses, which the script adds once it has dropped edges
        typed = typed_adjacency(graph).tocoo()
        forward = typed.data <= max(1, len(relation_names(graph)) // 2)
        ends, values = np.vstack([typed.col, typed.row])[:, forward], {f"{name}_kinds": typed.data[forward] - 1}
    else:
        # An LSTM reads its neighbours in the order that its operator has them.
        listed = (
            task.operator_of(graph.adjacency).T.tocoo() if task.spec.aggregation == "lstm" else graph.adjacency.tocoo()
        )
        ends, values = np.vstack(listed.coords), {f"{name}_weights": listed.data.astype(float)}
    return {f"{name}_index": np.searchsorted(nodes, ends), **values}


def _inputs(task: Task) -> Arrays:
    graph, spec = task.graph, task.spec
    pool = unlabelled_pool(graph, spec)
    arrays = _entries("x", task.features) | _edges(task, "edge", task.seen, np.arange(graph.num_nodes))
    if spec.inductive:
        arrays |= {"pool": pool} | _edges(task, "taught", task.taught, pool)
    if graph.members:
        arrays |= {"pool": pool, "batch": graph.members.nodes_of(np.arange(graph.num_graphs))[1]}
    if spec.negatives == "hard" or isinstance(task, walks.WalkTask):
        walked = links_for(graph, spec).visible if spec.task == "link" else task.taught
        arrays["walk_index"] = np.searchsorted(pool, np.vstack(walked.adjacency.tocoo().coords))
    if spec.model == "spectral":
        frequencies, modes = lowest_modes(task.operator, spec.frequencies)
        arrays |= _entries("modes", modes) | {"splines": spectral.splines(frequencies)}
    return arrays


def _targets(task: Task) -> Arrays:
    graph, spec, arrays = task.graph, task.spec, task.split._asdict()
    if spec.task == "link":
        links = links_for(graph, spec)
        arrays |= {} if links.present is None else {"present": links.present}
        return arrays | {"pairs": links.pairs.T, "y": links.is_link}
    if spec.task == "edge":
        arrays["pairs"] = edge_split(graph, spec.fold, spec.seed).pairs.T
    if labels := labels_for(graph, spec):
        return arrays | {"y": labels.values}
    assert graph.members and graph.members.targets is not None
    return arrays | {"y": graph.members.targets}


def _facts(task: Task) -> dict[str, Any]:
    spec, seen, labels = task.spec, task.seen, labels_for(task.graph, task.spec)
    parts: Any = dict(task.model.named_children())
    first, degrees = task.model.layers[0], np.diff(seen.adjacency.indptr)
    loses_edges = spec.drop_edge or spec.inductive or "projection" in parts
    return {
        "nodes": seen.num_nodes,
        "inputs": task.features.shape[1],
        "outputs": task.count_outputs(),
        "selection_metric": task.selection_metric,
        "classes": labels and len(labels.classes),
        "joined": task.model.embedding_size,
        "projected": "projection" in parts and parts["projection"][0].in_features,
        "decoder": "decoder" in parts and parts["decoder"][0].weight.shape[::-1],
        "relations": len(relation_names(seen)),
        "lambda_max": float(getattr(first, "lambda_max", 2)),
        "longest": getattr(first, "longest", None),
        "symmetric": not seen.directed,
        "ordered_pairs": task.graph.directed,
        "signed": seen.signed,
        # Whether PyG's own Laplacian is the same as ours.
        "plain": bool(degrees.all()) and not (seen.signed or seen.adjacency.diagonal().any() or loses_edges),
    }
