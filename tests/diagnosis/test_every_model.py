"""Names, diagnoses and sweeps for every model and way of training."""

from contextlib import suppress
from dataclasses import replace

import pytest

import gnnviz
from gnnviz.diagnosis.findings import CAUSES
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.models.catalogue import MODELS
from gnnviz.models.settings import SETTINGS
from gnnviz.training import recipes
from gnnviz.training.data import split_for
from gnnviz.training.naming import caveats, describe
from gnnviz.training.recipes import make_spec, offered_tasks
from gnnviz.training.settings import TRAINING_SETTINGS
from tests.samples import awkward_network

BLOCKS, MOTIFS = gnnviz.load("block-model", size=25), gnnviz.load("motifs", graphs=100)
ALKANES, TRADE = gnnviz.load("alkanes", graphs=30), gnnviz.load("trade", firms=60)


def graph_for(model):
    return TRADE if MODELS[model].relational else BLOCKS if offered_tasks(BLOCKS, model) else MOTIFS


@pytest.mark.parametrize("model", MODELS)
def test_each_change_of_a_setting_gives_another_name(model):
    graph = graph_for(model)
    recipe = make_spec(graph, model)
    found = {recipe}
    for name, setting in (SETTINGS | TRAINING_SETTINGS).items():
        values = setting.choices or ([setting.limits[0], setting.limits[0] + 1] if setting.limits else [True, False])
        for value in [*values, None]:
            with suppress(gnnviz.InputError):
                found.add(replace(recipe, **{name: value}))
    assert len({describe(graph, spec) for spec in found}) == len(found) > 10
    assert describe(graph, recipe).count(",") == 1


def test_caveats_name_what_a_model_ignores():
    def said(graph, model, **settings):
        return " ".join(caveats(graph, make_spec(graph, model, **settings)))

    weighted = gnnviz.load(awkward_network(1, directed=True))
    weighted = labelled_by_community(weighted)
    assert "GAT ignores edge weights" in said(weighted, "gat") and "ignores" not in said(weighted, "gcn")
    assert "GCN ignores the kinds of edge" in said(TRADE, "gcn") and "Direction is ignored" in said(TRADE, "gcn")
    assert "Direction" not in said(TRADE, "gcn", directed=True) and "ignore" not in said(TRADE, "rgcn")
    assert said(BLOCKS, "label-propagation") == "Label propagation ignores node features."


@pytest.mark.parametrize(
    ("model", "settings"),
    [(model, {}) for model in ("spectral", "cheb", "gatv2", "graph-lstm", "rgcn", "diffpool", "sagpool", "vgae")]
    + [("sage", {"inductive": True, "split": "folds", "training": "supervised"}), ("gcn", {"training": "fine-tune"})],
)
def test_a_diagnosis_runs_its_controls_on_the_same_split(model, settings, monkeypatch):
    for recipe in recipes._TASK_RECIPES.values():
        monkeypatch.setitem(recipe, "epochs", 2)
    graph = graph_for(model)
    run = gnnviz.train(graph, model, epochs=4, **settings)
    diagnosis = gnnviz.diagnose(run)
    assert diagnosis.cause in CAUSES and {"standard", "mlp"} <= diagnosis.evidence.scores.keys()
    assert ("no_graph" in diagnosis.evidence.scores) != run.spec.entry.relational
    for spec in (
        diagnosis.evidence.build_spec(diagnosis.evidence.standard_changes),
        *(remedy.spec for remedy in diagnosis.remedies),
    ):
        assert [*map(list, split_for(graph, spec))] == [*map(list, split_for(graph, run.spec))]


@pytest.mark.parametrize(
    ("graph", "model", "settings", "reason", "score"),
    [
        (BLOCKS, "label-propagation", {}, "no weights", "accuracy"),
        (ALKANES, "graphrnn", {"epochs": 1}, "no labels", "auc"),
    ],
)
def test_other_runs_are_swept_but_not_diagnosed(graph, model, settings, reason, score):
    with pytest.raises(gnnviz.InputError, match=reason):
        gnnviz.diagnose(gnnviz.train(graph, model, **settings))
    table = gnnviz.sweep(graph, model, values=[1, 2], seeds=1, **settings)
    assert (table["status"] == "finished").all() and table[f"validation_{score}"].notna().all()


@pytest.mark.parametrize(
    ("graph", "model", "settings", "cause", "metric"),
    [
        (gnnviz.load("block-model"), "grace", {"hidden": 16, "embedding_size": 1}, "under-fitting", "accuracy"),
        (TRADE, "sage", {"task": "edge", "lr": 1e-7}, "learning-rate", "accuracy"),
        (gnnviz.load("alkanes", graphs=120), "gin", {"lr": 1e-7}, "learning-rate", "r2"),
    ],
    ids=["label-free", "edges", "regression"],
)
def test_causes_are_named_and_cured_in_other_tasks(graph, model, settings, cause, metric):
    diagnosis = gnnviz.diagnose(gnnviz.train(graph, model, epochs=40, device="cpu", **settings))
    (remedy,) = diagnosis.remedies
    assert (diagnosis.cause, remedy.metric, remedy.spec.model) == (cause, metric, model) and remedy.gain > 0.1


def test_a_density_sweep_refuses_to_thin_what_is_to_be_predicted():
    with pytest.raises(gnnviz.InputError, match="the edges are the data"):
        gnnviz.sweep(TRADE, "gcn", over="density", task="edge")
