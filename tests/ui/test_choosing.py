"""What the pages that look inside a model share: the run, the model and the node."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.analysis.examples import telling_node
from gnnviz.training.pacing import WATCH_SECONDS
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.ui import opening, runs
from gnnviz.ui.desk import Desk
from gnnviz.ui.state import Visit
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, control, page_script, sentences_on, use


@pytest.fixture
def visit(monkeypatch, karate):
    """Runs change their status and compute nothing."""
    monkeypatch.setattr(opening, "graph", karate)
    monkeypatch.setattr(runs, "shared_pool", lambda: None)
    monkeypatch.setattr(runs.WatchedRun, "_drive", lambda self: None)
    return Visit(desk=Desk())


def opened(page, visit):
    app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / f"{page}.py"),), default_timeout=60)
    app.session_state["visit"] = visit
    assert not app.run().exception
    return app


def test_a_run_left_untrained_is_hurried_until_it_is_paused(visit, karate):
    live = visit.runs.open(Run(karate, make_spec(karate, "gcn")))
    app = opened("explain", visit).run()
    assert live.run.status == "running" and live.pacer.duration is None
    live.pause()
    app.run()
    live.start()
    assert app.run() and live.pacer.duration


def test_a_hurried_run_shows_its_real_pace_and_can_be_slowed_to_the_usual_one(visit, karate):
    app = opened("explain", visit)
    pace = control(app, "Pace")
    assert pace["titles"][pace["value"]] == "Full speed" and visit.settings.values["pace"] == "Watch"
    assert use(app, "Pace", "Watch").run() and visit.runs.get(karate, "gcn").pacer.duration == WATCH_SECONDS


def test_explain_trains_nothing_that_it_cannot_explain(visit, monkeypatch):
    monkeypatch.setattr(opening, "graph", gnnviz.load(nx.cycle_graph(12)))
    assert "these nodes have none. Switch on" in str(board_on(opened("explain", visit)))
    assert not visit.runs.trained


def test_the_model_is_the_last_one_chosen_on_any_page_that_offers_it(visit):
    def model(page):
        listed = control(opened(page, visit), "Model")
        return listed["titles"][listed["value"]]

    visit.settings.replace({"model": "sage", "explain:network": "gin"})  # as a link or a lesson may ask
    assert [model("arithmetic"), model("attention"), model("explain")] == ["GraphSAGE", "GAT", "GIN"]
    use(opened("arithmetic", visit), "Model", "GATv2")
    assert visit.settings.values["model"] == "gatv2" and model("attention") == model("explain") == "GATv2"


def test_among_many_nodes_a_part_of_a_name_is_enough(visit, monkeypatch):
    monkeypatch.setattr("gnnviz.ui.choosing.MOST_LISTED_NODES", 10)
    monkeypatch.setattr(opening, "graph", gnnviz.load("les-miserables"))
    app = opened("arithmetic", visit)
    assert control(use(app, "Node", " thenard"), "Node")["value"] == "Thenardier"
    assert control(use(app, "Node", "Zorro"), "Node")["value"] == "Thenardier"
    assert any("contains “Zorro”" in sentence for sentence in sentences_on(app))


def test_explain_opens_on_a_node_whose_features_disagree_with_its_prediction():
    graph = gnnviz.load(nx.disjoint_union(nx.petersen_graph(), nx.complete_graph(4)))  # all of degree 3
    predicted = np.arange(14) % 2
    features, sure = predicted.copy(), np.full(14, 0.7)
    features[[1, 2, 4, 12]] ^= 1
    sure[[0, 1, 4, 12]] = 0.99, 0.95, 0.8, 0.9  # 0 agrees, 1 was trained on, and 12 lies apart
    probabilities = np.where(np.eye(2)[predicted], sure[:, None], 1 - sure[:, None])
    assert telling_node(graph, sp.csr_array(np.eye(2)[features]), probabilities, np.array([1])) == 4


def test_with_one_hot_features_explain_opens_on_the_border_between_classes():
    second = np.array([0.1, 0.01, 0.1, 0.3, 0.8, 0.9, 0.99, 0.9])
    probabilities, features = np.column_stack([1 - second, second]), sp.eye_array(8, format="csr")
    assert telling_node(gnnviz.load("path", nodes=8), features, probabilities, np.array([0, 7])) == 4
