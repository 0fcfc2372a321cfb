"""Whole networks, with each remedy, against their equations written densely or against stock PyG."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch_geometric import nn as pyg

import gnnviz
from gnnviz.diagnosis.remedies import REMEDIES
from gnnviz.graphs.graph import Labels
from gnnviz.graphs.rewiring import thinned, within_hops
from gnnviz.models.dropout import Dropout
from gnnviz.models.trace import propagation
from gnnviz.training.recipes import make_spec
from gnnviz.training.tasks.nodes import NodeTask
from tests.models.test_layers import DEVICES
from tests.samples import awkward_network


def build(model, device="cpu", columns=70, **settings):
    """With 70 columns the features stay sparse."""
    torch.manual_seed(0)
    graph = gnnviz.load(awkward_network(3, directed=True))
    features = sp.random_array((14, columns), density=0.2, format="csr", rng=0)
    graph = replace(graph, features=features, labels=Labels.encode(np.arange(14) % 3))
    spec = make_spec(graph, model, **{"layers": 4, "hidden": 5, "directed": True, "scaling": "none"} | settings)
    task = NodeTask(graph, spec, torch.device(device))
    for parameter in task.model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    listed = graph.adjacency.tocoo()
    edges = (
        torch.tensor(np.vstack(listed.coords), device=device).long(),
        torch.tensor(listed.data, device=device).float(),
    )
    return task, torch.tensor(features.toarray(), device=device).float(), edges


def agree(task, theirs):
    ours, weights = task.model(task.whole, Dropout()).scores, list(task.model.parameters())
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(scores.square().sum(), weights) for scores in (ours, theirs)]
    assert_close(*gradients, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("settings", [*(changes for _, changes in REMEDIES.values()), {"jumping": "max"}], ids=str)
def test_a_gcn_with_a_remedy_follows_its_equation(settings, device):
    task, x, _ = build("gcn", device, **settings)
    spec, model = task.spec, task.model
    a = torch.tensor(task.graph.adjacency.toarray(), device=device).float()
    a = (a + torch.diag(a.diag() == 0) if spec.self_loops else a).T
    inverse = a.sum(dim=1).reciprocal().nan_to_num(posinf=0)
    gather = inverse[:, None] * a if spec.aggregation == "mean" else inverse[:, None].sqrt() * a * inverse.sqrt()
    states = [x]
    for depth, layer in enumerate(model.layers):
        given = torch.cat([states[-1], x], dim=1) if depth and spec.skip == "input" else states[-1]
        h = gather @ given @ layer.lin.weight.T + layer.bias
        if depth < 3 or spec.jumping != "none":
            if spec.norm == "pair":
                h = (h := h - h.mean(dim=0)) / (1e-5 + h.square().sum(dim=1).mean()).sqrt()
            elif spec.norm != "none":
                across, norm = int(spec.norm == "layer"), model.norms[depth]
                spread = (h.var(across, False, keepdim=True) + 1e-5).sqrt()
                h = (h - h.mean(across, keepdim=True)) / spread * norm.weight + norm.bias
            h = h.relu()
            h = {"residual": h + states[-1], "initial": 0.9 * h + 0.1 * states[1]}.get(spec.skip, h) if depth else h
        states.append(h)
    if spec.jumping != "none":
        joined = pyg.JumpingKnowledge("cat" if spec.jumping == "concat" else "max")(states[1:])
        states.append(model.classifier(joined))
    agree(task, states[-1])


@pytest.mark.parametrize("device", DEVICES)
def test_sgc_appnp_and_gcnii_equal_stock(device):
    task, x, edges = build("sgc", device)
    stock = pyg.SGConv(70, 3, K=4).to(device)
    stock.lin = task.model.classifier
    agree(task, stock(x, *edges))
    task, x, edges = build("appnp", device, alpha=0.3)
    first, second = task.model.encoder
    agree(task, pyg.APPNP(4, 0.3)(second(first(x).relu()), *edges))
    task, x, edges = build("gcnii", device)
    h = first = task.model.encoder[0](x).relu()
    for depth, layer in enumerate(task.model.layers):
        assert (layer.alpha, layer.beta) == pytest.approx((0.1, np.log(0.5 / (depth + 1) + 1)))
        h = functional.relu(layer(h, first, *edges))
    agree(task, task.model.classifier(h))


@pytest.mark.parametrize("columns", [6, 70])
@pytest.mark.parametrize(
    "settings", [{}, {"skip": "residual", "norm": "pair"}, {"skip": "initial", "aggregation": "mean"}]
)
def test_propagation_without_torch_equals_sgcs_layers(settings, columns):
    task, x, _ = build("sgc", columns=columns, **settings)
    states = list(propagation(task.graph, x.double().numpy(), task.spec, task.seen).states())[1:]
    steps = [step.state for step in task.model.trace(task.whole, Dropout())]
    assert np.array(states) == pytest.approx(torch.stack(steps).numpy(), abs=1e-5)


@pytest.mark.parametrize("model", ["gcn", "gat", "gin", "sgc", "appnp", "gcnii"])
@pytest.mark.parametrize("remedy", REMEDIES)
def test_every_remedy_trains_alike_twice_or_is_refused(karate, model, remedy):
    try:
        runs = [gnnviz.train(karate, model, layers=3, epochs=3, device="cpu", **REMEDIES[remedy][1]) for _ in range(2)]
    except gnnviz.InputError as problem:
        assert model != "gcn" and any(setting in str(problem) for setting in REMEDIES[remedy][1])
    else:
        assert runs[0].status == "finished" and runs[0].rows == runs[1].rows


@pytest.mark.parametrize("task", ["node", "link", "graph"])
@pytest.mark.parametrize(
    "settings", [{"drop_edge": 0.5}, {"norm": "pair"}, {"skip": "input"}, {"hops": 0}, {"hops": 2}], ids=str
)
def test_a_remedy_changes_training_on_every_task(task, settings):
    graph = gnnviz.load("motifs", graphs=30) if task == "graph" else gnnviz.load("karate")
    plain, changed = (gnnviz.train(graph, task=task, layers=3, epochs=3, **some) for some in ({}, settings))
    assert changed.status == "finished" and changed.rows != plain.rows


def test_dropped_edges_go_in_both_directions_and_keep_their_weights():
    graph = gnnviz.load(awkward_network(0, nodes=3000))
    left = thinned(graph, 0.3, seed=0)
    assert (left != left.T).nnz == 0 and left.nnz / graph.adjacency.nnz == pytest.approx(0.3, abs=0.03)
    assert (left != graph.adjacency * (left != 0)).nnz == 0 and (thinned(graph, 1, 0) != graph.adjacency).nnz == 0


@pytest.mark.parametrize("hops", [0, 2, 3])
def test_shortcuts_join_the_nodes_within_reach(hops):
    graph = gnnviz.load(awkward_network(1, directed=True))
    distance = sp.csgraph.shortest_path(graph.adjacency, unweighted=True)
    assert (within_hops(graph, hops).adjacency.toarray() == ((distance > 0) & (distance <= hops))).all()


def test_class_weights_make_each_class_count_equally():
    task, _, _ = build("gcn", class_weights=True)
    task.__dict__["training_classes"], scores = torch.tensor([0, 0, 0, 1]), torch.randn(4, 3)
    each = functional.cross_entropy(scores, task.training_classes, reduction="none")
    assert_close(task.loss(scores, task.training_classes), (each[:3].mean() + each[3]) / 2)
