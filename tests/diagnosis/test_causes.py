"""Each cause on a user's own model, with a remedy that was measured."""

import copy
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional

import gnnviz
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.diagnose import conclude
from gnnviz.training.engine import InProcess
from tests.diagnosis.user_models import (
    Classifier,
    ScatterConv,
    build_data,
    build_loop,
    probe_graphs,
    probe_links,
    probe_nodes,
)

pytestmark = pytest.mark.filterwarnings("ignore:Using a target size", "ignore:index_reduce")


def change_data(name, function, **options):
    data = build_data(**options)
    data[name] = function(data)
    return data


def probe_changed(name, function, **options):
    return probe_nodes(change_data(name, function, **options))


def set_column(data, values):
    return torch.cat([data.x[:, :-1], values.view(-1, 1).float()], dim=1)


def build_dead_model():
    model = Classifier()
    model.convs[0].bias.data -= 9
    return model


def build_unregistered_model():
    model = Classifier(layers=5, hidden=4)
    layers = list(model.convs)
    model.ends = model.convs[::4]
    del model.convs
    model.convs = layers
    return model


def build_scatter_model():
    model = Classifier()
    model.convs = torch.nn.ModuleList([ScatterConv(12, 16), ScatterConv(16, 3)])
    return model


def build_model_with_weights(deviation):
    model = Classifier(layers=5, dropout=0)
    for conv in model.convs:
        torch.nn.init.normal_(conv.lin.weight, std=deviation)
    return model


def compute_flat_mse(output, target):
    return functional.mse_loss(output.view(-1), target)


# The case, its cause, and whether it costs enough for a remedy to be required.
CASES = {
    "healthy": (probe_nodes, "healthy", False),
    "healthy with log_softmax": (
        partial(probe_nodes, model={"head": lambda x: x.log_softmax(1)}, loss=functional.nll_loss),
        "healthy",
        False,
    ),
    "healthy without MessagePassing": (partial(probe_nodes, model=build_scatter_model), "healthy", False),
    "square root of a negative score": (
        partial(probe_nodes, loss=lambda z, y: functional.nll_loss(z.sqrt().log_softmax(1), y)),
        "non-finite-values",
        True,
    ),
    "steps on validation links": (partial(probe_links, phases=("train", "validation")), "data-leak", True),
    "steps on validation graphs": (partial(probe_graphs, phases=("train", "validation")), "data-leak", True),
    "large initial weights": (
        partial(probe_nodes, model=partial(build_model_with_weights, 4), lr=0.005),
        "exploding-gradient",
        True,
    ),
    "healthy links": (probe_links, "healthy", False),
    "healthy graphs": (probe_graphs, "healthy", False),
    "healthy regression": (partial(probe_graphs, True, compute_flat_mse), "healthy", False),
    "NaN feature": (
        partial(probe_changed, "x", lambda data: data.x.where(data.x < 3.5, np.nan)),
        "non-finite-values",
        True,
    ),
    "overlapping masks": (partial(probe_changed, "train_mask", lambda data: ~data.test_mask), "data-leak", True),
    "label as a column": (partial(probe_changed, "x", lambda data: set_column(data, data.y)), "data-leak", True),
    "loss on all nodes": (partial(probe_nodes, mask=None), "data-leak", True),
    "loss on the test mask": (partial(probe_nodes, mask="test_mask"), "data-leak", True),
    "reversed links": (partial(probe_links, is_undirected=False), "data-leak", True),
    "jittered copies of graphs": (partial(probe_graphs, trains_on_all=True), "data-leak", True),
    "permuted edges": (
        partial(probe_changed, "edge_index", lambda data: torch.randperm(360)[data.edge_index], signal=2),
        "misaligned-data",
        True,
    ),
    "permuted features": (
        partial(probe_changed, "x", lambda data: data.x[torch.randperm(360)]),
        "misaligned-data",
        True,
    ),
    "reshaped edges": (
        partial(probe_changed, "edge_index", lambda data: data.edge_index.T.reshape(2, -1)),
        "misaligned-data",
        True,
    ),
    "edges from 1": (
        partial(probe_changed, "edge_index", lambda data: (data.edge_index + 1) % 360),
        "misaligned-data",
        True,
    ),
    "heterophily": (lambda: probe_nodes(build_data(inner_degree=0.5, outer_degree=3, signal=2.5)), "heterophily", True),
    "one-way edges": (
        partial(
            probe_changed, "edge_index", lambda data: data.edge_index[:, data.edge_index.diff(dim=0)[0] > 0], signal=0.7
        ),
        "one-way-edges",
        True,
    ),
    "large column": (
        partial(probe_changed, "x", lambda data: set_column(data, 1e4 * torch.rand(360))),
        "feature-scale",
        True,
    ),
    "rare class": (
        lambda: probe_nodes(build_data((690, 60), 2, 2, signal=0.9), model={"outputs": 2}),
        "class-imbalance",
        True,
    ),
    "dropout in evaluation": (
        partial(probe_nodes, model={"always_drops": True, "dropout": 0.9, "hidden": 8}),
        "stochastic-evaluation",
        True,
    ),
    "nll_loss on logits": (partial(probe_nodes, loss=functional.nll_loss), "loss-mismatch", False),
    "softmax before cross_entropy": (
        partial(probe_nodes, model={"head": lambda x: x.softmax(1)}),
        "loss-mismatch",
        False,
    ),
    "swapped arguments": (
        partial(
            probe_nodes, loss=lambda z, y: functional.binary_cross_entropy_with_logits(functional.one_hot(y).float(), z)
        ),
        "loss-mismatch",
        True,
    ),
    "squared error on the class index": (
        partial(probe_nodes, loss=lambda z, y: functional.mse_loss(z, y[:, None].float())),
        "loss-mismatch",
        True,
    ),
    "softmax over one column": (
        partial(
            probe_nodes,
            data=change_data("y", lambda data: data.y * 0.7),
            model={"outputs": 1, "head": lambda x: x.log_softmax(1)},
            loss=compute_flat_mse,
        ),
        "loss-mismatch",
        True,
    ),
    "softmax over nodes": (partial(probe_nodes, model={"head": lambda x: x.log_softmax(0)}), "loss-mismatch", False),
    "broadcast targets": (partial(probe_graphs, True, functional.mse_loss), "loss-mismatch", True),
    "no step": (partial(probe_nodes, model={"layers": 6}, mistake="no step", epochs=3), "frozen-parameters", True),
    "late zero_grad": (partial(probe_nodes, mistake="late zero_grad"), "frozen-parameters", True),
    "last layer only": (
        partial(probe_nodes, model={"hidden": 3}, mistake="last layer only"),
        "frozen-parameters",
        True,
    ),
    "plain list": (partial(probe_nodes, model=build_unregistered_model), "frozen-parameters", True),
    "no zero_grad": (partial(probe_nodes, mistake="no zero_grad"), "stale-gradients", False),
    "low rate": (partial(probe_nodes, model={"layers": 6}, lr=1e-6), "learning-rate", True),
    "high rate": (partial(probe_nodes, model={"layers": 4}, lr=20.0), "learning-rate", True),
    "high rate for links": (partial(probe_links, lr=10.0), "learning-rate", True),
    "low rate for graphs": (partial(probe_graphs, lr=1e-6), "learning-rate", True),
    "weight decay": (partial(probe_nodes, decay=5.0), "over-regularisation", True),
    "negative biases": (partial(probe_nodes, model=build_dead_model), "dead-units", True),
    "sum aggregation": (partial(probe_nodes, model={"layers": 14, "normalize": False}), "exploding-gradient", True),
    "one hidden unit": (partial(probe_nodes, model={"hidden": 1}), "under-fitting", True),
}


@pytest.mark.parametrize("name", CASES)
def test_the_cause_is_named_with_a_chart_and_survives_saving(name, tmp_path):
    build_run, cause, needs_remedy = CASES[name]
    diagnosis = gnnviz.diagnose(run := build_run())
    assert diagnosis.cause == diagnosis.causes[0] == cause, repr(diagnosis)
    assert (diagnosis.details[0].chart is None) == (cause == "healthy") and "nan" not in " ".join(diagnosis.findings)
    assert all(remedy.code and (remedy.gain > 0 or remedy.cause == "data-leak") for remedy in diagnosis.remedies)
    assert not needs_remedy or diagnosis.remedies[0].cause == cause
    gnnviz.save(run, tmp_path / "run.gnnviz")
    assert repr(gnnviz.diagnose(gnnviz.restore(tmp_path / "run.gnnviz").runs[0])) == repr(diagnosis)


def test_a_remedy_gives_its_gain_when_the_user_applies_it():
    (remedy,) = gnnviz.diagnose(probe_nodes(lr=1e-6)).remedies
    assert "lr=0.01" in remedy.code
    assert probe_nodes(lr=0.01).metrics["validation_accuracy"] == pytest.approx(remedy.after, abs=0.05)


def test_all_causes_are_listed_and_the_direct_ones_are_published_before_any_training():
    data, published = change_data("train_mask", lambda data: ~data.test_mask), {}
    run = probe_nodes(data, mistake="no zero_grad", lr=1e-6)
    controls = ControlExperiments(
        run, InProcess(), lambda _: published.setdefault(len(controls.findings), len(run.trials))
    )
    assert conclude(controls).causes == ["data-leak", "learning-rate", "stale-gradients"]
    assert published[2] == 0


def test_random_edges_are_not_called_misaligned_and_the_doubt_is_stated():
    diagnosis = gnnviz.diagnose(probe_nodes(build_data(inner_degree=2, outer_degree=6, signal=2.5)))
    assert diagnosis.causes == ["heterophily"] and "cannot tell" in repr(diagnosis)


def test_heterophilous_edges_in_sorted_order_are_not_called_reshaped():
    data = build_data(inner_degree=0.5, outer_degree=9, signal=2.5)
    assert not gnnviz.probe(Classifier(), data.subgraph(data.y.argsort()).sort()).findings


def test_too_few_items_to_test_for_independence_are_not_called_misaligned():
    assert gnnviz.diagnose(gnnviz.probe(Classifier(), build_data((20, 20, 20)))).cause != "misaligned-data"


def test_build_model_varies_the_width_and_the_depth():
    data, train, sizes = build_data(), build_loop(), []

    def build_model(layers, hidden):
        sizes.append((layers, hidden))
        return Classifier(layers, hidden)

    for layers, hidden, title in ((2, 1, "Use 32 hidden units"), (24, 8, "Use 2 layers")):
        train(model := Classifier(layers, hidden), data)
        diagnosis = gnnviz.diagnose(gnnviz.probe(model, data, train=train, build_model=build_model))
        assert title in [remedy.title for remedy in diagnosis.remedies]
    assert {(2, 32), (2, 8)} <= set(sizes)


def test_the_control_without_edges_acts_on_a_global_and_keeps_self_loops():
    data, train = build_data(), build_loop()

    class GlobalReader(Classifier):
        def forward(self, *_):
            return super().forward(data.x, data.edge_index)

    expected = gnnviz.probe(Classifier(), data, train=train).retrain(0)
    assert expected.validation < gnnviz.probe(Classifier(), data, train=train).retrain().validation - 0.2
    for model in (GlobalReader(), Classifier(add_self_loops=False), Classifier(normalize=False)):
        assert gnnviz.probe(model, data, train=train).retrain(0)[:2] == expected[:2]
    with pytest.raises(gnnviz.InputError, match="from elsewhere"):
        gnnviz.probe(GlobalReader(), data, train=train).retrain(scaling="standard")


@pytest.mark.parametrize("uses_globals", [False, True])
def test_the_model_data_random_state_and_checkpoint_are_untouched(uses_globals, tmp_path, capsys):
    data, model, path = build_data(), Classifier(), tmp_path / "best.pt"
    own_optimizer = torch.optim.Adam(model.parameters(), 1e-6)

    def train(given_model, given_data):
        trained = model if uses_globals else given_model
        optimizer = own_optimizer if trained is model else torch.optim.Adam(trained.parameters(), 1e-6)
        given_data.x.mul_(1.5)
        for _ in range(30):
            optimizer.zero_grad()
            scores = trained(given_data.x + random.random() + np.random.rand(), given_data.edge_index)
            functional.cross_entropy(scores[data.train_mask], data.y[data.train_mask]).backward()
            optimizer.step()
        print("saving")
        torch.save(trained.state_dict(), path)
        trained.load_state_dict(torch.load(path))

    def read_state():
        tensors = [*model.parameters(), *(one.grad for one in model.parameters()), data.x, torch.get_rng_state()]
        steps = [float(state["step"]) for state in own_optimizer.state.values()]
        return [one.tolist() for one in tensors], steps, random.getstate(), np.random.get_state()[2], path.read_bytes()

    train(model, data)
    before, _ = copy.deepcopy(read_state()), capsys.readouterr()
    assert gnnviz.diagnose(gnnviz.probe(model, data, train=train)).cause == "learning-rate"
    assert read_state() == before and model.training and not capsys.readouterr().out


def test_gradient_accumulation_and_a_manual_update_are_no_faults():
    def accumulate(model, data):
        optimizer = torch.optim.Adam(model.parameters(), 0.02)
        for step in range(1, 121):
            functional.cross_entropy(
                model(data.x, data.edge_index)[data.train_mask], data.y[data.train_mask]
            ).backward()
            if step % 4 == 0:
                optimizer.step(), optimizer.zero_grad()

    def update_by_hand(model, data):
        for _ in range(60):
            model.zero_grad()
            functional.cross_entropy(
                model(data.x, data.edge_index)[data.train_mask], data.y[data.train_mask]
            ).backward()
            for parameter in model.parameters():
                parameter.data -= parameter.grad

    for train in (accumulate, update_by_hand):
        data = build_data()
        train(model := Classifier(), data)
        assert gnnviz.diagnose(gnnviz.probe(model, data, train=train)).causes == ["healthy"]


def test_a_loop_that_fails_is_reported_and_the_reference_loop_stands_in():
    diagnosis = gnnviz.diagnose(gnnviz.probe(Classifier(), build_data(), train=lambda model, data: 1 / 0))
    assert "ZeroDivisionError" in diagnosis.skipped["Checks of the training loop"]
    assert diagnosis.cause == "under-fitting" and diagnosis.remedies[0].gain > 0.3


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (partial(change_data, "x", lambda data: set_column(data, data.y)), {}, "data-leak"),
        (
            partial(change_data, "x", lambda data: set_column(data, 1e5 * torch.rand(360))),
            {"scaling": "none"},
            "feature-scale",
        ),
        (
            partial(change_data, "edge_index", lambda data: torch.randperm(360)[data.edge_index], signal=2),
            {},
            "misaligned-data",
        ),
        (
            partial(
                change_data,
                "edge_index",
                lambda data: data.edge_index[:, data.edge_index.diff(dim=0)[0] > 0],
                signal=0.7,
            ),
            {"directed": True},
            "one-way-edges",
        ),
        (build_data, {"weight_decay": 500.0, "layers": 3, "layer_decay": 500.0}, "over-regularisation"),
        (partial(build_data, (690, 60), 2, 2, 0.9), {}, "class-imbalance"),
    ],
)
def test_built_in_runs_have_the_same_causes(data, settings, cause):
    graph = replace(gnnviz.load(data()), title="Data")
    assert gnnviz.diagnose(gnnviz.train(graph, "gcn", epochs=60, device="cpu", **settings)).cause == cause


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize(
    ("loop", "cause"), [({}, "healthy"), ({"lr": 1e-6}, "learning-rate"), ({"mask": None}, "data-leak")]
)
def test_a_model_on_cuda_is_diagnosed(loop, cause):
    data = build_data().cuda()
    run = probe_nodes(data, lambda: Classifier().cuda(), **loop)
    state = torch.cuda.get_rng_state()
    assert gnnviz.diagnose(run).cause == cause and torch.equal(state, torch.cuda.get_rng_state())
