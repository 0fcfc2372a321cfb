"""Relational layers against stock PyG, on edges listed here from the graph's triples."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.nn import functional
from torch_geometric.nn import RGCNConv

import gnnviz
from gnnviz.graphs.graph import Labels
from gnnviz.models.dropout import Dropout
from gnnviz.models.relations import relation_names, typed_adjacency
from gnnviz.models.trace import attention_edges, attention_relations
from tests.models.helpers import agree, awkward, dense_features, network_on, scores_of
from tests.models.test_families import two_layers


def triples(graph):
    """Distinct (source, target, relation), with the inverses."""
    count = len(graph.records.relations.classes)
    listed = {
        (*ends, kind) for ends, kind in zip(graph.records.ends.tolist(), graph.records.relations.values, strict=True)
    }
    return sorted(listed | {(target, source, kind + count) for source, target, kind in listed})


@pytest.mark.parametrize("columns", [6, 70])
@pytest.mark.parametrize("relations", [2, 7])
@pytest.mark.parametrize("settings", [{}, {"bases": 3}, {"skip": "input"}], ids=str)
def test_rgcn_equals_stock(settings, relations, columns):
    network = network_on(awkward(1, columns, relations), "rgcn", **settings)
    listed = torch.tensor(triples(network.graph)).T
    agree(scores_of(network), two_layers(network, lambda layer, x: layer(x, listed[:2], listed[2])), network.model)


@pytest.mark.parametrize("nodes", [14, 90])
def test_on_identities_rgcn_stores_only_the_rows_in_use_and_hands_stock_the_rest(nodes):
    network = network_on(awkward(1, relations=7, nodes=nodes), "rgcn", features="identity", layers=1)
    (layer,), listed = network.model.layers, torch.tensor(triples(network.graph)).T
    assert layer.weight.shape == (len({(source, kind) for source, _, kind in triples(network.graph)}), 5)
    stock = RGCNConv(nodes, 5, 14).double()
    stock.load_state_dict(layer.state_dict())
    weights = dict(layer.named_parameters()) | {"weight": layer.matrices()}
    agree(scores_of(network), torch.func.functional_call(stock, weights, (None, listed[:2], listed[2])), layer)
    assert torch.allclose(scores_of(network), stock(None, listed[:2], listed[2]))


@pytest.mark.parametrize("columns", [6, 70])
def test_rgat_equals_stock_given_its_relation_vectors(columns):
    network = network_on(awkward(1, columns, 3), "rgat", heads=3)
    listed = [(source, target, kind + 1) for source, target, kind in triples(network.graph)]
    listed = torch.tensor(listed + [(node, node, 0) for node in range(14)]).T
    theirs = two_layers(network, lambda layer, x: layer(x, listed[:2], layer.relations[listed[2]]), functional.elu)
    agree(scores_of(network), theirs, network.model)

    first, ours = network.model.layers[0], network.model(network.whole, Dropout()).attention[0]
    _, (_, weights) = first(
        dense_features(network), listed[:2], first.relations[listed[2]], return_attention_weights=True
    )
    kinds = attention_relations(network.seen, network.spec)
    rows = np.column_stack([attention_edges(network.seen, network.spec), kinds.values]).tolist()
    assert torch.allclose(ours, weights[[listed.T.tolist().index(row) for row in rows]]) and len(rows) == len(weights)
    assert kinds.classes[:2] + kinds.classes[-1:] == ("self", "r0", "r2 (inverse)")


def test_a_dropped_pair_carries_no_relation_either_way():
    graph = awkward(1, relations=3)
    source, target = next(pair for pair in graph.edges if pair[0] != pair[1] and not graph.adjacency[*pair[::-1]])
    left = graph.adjacency.toarray()
    left[source, target] = 0
    before, after = typed_adjacency(graph).toarray(), typed_adjacency(graph, sp.csr_array(left)).toarray()
    assert sorted(np.argwhere(before != after).tolist()) == sorted([[source, target], [target, source]])
    assert after[source, target] == after[target, source] == 0


def test_edges_without_a_relation_are_a_kind_of_their_own(karate):
    graph = awkward(1, relations=2)
    values = np.where(np.arange(len(graph.records.ends)) % 4, graph.records.relations.values, -1)
    graph = replace(graph, records=graph.records._replace(relations=Labels(values, ("a", "b"))))
    assert relation_names(graph)[:4] == ("a", "b", "unnamed", "a (inverse)")
    assert set(typed_adjacency(graph).data) == {1, 2, 3, 4, 5, 6}
    assert relation_names(karate) == ("edge",) and (typed_adjacency(karate) != karate.adjacency).nnz == 0


def test_rgcn_learns_aifb_with_a_twentieth_of_stocks_weights(shared):
    run = gnnviz.train(gnnviz.load(shared / "graphs" / "aifb"), "rgcn")
    assert run.metrics["test_accuracy"] > 0.85 and len(run.weights_at()) < 90 * 8285 * 16 / 20


def test_too_many_matrices_are_refused_before_they_are_made():
    graph = awkward(1, relations=2001)
    with pytest.raises(gnnviz.InputError, match="4,002 relations"):
        gnnviz.train(graph, "rgcn")
    with pytest.raises(gnnviz.InputError, match="matrices × hidden²"):
        gnnviz.train(graph, "rgcn", bases=100, hidden=1000)
    assert gnnviz.train(graph, "rgcn", bases=2, epochs=1).status == "finished"
