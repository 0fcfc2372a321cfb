import copy
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

import gnnviz
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.models.catalogue import MODELS
from gnnviz.models.dropout import Dropout
from gnnviz.training import memory, recipes, runtime
from gnnviz.training.naming import describe
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.settings import SAMPLER_TITLES
from gnnviz.training.slices import Request
from tests.samples import awkward_network

SAMPLERS = list(SAMPLER_TITLES)
UNSUITED = ["label-propagation", "grace", *(name for name, entry in MODELS.items() if entry.hops is None)]
SUITED = [name for name, entry in MODELS.items() if "node" in entry.tasks and name not in UNSUITED]
BLOCKS = gnnviz.load("block-model", size=40)


def awkward(directed=False):
    return labelled_by_community(gnnviz.load(awkward_network(3, directed, nodes=40)))


def task_of(graph, model="gcn", **settings):
    return runtime.make_trainer(graph, make_spec(graph, model, device="cpu", **settings)).task


def embedded(sample, nodes):
    whole = np.zeros((nodes, nodes))
    whole[np.ix_(sample.nodes, sample.nodes)] = sample.operator.toarray()
    return whole


def assert_mean_is(draws, expected):
    """Within five standard errors, everywhere."""
    error = np.std(draws, axis=0) / np.sqrt(len(draws))
    assert (abs(np.mean(draws, axis=0) - expected) <= 5 * error + 1e-9).all()


@pytest.mark.parametrize("directed", [False, True])
def test_graphsaint_is_unbiased_in_messages_and_in_loss(directed):
    task = task_of(awkward(directed), sampler="saint", training="supervised", directed=directed, batch_nodes=14)
    nodes, operator = task.graph.num_nodes, task.operator.toarray()
    samples = [task.sampler.draw(epoch, 0) for epoch in range(800)]
    drawn = np.array([embedded(sample, nodes) for sample in samples])
    inside = np.array([np.isin(np.arange(nodes), sample.nodes) for sample in samples])
    for node in range(nodes):
        assert_mean_is(drawn[inside[:, node], node], operator[node])
    assert abs((drawn != 0).mean(axis=0) * operator - operator).max() > 0.1  # as it would be without the scaling
    shares = np.zeros((len(samples), nodes))
    for row, sample in zip(shares, samples, strict=True):
        row[sample.nodes[sample.targets]] = sample.shares
    assert_mean_is(shares, np.isin(np.arange(nodes), task.split.train) / len(task.split.train))
    assert shares.sum(axis=1).mean() == pytest.approx(1, abs=0.03)


def test_shares_weigh_a_loss_as_the_whole_training_set_would():
    task = task_of(awkward(), sampler="saint", class_weights=True, focal=1.0, training="supervised")
    classes, count = task.training_classes, len(task.training_classes)
    scores = torch.randn(count, len(task.labels.classes), generator=torch.Generator().manual_seed(0))
    halves = [task.loss(scores[h::2], classes[h::2], torch.full((count,), 1 / count)[h::2]) for h in (0, 1)]
    assert_close(sum(halves), task.loss(scores, classes))


def test_neighbour_sampling_is_unbiased_and_keeps_to_its_fanout():
    task = task_of(gnnviz.load("karate"), sampler="neighbours", fanout=3, training="supervised", batch_nodes=99)
    train, drawn = task.split.train, np.array([embedded(task.sampler.draw(epoch, 0), 34) for epoch in range(400)])
    assert_mean_is(drawn[:, train], task.operator.toarray()[train])
    degrees = np.diff(task.graph.adjacency.indptr)
    assert ((drawn[:, train] != 0).sum(axis=2) == np.minimum(degrees[train], 3) + 1).all()
    assert (drawn != 0).sum(axis=2).max() == 4


@pytest.mark.parametrize("model", [name for name in SUITED if name != "gin"])  # whose statistics are the batch's
def test_with_every_neighbour_a_batch_scores_its_targets_as_the_whole_graph_does(model):
    graph = awkward(directed=True)
    task = task_of(graph, model, sampler="neighbours", fanout=99, layers=2, directed=model in ("gcn", "gat", "sage"))
    nodes, operator, targets, _ = task.sampler.draw(1, 0)
    with torch.no_grad():
        part, whole = (task.model(batch, Dropout()).scores for batch in (task.batch(nodes, operator), task.whole))
    assert_close(part[targets], whole[nodes[targets]])


@pytest.mark.parametrize("sampler", ["neighbours", "cluster"])
def test_an_epoch_teaches_each_training_node_once_and_no_other(sampler):
    task = task_of(BLOCKS, sampler=sampler)
    epochs = [[task.sampler.draw(epoch, place) for place in range(task.sampler.count)] for epoch in (1, 2)]
    first, second = (np.concatenate([one.nodes[one.targets] for one in samples]) for samples in epochs)
    assert len(epochs[0]) == 4 and sorted(first) == sorted(second) == list(task.split.train)
    assert list(first) != list(second)


def test_clusters_follow_the_graph_and_are_normalised_on_their_own():
    graph = labelled_by_community(gnnviz.load(nx.ring_of_cliques(20, 8)))
    sampler = task_of(graph, sampler="cluster", batch_nodes=80).sampler
    assert (sampler.cluster[graph.edges[:, 0]] != sampler.cluster[graph.edges[:, 1]]).sum() == 20
    sample = sampler.draw(1, 0)
    looped = graph.adjacency.toarray()[np.ix_(sample.nodes, sample.nodes)] + np.eye(80)
    assert sample.operator.toarray() == pytest.approx(looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0))))


def test_a_step_is_the_plain_loss_of_its_batch():
    task = task_of(BLOCKS, sampler="cluster")
    task.epoch, (nodes, operator, targets, _) = 1, task.sampler.draw(1, 0)
    scores = task.model(task.batch(nodes, operator), Dropout()).scores[targets]
    expected = cross_entropy(scores, torch.tensor(BLOCKS.labels.values[nodes[targets]]))
    assert_close(next(task.losses(Dropout(), torch.Generator())), expected)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_model_that_suits_trains(sampler):
    for model, settings in [*((name, {}) for name in SUITED), ("sage", {"aggregation": "lstm"})]:
        run = gnnviz.train(awkward(directed=True), model, sampler=sampler, layers=2, epochs=2, **settings)
        assert run.status == "finished" and np.isfinite(run.snapshot.predictions).all(), model


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler_learns_as_the_whole_graph_does(sampler):
    sampled, whole = (gnnviz.train(BLOCKS, epochs=40, sampler=one).metrics for one in (sampler, "none"))
    assert sampled["test_accuracy"] > whole["test_accuracy"] - 0.08 > 0.6


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("edges", [[], [(0, 1)], [(0, 0), (0, 1), (1, 2), (2, 3)]])
@pytest.mark.parametrize("nodes", [4, 9])
def test_tiny_graphs_train(sampler, edges, nodes, capfd):
    graph = replace(Graph.from_edges(nodes, edges), labels=Labels(np.arange(nodes) % 2, ("a", "b")))
    assert gnnviz.train(graph, "gin", sampler=sampler, batch_nodes=2, epochs=3).status == "finished"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_slice_may_end_after_any_batch_and_be_saved_there(sampler, tmp_path):
    whole = gnnviz.train(BLOCKS, "gin", sampler=sampler, epochs=3, drop_edge=0.3, device="cpu")
    run, slices = Run(BLOCKS, whole.spec), 0
    while not run.ended:
        with runtime.reproducible():  # a new trainer each time, as a new worker would have
            run.absorb(runtime.make_trainer(BLOCKS, run.spec).advance(Request(run.spec, run.checkpoint, 3, seconds=0)))
        if (slices := slices + 1) == 6:
            assert run.checkpoint.progress.batches_done == run.snapshot.extras["batch"][1] == 2
            gnnviz.save(run, tmp_path / "run.gnnviz")
            (run,) = gnnviz.restore(tmp_path / "run.gnnviz").runs
    assert slices == 12 and run.rows == whole.rows and run.metrics == whole.metrics
    assert np.array_equal(run.snapshot.extras["batch_edges"], whole.snapshot.extras["batch_edges"])


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_an_inductive_run_learns_nothing_from_held_out_nodes(sampler):
    graph = replace(BLOCKS, features=sp.csr_array(np.random.default_rng(0).normal(size=(BLOCKS.num_nodes, 4))))
    settings = {"sampler": sampler, "inductive": True, "epochs": 3, "keep": "last", "device": "cpu"}
    run = gnnviz.train(graph, "gin", **settings)
    hidden = np.isin(np.arange(graph.num_nodes), np.concatenate(task_of(graph).split[1:]))
    changed = replace(graph, features=sp.csr_array(graph.features.toarray() + 9 * hidden[:, None]))
    assert np.array_equal(gnnviz.train(changed, "gin", **settings).weights_at(), run.weights_at())
    assert not hidden[run.snapshot.extras["batch_nodes"]].any()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("gat", {"skip": "input", "norm": "batch"}),
        ("gatv2", {"jumping": "concat"}),
        ("rgat", {}),
        ("rgcn", {"bases": 2}),
        ("graph-lstm", {}),
        ("sage", {"aggregation": "lstm", "dropout_at": "after"}),
    ],
)
def test_evaluation_in_parts_is_exact_and_holds_few_edges_at_once(model, settings, monkeypatch):
    task = task_of(BLOCKS, model, sampler="cluster", layers=3, **settings)
    monkeypatch.setattr(memory, "PART_BYTES", memory.PART_BYTES * 60 / memory.entries_a_part(task.spec))
    whole, sizes, step = copy.deepcopy(task.model).eval(), [], task.model.layer_type.step
    with torch.no_grad():
        expected = whole(task.whole, Dropout())

        def watched(layer, x, context):
            sizes.append(len(context.graph.values))
            return step(layer, x, context)

        monkeypatch.setattr(task.model.layer_type, "step", watched)
        task.model.eval()
        assert_close(task.evaluate()[:2], expected[:2])
    assert max(sizes) <= 60 + np.diff(task.operator.indptr).max() < task.operator.nnz / 4


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_drop_edge_thins_the_batches(sampler):
    runs = (gnnviz.train(BLOCKS, sampler=sampler, epochs=1, drop_edge=rate) for rate in (0, 0.8))
    whole, thin = (len(run.snapshot.extras["batch_edges"]) for run in runs)
    assert 0 < thin < 0.4 * whole


def test_attention_is_kept_unless_it_is_too_large(monkeypatch):
    assert len(gnnviz.train(BLOCKS, "gat", sampler="saint", epochs=1).attention())
    monkeypatch.setattr(memory, "PART_BYTES", 100_000)
    with pytest.raises(gnnviz.InputError, match="keeps no attention"):
        gnnviz.train(BLOCKS, "gat", sampler="saint", epochs=1).attention()


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        ("gcn", {"sampler": "random"}, "sampler must be one of"),
        ("spectral", {"sampler": "saint"}, "needs the whole graph"),
        ("label-propagation", {"sampler": "saint"}, "needs the whole graph"),
        ("gae", {"sampler": "saint"}, "classifying nodes from their labels"),
        ("gcn", {"sampler": "saint", "training": "contrastive"}, "classifying nodes from their labels"),
        ("gcn", {"sampler": "saint", "fanout": 3}, "fanout belongs to"),
        ("sage", {"sampler": "saint", "neighbours": 5}, "Leave neighbours out"),
        ("gcn", {"batch_nodes": 8}, "Only a sampler"),
        ("gcn", {"sampler": "cluster", "batch_nodes": 1}, "batch_nodes must be"),
    ],
)
def test_refusals_name_the_cause(karate, model, settings, cause):
    with pytest.raises(gnnviz.InputError, match=cause):
        gnnviz.train(karate, model, **settings)


def test_a_sampled_run_is_named_and_diagnosed(karate, monkeypatch):
    monkeypatch.setitem(recipes._TASK_RECIPES["node"], "epochs", 2)
    run = gnnviz.train(karate, "sage", sampler="saint", epochs=2)
    assert describe(karate, run.spec) == "GraphSAGE, 2 layers, GraphSAINT"
    diagnosis = gnnviz.diagnose(run)
    assert {"standard", "mlp"} <= diagnosis.evidence.scores.keys()
    assert {remedy.spec.sampler for remedy in diagnosis.remedies if remedy.spec.model == "sage"} <= {"saint"}
