import pytest
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.ui.desk import Desk
from gnnviz.ui.state import Visit
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, page_script, shown_on


@pytest.mark.parametrize(
    ("name", "model", "settings", "why", "instead"),
    [
        ("karate", "label-propagation", {}, "has no weights", "run a Sweep"),
        ("alkanes", "graphrnn", {}, "generates graphs", "Compare page"),
    ],
    ids=["no weights", "generation"],
)
def test_a_run_that_is_refused_says_why_and_what_to_do(name, model, settings, why, instead, monkeypatch):
    monkeypatch.setattr("gnnviz.ui.runs.shared_pool", lambda: None)  # nothing may be trained
    monkeypatch.setattr("gnnviz.ui.opening.graph", graph := gnnviz.load(name))
    app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / "diagnose.py"),), default_timeout=60)
    app.session_state["visit"] = visit = Visit(desk=Desk())
    run = Run(graph, make_spec(graph, model, **settings))
    run.status = "finished"
    visit.runs.open(run)
    app.run()
    panels = board_on(app)["panels"]
    assert why in panels["verdict"]["text"] and instead in panels["verdict"]["text"] and "graph" in panels
    assert not app.exception and not shown_on(app, "button") and not visit.runs.jobs
