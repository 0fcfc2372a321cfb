from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.spatial.distance import cosine
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import calinski_harabasz_score
from sklearn.preprocessing import scale

import gnnviz
from benchmarks.planted import reference_blocks
from gnnviz.analysis.classes import PROBE_PENALTIES, class_separation, probe_accuracy
from gnnviz.diagnosis.smoothing import costly_rows, quick_rows, weight_free
from gnnviz.graphs.features import node_features
from gnnviz.graphs.splits import node_split
from gnnviz.models.limit import Limit
from gnnviz.models.trace import propagation
from gnnviz.training import inspection
from tests.samples import awkward_network


def with_features(graph, features):
    return replace(graph, features=sp.csr_array(features))


@pytest.mark.parametrize("seed", range(6))
def test_metrics_equal_their_dense_formulas(seed):
    network = awkward_network(seed, directed=seed == 1)
    for *_, attributes in list(network.edges(data=True))[:: 2 if seed > 3 else 1000]:
        attributes["weight"] *= -1 if seed > 2 else 1
    graph = gnnviz.load(network)
    operator, links = gnnviz.matrix(graph.undirected, "P").toarray(), network.to_undirected()
    for row in gnnviz.smoothing(graph, layers=4, features="random").itertuples():
        x = np.linalg.matrix_power(operator, row.layer) @ node_features(graph, "random").toarray()
        energy, singular = np.trace(x.T @ (x - operator @ x)), np.linalg.svd(x, compute_uv=False)
        distances = [[cosine(x[node], x[other]) for other in links[node] if other != node] for node in links]
        assert (row.dirichlet, row.rayleigh) == pytest.approx((energy, energy / np.sum(x**2)))
        assert row.numerical_rank == pytest.approx(np.sum(singular**2) / singular[0] ** 2)
        assert row.effective_rank == pytest.approx(np.exp(entropy(singular)), rel=1e-5)
        assert row.mad == pytest.approx(np.mean([np.mean(some) for some in distances if some]))
        remote = [np.mean([cosine(x[node], x[other]) for other in nx.non_neighbors(links, node)]) for node in links]
        assert (row.mad_gap, row.feature_norm) == pytest.approx((np.mean(remote) - row.mad, np.linalg.norm(x)))


def test_each_aggregation_has_its_own_laplacian(karate):
    adjacency = karate.adjacency.toarray() + np.eye(34)
    expected = {
        "mean": gnnviz.matrix(karate, "L").toarray(),
        "sum": np.eye(34) - adjacency / np.linalg.eigvalsh(adjacency)[-1],
    }
    for aggregation, laplacian in expected.items():
        gradient = Limit.of(karate, aggregation).gradient
        assert (gradient.T @ gradient).toarray() == pytest.approx(laplacian, abs=1e-9)


@pytest.mark.parametrize("aggregation", ["symmetric", "mean"])
@pytest.mark.parametrize(("seed", "nodes"), [(0, 14), (1, 14), (2, 500)])
def test_distance_and_rate_equal_the_eigenvectors_and_obey_the_bound(seed, nodes, aggregation):
    graph = gnnviz.load(awkward_network(seed, nodes=nodes))
    table = gnnviz.smoothing(graph, layers=6, features="random", aggregation=aggregation)
    values, vectors = np.linalg.eigh(gnnviz.matrix(graph, "P").toarray())
    x, moving = node_features(graph, "random").toarray(), values < 1 - 1e-9
    if aggregation == "mean":  # similar to P
        x = x * np.sqrt(graph.adjacency.sum(axis=1) + (graph.adjacency.diagonal() == 0))[:, None]
    distances = [np.linalg.norm(values[moving, None] ** layer * (vectors[:, moving].T @ x)) for layer in range(7)]
    assert table.distance.tolist() == pytest.approx(distances)
    assert table.bound.tolist() == pytest.approx(distances[0] * abs(values[moving]).max() ** np.arange(7))


@pytest.mark.parametrize("settings", [{}, {"aggregation": "mean"}, {"self_loops": False}, {"task": "link"}], ids=str)
@pytest.mark.parametrize("epoch", [0, 20])
def test_a_gcn_with_its_biases_stays_under_the_bound(karate, settings, epoch):
    table = gnnviz.smoothing(gnnviz.train(karate, layers=6, hidden=3, epochs=20, lr=0.1, **settings), epoch=epoch)
    assert (table.distance <= table.bound * (1 + 1e-9)).all()


def test_karate_collapses_to_rank_one_with_no_negative_energy(karate):
    table = gnnviz.smoothing(replace(karate, labels=None), layers=256)
    assert table.rayleigh.iloc[-1] < 1e-20 and table.effective_rank.iloc[-1] == pytest.approx(1)
    assert table.dirichlet.min() >= 0


@pytest.mark.parametrize("factor", [1e-200, 1e-60, 3.0, 1e60, 1e200])
def test_only_energy_and_norms_depend_on_scale(karate, factor):
    x = np.random.default_rng(0).normal(size=(34, 5))
    plain, scaled = (gnnviz.smoothing(with_features(karate, x * by), layers=2) for by in (1, factor))
    free = ["rayleigh", "mad", "mad_gap", "numerical_rank", "effective_rank", "probe_accuracy", "class_separation"]
    assert scaled[free].to_numpy() == pytest.approx(plain[free].to_numpy())
    assert (scaled.feature_norm / factor).tolist() == pytest.approx(plain.feature_norm.tolist())
    if 1e-100 < factor < 1e100:
        assert (scaled.dirichlet / factor**2).tolist() == pytest.approx(plain.dirichlet.tolist())
    else:
        assert scaled.dirichlet.isna().all() and "double-precision" in scaled.attrs["undefined"]["dirichlet"]


def at_depths(graph, depths):
    trace = propagation(graph, graph.features.toarray().astype(float), weight_free(max(depths)))
    states = (state for layer, state in enumerate(trace.states()) if layer in depths)
    return trace, list(states)


def test_cora_matches_the_reference(cora):
    trace, states = at_depths(cora, (0, 2, 8, 32, 64, 256))
    rayleigh = [row["rayleigh"] for row in quick_rows(replace(trace, states=lambda: iter(states)))]
    assert rayleigh == pytest.approx([0.61, 0.10, 0.019, 0.0022, 0.00061, 0.000025], rel=0.03)
    accuracy = [probe_accuracy(state, cora.labels.values, cora.split) for state in states]
    assert accuracy == pytest.approx([0.5, 0.75, 0.8, 0.78, 0.77, 0.71], abs=0.007)


def test_the_block_model_matches_the_reference():
    accuracies = []
    for graph in map(reference_blocks, range(3)):
        rows = costly_rows(at_depths(graph, (64,))[0], graph.split, (0, 2, 8, 32, 64))
        accuracies.append([row["probe_accuracy"] for row in rows])
    # The reference is one random graph, and its score at 32 layers lies on a cliff.
    assert (abs(np.mean(accuracies, axis=0) - [0.47, 0.94, 0.96, 0.35, 0.25]) < [0.04, 0.04, 0.04, 0.12, 0.04]).all()


def test_class_separation_follows_from_the_variance_ratio():
    graph = gnnviz.load("block-model")
    split, state = node_split(graph, 0), graph.features.toarray()
    known = np.r_[split.train, split.validation]
    ratio = calinski_harabasz_score(state[known], graph.labels.values[known]) * 3 / (len(known) - 4)
    assert class_separation(state, graph.labels.values, split) == pytest.approx(ratio / (1 + ratio))


def test_the_probe_equals_a_plain_logistic_regression():
    graph = gnnviz.load("block-model")
    split, classes = node_split(graph, 0), graph.labels.values
    state = np.hstack([graph.features.toarray(), np.random.default_rng(0).normal(size=(300, 100))])
    fits = [
        LogisticRegression(alpha=alpha).fit(scale(state)[split.train], classes[split.train])
        for alpha in PROBE_PENALTIES
    ]
    best = max(fit.score(scale(state)[split.validation], classes[split.validation]) for fit in fits)
    assert probe_accuracy(state, classes, split) == pytest.approx(best, abs=0.02)


@pytest.mark.parametrize(
    ("graph", "column", "words"),
    [
        (with_features(gnnviz.load("karate"), np.zeros((34, 3))), "rayleigh", "every row is zero"),
        (with_features(gnnviz.load("karate"), np.full((34, 3), 1e-310)), "mad", "underflowed"),
        (with_features(gnnviz.load("karate"), np.ones((34, 3))), "class_separation", "the same"),
        (gnnviz.load(nx.empty_graph(3)), "mad", "neighbours"),
        (gnnviz.load("cycle", nodes=3), "mad_gap", "all nodes are neighbours"),
        (gnnviz.Graph.from_edges(3, [(0, 1), (1, 2)], [1, -1]), "distance", "negative weights"),
    ],
)
def test_every_nan_comes_with_its_reason(graph, column, words):
    table = gnnviz.smoothing(graph, layers=2)
    assert words in table.attrs["undefined"][column]
    assert set(table.columns[table.isna().any()]) == set(table.attrs["undefined"])


def test_a_network_that_underflows_in_training_is_still_measured(karate, monkeypatch):
    monkeypatch.setattr(inspection, "CHUNK_NUMBERS", 100 * 34 * 16)
    table = gnnviz.smoothing(
        gnnviz.train(replace(karate, labels=None), task="link", layers=256, hidden=16, epochs=1), epoch=0
    )
    assert len(table) == 257 and 0 < table.feature_norm.iloc[-1] < torch.finfo(torch.float32).tiny
    assert table.rayleigh.iloc[-1] < 1e-8


def test_kept_epochs_hold_the_weights_of_their_time(karate):
    long, short = (gnnviz.train(karate, epochs=epochs, device="cpu") for epochs in (30, 5))
    assert {0, 1, 2, 5, 10, 20, 30} <= set(long.kept_epochs)
    assert gnnviz.smoothing(long, epoch=5).equals(gnnviz.smoothing(short, epoch=5))
    assert not gnnviz.smoothing(long, epoch=5).equals(gnnviz.smoothing(long, epoch=0))
    with pytest.raises(gnnviz.InputError, match="kept one"):
        gnnviz.smoothing(long, epoch=31)


def test_gradient_norms_follow_the_chain_rule(karate):
    run = gnnviz.train(karate, layers=1, epochs=5, device="cpu")
    train, weights = node_split(karate, 0).train, run.weights_at()
    error = np.zeros((34, 2))
    error[train] = (run.snapshot.predictions - np.eye(2)[karate.labels.values])[train] / len(train)
    at_input = gnnviz.matrix(karate, "P") @ error @ weights[2:].reshape(2, 34)
    assert gnnviz.smoothing(run).gradient_norm.tolist() == pytest.approx(
        [*map(np.linalg.norm, (at_input, error))], 1e-4
    )


def test_a_run_is_measured_at_its_kept_epoch(karate):
    run = gnnviz.train(karate, "gcn", epochs=30)
    hidden = run.snapshot.embedding.astype(float)
    table = gnnviz.smoothing(run)
    assert table.layer.tolist() == [0, 1, 2]
    assert table.dirichlet[1] == pytest.approx(np.trace(hidden.T @ (hidden - gnnviz.matrix(karate, "P") @ hidden)))


def test_a_state_past_the_limit_is_refused():
    with pytest.raises(gnnviz.InputError, match="over the limit"):
        gnnviz.smoothing(gnnviz.load(nx.empty_graph(6000)), features="identity")
