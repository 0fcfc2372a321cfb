from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import confusion_matrix

import gnnviz
from gnnviz.analysis.links import top_links
from gnnviz.diagnosis.comparison import Repeats, compare, curve, repeats_of
from gnnviz.diagnosis.guide import recommend
from gnnviz.diagnosis.outcomes import confusion, disagreements
from gnnviz.graphs.graph import Graph, Labels, Records
from gnnviz.graphs.splits import node_split
from gnnviz.training.data import split_for
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import make_spec

BLOCKS = gnnviz.load("block-model", size=40)


@pytest.fixture(scope="module")
def runs():
    return {model: [gnnviz.train(BLOCKS, model, seed=seed, epochs=15) for seed in range(3)] for model in ("gcn", "mlp")}


def test_seeds_make_one_row_with_their_mean_and_sample_deviation(runs):
    table = compare([*runs["gcn"], *runs["mlp"], runs["gcn"][0]])
    assert table["experiment"].tolist() == ["GCN, 2 layers, 15 epochs", "MLP, 2 layers, 15 epochs"]
    for row, group in zip(table.itertuples(), runs.values(), strict=True):
        scores = [run.metrics["test_accuracy"] for run in group]
        assert (row.runs, row.test_accuracy) == (3, pytest.approx(np.mean(scores)))
        assert row.test_accuracy_std == pytest.approx(np.std(scores, ddof=1))
        assert row.parameters == (BLOCKS.features.shape[1] + 1) * 16 + (16 + 1) * 4
        assert row.seconds == pytest.approx(np.mean([run.seconds for run in group])) and row.seconds > 0
    assert np.isnan(compare(runs["gcn"][:1])["test_accuracy_std"][0])
    losses = [run.history["validation_loss"] for run in runs["gcn"]]
    assert curve(runs["gcn"], "validation_loss")["mean"].to_numpy() == pytest.approx(np.mean(losses, axis=0))


def test_confusion_equals_scikit_learns_and_sums_over_runs(runs):
    expected = 0
    for run in runs["mlp"]:
        test = split_for(BLOCKS, run.spec).test
        expected += confusion_matrix(BLOCKS.labels.values[test], run.snapshot.predictions[test].argmax(axis=1))
    assert confusion(runs["mlp"]).to_numpy().tolist() == expected.tolist()
    counts = confusion(run).to_numpy()
    assert counts.trace() / counts.sum() == pytest.approx(run.metrics["test_accuracy"])


def test_disagreements_are_the_nodes_with_different_predictions(runs):
    first, second = runs["gcn"][0], runs["mlp"][0]
    one, other = (run.snapshot.predictions.argmax(axis=1) for run in (first, second))
    table = disagreements(first, second)
    assert len(table) and table["node"].tolist() == [BLOCKS.names[node] for node in np.flatnonzero(one != other)]
    assert table["second"].tolist() == [BLOCKS.labels.classes[index] for index in other[one != other]]
    assert disagreements(first, first).empty


def test_what_cannot_be_compared_is_refused(runs):
    links = [gnnviz.train(BLOCKS, "gae", seed=seed, epochs=1) for seed in range(2)]
    for call, reason in [
        (lambda: compare([]), "list of runs"),
        (lambda: compare(runs["gcn"][0]), "list of runs"),
        (lambda: confusion([runs["gcn"][0], links[0]]), "same classes"),
        (lambda: disagreements(runs["gcn"][0], links[0]), "same graph"),
        (lambda: disagreements(*links), "same seed"),
        (lambda: confusion(gnnviz.Run(BLOCKS, links[0].spec)), "Finish or stop"),
    ]:
        with pytest.raises(gnnviz.InputError, match=reason):
            call()


def test_repeats_are_the_runs_that_those_seeds_give(runs):
    repeats = Repeats(BLOCKS)
    repeats.wanted = repeats_of(runs["gcn"][0].spec, 3)
    repeats.carry_out(InProcess())
    ours, direct = (compare(group).drop(columns="seconds") for group in (repeats.runs.values(), runs["gcn"]))
    assert ours.equals(direct)
    motifs = gnnviz.load("motifs", graphs=30)
    tested = [split_for(motifs, spec).test for spec in repeats_of(make_spec(motifs, "gin"), 3)]
    assert sorted(np.concatenate(tested)) == list(range(30))


@pytest.mark.parametrize(("nodes", "count"), [(1, 3), (4, 40), (60, 10), (700, 40)])
def test_top_links_equal_a_dense_search(nodes, count):
    rng = np.random.default_rng(nodes)
    z = rng.normal(size=(nodes, 4)) * rng.exponential(size=(nodes, 1))
    known = np.triu(rng.random((nodes, nodes)) < 0.3)
    known |= known.T
    free = np.argwhere(np.triu(~known, 1))
    expected = free[np.argsort(-(z @ z.T)[tuple(free.T)])[:count]]
    assert top_links(z, sp.csr_array(known), count)[0].tolist() == expected.tolist()


def with_times(graph):
    return replace(graph, records=Records(graph.edges, times=np.arange(graph.num_edges, dtype=float)))


@pytest.mark.parametrize(
    ("graph", "task", "model", "reason"),
    [
        (gnnviz.load("block-model"), None, "gcn", "share a class"),
        (gnnviz.load("block-model", homophily=0.1), None, "sage", "Homophily is only"),
        (gnnviz.load("karate"), None, "appnp", "only about 3 training labels"),
        (with_times(BLOCKS), None, "sage", "times"),
        (gnnviz.load("trade"), None, "rgcn", "kinds"),
        (gnnviz.load("grid"), None, "gae", "no labels"),
        (BLOCKS, "edge", "sage", "two ends"),
        (gnnviz.load("alkanes", graphs=30), None, "gin", "shape"),
        (gnnviz.load("motifs", graphs=30), "generate", "graphrnn", "grows"),
    ],
)
def test_the_guide_follows_the_graph(graph, task, model, reason):
    advice = recommend(graph, task)
    assert advice.model == model and reason in advice.choices[0].reason
    assert all(make_spec(graph, one.model, **one.settings).task == advice.task for one in advice.choices)


def test_the_guide_weighs_size_and_refuses_the_impossible(monkeypatch):
    monkeypatch.setattr("gnnviz.diagnosis.guide.LARGE_NODES", 100)
    assert recommend(gnnviz.load("block-model")).model == "sgc"
    with pytest.raises(gnnviz.InputError, match="any task"):
        recommend(Graph.from_edges(1, []))
    with pytest.raises(gnnviz.InputError, match="no labels"):
        recommend(gnnviz.load("grid"), "node")


def test_the_guide_reads_training_labels_alone():
    graph = replace(blocks := gnnviz.load("block-model"), split=node_split(blocks, 0))
    values = np.random.default_rng(0).integers(4, size=graph.num_nodes)
    values[graph.split.train] = graph.labels.values[graph.split.train]
    advice = recommend(graph)
    assert advice.measures.homophily > 0.5
    assert recommend(replace(graph, labels=Labels(values, graph.labels.classes))) == advice
