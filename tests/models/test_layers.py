"""Each layer's fast step against the stock forward pass that it inherits from PyG."""

from pkgutil import resolve_name

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.testing import assert_close
from torch_geometric.utils import to_dense_adj

import gnnviz
from gnnviz.models.catalogue import MODELS
from gnnviz.models.dropout import Dropout
from gnnviz.models.layer import Context, Place
from gnnviz.models.sparse import SparseMatrix
from gnnviz.models.trace import attention_edges
from gnnviz.training.recipes import from_recipe
from tests.samples import awkward_network

NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)]


def set_up(model, seed, device):
    torch.manual_seed(seed)
    graph = gnnviz.load(awkward_network(seed, directed=bool(seed % 2)))
    design = from_recipe(graph, model, task="node", heads=3 if model == "gat" else 1)
    layer = resolve_name(MODELS[model].layer)(Place(design, 2, 9, 4, False)).to(device)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    listed = graph.adjacency.tocoo()
    edges = torch.tensor(np.vstack(listed.coords), device=device).long()
    stock = {"gcn": (edges, torch.tensor(listed.data, device=device).float()), "mlp": ()}.get(model, (edges,))
    features = sp.random_array((graph.num_nodes, 9), density=0.4, format="csr", rng=seed)
    operator = SparseMatrix.from_scipy(layer.operator(graph.adjacency, design), device)
    return graph, layer, operator, features, torch.tensor(features.toarray(), device=device).float(), stock


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("model", ["gcn", "gat", "gin", "mlp"])
def test_outputs_and_gradients_equal_stock(model, seed, sparse, device):
    _, layer, operator, features, x, stock = set_up(model, seed, device)
    given = SparseMatrix.from_scipy(features, device) if sparse else x.requires_grad_()
    ours = layer.step(given, Context(operator, Dropout())).state
    theirs = layer(x, *stock)
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    inputs, outer = [*layer.parameters(), *[x] * (not sparse)], torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(state, inputs, outer) for state in (ours, theirs)), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_attention_is_on_the_same_edges_as_stock(seed, scale):
    graph, layer, operator, _, x, stock = set_up("gat", seed, "cpu")
    ours = layer.step(x * scale, Context(operator, Dropout())).attention
    _, (edges, theirs) = layer(x * scale, *stock, return_attention_weights=True)
    our_edges = torch.tensor(attention_edges(graph).T).long()
    assert_close(to_dense_adj(our_edges, edge_attr=ours), to_dense_adj(edges, edge_attr=theirs), atol=1e-3, rtol=0)


@pytest.mark.parametrize("rate", [0.1, 0.6, 0.95])
def test_dropout_drops_at_its_rate_without_bias(rate):
    dropped = Dropout(rate, torch.Generator().manual_seed(0))(torch.ones(100_001, 4))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.006)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-3)
