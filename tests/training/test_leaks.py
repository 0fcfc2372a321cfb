"""Held-out data never reaches training, whatever the graph."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import gnnviz
from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import Graph, Labels, Records
from gnnviz.graphs.splits import link_split
from gnnviz.training import data, runtime
from gnnviz.training.data import split_for
from gnnviz.training.recipes import make_spec
from gnnviz.training.tasks import links


def untidy(seed, nodes=24):
    """With repeats, reversed repeats, loops, signs and relations."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(nodes, size=(70, 2))
    ends = np.vstack([ends, ends[:15], ends[10:30, ::-1]])
    weights = rng.normal(size=len(ends))
    records = Records(ends, weights, Labels.encode(rng.integers(3, size=len(ends)))) if seed % 3 else None
    labels, features = Labels.encode(np.arange(nodes) % 3), sp.csr_array(rng.normal(size=(nodes, 4)))
    return Graph.from_edges(
        nodes, ends, weights, directed=bool(seed % 2), records=records, labels=labels, features=features
    )


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


def task_for(graph, model, **settings):
    return runtime.make_trainer(graph, make_spec(graph, model, device="cpu", **settings)).task


def weights(graph, model, **settings):
    return gnnviz.train(graph, model, epochs=6, device="cpu", **settings).checkpoint.arrays


def same(first, second):
    return all(map(np.array_equal, first, second, strict=True))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("model", "kind"), [("gcn", "link"), ("rgcn", "link"), ("rgat", "link"), ("sage", "edge")])
def test_no_held_out_pair_carries_messages_or_lies_in_two_parts(model, kind, seed):
    graph = untidy(seed)
    made = task_for(graph, model, task=kind, seed=seed, **{"directed": True} if kind == "edge" else {})
    split = link_split(graph, seed) if kind == "link" else edge_split(graph, 0, seed)
    train, validation, test = (unordered(split.pairs[rows]) for rows in split.parts)
    assert validation and test and not (train & validation or train & test or validation & test)
    rows = np.repeat(np.arange(graph.num_nodes), np.diff(made.operator.indptr))
    messages = unordered(np.column_stack([rows, made.operator.indices]))
    assert train <= messages and not messages & (validation | test)
    assert not made.seen.records or not unordered(made.seen.records.ends) & (validation | test)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("negatives", ["random", "hard"])
def test_training_non_links_are_in_no_part_and_as_many_as_asked(negatives, seed):
    graph = untidy(seed, nodes=40)
    made = task_for(graph, "gae", negatives=negatives, negative_ratio=3, seed=seed)
    drawn, split = made.non_links(seed), link_split(graph, seed)
    assert len(drawn) == 3 * (2 * len(split.parts.train) + 40) and (drawn[:, 0] != drawn[:, 1]).all()
    assert not unordered(drawn) & unordered(split.pairs)
    joined = abs(split.visible.adjacency)
    assert (np.mean((joined @ joined).toarray()[tuple(drawn.T)] > 0) >= 0.5) == (negatives == "hard")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["auto", "random", "folds"])
@pytest.mark.parametrize("settings", [{}, {"labels_per_class": 3}, {"training": "supervised"}])
@pytest.mark.parametrize("source", ["block-model", "motifs"])
def test_no_item_lies_in_two_parts(source, settings, kind, seed):
    graph = gnnviz.load(source)
    spec = make_spec(graph, "gcn", split=kind, seed=seed, **{"training": "semi-supervised"} | settings)
    split = split_for(graph, spec)
    assert len(np.unique(np.concatenate(split))) == sum(map(len, split)) and all(map(len, split))
    if spec.labels_per_class:
        assert set(np.bincount(graph.target_labels.values[split.train])) == {spec.labels_per_class}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("gcn", {"class_weights": True, "focal": 2.0, "labels_per_class": 2}),
        ("gcn", {"training": "supervised", "optimiser": "adamw"}),
        ("gcn", {"training": "fine-tune"}),
        ("sage", {"training": "unsupervised", "keep": "score"}),
        ("grace", {"keep": "score"}),
        ("label-propagation", {}),
    ],
)
def test_test_nodes_labels_change_no_weight_and_no_prediction(model, settings):
    graph = gnnviz.load("block-model", size=20)
    graph = replace(graph, split=split_for(graph, make_spec(graph, "gcn")))
    values = graph.labels.values.copy()
    values[graph.split.test] = 0
    first, second = (
        gnnviz.train(one, model, epochs=6, device="cpu", **settings)
        for one in (graph, replace(graph, labels=graph.labels._replace(values=values)))
    )
    assert same(first.checkpoint.arrays, second.checkpoint.arrays) and first.metrics != second.metrics
    assert np.array_equal(first.snapshot.predictions, second.snapshot.predictions)


@pytest.mark.parametrize(
    ("source", "model"), [("motifs", "gin"), ("motifs", "graphcl"), ("motifs", "diffpool"), ("alkanes", "gin")]
)
def test_test_graphs_targets_change_no_weight(source, model, monkeypatch):
    graph = gnnviz.load(source, graphs=40)
    split, members = split_for(graph, make_spec(graph, model)), graph.members
    monkeypatch.setattr(data, "graph_split", lambda *_: split)  # a stratified split would follow the labels
    tested = np.isin(np.arange(40), split.test)
    if members.targets is None:
        spoilt = members._replace(labels=members.labels._replace(values=np.where(tested, 0, members.labels.values)))
    else:
        spoilt = members._replace(targets=np.where(tested, 99, members.targets))
    assert same(weights(graph, model), weights(replace(graph, members=spoilt), model))


def test_test_edges_classes_change_no_weight():
    graph = gnnviz.load("trade", firms=40)
    split, records = edge_split(graph, 0, 0), graph.records
    tested = [frozenset(pair) in unordered(split.pairs[split.parts.test]) for pair in records.ends.tolist()]
    relations = records.relations._replace(values=np.where(tested, 0, records.relations.values))
    spoilt = replace(graph, records=records._replace(relations=relations))
    assert spoilt != graph and same(weights(graph, "gcn", task="edge"), weights(spoilt, "gcn", task="edge"))


@pytest.mark.parametrize("model", ["gae", "vgae"])
def test_which_test_pairs_are_links_changes_no_weight(karate, model, monkeypatch):
    usual, split = weights(karate, model, negatives="hard"), link_split(karate, 0)
    pairs = split.pairs.copy()
    pairs[split.parts.test] = pairs[split.parts.test[::-1]]
    monkeypatch.setattr(links, "links_for", lambda *_: split._replace(pairs=pairs))
    assert same(usual, weights(karate, model, negatives="hard"))


@pytest.mark.parametrize(
    "settings",
    [{}, {"norm": "batch", "hops": 2}, {"drop_edge": 0.3}, {"training": "unsupervised"}, {"training": "fine-tune"}],
)
def test_an_inductive_run_learns_nothing_from_held_out_nodes(settings):
    graph, rng = gnnviz.load("block-model", size=20), np.random.default_rng(0)
    graph = replace(graph, split=split_for(graph, make_spec(graph, "sage")))
    hidden, features = np.concatenate(graph.split[1:]), graph.features.toarray()
    features[hidden] = rng.normal(size=features[hidden].shape)
    more = np.vstack([graph.edges, np.column_stack([hidden, rng.integers(80, size=len(hidden))])])
    other = Graph.from_edges(80, more, features=sp.csr_array(features), labels=graph.labels, split=graph.split)
    settings = settings | {"keep": "last"}
    assert same(*(weights(one, "sage", inductive=True, **settings) for one in (graph, other)))
    assert not same(*(weights(one, "sage", **settings) for one in (graph, other)))
