import networkx as nx
import numpy as np
import plotly.graph_objects as go
import pytest
import scipy.stats
import torch
from torch_geometric.nn.conv.gcn_conv import gcn_norm

import gnnviz
from gnnviz.analysis import attention
from gnnviz.graphs.graph import Graph, Labels, Records
from gnnviz.models.trace import attention_edges
from gnnviz.training.engine import InProcess, finish
from gnnviz.training.lookup import lookup_spec, lookup_tables
from gnnviz.training.run import Run
from gnnviz.ui.inside.attention import RANKING, VIEWS, Looking, arrange
from gnnviz.ui.inside.listening import Audience, Listening
from gnnviz.ui.wire import to_json
from tests.inside.helpers import ask, awkward


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("model", ["gat", "gatv2", "rgat"])
def test_at_any_epoch_it_lies_on_the_edges_and_loops_and_sums_to_one(model, directed):
    graph = awkward(2, directed, related=model == "rgat")
    run = gnnviz.train(graph, model, task="node", epochs=5, **{"directed": directed} if model != "rgat" else {})
    edges, adjacency = attention_edges(graph, run.spec), (graph.undirected if model == "rgat" else graph).adjacency
    assert set(map(tuple, edges)) == {*zip(*adjacency.nonzero(), strict=True), *((node, node) for node in range(14))}
    for epoch in run.kept_epochs:
        weights = ask(run, "attention:attention", 0, epoch=epoch)
        assert all(weights[edges[:, 1] == node].sum(axis=0) == pytest.approx(1, abs=1e-5) for node in range(14))
    assert ask(run, "attention:attention", 1) == pytest.approx(run.snapshot.attention[1], abs=1e-5)


def test_each_weight_is_on_the_edge_that_the_arithmetic_gives_it():
    run = gnnviz.train(graph := awkward(2, directed=True), "gat", epochs=5, directed=True)
    edges = attention_edges(graph)
    for node in range(graph.num_nodes):
        worked = ask(run, "arithmetic:calculate", node, 0, 3, None).worked
        rows = edges[:, 1] == node
        assert worked.sources.tolist() == edges[rows, 0].tolist()
        assert worked.scalars["c"] == pytest.approx(run.snapshot.attention[0][rows, 3], abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_entropy_shares_and_gcn_weights_against_loops_over_nodes(seed):
    graph = awkward(seed, directed=seed % 2 == 1)
    edges, classes = attention_edges(graph), graph.labels.values
    weights = np.random.default_rng(seed).random((len(edges), 2))
    into = [edges[:, 1] == node for node in range(graph.num_nodes)]
    for rows in into:
        weights[rows] /= weights[rows].sum(axis=0)
    nodes, sources, bits = attention.entropy(edges, weights)
    assert bits == pytest.approx(np.array([scipy.stats.entropy(weights[into[node]], base=2) for node in nodes]))
    assert sources.tolist() == [count for rows in into if (count := rows.sum()) > 1]

    others = [rows & (edges[:, 0] != node) for node, rows in enumerate(into)]
    same = classes[edges[:, 0]] == classes[edges[:, 1]]
    expected = np.mean([weights[rows & same].sum(0) / weights[rows].sum(0) for rows in others if rows.any()], axis=0)
    assert attention.shares(edges, weights, attention.by_agreement(edges, graph.labels))[0] == pytest.approx(expected)
    assert attention.shares(edges, weights, attention.by_source(edges, graph.labels)).sum(0) == pytest.approx(1)

    listed = graph.adjacency.tocoo()
    ends, norms = gcn_norm(torch.tensor(np.array(listed.coords)).long(), torch.tensor(listed.data), graph.num_nodes)
    stock = dict(zip(map(tuple, ends.T.tolist()), norms.tolist(), strict=True))
    raw, ours = np.array([stock[tuple(edge)] for edge in edges]), attention.gcn_weights(graph, edges)
    assert all(ours[rows] == pytest.approx(raw[rows] / raw[rows].sum()) for rows in into)


def test_a_plain_gat_is_read_by_the_relation_of_each_pair():
    ends = np.array([(0, 1), (2, 1), (1, 2)])
    graph = Graph.from_edges(3, ends, records=Records(ends, relations=Labels.encode(["likes", "likes", "pays"])))
    edges = np.array([(0, 1), (1, 0), (1, 1), (2, 1)])
    assert attention.by_relation(graph, edges).words().tolist() == ["likes", "likes", "", "Several"]


def test_gat_ranks_keys_alike_for_every_query_and_gatv2_does_not():
    graph = gnnviz.load("dictionary", seed=7)
    gat, gatv2 = (finish(Run(graph, lookup_spec(graph, model, seed=7)), InProcess()) for model in ("gat", "gatv2"))
    orders = lookup_tables(gat).argsort(axis=2)
    assert (orders == orders[:, :1]).all() and (attention.favourites(lookup_tables(gat)) == 1).all()
    assert attention.favourites(lookup_tables(gatv2)).mean() > 3
    assert gat.metrics["test_accuracy"] < 0.5 and gatv2.metrics["test_accuracy"] > 0.95


def listening(graph, sharpness, heads=3):
    edges = attention_edges(graph)
    weights = np.exp(sharpness * np.random.default_rng(0).normal(size=(len(edges), heads)))
    weights /= np.column_stack([np.bincount(edges[:, 1], head) for head in weights.T])[edges[:, 1]]
    audience = Audience(graph, graph, edges, attention.by_relation(graph, edges), 0, 0)
    return audience, Listening(audience, weights.astype(np.float32))


def test_the_verdict_follows_the_weights(karate):
    assert "nearly uniform" in listening(karate, 0.05)[1].verdict()["headline"]
    assert "selective" in listening(karate, 3)[1].verdict()["headline"]
    audience, even = listening(karate, 0)
    assert "not shares" in Listening(audience, -even.weights).verdict()["headline"]


@pytest.mark.parametrize(
    "graph",
    [
        gnnviz.load(nx.empty_graph(1)),
        Graph.from_edges(4, [(0, 1), (1, 2), (2, 2)], [-2, 1, -1]),
        awkward(1, directed=True, related=True),
        gnnviz.load("dictionary", dictionaries=5),
    ],
)
def test_every_view_draws_on_any_graph(graph):
    audience, now = listening(graph, 1)
    for view in set(VIEWS) - {RANKING}:
        for _, fill in arrange(audience, Looking(view, 0, 3, 0, 0), "")[0].values():
            props = fill(now)
            assert "nan" not in props.get("note", "") and to_json(props)
            if props.get("figure"):
                go.Figure(props["figure"])  # raises on a property that Plotly does not know
