"""Every model can be followed layer by layer, and its energy is measured with a Laplacian that fits it."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch

import gnnviz
from gnnviz.analysis.spread import reach
from gnnviz.diagnosis import tracing
from gnnviz.models.catalogue import MODELS
from gnnviz.models.dropout import Dropout
from gnnviz.models.trace import limit_of
from gnnviz.training.engine import InProcess
from tests.models.helpers import VARIANTS, awkward, network_on, scores_of
from tests.models.test_properties import OF_NODES

UNMATCHED = ["ggnn", "rgcn", "diffpool", "sagpool", *(name for name in MODELS if MODELS[name].aggregation == "own")]


@pytest.mark.parametrize(("model", "settings"), VARIANTS, ids=str)
def test_a_run_has_a_row_a_layer_and_a_reason_for_every_gap(karate, model, settings):
    graph = karate if MODELS[model].tasks[0] == "node" else gnnviz.load("motifs", graphs=30)
    table = gnnviz.smoothing(gnnviz.train(graph, model, layers=3, epochs=2, **settings))
    assert table.layer.tolist() == [0, 1, 2, 3] and (table.numerical_rank > 0.999).all()
    assert set(table.columns[table.isna().any()]) == set(table.attrs["undefined"])
    unmatched = model in UNMATCHED or settings.get("aggregation") == "lstm"
    assert table.rayleigh.isna().tolist() == [unmatched] * 4


@pytest.mark.parametrize(("model", "settings"), [one for one in OF_NODES if one[0] not in UNMATCHED], ids=str)
def test_a_state_without_energy_stays_so(karate, model, settings):
    """Which is what it means for a Laplacian to match a layer. Biases would add a state of their own."""
    rng = np.random.default_rng(0)
    weights = sp.triu(karate.adjacency * rng.uniform(1, 3, (34, 34)))
    graph = replace(karate, adjacency=sp.csr_array(weights + weights.T))
    limit = limit_of(network_on(graph, model, **settings).spec, graph)
    features = sp.csr_array(np.outer(limit.profile, rng.normal(size=6)))
    network = network_on(replace(graph, features=features), model, **settings)
    for name, parameter in network.model.named_parameters():
        parameter.data *= "bias" not in name
    state = next(network.model.trace(network.whole, Dropout())).state.detach().numpy()
    assert state.any() and (np.linalg.norm(limit.gradient @ state) < 1e-6) != bool(limit.unmatched)


def test_spectral_layers_are_measured_under_l_sym(karate):
    laplacian = nx.normalized_laplacian_matrix(nx.from_scipy_sparse_array(karate.adjacency))
    table = gnnviz.smoothing(gnnviz.train(karate, "cheb", epochs=1))
    assert table.dirichlet[0] == pytest.approx(laplacian.diagonal().sum())  # the features are the identity


@pytest.mark.parametrize("model", ["mlp", "spatial", "cheb", "rgcn", "rgat", "graph-lstm"])
def test_the_reach_on_show_is_what_the_gradient_reaches(model):
    network = network_on(awkward(0, relations=3, nodes=60), model, hidden=24)
    trace, x = tracing.trace_network(network.graph, network.spec, None, InProcess()), network.whole.x.requires_grad_()
    for node in range(0, 60, 12):
        (gradient,) = torch.autograd.grad(scores_of(network)[node].sum(), x)
        assert (reach(trace.gathering, node, 2 * trace.hops) > 0).tolist() == gradient.any(dim=1).tolist()


def test_hidden_states_are_measured_when_the_input_is_too_large_to_hold(karate, monkeypatch):
    run = gnnviz.train(karate, "rgat", epochs=2)
    whole = gnnviz.smoothing(run)
    monkeypatch.setattr(tracing, "LARGEST_STATE", 1000)
    table = gnnviz.smoothing(run)
    assert np.isnan(table.rayleigh[0]) and "the input holds over" in table.attrs["undefined"]["rayleigh"]
    assert table.rayleigh[1:].tolist() == whole.rayleigh[1:].tolist()


def test_a_generator_has_no_layers_to_measure():
    with pytest.raises(gnnviz.InputError, match="passes no messages"):
        gnnviz.smoothing(gnnviz.train(gnnviz.load("motifs", graphs=30), "graphrnn", epochs=1))
