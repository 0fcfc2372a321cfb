"""The Train and Compare pages for every model, task and way of training, without a browser."""

import time

import plotly.graph_objects as go
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import make_spec, offered_tasks
from gnnviz.ui import opening
from gnnviz.ui.desk import Desk
from gnnviz.ui.orders import Order
from gnnviz.ui.setting_controls import TABLE, groups
from gnnviz.ui.state import Visit
from gnnviz.ui.wire import to_json
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, page_script, sentences_on, shown_on, use
from tests.ui.test_pages import workers  # noqa: F401

KARATE, MOTIFS = gnnviz.load("karate"), gnnviz.load("motifs", graphs=30)
ALKANES, TRADE = gnnviz.load("alkanes", graphs=30), gnnviz.load("trade", firms=30)
SHOWS = {
    "gae": "adjacency",
    "vgae": "top",
    "spectral": "response",
    "cheb": "response",
    "sage": "newcomer",
    "graphrnn": "clustering",
}


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr("gnnviz.ui.runs.TSNE_FRAME_SECONDS", 0)

    def opened(name, graph, visit=None, **controls):
        monkeypatch.setattr(opening, "graph", graph)
        app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / f"{name}.py"),), default_timeout=60)
        app.session_state["visit"] = visit = visit or Visit(desk=Desk())
        visit.settings.replace({"pace": "Full speed"} | controls)
        return app

    return opened


def settled(app):
    """The board's panels once its feed has nothing more to say, apart from the slow t-SNE."""
    app.run()
    assert not app.exception and "refusal" not in app.session_state
    visit, deadline = app.session_state["visit"], time.monotonic() + 60
    while any(live.busy for live in visit.runs.on(visit.graph)) or any(
        job.status == "running" for job in visit.runs.jobs.values()
    ):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    panels = board_on(app)["panels"]
    for part in visit.feeds[-1].source(0).parts.values():
        for name, props in part.build().items():
            assert to_json(props)
            panels[name] |= props
    for props in panels.values():
        if figure := props.get("figure"):
            assert figure["data"] and go.Figure(figure)
    return panels


def train(page, graph, model, **settings):
    """The panels after an order, which the controls must then describe exactly."""
    app = page("train", graph)
    settings = {"layers": 2} | ({"epochs": 2} if model != "label-propagation" else {}) | settings
    app.session_state["training_order"] = Order(model, settings, True)
    panels = settled(app)
    run = app.session_state["visit"].runs.get(graph, model).run
    assert (run.spec, run.status) == (make_spec(graph, model, **settings), "finished")
    assert not any("Showing" in sentence for sentence in sentences_on(app))
    return panels, app


@pytest.mark.parametrize("model", MODELS)
def test_every_model_trains_on_the_train_page(page, model):
    panels, app = train(page, KARATE if offered_tasks(KARATE, model) else MOTIFS, model)
    assert panels["graph"]["stamp"] > 0 and panels[SHOWS.get(model, "loss")]["stamp"] > 0
    assert MODELS[model].formula == shown_on(app, "formula")[0]["tex"]
    assert any(MODELS[model].when[1:] in about.get("hint", "") for about in shown_on(app, "aside"))


def test_each_setting_has_one_control_unless_it_picks_the_recipe():
    placed = [name for names in groups().values() for name in names]
    assert sorted(placed) == sorted(TABLE.keys() - {"target", "training", "device"})


def test_an_order_sets_every_kind_of_control(page):
    settings = {"aggregation": "max", "neighbours": None, "patience": 7, "split": "folds", "fold": 3, "focal": 2.0}
    settings |= {
        "optimiser": "adamw",
        "inductive": True,
        "scaling": "standard",
        "features": "random",
        "skip": "initial",
    }
    panels, _ = train(page, KARATE, "sage", alpha=0.3, class_weights=True, **settings)
    assert panels["graph"]["scene"]["typeNames"] == ["Seen in training", "Never seen"]


def test_an_order_without_a_task_predicts_links_where_there_are_no_classes(page):
    app = page("train", path := gnnviz.load("path"))
    app.session_state["training_order"] = Order("gcn", {"epochs": 2}, True)
    settled(app)
    run = app.session_state["visit"].runs.get(path, "gcn").run
    assert (run.spec.task, run.status) == ("link", "finished")


def test_an_untrained_model_is_drawn_by_pca_with_no_tsne_to_wait_for(page):
    app = page("train", KARATE)
    panels, visit = settled(app), app.session_state["visit"]
    expected = PCA(2).fit_transform(visit.runs.get(KARATE, "gcn").run.snapshot.embedding)
    assert pdist(panels["embedding"]["xy"]) == pytest.approx(pdist(expected) / expected.std(), abs=1e-3)
    assert panels["embedding"]["title"] == "Embedding (PCA)" and visit.feeds[-1].source(0).done


def test_controls_offer_only_what_fits(page):
    def labels(graph, model):
        app = train(page, graph, model)[1]
        return {one["label"] for one in shown_on(app, "number", "select", "toggle")}

    gat, gae = labels(KARATE, "gat"), labels(KARATE, "gae")
    assert {"Heads", "Heads are", "Class weights", "Training"} <= gat - gae
    assert {"Non-links", "Non-links a link"} <= gae - gat
    assert not {"Follow edge direction", "Readout", "Bases"} & (gat | gae)


@pytest.mark.parametrize(
    ("graph", "model", "settings", "panel", "tile"),
    [
        (TRADE, "gcn", {"task": "edge"}, "confusion", "Test accuracy"),
        (ALKANES, "gin", {}, "scatter", "Test MAE"),
        (KARATE, "sage", {"training": "unsupervised"}, "score", "Cluster NMI"),
        (KARATE, "cheb", {"task": "link"}, "response", "Test AP"),
        (KARATE, "gcn", {"training": "fine-tune", "epochs": 4}, "score", "From scratch"),
    ],
)
def test_each_task_and_way_of_training_has_its_view(page, graph, model, settings, panel, tile):
    panels, _ = train(page, graph, model, **settings)
    assert panels[panel]["figure"] and "." in dict(panels["status"]["tiles"])[tile]


@pytest.mark.parametrize(
    ("graph", "task"), [(KARATE, "node"), (KARATE, "link"), (TRADE, "edge"), (MOTIFS, "graph"), (ALKANES, "graph")]
)
def test_compare_sets_two_runs_against_each_other(page, graph, task):
    visit = Visit(desk=Desk())
    for model in ("gcn", "mlp"):
        visit.runs.adopt(gnnviz.train(graph, model, task=task, epochs=3), keep=False)
    app = page("compare", graph, visit, **{"compare:seeds": 2})
    panels = settled(app)
    assert [row["cells"][0] for row in panels["table"]["rows"]] == ["1", "1"]
    assert panels["graph"]["stamp"] == "both" and panels["first"]["figure"] and panels["second"]["figure"]
    if graph is KARATE:
        use(app, "Train 2 seeds of each")
        assert all(row["cells"][0] == "2" and "±" in row["cells"][2] for row in settled(app)["table"]["rows"])


def test_a_sampled_run_is_set_beside_the_full_batch(page):
    panels, _ = train(page, KARATE, "sage", sampler="neighbours", fanout=2, batch_nodes=3)
    whole = gnnviz.train(KARATE, "sage", epochs=2, neighbours=None)
    assert panels["versus"]["rows"][0]["bars"][1]["share"] == whole.metrics["test_accuracy"]
    curve = panels["loss"]["figure"]["data"][-1]
    assert (curve["name"], curve["y"][curve["x"].argsort()].tolist()) == (
        "Full batch",
        whole.history.validation_loss.tolist(),
    )
    assert panels["batch"]["note"].startswith("Batch 2 of 2 in epoch 2:") and panels["batch"]["marks"].sum() == 3
