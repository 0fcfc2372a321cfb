"""Each task and way of training, against an independent formula and against its baseline."""

import copy
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from torch.nn.functional import cross_entropy, normalize
from torch.testing import assert_close
from torch_geometric.nn import VGAE, LabelPropagation

import gnnviz
from gnnviz.analysis.likeness import clustering, distances, set_statistics
from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.growth import grown_graphs, growth_rows
from gnnviz.graphs.walks import random_walks
from gnnviz.models.dropout import Dropout
from gnnviz.models.graphrnn import GraphRNN
from gnnviz.training import runtime
from gnnviz.training.data import split_for
from gnnviz.training.newcomer import with_newcomer
from gnnviz.training.published import published_for
from gnnviz.training.recipes import from_scratch, make_spec
from gnnviz.training.slices import Request
from gnnviz.training.tasks import contrastive, probe
from tests.samples import awkward_network


def trainer_for(graph, model, **settings):
    return runtime.make_trainer(graph, make_spec(graph, model, device="cpu", **settings))


def score(graph, model, metric="accuracy", **settings):
    return gnnviz.train(graph, model, device="cpu", **settings).metrics[f"test_{metric}"]


@pytest.mark.parametrize(
    ("source", "model", "settings"),
    [
        ("block-model", "sage", {"training": "unsupervised", "inductive": True}),
        ("block-model", "gat", {"training": "fine-tune", "pretrain_epochs": 4}),
        ("block-model", "gcn", {"optimiser": "adamw", "focal": 1.0, "split": "folds", "fold": 3}),
        ("block-model", "vgae", {"negatives": "hard", "negative_ratio": 2}),
        ("motifs", "gin", {"training": "fine-tune", "pretrain_epochs": 2}),
        ("alkanes", "gin", {}),
    ],
)
def test_slicing_and_saving_change_no_result(source, model, settings, tmp_path):
    graph = gnnviz.load(source, **{"size": 20} if source == "block-model" else {"graphs": 40})
    whole = gnnviz.train(graph, model, epochs=7, device="cpu", **settings)
    checkpoint, rows = None, []
    for epochs in (0, 1, 3, 3):
        with runtime.reproducible():
            result = runtime.make_trainer(graph, whole.spec).advance(Request(whole.spec, checkpoint, epochs))
        checkpoint, rows = result.checkpoint, rows + result.rows
    gnnviz.save(whole, tmp_path / "run.gnnviz")
    (restored,) = gnnviz.restore(tmp_path / "run.gnnviz").runs
    assert rows == whole.rows == restored.rows and result.metrics == whole.metrics
    assert (restored.graph, restored.spec, restored.seconds) == (graph, whole.spec, whole.seconds)


def test_adamw_equals_torchs(karate):
    trainer = trainer_for(karate, "gat", optimiser="adamw", dropout=0, weight_decay=0.5)
    task, plain = trainer.task, copy.deepcopy(trainer.model)
    groups = [{"params": [weight], "weight_decay": 0.5 * (weight.dim() > 1)} for weight in plain.parameters()]
    optimiser = torch.optim.AdamW(groups, lr=trainer.spec.lr)
    for _ in range(5):
        optimiser.zero_grad()
        task.training_loss(plain(task.whole, Dropout())).backward()
        optimiser.step()
    trainer.advance(Request(trainer.spec, None, 5))
    assert_close(list(trainer.model.parameters()), list(plain.parameters()), atol=2e-4, rtol=0)


@pytest.mark.parametrize("class_weights", [False, True])
def test_focal_loss_follows_its_formula(karate, class_weights):
    task = trainer_for(karate, "gcn", task="edge", focal=2.0, class_weights=class_weights).task
    classes = task.training_classes
    scores = torch.randn(len(classes), 2, generator=torch.Generator().manual_seed(0))
    right = scores.softmax(dim=1)[range(len(classes)), classes].numpy()
    weights = 1 / np.bincount(classes)[classes] if class_weights else None
    assert task.loss(scores, classes).item() == pytest.approx(
        np.average(-((1 - right) ** 2) * np.log(right), weights=weights)
    )


def test_the_contrastive_loss_is_a_cross_entropy_in_value_and_gradient(monkeypatch):
    monkeypatch.setattr(contrastive, "TILE", 7)
    views = torch.randn(2, 9, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    unit = normalize(views.flatten(0, 1))
    plain = cross_entropy((unit @ unit.T / 0.3).fill_diagonal_(-torch.inf), torch.arange(18).roll(9))
    ours = contrastive.contrastive_loss(*views, 0.3)
    assert_close((ours, *torch.autograd.grad(2 * ours, views)), (plain, *torch.autograd.grad(2 * plain, views)))


def test_the_probe_is_scikit_learns_ridge(monkeypatch):
    monkeypatch.setattr(probe, "PENALTIES", (0.3,))
    monkeypatch.setattr(probe, "SHARPNESS", (1.0,))
    embedding, classes = torch.randn(50, 6, generator=torch.Generator().manual_seed(0)), torch.arange(30) % 3
    scores = probe.probe_scores(embedding, (torch.arange(30), classes), (torch.arange(30, 40), classes[:10]), 3)
    standard = ((embedding - embedding[:30].mean(dim=0)) / embedding[:30].std(dim=0, correction=0)).numpy()
    expected = Ridge(0.3 * 30).fit(standard[:30], np.eye(3)[classes]).predict(standard)
    assert scores.numpy() == pytest.approx(expected, abs=1e-5)


def test_vgae_adds_pygs_divergence(karate):
    task, scores = trainer_for(karate, "vgae").task, torch.randn(34, 32, generator=torch.Generator().manual_seed(0))
    assert_close(
        task.sample(scores, torch.Generator())[1], VGAE(torch.nn.Identity()).kl_loss(*scores.chunk(2, dim=1)) / 34
    )


def test_label_propagation_equals_pygs_and_is_equivariant(karate):
    graph = replace(karate, split=split_for(karate, make_spec(karate, "gcn")))
    run = gnnviz.train(graph, "label-propagation", layers=5, keep="last")
    known = torch.tensor(np.isin(np.arange(34), graph.split.train))
    edges = torch.tensor(np.vstack(graph.adjacency.tocoo().coords)).long()
    spread = LabelPropagation(5, 0.9)(torch.tensor(graph.labels.values), edges, known, post_step=lambda x: x)
    assert run.snapshot.predictions == pytest.approx(normalize(spread, p=1).numpy(), abs=2e-4)
    for part, nodes in graph.split._asdict().items():
        true, said = graph.labels.values[nodes], run.snapshot.predictions[nodes]
        assert run.metrics[f"{part}_loss"] == pytest.approx(-np.log(said[np.arange(len(true)), true]).mean(), abs=1e-5)
        assert run.metrics[f"{part}_accuracy"] == (spread.numpy()[nodes].argmax(axis=1) == true).mean()
    assert all(run.metrics[name] == pytest.approx(value) for name, value in run.rows[-1].items() if name != "epoch")
    order = np.random.default_rng(0).permutation(34)
    shuffled = replace(
        graph.subgraph(order), split=type(graph.split)(*(np.argsort(order)[part] for part in graph.split))
    )
    again = gnnviz.train(shuffled, "label-propagation", layers=5, keep="last")
    assert (
        again.snapshot.predictions == pytest.approx(run.snapshot.predictions[order], abs=1e-6) and run.parameters == 0
    )


def test_label_propagation_is_the_same_in_blocks_of_any_size(karate, monkeypatch):
    whole = gnnviz.train(karate, "label-propagation", layers=9)
    monkeypatch.setattr("gnnviz.training.tasks.propagation.MOST_HELD_NUMBERS", 100)
    cut = gnnviz.train(karate, "label-propagation", layers=9)
    assert (cut.rows, cut.metrics) == (whole.rows, whole.metrics) and len(cut.rows) == 9
    assert np.array_equal(cut.snapshot.predictions, whole.snapshot.predictions)


def test_graph_models_use_edges_that_their_baseline_cannot():
    blocks = replace(gnnviz.load("block-model", size=40), features=None)
    assert score(blocks, "label-propagation") > 0.9 > 0.45 > score(blocks, "mlp")
    blocks = gnnviz.load("block-model", size=40)
    blind = score(blocks, "mlp", "auc", task="link", epochs=60)
    assert min(score(blocks, model, "auc", epochs=60) for model in ("gae", "vgae")) > blind + 0.1


@pytest.mark.parametrize(("model", "training"), [("grace", "contrastive"), ("sage", "unsupervised")])
def test_training_without_labels_finds_classes_that_the_untrained_network_lacks(model, training):
    blocks = replace(gnnviz.load("block-model", size=40), features=None)
    settings = {"training": training, "hidden": 32, "embedding_size": 16, "epochs": 50}
    trained, untrained = (gnnviz.train(blocks, model, lr=lr, **settings).metrics for lr in (0.01, 0))
    assert (
        trained["test_accuracy"] > untrained["test_accuracy"] + 0.05
        and trained["test_nmi"] > untrained["test_nmi"] + 0.1
    )


def test_graphcl_beats_its_untrained_network():
    motifs = gnnviz.load("motifs")
    assert score(motifs, "graphcl", split="random") > score(motifs, "graphcl", split="random", lr=0) + 0.05


def test_fine_tuning_keeps_a_fine_tuned_epoch_and_its_twin_has_the_same_labelled_epochs():
    graph = gnnviz.load("block-model", size=30)
    run = gnnviz.train(graph, "gcn", training="fine-tune", epochs=30, pretrain_epochs=20)
    twin = from_scratch(run.spec)
    assert run.snapshot.epoch > 20 and (twin.epochs, twin.pretrain_epochs) == (10, 0)
    assert run.history.objective[19] > 2 > run.history.objective[29]
    assert np.array_equal(split_for(graph, twin).train, split_for(graph, run.spec).train)


def test_regression_is_scored_in_the_targets_units_and_needs_the_edges():
    graph = gnnviz.load("alkanes", graphs=150)
    run = gnnviz.train(graph, "gin", epochs=40)
    test = split_for(graph, run.spec).test
    expected = mean_absolute_error(graph.members.targets[test], run.snapshot.predictions[test])
    assert run.metrics["test_mae"] == pytest.approx(expected) and expected < 0.8 * score(graph, "mlp", "mae", epochs=40)
    assert run.metrics["validation_mae"] == pytest.approx(run.history.validation_mae.min())


def test_a_sets_graph_attributes_are_its_targets(tmp_path):
    for part, text in {"A": "1, 2\n3, 4\n", "graph_indicator": "1\n1\n2\n2\n", "graph_attributes": "0.5\n-2\n"}.items():
        (tmp_path / f"S_{part}.txt").write_text(text)
    assert gnnviz.load(tmp_path).members.targets.tolist() == [0.5, -2]


def test_edges_are_classed_by_relation_then_sign_then_their_ends(karate):
    signed = Graph.from_edges(3, [(0, 1), (1, 2)], [2, -1])
    trade = gnnviz.load("trade")
    assert [edge_split(graph, 0, 0).labels.classes[0] for graph in (trade, signed, karate)] == [
        "buys from",
        "Negative",
        "Within a class",
    ]
    assert np.count_nonzero(edge_split(karate, 0, 0).labels.values) == 11
    assert score(trade, "sage", task="edge", directed=True, epochs=80) > 0.5


def test_a_new_node_gets_what_it_would_as_a_hidden_node_of_the_graph():
    graph = gnnviz.load("block-model", size=20)
    run = gnnviz.train(graph, "sage", inductive=True, epochs=40, scaling="none")
    node = split_for(graph, run.spec).test[0]
    others = np.delete(np.arange(80), node)
    smaller = copy.copy(run)
    smaller.graph = graph.subgraph(others)
    neighbours = [graph.names[other] for other in graph.adjacency[[node]].indices]
    predicted = gnnviz.predict(smaller, neighbours, graph.features[[node]].toarray()[0])
    assert predicted.to_numpy() == pytest.approx(run.snapshot.predictions[node], abs=1e-5)
    assert with_newcomer(graph, np.array([0, 1])).features[[80]].toarray()[0] == pytest.approx(
        graph.features[:2].mean(axis=0)
    )


@pytest.mark.parametrize("features", ["identity", "degree", "random"])
def test_a_new_node_gets_stand_in_features(karate, features):
    run = gnnviz.train(karate, "gcn", features=features, epochs=3)
    assert gnnviz.predict(run, karate.names).sum() == pytest.approx(1) == gnnviz.predict(run, []).sum()
    with pytest.raises(gnnviz.InputError, match="no node called 'x'"):
        gnnviz.predict(run, ["x"])


@pytest.mark.parametrize("seed", range(3))
def test_walks_follow_edges_and_clustering_is_networkxs(seed):
    graph = gnnviz.load(awkward_network(seed, False))
    walks, joined = random_walks(graph.adjacency, np.arange(graph.num_nodes), 4, seed), graph.adjacency.toarray() != 0
    assert (joined[walks[:, :-1], walks[:, 1:]] | ~joined.any(axis=1)[walks[:, :-1]]).all()
    assert clustering(graph) == pytest.approx(list(nx.clustering(nx.from_numpy_array(joined)).values()))


@pytest.mark.parametrize("seed", range(3))
def test_growth_rows_describe_the_same_graphs(seed):
    graph = gnnviz.load("motifs", graphs=30)
    members = growth_rows(graph, seed)
    grown = grown_graphs(np.stack([np.pad(rows, ((0, 20 - len(rows)), (0, 0))) for rows in members]))
    for index in range(30):
        assert nx.is_isomorphic(*(nx.from_scipy_sparse_array(one.member(index).adjacency) for one in (graph, grown)))


@torch.no_grad()
def test_the_generator_draws_from_the_distribution_that_it_is_trained_on():
    torch.manual_seed(0)
    model, chance = GraphRNN(4, 8, 2), torch.rand(50, 6, 4)
    model.bias += 3
    rows = model.grow(chance)
    likely = model.logits(model.states(rows).flatten(0, 1), rows.flatten(0, 1)).view_as(rows).sigmoid()
    alive = torch.cat([torch.ones(50, 1, dtype=bool), rows.any(dim=2)[:, :-1]], dim=1)
    assert torch.equal(rows.bool(), (likely > chance) & torch.ones(6, 4, dtype=bool).tril() & alive[:, :, None])


def test_the_generator_learns_trees_which_a_random_graph_of_the_same_size_is_not():
    graph = gnnviz.load("alkanes", graphs=100)
    run = gnnviz.train(graph, "graphrnn", epochs=50, hidden=32, layers=1, lr=0.02)
    grown, real = set_statistics(grown_graphs(run.snapshot.extras["grown"])), set_statistics(graph)
    random = np.concatenate(
        [[degree for _, degree in nx.gnm_random_graph(n, n - 1, int(n)).degree] for n in real["size"].tolist()]
    )
    assert distances(grown, real)["degree"] < distances({"degree": random}, real)["degree"] / 2
    assert run.metrics["test_clustering_distance"] < 0.02


@pytest.mark.parametrize(
    ("source", "model", "settings", "cause"),
    [
        ("karate", "sgc", {"training": "contrastive"}, "training must be one of semi-supervised, supervised,"),
        ("karate", "gcn", {"negatives": "hard"}, "only to predict links"),
        ("karate", "gcn", {"split": "public"}, "no split of its own"),
        ("karate", "gcn", {"fold": 2}, 'split="folds"'),
        ("karate", "gcn", {"training": "supervised", "labels_per_class": 2}, "all their training data"),
        ("karate", "gcn", {"training": "fine-tune", "epochs": 5, "pretrain_epochs": 5}, "must be larger"),
        ("karate", "gcn", {"inductive": True, "features": "degree"}, "hidden nodes' edges"),
        ("karate", "cheb", {"inductive": True}, "spectrum"),
        ("karate", "grace", {"focal": 1.0}, "does not compare classes"),
        ("karate", "label-propagation", {"optimiser": "adamw"}, "no weights"),
        ("karate", "graphrnn", {}, "needs a set of graphs"),
        ("motifs", "gin", {"target": "number"}, "has none"),
        ("alkanes", "graphcl", {}, "target must be"),
        ("path", "gcn", {"task": "edge"}, "two kinds"),
        ("trade", "rgcn", {"task": "edge"}, "their relations"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_reason(source, model, settings, cause):
    with pytest.raises(gnnviz.InputError, match=cause):
        gnnviz.train(gnnviz.load(source), model, **settings)


def test_a_published_figure_belongs_to_its_data_and_recipe(cora, karate):
    assert published_for(cora, make_spec(cora, "gcn", seed=3)).mean == 0.815
    assert published_for(cora, make_spec(cora, "gcn", layers=3)) is None
    assert published_for(replace(karate, title="Cora"), make_spec(karate, "gcn")) is None
    assert len(split_for(cora, make_spec(cora, "gcn", labels_per_class=30)).train) == 210
