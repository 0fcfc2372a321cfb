"""Two-layer networks of each family against stock PyG, or against a dense formula where PyG has no such layer."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch_geometric import nn as pyg
from torch_geometric.utils import add_remaining_self_loops, to_dense_adj

import gnnviz
from gnnviz.models.dropout import Dropout
from gnnviz.models.frequencies import lowest_modes
from gnnviz.models.spectral import splines
from gnnviz.models.trace import attention_edges
from tests.models.helpers import agree, awkward, dense_features, edges_of, network_on, scores_of

DENSE_AND_SPARSE = pytest.mark.parametrize("columns", [6, 70])


def two_layers(network, call, activation=functional.relu):
    first, second = network.model.layers
    x = dense_features(network)
    h = activation(call(first, x))
    return call(second, torch.cat([h, x], dim=1) if network.spec.skip == "input" else h)


def regular(columns):
    network = nx.random_regular_graph(3, 14, seed=0)
    return replace(awkward(0, columns), adjacency=gnnviz.load(network).adjacency, directed=False)


@DENSE_AND_SPARSE
@pytest.mark.parametrize("skip", ["none", "input"])
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("sage", {}),
        ("sage", {"aggregation": "max"}),
        ("gin", {"learn_eps": True}),
        ("gin", {"aggregation": "mean"}),
        ("gin", {"aggregation": "max", "learn_eps": True}),
        ("gat", {"heads": 3, "merge_heads": "mean", "output_heads": 2}),
        ("gatv2", {"heads": 3}),
        ("gatv2", {"heads": 3, "merge_heads": "mean", "output_heads": 2}),
    ],
    ids=str,
)
def test_equal_to_stock_on_a_directed_graph(model, settings, skip, columns):
    network = network_on(awkward(3, columns), model, skip=skip, **settings)
    edges, _ = edges_of(network.graph.adjacency)
    theirs = two_layers(network, lambda layer, x: layer(x, edges), getattr(functional, network.spec.entry.activation))
    agree(scores_of(network), theirs, network.model)


def test_gatv2s_attention_is_on_the_documented_edges():
    network = network_on(awkward(1), "gatv2", heads=3)
    ours = network.model(network.whole, Dropout()).attention[0]
    given = dense_features(network), edges_of(network.graph.adjacency)[0]
    _, (edges, theirs) = network.model.layers[0](*given, return_attention_weights=True)
    our_edges = torch.tensor(attention_edges(network.seen, network.spec).T).long()
    assert_close(to_dense_adj(our_edges, edge_attr=ours), to_dense_adj(edges, edge_attr=theirs))


@DENSE_AND_SPARSE
def test_the_spatial_gcn_takes_the_weighted_mean_of_incoming_edges(columns):
    network = network_on(awkward(3, columns), "spatial")
    edges, weights = edges_of(network.graph.adjacency)
    shares = weights / torch.zeros(14).double().index_add(0, edges[1], weights)[edges[1]]
    agree(scores_of(network), two_layers(network, lambda layer, x: layer(x, edges, shares)), network.model)


@DENSE_AND_SPARSE
def test_the_lstm_aggregator_equals_stock_where_stock_pads_nothing(columns):
    network = network_on(regular(columns), "sage", aggregation="lstm")
    edges = edges_of(network.operator)[0].flip(0)
    agree(scores_of(network), two_layers(network, lambda layer, x: layer(x, edges)), network.model)


def test_each_nodes_lstm_stops_at_its_last_neighbour():
    network = network_on(awkward(2, directed=False), "sage", aggregation="lstm", layers=1, neighbours=2)
    (layer,), x, lists = network.model.layers, dense_features(network), network.operator
    lists = [sources[:2] for sources in np.split(lists.indices, lists.indptr[1:-1])]
    assert {len(sources) for sources in lists} == {0, 1, 2}
    read = [layer.aggr_module.lstm(x[sources])[0][-1] if len(sources) else torch.zeros(5) for sources in lists]
    agree(scores_of(network), layer.lin_l(torch.stack(read)) + layer.lin_r(x), layer)


def test_sampling_draws_distinct_neighbours_evenly_and_takes_their_mean(karate):
    network = network_on(karate, "sage", neighbours=4)
    draws = np.array([network.sampled(network.operator, seed).toarray() for seed in range(300)])
    linked = karate.adjacency.toarray() > 0
    size = np.minimum(linked.sum(axis=1), 4)
    assert ((draws > 0).sum(axis=2) == size).all() and draws.sum(axis=2) == pytest.approx(1)
    assert (draws > 0).mean(axis=0) == pytest.approx(linked * (size / linked.sum(axis=1))[:, None], abs=0.12)
    assert not draws[:, ~linked].any()


@DENSE_AND_SPARSE
@pytest.mark.parametrize("order", [1, 2, 5])
def test_chebnet_equals_stock_with_one_more_term_and_the_true_largest_eigenvalue(order, columns):
    graph = regular(columns)
    graph = replace(graph, adjacency=sp.csr_array(graph.adjacency * np.add.outer(np.arange(14), np.arange(14))))
    largest = nx.normalized_laplacian_spectrum(nx.from_scipy_sparse_array(graph.adjacency)).max()
    network = network_on(graph, "cheb", order=order)
    assert largest < 1.95 and len(network.model.layers[0].lins) == order + 1
    theirs = two_layers(network, lambda layer, x: layer(x, *edges_of(graph.adjacency), lambda_max=layer.lambda_max))
    assert float(network.model.layers[0].lambda_max) == pytest.approx(largest)
    agree(scores_of(network), theirs, network.model)


@DENSE_AND_SPARSE
def test_the_spectral_cnn_filters_each_pair_of_channels(columns):
    network = network_on(awkward(3, columns), "spectral")
    laplacian = nx.normalized_laplacian_matrix(nx.from_scipy_sparse_array(network.graph.undirected.adjacency))
    values, vectors = np.linalg.eigh(laplacian.toarray())
    mix, u = torch.tensor(splines(np.where(values < 1e-12, 0, values).clip(0, 2))), torch.tensor(vectors)
    theirs = two_layers(
        network, lambda layer, x: u @ torch.einsum("ks,psq,kp->kq", mix, layer.weight, u.T @ x) + layer.bias
    )
    agree(scores_of(network), theirs, network.model)


@pytest.mark.parametrize("model", ["cheb", "spectral"])
def test_the_response_is_the_gain_that_the_layer_gives_an_eigenvector(karate, model):
    """With one input channel and an impulse for it, the output's spectrum over the input's is each filter."""
    impulse = sp.csr_array(np.random.default_rng(0).normal(size=(34, 1)))
    network = network_on(replace(karate, features=impulse), model, layers=1, hidden=3)
    output, (values, vectors) = network.model(network.whole, Dropout()), gnnviz.spectrum(karate)[:2]
    gains = vectors.T @ (output.scores - network.model.layers[0].bias).detach().numpy() / (vectors.T @ impulse)
    frequency, *curves = output.extras["response"].numpy().T
    assert frequency[[0, -1]] == pytest.approx(values[[0, -1]], abs=1e-6)
    assert pytest.approx(gains, abs=0.01) == np.array([np.interp(values, frequency, curve) for curve in curves]).T


def test_eigenvectors_are_counted_by_component_and_a_repeated_eigenvalue_is_never_split():
    parts = [nx.path_graph(400), nx.star_graph(9), nx.path_graph(2), nx.path_graph(2), nx.empty_graph(1)]
    graph = gnnviz.load(nx.disjoint_union_all(parts))
    values, modes = lowest_modes(graph.adjacency, 4)
    expected = [*(1 - np.cos(np.pi * np.arange(4) / 399)), 0, 0, 2, 0, 2, 0]
    assert np.sort(values) == pytest.approx(np.sort(expected), abs=1e-9)
    assert (modes @ gnnviz.matrix(graph, "L_sym") @ modes.T).toarray() == pytest.approx(np.diag(values), abs=1e-8)
    assert (modes @ modes.T).toarray() == pytest.approx(np.eye(10), abs=1e-8)


def test_ggnn_repeats_one_stock_step():
    network = network_on(awkward(3), "ggnn", layers=3)
    model, (edges, _) = network.model, edges_of(network.graph.adjacency)
    h = model.encoder[0](dense_features(network)).relu()
    for _ in range(3):
        h = model.layers[0](h, edges)
    agree(scores_of(network), model.classifier(h), model)


def test_the_graph_lstm_repeats_its_plain_forward_pass():
    network = network_on(awkward(3), "graph-lstm", layers=3)
    model, (edges, _) = network.model, add_remaining_self_loops(edges_of(network.graph.adjacency)[0], num_nodes=14)
    h = x = model.encoder[0](dense_features(network)).relu()
    cell = torch.zeros_like(h)
    for _ in range(3):
        h, cell = model.layers[0](x, h, cell, edges)
    agree(scores_of(network), model.classifier(h), model)


def test_on_a_lone_node_the_graph_lstm_is_torchs_lstm():
    network = network_on(awkward(3), "graph-lstm", layers=3)
    model, layer = network.model, network.model.layers[0]
    lstm, order = pyg.LSTMAggregation(5, 5).double().lstm, np.r_[0:5, 15:20, 10:15, 5:10]
    lstm.weight_ih_l0.data, lstm.bias_ih_l0.data = layer.from_input.weight[order], layer.from_input.bias[order]
    lstm.weight_hh_l0.data = torch.cat([layer.from_mean.weight, layer.from_source.weight])[order]
    lstm.bias_hh_l0.data.zero_()
    x = model.encoder[0](dense_features(network)[-1:]).relu()
    assert_close(scores_of(network)[-1], model.classifier(lstm(x.expand(3, -1), (x, 0 * x))[0][-1]))


def test_dropout_after_the_transform_leaves_the_input_whole():
    network = network_on(awkward(0, nodes=400), "mlp", dropout_at="after", dropout=0.5, hidden=50)
    layer = network.model.layers[0]
    layer.bias.data.zero_()
    state = next(network.model.trace(network.whole, Dropout(0.5, torch.Generator().manual_seed(0)))).state
    whole = layer(dense_features(network)).relu()
    ratios = (state / whole)[whole > 0].round(decimals=6)
    assert ratios.unique().tolist() == [0, 2] and ratios.mean().item() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("columns", [6, 200])
@pytest.mark.parametrize("skip", ["none", "residual", "initial"])
def test_sgc_gives_the_scores_of_its_trace_whether_it_smooths_features_or_scores(skip, columns):
    network = network_on(awkward(3, columns), "sgc", skip=skip, layers=3)
    traced = network.model.read(network.model.trace(network.whole, Dropout()), network.whole, Dropout())
    agree(scores_of(network), traced.scores, network.model)
