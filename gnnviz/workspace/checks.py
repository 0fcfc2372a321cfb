"""A saved graph or run may come from anyone, so its parts must be shown to fit before anything indexes by them."""

from typing import Any

import numpy as np

from gnnviz.diagnosis.findings import CAUSES, Finding
from gnnviz.diagnosis.probe.probed_run import UNKNOWN_OPERATOR, ProbedRun, Targets
from gnnviz.formats.limits import require_within
from gnnviz.graphs.features import require_features
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.models.limit import LAPLACIANS
from gnnviz.models.undefined import Undefined
from gnnviz.training.data import split_for
from gnnviz.training.run import Run
from gnnviz.training.slices import Checkpoint, Snapshot


def need(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} do not fit")


def _are_texts(texts: Any) -> bool:
    return isinstance(texts, tuple) and all(isinstance(text, str) for text in texts)


def _are_indices(values: np.ndarray, count: int, lowest: int = 0) -> bool:
    return values.dtype.kind in "iu" and bool(((lowest <= values) & (values < count)).all())


def _label(labels: Labels | None, count: int) -> bool:
    if labels is None:
        return True
    return (
        _are_texts(labels.classes)
        and labels.values.shape == (count,)
        and _are_indices(labels.values, len(labels.classes), -1)
    )


def checked_graph(**parts: Any) -> Graph:
    graph = Graph(**parts)
    count, adjacency = graph.num_nodes, graph.adjacency
    require_within("nodes", count)
    require_within("features", 0 if graph.features is None else graph.features.shape[1])
    need(_are_texts(graph.names) and _are_texts(graph.feature_names) and isinstance(graph.title, str), "the names")
    need(adjacency.shape == (count, count) and (graph.directed or not (adjacency != adjacency.T).nnz), "the edges")
    need(_label(graph.labels, count) and _label(graph.node_types, count), "the labels")
    need(all(nodes.ndim == 1 and _are_indices(nodes, count) for nodes in graph.split or ()), "the split's nodes")
    places = graph.positions
    need(places is None or (places.shape == (count, 2) and np.isfinite(places).all()), "the positions")
    if members := graph.members:
        offsets = members.offsets
        need(offsets[0] == 0 and offsets[-1] == count and (np.diff(offsets) > 0).all(), "the set's members")
        owner = members.nodes_of(np.arange(graph.num_graphs))[1][graph.edges]
        need(_label(members.labels, graph.num_graphs) and (owner[:, 0] == owner[:, 1]).all(), "the set's members")
        need(members.targets is None or members.targets.shape == (graph.num_graphs,), "the set's targets")
    if records := graph.records:
        listed = len(records.ends)
        need(records.ends.shape == (listed, 2) and _are_indices(records.ends, count), "the records")
        need(all(one is None or one.shape == (listed,) for one in (records.weights, records.times)), "the records")
        need(_label(records.relations, listed), "the records")
    return graph


def _are_scores(scores: dict[str, float]) -> bool:
    return all(isinstance(name, str) and isinstance(value, int | float) for name, value in scores.items())


def check_run(run: Run) -> None:
    graph, snapshot = run.graph, run.snapshot
    split_for(graph, run.spec)
    require_features(graph, run.spec.features)
    need(isinstance(run.milestones, dict) and isinstance(run.checkpoint, Checkpoint | None), "a run's weights")
    need(
        all(isinstance(epoch, int) for epoch in run.kept_epochs) and isinstance(snapshot, Snapshot | None),
        "a run's epochs",
    )
    need(run.status in ("ready", "paused", "finished", "stopped", "failed"), "a run's status and this release")
    need(_are_texts((run.message, run.device)) and _are_scores(run.metrics), "a run's results")
    need(all(map(_are_scores, run.rows)), "a run's results")
    need(
        not snapshot or len(snapshot.embedding) == (graph.num_graphs if graph.members else graph.num_nodes),
        "a run's nodes",
    )
    need(not snapshot or all(isinstance(one, np.ndarray) for one in snapshot.extras.values()), "a run's pictures")


def _is_finding(finding: Finding) -> bool:
    charts = [finding.chart] if finding.chart else []
    are_charts = all(_are_texts(chart[:4]) and chart.scale in ("linear", "log", "percent", "score") for chart in charts)
    return finding.cause in CAUSES and _are_texts(tuple(finding.sentences)) and are_charts


def _check_targets(targets: Targets, run: ProbedRun) -> None:
    item_count, node_count = len(targets.values), run.graph.num_nodes
    need(targets.task in ("node", "link", "edge", "graph") and targets.values.ndim in (1, 2), "a model's targets")
    need(targets.values.ndim == 2 or _are_indices(targets.values, 1_000_000, -1), "a model's classes")
    need(all(_are_indices(items, item_count) for items in targets.split), "a model's split")
    need(targets.task != "node" or item_count == node_count, "a model's targets")
    need(run.predictions is not None and len(run.predictions) == item_count, "a model's predictions")
    pairs = targets.pairs
    need(pairs is None or (pairs.shape == (item_count, 2) and pairs.dtype.kind in "iu"), "a model's pairs")


def check_probed(run: ProbedRun) -> None:
    graph, count = run.graph, run.graph.num_nodes
    need(isinstance(run.title, str) and isinstance(run.steps, int), "a model's details")
    need(run.operator in LAPLACIANS or (run.operator == UNKNOWN_OPERATOR and run.operators), "a model's details")
    need(
        len(run.states) > 1 and all(state.ndim == 2 and len(state) == count for state in run.states), "a model's states"
    )
    need(
        run.embedding.ndim == 2 and len(run.embedding) == (graph.num_graphs if graph.members else count),
        "a model's embedding",
    )
    operators = [one for one in run.operators if not isinstance(one, Undefined)]
    need(
        all(one.aggregation in LAPLACIANS and one.adjacency.shape == (count, count) for one in operators),
        "a model's operators",
    )
    need(len(run.operator_indices) == (run.layers if run.operators else 0), "a model's operators")
    need(set(run.operator_indices) <= set(range(len(run.operators))), "a model's operators")
    need(_are_scores(run.metrics) and run.retrainer is None, "a model's results")
    need(
        all(isinstance(trial, str) or _are_scores(dict(trial.metrics)) for trial in run.trials.values()),
        "a model's trials",
    )
    need(
        all(map(_is_finding, [*run.findings, *(run.training_facts.findings if run.training_facts else ())])),
        "a model's findings",
    )
    if run.targets:
        _check_targets(run.targets, run)
    if run.predictions is not None and (not run.targets or run.predicts_classes):
        labels = graph.target_labels
        need(labels and run.predictions.shape == (len(labels.values), len(labels.classes)), "a model's predictions")
    need(
        all(_are_indices(edges, count) and len(edges) == len(weights) for edges, weights in run.attentions.values()),
        "a model's edges",
    )
