"""What must hold for every model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import gnnviz
from gnnviz.models.catalogue import ADDED, MODELS
from gnnviz.models.settings import SETTINGS
from gnnviz.training.recipes import from_recipe
from tests.models.helpers import VARIANTS, awkward, awkward_set, network_on, scores_of

OF_NODES = [(model, settings) for model, settings in VARIANTS if "node" in MODELS[model].tasks]
OF_GRAPHS = [(model, settings) for model, settings in VARIANTS if "graph" in MODELS[model].tasks]


def ordered(settings):
    """An LSTM reads its neighbours in turn, so it is the one layer that depends on their order."""
    return settings.get("aggregation") == "lstm"


@pytest.mark.parametrize(("model", "settings"), OF_NODES, ids=str)
def test_renumbering_the_nodes_renumbers_the_scores(model, settings):
    for seed, columns in enumerate([6, 70]):
        graph, order = awkward(seed, columns, relations=5), np.random.default_rng(seed).permutation(14)
        settings = settings | ({"frequencies": 4} if model == "spectral" else {})
        before, after = (scores_of(network_on(one, model, **settings)) for one in (graph, graph.subgraph(order)))
        assert torch.allclose(before[order], after, atol=1e-6) != ordered(settings)


@pytest.mark.parametrize(("model", "settings"), [one for one in OF_GRAPHS if not ordered(one[1])], ids=str)
def test_a_graphs_score_depends_on_neither_its_numbering_nor_its_batch(model, settings):
    graph, rng = awkward_set(4), np.random.default_rng(0)
    order = np.concatenate([rng.permutation(one) for one in np.split(np.arange(29), graph.members.offsets[1:-1])])
    network = network_on(graph, model, **settings)
    renumbered = replace(graph.subgraph(order), members=graph.members)
    assert_close(scores_of(network, network.batch_of(renumbered, renumbered.features)), scores_of(network))
    batch = network.members_batch(np.array([3, 1, 0]), network.operator)
    assert_close(scores_of(network, batch), scores_of(network)[[3, 1, 0]])


@pytest.mark.parametrize(("model", "settings"), [*OF_NODES, ("cheb", {"order": 3})], ids=str)
def test_the_receptive_field_is_all_that_a_node_needs(model, settings):
    network, targets = network_on(awkward(0, 70, relations=5, nodes=300), model, **settings), np.arange(0, 300, 60)
    nodes = network.model.receptive_field(network.operator, targets)
    part = scores_of(network, network.batch(nodes, network.operator[nodes][:, nodes]))
    assert_close(part[np.searchsorted(nodes, targets)], scores_of(network)[targets])
    assert (len(nodes) == 300) == (model in ("spectral", "gin") or (model in ADDED and not ADDED[model].hops))


@pytest.mark.parametrize(("model", "settings"), OF_NODES, ids=str)
def test_the_catalogue_is_right_about_weights_direction_and_relations(model, settings):
    graph, entry = awkward(1, relations=3), MODELS[model]
    kinds = graph.records.relations
    changes = {
        "uses_weights": replace(graph, adjacency=(graph.adjacency != 0).astype(float)),
        "uses_direction": replace(
            graph, adjacency=graph.adjacency.T.tocsr(), records=graph.records._replace(ends=graph.records.ends[:, ::-1])
        ),
        "relational": replace(
            graph, records=graph.records._replace(relations=kinds._replace(values=kinds.values[::-1]))
        ),
    }
    usual = scores_of(network_on(graph, model, **settings))
    for claim, changed in changes.items():
        assert torch.allclose(scores_of(network_on(changed, model, **settings)), usual) != getattr(entry, claim), claim


@pytest.mark.parametrize("model", ["ggnn", "graph-lstm"])
def test_more_steps_add_no_weights(karate, model):
    assert len({len(gnnviz.train(karate, model, layers=steps, epochs=1).weights_at()) for steps in (1, 5)}) == 1


@pytest.mark.parametrize(("model", "settings"), VARIANTS, ids=str)
def test_a_graph_without_edges_has_finite_scores_and_gradients(model, settings):
    graph = awkward(0, 70) if "node" in MODELS[model].tasks else awkward_set(0, 70)
    empty = graph.adjacency * 0
    empty.eliminate_zeros()
    network = network_on(replace(graph, adjacency=empty), model, **settings)
    scores = scores_of(network)
    gradients = torch.autograd.grad(scores.sum(), list(network.model.parameters()), materialize_grads=True)
    assert all(one.isfinite().all() for one in (scores, *gradients))


def other_value(setting, current):
    if setting.choices:
        return next(value for value in setting.choices if value != current)
    if setting.limits is None:
        return not current
    return 0.3 if isinstance(setting.limits[0], float) else 3 if current != 3 else 2


@pytest.mark.parametrize("model", [model for model, settings in VARIANTS if not settings])
def test_a_setting_is_accepted_exactly_where_the_table_offers_it(karate, model):
    graph = karate if MODELS[model].tasks[0] == "node" else gnnviz.load("motifs", graphs=30)
    spec = from_recipe(graph, model)
    for name, setting in SETTINGS.items():
        value = other_value(setting, getattr(spec, name))
        fits = not setting.why_not(spec) and (not setting.choices or value in setting.offered(spec))
        if fits or setting.harmless or name == "hidden":
            assert getattr(replace(spec, **{name: value}), name) == value
        else:
            with pytest.raises(gnnviz.InputError, match=name):
                replace(spec, **{name: value})


@pytest.mark.parametrize("name", SETTINGS)
def test_a_value_of_the_wrong_kind_is_refused_by_name(karate, name):
    for value in ("many", -1, [2], float("nan")):
        with pytest.raises(gnnviz.InputError, match=name):
            from_recipe(karate, "gcn", **{name: value})
