import copy
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

import gnnviz
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.splits import link_split
from gnnviz.models.catalogue import MODELS
from gnnviz.models.dropout import Dropout
from gnnviz.training import runtime
from gnnviz.training.data import split_for
from gnnviz.training.recipes import make_spec
from gnnviz.training.settings import SET_TASKS, tasks_of
from gnnviz.training.slices import Request
from gnnviz.training.tasks.links import ranking_scores
from tests.samples import awkward_network

PAIRS = [(name, task) for name, model in MODELS.items() for task in tasks_of(model)]


def graph_for(task):
    return gnnviz.load("motifs", graphs=60) if task in SET_TASKS else gnnviz.load("block-model", size=40)


@pytest.mark.parametrize(("model", "task"), PAIRS)
def test_slicing_never_changes_a_result(model, task):
    graph = graph_for(task)
    whole = gnnviz.train(
        graph, model, task=task, epochs=8, dropout=0.3, layers=8 if model == "label-propagation" else 2, device="cpu"
    )
    checkpoint, rows = None, []
    for epochs in (0, 1, 3, 4):
        with runtime.reproducible():  # a new trainer each time, as a new worker would have
            result = runtime.make_trainer(graph, whole.spec).advance(Request(whole.spec, checkpoint, epochs))
        checkpoint, rows = result.checkpoint, rows + result.rows
    assert rows == whole.rows and result.metrics == whole.metrics
    assert np.array_equal(result.snapshot.embedding, whole.snapshot.embedding)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("model", ["gcn", "gat", "mlp"])
def test_the_loop_equals_plain_adam_on_the_whole_graph(model, directed):
    graph = labelled_by_community(gnnviz.load(awkward_network(3, directed, nodes=150)))
    spec = make_spec(graph, model, dropout=0, weight_decay=0.01, directed=directed, device="cpu")
    trainer = runtime.make_trainer(graph, spec)
    task, plain = trainer.task, copy.deepcopy(trainer.model)
    assert len(plain.receptive_field(task.operator, task.split.train)) < 150
    decayed = plain.layers[0] if model != "gat" else plain
    decayed = {id(weight) for weight in decayed.parameters() if weight.dim() > 1}
    groups = [{"params": [weight], "weight_decay": 0.01 * (id(weight) in decayed)} for weight in plain.parameters()]
    optimiser = torch.optim.Adam(groups, lr=spec.lr)
    for _ in range(5):
        optimiser.zero_grad()
        scores = plain(task.whole, Dropout()).scores[task.split.train]
        cross_entropy(scores, torch.tensor(graph.labels.values[task.split.train])).backward()
        optimiser.step()
    trainer.advance(Request(spec, None, 5))
    assert_close(list(trainer.model.parameters()), list(plain.parameters()), atol=2e-4, rtol=0)


def test_a_batch_of_graphs_equals_its_part_of_the_whole():
    graph = graph_for("graph")
    task = runtime.make_trainer(graph, make_spec(graph, "gcn", dropout=0, batch_size=1000, device="cpu")).task
    (loss,) = task.losses(Dropout(), torch.Generator())
    with torch.no_grad():
        assert loss.item() == pytest.approx(task.measure(task.model(task.whole, Dropout()), "train")["loss"], rel=1e-4)


def test_metrics_are_those_of_the_best_validation_epoch():
    graph = graph_for("node")
    run = gnnviz.train(graph, "gcn", epochs=60)
    best = run.history.sort_values(["validation_accuracy", "validation_loss"], ascending=[False, True]).iloc[0]
    assert run.snapshot.epoch == best.epoch and run.metrics["validation_loss"] == pytest.approx(best.validation_loss)
    test = split_for(graph, run.spec).test
    true, predictions = graph.labels.values[test], run.snapshot.predictions[test]
    assert run.metrics["test_accuracy"] == np.mean(predictions.argmax(axis=1) == true) > 0.9
    assert run.metrics["test_loss"] == pytest.approx(log_loss(true, predictions), rel=1e-4)


def test_test_labels_never_affect_training():
    graph = graph_for("node")
    graph = replace(graph, split=split_for(graph, make_spec(graph, "gcn")))
    values = graph.labels.values.copy()
    values[graph.split.test] = 0
    spoilt = replace(graph, labels=graph.labels._replace(values=values))
    first, second = (gnnviz.train(each, "gat", epochs=40, patience=5, device="cpu") for each in (graph, spoilt))
    assert first.rows == second.rows and first.snapshot.epoch == second.snapshot.epoch


def test_held_out_links_reach_neither_messages_nor_features(karate):
    spec = make_spec(karate, "gae", features="degree", device="cpu")
    task, visible = runtime.make_trainer(karate, spec).task, link_split(karate, 0).visible
    assert visible.num_edges == 66 and task.operator.nnz == 2 * 66 + 34
    assert np.array_equal(task.features.toarray().argmax(axis=1), visible.adjacency.sum(axis=1))


@pytest.mark.parametrize("seed", range(5))
def test_ranking_scores_equal_scikit_learns_even_with_ties(seed):
    scores, truth = np.random.default_rng(seed).integers(6, size=40) + np.repeat([1, 0], 20), np.repeat([1, 0], 20)
    expected = {"auc": roc_auc_score(truth, scores), "ap": average_precision_score(truth, scores)}
    assert ranking_scores(scores[:20], scores[20:]) == pytest.approx(expected)


def test_one_seed_gives_one_result_beside_other_runs(karate):
    def rows(seed):
        return gnnviz.train(karate, "gat", seed=seed, epochs=15, device="cpu").rows

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(rows, [0, 1, 0, 1]))
    assert results[0] == results[2] == rows(0) != results[1] == results[3]


def test_the_callers_settings_and_random_state_are_left_alone(karate):
    def state():
        streams = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return streams, torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()

    usual = gnnviz.train(karate, "gae", epochs=3, device="cpu").rows
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            before = state()
            assert gnnviz.train(karate, "gae", epochs=3, device="cpu").rows == usual and state() == before
    finally:
        torch.set_default_dtype(torch.float32)


def test_attention_sums_to_one_per_target_and_follows_direction():
    graph = labelled_by_community(gnnviz.load(nx.DiGraph([("a", "b"), ("c", "b"), ("c", "d")])))
    table = gnnviz.train(graph, "gat", epochs=5, directed=True).attention(layer=0)
    assert table.groupby(["target", "head"]).weight.sum().tolist() == pytest.approx([1] * 32)
    assert set(table.source + table.target) == {"ab", "cb", "cd", "aa", "bb", "cc", "dd"}


@pytest.mark.parametrize(
    ("model", "task"), [pair for pair in PAIRS if pair[1] in ("node", "link") and pair[0] != "label-propagation"]
)
def test_three_nodes_without_features_train(model, task):
    run = gnnviz.train(labelled_by_community(gnnviz.load("path", nodes=3)), model, task=task, epochs=40, dropout=0)
    assert run.status == "finished" and run.snapshot.epoch == 40
    lowered = run.history.objective if run.spec.probed else run.history.train_loss
    assert lowered[-10:].mean() < lowered[:10].mean() or task == "link"
    assert np.isfinite(run.snapshot.predictions).all()


def test_negative_weights_give_no_nan():
    graph = labelled_by_community(Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)], [-5, 1, -2]))
    assert np.isfinite(gnnviz.train(graph, "gcn", epochs=5).history.train_loss).all()


def test_patience_ends_a_run(karate):
    run = gnnviz.train(karate, "gcn", lr=0, patience=7)
    assert (run.status, len(run.history)) == ("finished", 8)


def test_divergence_is_reported(karate):
    with pytest.warns(RuntimeWarning, match="blew up"):
        run = gnnviz.train(karate, "gcn", lr=1e6)
    assert run.status == "failed" and np.isfinite(run.snapshot.predictions).all()


def test_divergence_part_way_keeps_the_history(karate):
    with pytest.warns(RuntimeWarning, match="history up to there is kept"):
        run = gnnviz.train(karate, "gat", lr=300, device="cpu")
    assert 0 < len(run.history) < 200 and np.isfinite(run.history.to_numpy()).all()


@pytest.mark.parametrize(
    ("source", "model", "settings", "cause"),
    [
        ("path", "gcn", {}, "no labels"),
        (nx.complete_graph(3), "gae", {}, "every pair is"),
        (nx.empty_graph(3), "gae", {}, "has none"),
        ("karate", "gin", {"task": "graph"}, "needs a set of graphs"),
        ("motifs", "gae", {}, "is a set of graphs"),
        ("karate", "gae", {"task": "node"}, "task for GAE"),
        ("karate", "no-such-model", {}, "model must be one of"),
        ("karate", "gcn", {"depth": 3}, "no setting 'depth'"),
        ("karate", "gcn", {"layers": 0}, "layers must be"),
        ("karate", "gcn", {"lr": float("nan")}, "lr must be"),
        ("karate", "gcn", {"heads": 2}, "attention models"),
        ("karate", "gcn", {"features": "given"}, "no features of its own"),
        ("karate", "gat", {"hidden": 4096}, "over the limit"),
    ],
)
def test_refusals_name_the_cause(source, model, settings, cause):
    with pytest.raises(gnnviz.InputError, match=cause):
        gnnviz.train(gnnviz.load(source), model, **settings)


@pytest.mark.parametrize(
    ("cuda", "mps", "has_operations", "chosen"),
    [(True, True, True, "cuda"), (False, True, True, "mps"), (False, True, False, "cpu"), (False, False, True, "cpu")],
)
def test_the_order_of_devices(karate, monkeypatch, cuda, mps, has_operations, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(runtime, "trains_on", lambda *_: has_operations)
    assert runtime.choose_device(make_spec(karate, "gcn")) == chosen


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize(("model", "task"), PAIRS)
def test_cuda_trains_from_the_same_start_as_the_cpu(model, task):
    gpu, cpu = (
        gnnviz.train(graph_for(task), model, task=task, epochs=3, lr=0, device=device) for device in ("auto", "cpu")
    )
    assert gpu.device.startswith("CUDA") and gpu.status == "finished"
    if model != "gin":  # batch statistics follow each device's own random stream
        assert gpu.snapshot.predictions == pytest.approx(cpu.snapshot.predictions, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "model", "metric", "floor"),
    [
        ("cora", "gcn", "accuracy", 0.8),
        ("cora", "gat", "accuracy", 0.81),
        ("cora", "gae", "auc", 0.88),
        ("mutag", "gin", "accuracy", 0.75),
    ],
)
def test_the_recipes_learn_the_benchmarks(shared, name, model, metric, floor):
    assert gnnviz.train(gnnviz.load(name), model).metrics[f"test_{metric}"] >= floor
