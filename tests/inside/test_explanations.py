from dataclasses import replace

import numpy as np
import pytest
import torch
from torch_geometric.explain.algorithm.utils import set_masks
from torch_geometric.nn import GCN

import gnnviz
from benchmarks.explanations import recovery
from gnnviz.analysis.explanation import EVERY_NODE, offered_methods
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.training.inspection import Inspection
from gnnviz.training.questions import explanation
from gnnviz.training.questions.masking import Maskable
from gnnviz.training.questions.what_if import Case
from tests.inside.helpers import ask, awkward

MASKED = [
    (model, {}) for model in ("gcn", "spatial", "cheb", "sgc", "sage", "gat", "gatv2", "rgat", "gin", "ggnn", "mlp")
]
MASKED += [("appnp", {"layers": 3}), ("gcnii", {"layers": 3}), ("gcn", {"norm": "pair"}), ("gat", {"skip": "input"})]
MASKED += [("sage", {"aggregation": "max"}), ("gin", {"aggregation": "max"}), ("gcn", {"dropout_at": "after"})]
UNMASKED = [("rgcn", {}), ("graph-lstm", {}), ("sage", {"aggregation": "lstm"})]


def trained(model, settings, directed=False):
    graph = awkward(5, directed, nodes=30, related=model in ("rgat", "rgcn"))
    follows = {"directed": True} if directed and model not in ("cheb", "mlp", "rgat", "rgcn") else {}
    return gnnviz.train(graph, model, task="node", epochs=3, **follows, **settings)


def inspected(run, graph=None):
    return Inspection(graph or run.graph, run.spec, run.weights_at())


def scores_under(model, case, mask):
    set_masks(model, mask, model.edge_index, apply_sigmoid=False)
    return model(torch.tensor(case.features.toarray()), model.edge_index)[case.row].detach()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("model", "settings"), MASKED)
def test_a_mask_of_ones_gives_the_runs_own_output_and_other_masks_act(model, settings, directed):
    run = trained(model, settings, directed)
    inspection = inspected(run)
    for node in (0, 7, 29):  # with a self-loop, ordinary, and isolated
        case = Case(inspection, node)
        maskable = Maskable(case.model, case.batch())
        ones = torch.ones(maskable.edge_index.shape[1])
        whole = scores_under(maskable, case, ones)
        assert whole.softmax(0).numpy() == pytest.approx(run.snapshot.predictions[node], abs=1e-5)
        assert not len(case.edges) or not torch.allclose(scores_under(maskable, case, ones / 2), whole, atol=1e-9)


def test_a_mask_acts_as_it_does_on_pygs_own_gcn(karate):
    run = gnnviz.train(karate, "gcn", epochs=5, layers=5)  # deep enough to reach every node
    case = Case(inspection := inspected(run), 0)
    ours, stock = Maskable(case.model, case.batch()), GCN(34, 16, 5, 2).double()
    stock.convs.load_state_dict(inspection.model.layers.state_dict())
    stock.edge_index, mask = ours.edge_index, torch.rand(156, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(scores_under(ours, case, mask), scores_under(stock, case, mask))
    tied = Maskable(case.model, case.batch(), both_ways=True, power=0.5)
    stock.edge_index = torch.cat([tied.edge_index, tied.edge_index.flip(0)], dim=1)
    assert torch.allclose(scores_under(tied, case, mask[:78] ** 2), scores_under(stock, case, mask[:78].repeat(2)))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("model", "settings"), [one for one in MASKED + UNMASKED if one[0] != "cheb"])
def test_what_if_equals_the_model_on_the_edited_graph(model, settings, directed):
    run = trained(model, settings | {"scaling": "none"}, directed)
    graph, node = run.graph, 7
    edges = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]]
    cuts = np.vstack([edges[(edges == node).any(axis=1)][:1], edges[::5]])
    both_ways = not directed or run.spec.entry.relational
    kept = ~np.isin(
        (np.sort(graph.edges) if both_ways else graph.edges) @ [99, 1], (np.sort(cuts) if both_ways else cuts) @ [99, 1]
    )
    features = graph.features.tolil()
    features[:, 1], features[node, 1], features[node, 2] = 0, 0.5, -3
    adjacency = Graph.from_edges(30, graph.edges[kept], graph.weights[kept], directed=directed).adjacency
    edited = inspected(run, replace(graph, adjacency=adjacency, features=features.tocsr()))
    expected = edited.model(edited.batch, Dropout()).scores[node].softmax(0).numpy()
    changes = (node, 1, 0.5), (EVERY_NODE, 1, 0.0), (node, 2, -3.0)
    assert ask(run, "what_if:what_if", node, tuple(map(tuple, cuts)), changes) == pytest.approx(expected)


@pytest.mark.parametrize("model", ["gin", "gat", "diffpool", "sagpool"])
def test_a_graph_of_a_set_by_every_method(model, monkeypatch):
    monkeypatch.setitem(explanation.FOR_EDGES, "epochs", 3)
    monkeypatch.setitem(explanation.FOR_FEATURES, "epochs", 3)
    graphs = gnnviz.load("motifs", graphs=30)
    run = gnnviz.train(graphs, model, epochs=2)
    for method in offered_methods(run.spec):
        found = ask(run, "explanation:explain", 4, method)
        assert found.probabilities == pytest.approx(run.snapshot.predictions[4], abs=1e-4)
        assert sorted((found.edges - graphs.members.offsets[4]).tolist()) == sorted(graphs.member(4).edges.tolist())
        without = ask(run, "what_if:what_if", 4, tuple(map(tuple, found.edges[:3])), ())
        assert found.fidelity(3)[0] == pytest.approx((found.probabilities - without)[found.probabilities.argmax()])


@pytest.mark.parametrize(("model", "settings"), [("gcn", {}), ("gat", {}), ("rgat", {}), ("mlp", {}), *UNMASKED])
def test_any_node_can_be_explained_and_the_model_is_left_alone(model, settings, monkeypatch):
    monkeypatch.setitem(explanation.FOR_EDGES, "epochs", 3)
    monkeypatch.setitem(explanation.FOR_FEATURES, "epochs", 3)
    run = trained(model, settings, directed=True)
    for method in offered_methods(run.spec):
        for node in (0, 29):
            found = ask(run, "explanation:explain", node, method)
            assert np.isfinite(np.r_[found.importance, found.features, found.only]).all()
            assert found.probabilities == pytest.approx(run.snapshot.predictions[node], abs=1e-5)
        assert not len(found.edges)


def test_attention_explainer_reads_the_runs_attention(karate):
    run = gnnviz.train(karate, "gat", epochs=5, layers=1)
    found, table = ask(run, "explanation:explain", 0, "attention"), run.attention(0)
    weights = table.set_index(["source", "target"]).weight
    assert found.importance == pytest.approx([weights[str(other), "0"] for _, other in found.edges], abs=1e-6)


def test_too_large_a_field_is_refused(karate, monkeypatch):
    monkeypatch.setattr(explanation, "MOST_NUMBERS", 100)
    with pytest.raises(InputError, match="depends on 26 nodes"):
        ask(gnnviz.train(karate, "gcn", epochs=1), "explanation:explain", 0, "gnnexplainer")


@pytest.mark.parametrize(("name", "model"), [("houses", "gcn"), ("motifs", "gin")])
def test_explanations_recover_planted_motifs(name, model):
    assert recovery(name, model, "gnnexplainer", seed=30, cases=6).auc > 0.65  # chance is 0.5


def test_explanations_recover_the_feature_that_marks_a_class():
    graph = gnnviz.load("block-model", seed=10)  # of 16 columns of noise, column k is raised in class k
    inspection = inspected(gnnviz.train(graph, "gcn", epochs=60))
    found = [explanation.explain(inspection, node, "gnnexplainer") for node in range(0, 300, 75)]
    hits = [one.features.argmax() == one.probabilities.argmax() for one in found]
    assert np.mean(hits) >= 0.5  # chance is 1 in 16
