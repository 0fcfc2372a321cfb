import copy
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import zscore
from torch import nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.data import Data
from torch_geometric.transforms import ToSparseTensor
from torch_geometric.utils import to_torch_csr_tensor

import gnnviz
from gnnviz.diagnosis.advice import advise
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.training.data import split_for
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import make_spec
from tests.samples import as_data, fit


@pytest.fixture
def data():
    torch.manual_seed(0)
    return as_data(gnnviz.load("block-model"))


class Residual(nn.Module):
    """Functional activations, an in-place residual, a layer called twice, and a dense layer at each end."""

    def __init__(self):
        super().__init__()
        self.before, self.after, self.norm = nn.Linear(16, 8), nn.Linear(8, 4), nn.BatchNorm1d(8)
        self.first, self.shared = pyg.GCNConv(8, 8, cached=True), pyg.GCNConv(8, 8)

    def forward(self, data):
        self.seen = [x := self.norm(self.before(data.x))]
        for conv in (self.first, self.shared, self.shared):
            x = functional.dropout(conv(x, data.edge_index).tanh(), 0.5, self.training).clone().add_(x)
            self.seen.append(x)
        return self.after(x).log_softmax(dim=1)


def test_states_gradients_and_metrics_are_the_models_own(data):
    model = Residual()
    run = gnnviz.probe(model, data)
    output = model.eval()(data)
    loss = functional.nll_loss(output[data.train_mask], data.y[data.train_mask])
    gradients = torch.autograd.grad(loss, model.seen)
    table, laplacian = gnnviz.smoothing(run), np.eye(300) - gnnviz.matrix(run.graph, "P").toarray()
    assert len(table) == len(model.seen) == 4
    for row, state, gradient in zip(table.itertuples(), model.seen, gradients, strict=True):
        x = state.detach().double().numpy()
        assert (row.dirichlet, row.gradient_norm) == pytest.approx(
            (np.trace(x.T @ laplacian @ x), gradient.norm().item()), 1e-4
        )
    assert run.metrics["test_accuracy"] == pytest.approx(
        (output.argmax(1) == data.y)[data.test_mask].double().mean().item()
    )


def test_annotations_may_name_types_that_were_never_imported(data):
    class Convolution(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = pyg.GCNConv(16, 4)

        def forward(self, x: Features, edge_index: Edges) -> Features:  # noqa: F821
            return self.conv(x, edge_index)

    assert gnnviz.probe(Convolution(), data).layers == 1


@pytest.mark.parametrize("fails", [False, True])
def test_the_model_the_data_and_random_state_are_left_alone(data, fails):
    def forward(model, given):
        model.norm.running_mean += random.random() + np.random.rand() + torch.rand(())
        given.x.mul_(2)
        return model(given) if not fails else 1 / 0

    model = Residual()
    model(data).sum().backward()
    model.shared.eval(), model.first.reset_parameters()

    def snapshot():
        modules = [(one.training, len(one._forward_hooks), len(one._forward_pre_hooks)) for one in model.modules()]
        tensors = [
            *model.state_dict().values(),
            *(one.grad for one in model.parameters()),
            data.x,
            torch.get_rng_state(),
        ]
        numbers = [tensor.tolist() for tensor in tensors]
        return modules, numbers, model.first._cached_edge_index, random.getstate(), np.random.get_state()[2]

    before = snapshot()
    if fails:
        with pytest.raises(gnnviz.InputError, match="ZeroDivisionError"):
            gnnviz.probe(model, data, forward=forward)
    else:
        with torch.no_grad():
            assert gnnviz.probe(model, data, forward=forward).gradient_norms[0] > 0
    assert snapshot() == before and not data.x.requires_grad


def sequential(*layers):
    return pyg.Sequential("x, edge_index", [(layer, "x, edge_index -> x") for layer in layers])


@pytest.mark.parametrize(
    ("build", "operator", "layers", "steps"),
    [
        (lambda: pyg.GCN(16, 8, 3, 4, jk="cat"), "symmetric", 3, 3),
        (lambda: pyg.GraphSAGE(-1, 8, 2, 4), "mean", 2, 2),
        (lambda: pyg.GIN(16, 8, 2, 4, norm="batch_norm"), "sum", 2, 2),
        (lambda: pyg.GAT(16, 8, 2, 4, v2=True, heads=2), "mean", 2, 2),
        (lambda: pyg.SGConv(16, 4, K=5, cached=True), "symmetric", 5, 5),
        (lambda: sequential(pyg.ChebConv(16, 4, 3), pyg.APPNP(10, 0.1)), "symmetric", 11, 12),
    ],
)
def test_stock_models_need_no_keywords(data, build, operator, layers, steps):
    run = gnnviz.probe(build(), data)
    assert (run.operator, run.layers, run.steps) == (operator, layers, steps)
    assert min(run.gradient_norms) > 0 and run.influence.sum(axis=1) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("sparse", [False, True])
def test_attention_is_what_the_layer_reports(data, sparse):
    data.edge_index = data.edge_index[:, ::3]  # directed, so that source and target cannot be mixed up
    model = pyg.GAT(16, 8, 2, 4, heads=2).eval()
    _, (edges, weights) = model.convs[0](data.x, data.edge_index, return_attention_weights=True)
    expected = {
        (str(s), str(t)): weight for (s, t), weight in zip(edges.T.tolist(), weights[:, 1].tolist(), strict=True)
    }
    adjacency = to_torch_csr_tensor(data.edge_index.flip(0), size=300) if sparse else data.edge_index
    table = (
        gnnviz.probe(model, data, forward=lambda model, data: model(data.x, adjacency)).attention(0).query("head == 1")
    )
    assert dict(zip(zip(table.source, table.target, strict=True), table.weight, strict=True)) == pytest.approx(expected)


class Homemade(nn.Module):
    def __init__(self):
        super().__init__()
        self.one, self.two = nn.Linear(16, 8), nn.Linear(8, 3)

    def forward(self, x, adjacency, temperature):
        return adjacency @ self.two((adjacency @ self.one(x)).relu()) / temperature


def test_keywords_name_what_cannot_be_found(data):
    model, data = Homemade(), Data(data.x, data.edge_index)
    with pytest.raises(gnnviz.InputError, match="needs temperature"):
        gnnviz.probe(model, data)
    with pytest.raises(gnnviz.InputError, match="layers="):
        gnnviz.probe(model, data, forward=lambda model, data: model.one(data.x))
    options = {"layers": ["one", "two"], "forward": lambda model, data: model(data.x, torch.eye(300), 2)}
    reasons = gnnviz.smoothing(gnnviz.probe(model, data, **options)).attrs["undefined"]
    assert "loss=" in reasons["gradient_norm"] and "operator=" in reasons["rayleigh"]
    run = gnnviz.probe(model, data, **options, operator="mean", loss=lambda output, data: output.sum())
    assert run.gradient_norms[-1] == pytest.approx(30) and gnnviz.smoothing(run).rayleigh.notna().all()
    for refused in (gnnviz.diagnose, type(run).attention):
        with pytest.raises(gnnviz.InputError):
            refused(run)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [("text", {}, "torch module"), (None, {"layers": ["nowhere"]}, "nowhere"), (None, {"operator": "max"}, "operator")],
)
def test_refusals_name_the_cause(data, model, options, words):
    with pytest.raises(gnnviz.InputError, match=words):
        gnnviz.probe(model or Residual(), data, **options)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_sparse_adjacency_and_data_without_labels(data):
    model = pyg.GCN(16, 8, 2, 4)
    plain = gnnviz.probe(model, Data(data.x, data.edge_index))
    sparse = gnnviz.probe(
        model, ToSparseTensor()(copy.copy(data)), forward=lambda model, data: model(data.x, data.adj_t)
    )
    assert not plain.metrics and sparse.graph.num_edges == plain.graph.num_edges
    assert sparse.states[-1] == pytest.approx(plain.states[-1], abs=1e-5)


def test_a_diagnosis_retrains_copies_with_either_loop():
    torch.manual_seed(0)
    data, model = as_data(gnnviz.load("block-model")), pyg.GCN(16, 16, 2, 4)
    fit(model, data)
    weights = copy.deepcopy(model.state_dict())
    alone, able = gnnviz.diagnose(gnnviz.probe(model, data)), gnnviz.diagnose(gnnviz.probe(model, data, train=fit))
    assert alone.cause == able.cause == "healthy"
    assert "train=" in alone.skipped["Checks of the training loop"] and not able.skipped
    for evidence in (alone.evidence, able.evidence):
        assert evidence.scores["no_graph"].validation < evidence.own.validation - 0.2
    torch.testing.assert_close(model.state_dict(), weights)


def test_a_users_deep_models_are_told_apart():
    torch.manual_seed(0)
    for graph, model, cause in (
        (gnnviz.load("block-model", degree=30, homophily=0.65), pyg.SGConv(16, 4, K=64, cached=True), "over-smoothing"),
        (gnnviz.load("block-model", degree=4, homophily=0.98), pyg.GCN(16, 8, 40, 4), "vanishing-gradient"),
    ):
        fit(model, data := as_data(graph), epochs=15)
        assert gnnviz.diagnose(gnnviz.probe(model, data)).cause == cause


def test_a_skip_from_the_input_is_not_called_over_smoothing():
    torch.manual_seed(0)
    data = as_data(gnnviz.load("block-model", degree=30, homophily=0.65))
    model = sequential(pyg.GCNConv(16, 4), pyg.APPNP(32, 0.5, cached=True))
    fit(model, data, epochs=15)
    diagnosis = gnnviz.diagnose(gnnviz.probe(model, data))
    assert diagnosis.evidence.by_depth[33] < 0.5 < diagnosis.evidence.own.validation
    assert diagnosis.cause != "over-smoothing"


def test_bypassed_layers_are_pointed_out(data):
    run = replace(gnnviz.probe(pyg.GCN(16, 8, 3, 4), data), gradient_norms=[0.5, 1e-9, 1e-6, 1])
    evidence = ControlExperiments(run, InProcess())
    assert evidence.gradient_norms
    advice = " ".join(advise(evidence))
    assert "skips 2 of the 3 layers" in advice


def test_pyg_data_has_the_apps_split_and_its_names_come_back():
    nodes = pd.DataFrame({"id": [f"n{place}" for place in range(30)], "label": ["b", "a", "c", "a", ""] * 6})
    nodes["size"] = np.arange(30) ** 2 / 7
    graph = gnnviz.load(pd.DataFrame({"source": nodes.id, "target": np.roll(nodes.id, 1), "weight": 2}), nodes=nodes)
    data = gnnviz.to_pyg(graph, seed=3)
    assert data.x[:, 0].tolist() == pytest.approx(zscore(nodes["size"]), abs=1e-6)
    assert data.is_undirected() and data.edge_weight.tolist() == [2] * 60
    masks = [mask.nonzero().flatten().tolist() for mask in (data.train_mask, data.val_mask, data.test_mask)]
    assert masks == [part.tolist() for part in split_for(graph, make_spec(graph, "gcn", seed=3))]

    # Classes that are numbered against the order of their names.
    data.y, data.class_names = torch.where(data.y < 0, -1, 2 - data.y), data.class_names[::-1]
    model = pyg.GCN(1, 8, 2, 3).eval()
    with pytest.warns(UserWarning, match="edge_weight.*forward="):
        run = gnnviz.probe(model, data, name="Mine")
    assert (run.title, run.graph.names, run.graph.feature_names) == ("Mine", graph.names, ("size",))
    assert run.graph.labels.words().tolist() == nodes.label.tolist()
    scores = model(data.x, data.edge_index, data.edge_weight).softmax(dim=1)
    assert run.predictions == pytest.approx(scores.flip(1).detach().numpy())
    for refused, settings in ((gnnviz.load("motifs", graphs=30), {}), (graph, {"layers": 3}), ("karate", {})):
        with pytest.raises(gnnviz.InputError):
            gnnviz.to_pyg(refused, **settings)
