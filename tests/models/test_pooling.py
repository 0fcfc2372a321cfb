"""Readouts and hierarchical pooling against stock PyG."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric import nn as pyg

from gnnviz.models.diffpool import ENTROPY_WEIGHT
from gnnviz.models.dropout import Dropout
from tests.models.helpers import agree, awkward_set, dense_features, edges_of, network_on, scores_of

READOUTS = {"sum": pyg.global_add_pool, "mean": pyg.global_mean_pool, "max": pyg.global_max_pool}


@pytest.mark.parametrize("readout", READOUTS)
def test_readouts_equal_stock(readout):
    network = network_on(awkward_set(0), "gcn", readout=readout)
    states = torch.cat([step.state for step in network.model.trace(network.whole, Dropout())], dim=1)
    theirs = network.model.classifier(READOUTS[readout](states, network.whole.pool.pattern.rows))
    agree(scores_of(network), theirs, network.model)


@pytest.mark.parametrize("columns", [6, 70])
def test_sagpool_equals_stock_and_says_which_nodes_it_kept(columns):
    network = network_on(awkward_set(2, columns), "sagpool", layers=3, hidden=24, pool_ratio=0.6)
    x, (edges, _), owner = dense_features(network), edges_of(network.graph.adjacency), network.whole.pool.pattern.rows
    nodes, kept, total, states = torch.arange(len(x)), torch.zeros(len(x)).long(), 0, []
    for layer in network.model.layers:
        layer.gnn.lin.weight.data /= 10  # so that tanh does not round scores to a tie
        x, edges, _, owner, chosen, _ = layer(layer.conv(x, edges).relu(), edges, batch=owner)
        total = total + torch.cat([pyg.global_mean_pool(x, owner), pyg.global_max_pool(x, owner)], dim=1)
        kept[nodes := nodes[chosen]] += 1
        states.append(torch.zeros(len(kept), 24).double().index_copy(0, nodes, x))
    output = network.model(network.whole, Dropout())
    agree(output.scores, network.model.classifier(total), network.model)
    assert np.bincount(output.extras["kept"]).tolist() == np.bincount(kept).tolist()
    assert_close(next(network.model.trace(network.whole, Dropout())).state, states[0])
    assert (output.extras["kept"] > 0).tolist() == (kept > 0).tolist()


@pytest.mark.parametrize("columns", [6, 70])
def test_diffpool_equals_stock_graph_by_graph(columns):
    network = network_on(awkward_set(0, columns), "diffpool", layers=3, clusters=4)
    graph, summaries, links, entropies, clusters, states = network.graph, [], [], [[], []], [], []
    for index in range(graph.num_graphs):
        member = graph.member(index)
        x, a = torch.tensor(member.features.toarray()), torch.tensor(member.adjacency.toarray() != 0).double()
        lift, parts = torch.eye(len(a)).double(), []
        for depth, layer in enumerate(network.model.layers):
            z = layer.embed[1](layer.embed[0](x, a).relu(), a).relu()
            parts.append(z[0].sum(dim=0))
            if layer.assign:
                s = layer.assign[1](layer.assign[0](x, a).relu(), a)
                size, lift = max(s.shape[1], a.norm().item()), lift @ s[0].softmax(dim=1)
                x, a, link, entropy = pyg.dense_diff_pool(z, a, s, normalize=False)
                links.append(link / size)
                entropies[depth] += [entropy] * s.shape[1]
                clusters += s[0].argmax(dim=1).tolist() * (not depth)
        summaries.append(torch.cat(parts))
        states.append(lift @ z[0])
    output = network.model(network.whole, Dropout())
    penalty = sum(links) / graph.num_graphs + ENTROPY_WEIGHT * sum(torch.stack(one).mean() for one in entropies)
    theirs = network.model.classifier(torch.stack(summaries))
    agree(
        *(torch.cat([s.flatten(), p[None]]) for s, p in ((output.scores, output.penalty), (theirs, penalty))),
        network.model,
    )
    assert output.extras["clusters"].tolist() == clusters
    assert_close(list(network.model.trace(network.whole, Dropout()))[-1].state, torch.cat(states))
