"""Every view of the Matrices and Spectrum pages on every kind of graph, without a browser."""

import base64
import time
from urllib.parse import parse_qsl

import networkx as nx
import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.ui import opening
from gnnviz.ui.desk import Desk
from gnnviz.ui.runs import shared_pool
from gnnviz.ui.state import Visit
from gnnviz.ui.wire import to_json
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, page_script
from tests.ui.test_pages import GRAPHS

KINDS = ["one node", "no edges", "directed and weighted", "negative weights", "a set"]
# With the inputs to turn after it has opened.
VIEWS = {
    "matrices?matrix=D&degree=In&order:Node=Component": [{"cell": [0, 0]}],
    "matrices?matrix=A^k&order:Node=Fiedler vector": [{"cell": [0, 1]}],
    "matrices?matrix=edge_index": [],
    "matrices?show=Structure": [{"hops": 0}, {"hops": 20}],
    "matrices?show=PyG check": [{"check:step": step} for step in range(1, 5)],
    "spectrum?view=Cut": [{"cut:edits": [[0, 1]]}, {"cut:edits": [[0, 1], [1, 2], [0, 4]]}],
    "spectrum?view=Fourier&signal:noise=degree": [],
    "spectrum?view=Filter&filter=gcn&signal:noise=painted": [{"filter:gcn": 64}],
    "spectrum?view=Chebyshev&chebyshev:target=drawn": [{"chebyshev:order": 30}, {"filter:drawn": [0] * 41}],
    "spectrum?view=Derivation": [{"derivation:step": step} for step in range(2, 8)] + [{"derivation:loop": 0}],
}


@pytest.fixture(scope="module", autouse=True)
def workers():
    yield
    shared_pool().close()
    shared_pool.cache_clear()


class Page:
    def __init__(self, monkeypatch, graph, view, **settings):
        monkeypatch.setattr(opening, "graph", graph)
        page, _, query = view.partition("?")
        self.app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / f"{page}.py"),), default_timeout=60)
        self.app.session_state["visit"] = self.visit = Visit(desk=Desk())
        self.visit.settings.replace(dict(parse_qsl(query)) | settings)
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception and "refusal" not in self.app.session_state
        self.spec = board_on(self.app)

    def turn(self, **inputs):
        """The live props by panel, once they have settled."""
        feed, deadline, live = self.visit.feeds[-1], time.monotonic() + 60, {}
        if inputs:
            feed.receive(inputs)
        while not (update := feed.source(self.spec["frame"])).done:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        for part in update.parts.values():
            for panel, props in part.build().items():
                assert panel in self.spec["panels"] and to_json(props)
                live.setdefault(panel, {}).update(props)
        return live


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_view_draws_whatever_the_graph(name, view, monkeypatch):
    page = Page(monkeypatch, GRAPHS[name], view)
    for inputs in [{}, *VIEWS[view]]:
        live = page.turn(**inputs)
        assert live
        for figure in (props["figure"] for props in live.values() if "figure" in props):
            assert all(np.isfinite(trace["y"]).all() for trace in figure["data"])
            if name == "a set":
                go.Figure(figure)  # raises on a property that Plotly does not know


def test_large_graphs_get_estimates_that_say_so(monkeypatch):
    graph = gnnviz.load(nx.barabasi_albert_graph(5001, 2, seed=0))
    page = Page(monkeypatch, graph, "spectrum?spectrum:end=Highest")
    live = page.turn()
    assert "Only the highest 32 of 5,001" in page.spec["panels"]["values"]["note"]
    assert live["density"]["note"].startswith("Estimate") and live["graph"]["title"] == "Eigenvector 4970"
    assert Page(monkeypatch, graph, "spectrum?view=Filter").spec["panels"]["energy"]["title"] == "Spectrum (estimate)"
    assert len(Page(monkeypatch, graph, "matrices?matrix=A^k").spec["panels"]["matrix"]["names"]) == 128


def test_the_check_reports_agreement_and_disagreement(monkeypatch):
    def verdict(name):
        return Page(monkeypatch, GRAPHS[name], "matrices?show=PyG check").turn()["working"]["verdict"]

    assert "entries agree" in verdict("directed and weighted")
    assert "NaN" in verdict("negative weights") and "with their sign" in verdict("negative weights")


@pytest.mark.parametrize("bad", [-1, 21, "3", None, True, [3], float("nan"), 10**400])
def test_an_input_that_no_control_could_give_is_ignored(bad, karate, monkeypatch):
    page = Page(monkeypatch, karate, "spectrum?view=Filter", **{"filter:low": bad})
    assert page.turn(**{"filter:low": bad, "graph": "Star"})["after"]["stamp"] == "3"
    assert page.visit.settings.values["graph"] != "Star"


def test_inputs_are_settings_and_those_about_nodes_stay_with_their_graph(karate, monkeypatch):
    page = Page(monkeypatch, karate, "spectrum?view=Cut", **{"cut:edits": [[0, 1]]})
    assert page.turn()["graph"]["stamp"] == 1
    page.turn(**{"cut:edits": [[0, 1], [0, 2]]}), page.run()
    settings = page.visit.settings
    assert settings.values["cut:edits"] == [[0, 1], [0, 2]] and "cut:edits" in settings.shown
    monkeypatch.setattr(opening, "graph", gnnviz.load("star"))
    page.run()
    assert page.turn()["graph"]["stamp"] == 0


def test_structure_colours_by_what_it_says(karate, monkeypatch):
    def details(colouring):
        page = Page(monkeypatch, karate, f"matrices?show=Structure&structure:colour={colouring}")
        packed = page.spec["panels"]["graph"]["details"][-1]["values"]
        return np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"]).tolist()

    network, classes = nx.from_scipy_sparse_array(karate.adjacency), karate.labels.values
    assert details("Degree") == [degree for _, degree in network.degree]
    assert details("Component") == [1] * 34
    assert details("Homophily") == [round(100 * np.mean(classes[list(network[i])] == classes[i])) for i in network]


def test_a_feature_and_a_class_are_signals(monkeypatch):
    def signal(kind, **settings):
        page = Page(monkeypatch, graph, f"spectrum?view=Filter&signal:class={kind}&node=0", **settings)
        return page.turn()["before"]["details"][0]["values"].tolist()

    graph = gnnviz.load("block-model", size=5)
    assert signal("feature", **{"signal:feature": 3}) == graph.features.toarray()[:, 3].tolist()
    own = graph.labels.values == graph.labels.values[0]
    assert signal("class", **{"signal:class_noise": 0.0}) == np.where(own, 1, -1).tolist()


def test_an_edge_added_to_a_large_graph_is_drawn_though_the_sample_lacks_its_ends(monkeypatch):
    for limit, value in {"WHOLE_NODES": 200, "SAMPLED_NODES": 100, "NEAR_NODES": 10}.items():
        monkeypatch.setattr(f"gnnviz.graphs.portion.{limit}", value)
    graph = gnnviz.load(nx.random_regular_graph(8, 600, seed=0))
    page = Page(monkeypatch, graph, "spectrum?view=Cut")
    absent = np.setdiff1d(np.arange(600), page.turn()["graph"]["scene"]["ids"]).tolist()
    pair = [absent[0], next(node for node in absent[1:] if not graph.adjacency[absent[0], node])]
    drawn = page.turn(**{"cut:edits": [pair]})["graph"]
    assert drawn["scene"]["ids"][drawn["added"]["edges"]].tolist() == [pair]


def test_the_gap_of_one_component_is_never_passed_off_as_the_whole_graphs(monkeypatch):
    rings = gnnviz.load(nx.disjoint_union(nx.cycle_graph(6), nx.cycle_graph(6)))
    message = Page(monkeypatch, rings, "spectrum?view=Cut").turn()["facts"]["message"]
    assert "The whole graph's gap is 0" in message and "repeated" in message


def test_choosing_a_graph_puts_it_in_the_pair(karate, monkeypatch):
    page = Page(monkeypatch, karate, "power")
    assert page.spec["panels"]["first"]["title"] != "Star"
    page.visit.settings.want("graph", "Star")
    page.run()
    assert page.spec["panels"]["first"]["title"] == "Star"
