"""Every view of every page on every kind of graph, without a browser: it draws this graph, or says why not."""

import json
import re
import time
from base64 import b64decode
from collections import defaultdict
from dataclasses import replace
from urllib.parse import parse_qsl

import networkx as nx
import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.errors import InputError
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.graph import Graph, Labels, Records
from gnnviz.training import recipes
from gnnviz.ui import opening
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.desk import Desk
from gnnviz.ui.matrices.view import MATRICES
from gnnviz.ui.navigation import GROUPS
from gnnviz.ui.picker import DRAWING
from gnnviz.ui.state import Visit
from gnnviz.ui.wire import to_json
from tests.browser.harness import ROOT
from tests.samples import awkward_network
from tests.ui.screen import board_on, page_script, sentences_on, shown_on, use


def labelled(graph, classes):
    return replace(graph, labels=Labels.encode(classes))


GRAPHS = {
    "one node": gnnviz.load(nx.empty_graph(1)),
    "no edges": gnnviz.load(nx.empty_graph(6)),
    "three in a row": gnnviz.load("path", nodes=3),
    "triangle": gnnviz.load("cycle", nodes=3),
    "directed and weighted": gnnviz.load(awkward_network(1, directed=True)),
    "negative weights": Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 3)], [-2, 1, -1, -1]),
    "one class": labelled(gnnviz.load("star"), [0] * 9),
    "a class of one": labelled(gnnviz.load("star"), [1] + [0] * 8),
    "a set": gnnviz.load("motifs", graphs=30),
}
TWO_RINGS = [(node, (node + 1) % 6 + node // 6 * 6) for node in range(12)]
KINDS = GRAPHS | {
    "empty": None,  # a drawing, since no file or generator gives a graph without nodes
    "no edges, with classes": labelled(GRAPHS["no edges"], [0, 1] * 3),
    "directed, with classes": labelled(GRAPHS["directed and weighted"], [0, 1] * 7),
    "negative weights, with classes": labelled(GRAPHS["negative weights"], [0, 0, 1, 1, 1]),
    "disconnected": labelled(Graph.from_edges(12, TWO_RINGS), [0] * 6 + [1] * 6),
    "relational": gnnviz.load("trade", firms=20),
    "classed by community": labelled_by_community(GRAPHS["three in a row"]),
    "temporal": gnnviz.load("campus", students=30),
    "all at one time": Graph.from_edges(12, TWO_RINGS, records=Records(np.array(TWO_RINGS), times=np.zeros(12))),
}
VIEWS = {
    "home": [""],
    "graph": [""],
    "train": ["", "model=gae"],
    "matrices": [*(f"matrix={name}" for name in MATRICES), "show=Structure", "show=PyG check"],
    "spectrum": [
        f"view={view}" for view in ("Eigenvectors", "Cut", "Fourier", "Filter", "Chebyshev", "Derivation", "Learn")
    ],
    "smoothing": ["lab=Watch", "lab=Compare&a:network=Untrained GCN", "lab=Sweep"],
    "power": ["power:pair=own", "power:pair=own&power:start:same=features&gather=Mean"],
    "arithmetic": [""],
    "attention": [
        f"attention:view={view}" for view in ("On the edges", "Heads", "Against GCN", "Entropy", "Who is heard")
    ],
    "embeddings": [""],
    "explain": [""],
    "compare": [""],
    "diagnose": [""],
    "time": [""],
}
CASES = [(kind, f"{page}?{query}") for kind in KINDS for page, queries in VIEWS.items() for query in queries]
BRIEFLY = {"pace": "Full speed", "sweep:layers": [2, 4], "sweep:seeds": 2, "sweep:remedies": ["none"]}
BRIEFLY |= {"a:depth": 4, "b:depth": 8, "b:sgc:norm": "pair", "time:steps": 20, "time:periods": 2}
WITH_WORK = [
    f"{page}?" for page in ("train", "arithmetic", "attention", "embeddings", "explain", "compare", "diagnose")
]
WITH_WORK += ["time?", "spectrum?view=Learn", "smoothing?lab=Sweep"]
KEYS = ("key", "run", "uirevision")
LEAKED = re.compile(r"\b(nan|NaN|inf|None|null)\b|\bnp\.\w+\(")


@pytest.fixture(scope="module", autouse=True)
def workers():
    yield
    shared_pool().close()
    shared_pool.cache_clear()


@pytest.fixture(scope="module")
def desks():
    """One for each graph, so that its pages share their runs as a visitor's do."""
    return defaultdict(Desk)


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr("gnnviz.ui.runs.TSNE_FRAME_SECONDS", 0)
    for recipe in (*recipes._TASK_RECIPES.values(), *(entry.recipe for entry in recipes.MODELS.values())):
        if "epochs" in recipe:
            monkeypatch.setitem(recipe, "epochs", 5)


def refusal_on(app):
    return app.session_state.get("refusal", "")


def settled_panels(app):
    """As a browser has them once the feed has ended. A refusal from the feed joins those of the page."""
    assert not app.exception, app.exception[0].stack_trace
    if refusal_on(app):
        return {}
    spec = board_on(app)
    panels, deadline = spec["panels"], time.monotonic() + 120
    assert panels
    if "feed" in spec:
        try:
            while not (update := app.session_state["visit"].feeds[-1].source(spec["frame"])).done:
                assert time.monotonic() < deadline
                time.sleep(0.002)
            assert update.signal != "failed"
            if update.signal != spec["signal"]:
                return settled_panels(app.run())
            for part in update.parts.values():
                for panel, props in part.build().items():
                    panels[panel] |= json.loads(to_json(props))
        except InputError as problem:
            app.session_state["refusal"] = str(problem)
            assert re.fullmatch(r"[A-Z].{20,}\.", str(problem))
    return panels


def open_view(view, desk):
    page, _, query = view.partition("?")
    app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / f"{page}.py"),), default_timeout=120)
    app.session_state["visit"] = visit = Visit(desk=desk)
    asked = dict(parse_qsl(query))
    visit.settings.replace(BRIEFLY | asked | ({} if opening.graph else {"graph": DRAWING}))
    app.run()
    if opening.graph is KINDS["temporal"]:  # which has all that any view needs, so a setting that has gone is noticed
        assert asked.keys() <= visit.settings.shown and asked.items() <= visit.settings.values.items()
    return app


def started(app):
    offered = [button["label"] for button in shown_on(app, "button") if not button["disabled"]]
    return use(app, "Start") if "Start" in offered else app


def unpacked(array):
    return np.frombuffer(b64decode(array["bdata"]), array["dtype"])


def leaves(value):
    """Every number, text and array, except the keys by which the browser tells things apart."""
    if isinstance(value, dict) and "bdata" in value:
        yield unpacked(value)
    elif isinstance(value, dict):
        yield from leaves([item for name, item in sorted(value.items()) if name not in KEYS])
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def words_on(app, panels):
    return [*sentences_on(app), refusal_on(app), *(leaf for leaf in leaves(panels) if isinstance(leaf, str))]


def joined(names, edges):
    return {frozenset((names[source], names[target])) for source, target in edges.reshape(-1, 2) if source != target}


def assert_drawn(graph, panels):
    """A view may leave out edges, such as those held out for scoring, but invents none."""
    scenes = [props["scene"] for name, props in panels.items() if "scene" in props and name != "second"]
    assert any(tuple(scene["names"]) == graph.names for scene in scenes)
    for scene in scenes:
        assert set(scene["names"]) <= set(graph.names)
        if "edges" in scene:
            assert joined(scene["names"], unpacked(scene["edges"])) <= joined(graph.names, graph.edges)


def trains(view):
    return view.startswith(tuple(WITH_WORK))


def lack(kind, view):
    """A pattern for the cause that the view must name, if it cannot work on this kind of graph."""
    graph, page = KINDS[kind], view.partition("?")[0]
    if graph is None:
        return {"home": "", "graph": "as you draw", "power": "Draw two graphs"}.get(page, "drawing is empty")
    if page == "time":
        return {"temporal": "", "all at one time": "two different times"}.get(kind, "have no times")
    if page == "explain" and not (graph.target_labels and len(graph.target_labels.classes) > 1):
        return "these nodes have (none|only one)"
    if "gae" in view and (not graph.num_edges or kind == "triangle"):
        return "links needs"
    if trains(view) and kind in ("one node", "no edges", "triangle"):
        return "(?i)no (labels|classes)"
    return ""


def test_every_page_is_visited():
    assert set(VIEWS) == {page for group in GROUPS.values() for page in group}


@pytest.mark.parametrize(("kind", "view"), CASES)
def test_a_view_draws_this_graph_or_says_why_not(kind, view, desks, briefly, monkeypatch):
    monkeypatch.setattr(opening, "graph", graph := KINDS[kind])
    app = open_view(view, desks[kind])
    panels = settled_panels(started(app))
    words = words_on(app, panels)
    assert not [text for text in words if LEAKED.search(text) and "PyG" not in text]  # whose NaN is real
    for props in panels.values():
        if props.get("figure"):
            go.Figure(props["figure"])  # raises on a property that Plotly does not know
        for points in leaves([props.get("xy", []), props.get("scene", {}).get("xy", [])]):
            assert np.isfinite(points).all()
    if cause := lack(kind, view):
        assert any(re.search(cause, text) for text in words)
        return
    assert not refusal_on(app)
    if trains(view):
        assert "degrees" not in panels  # of the overview, which stands in for a run
    if graph and not (graph.members and trains(view)) and "Sweep" not in view and view != "home?":
        assert_drawn(graph.member(0), panels)


def test_static_and_dynamic_attention_need_no_graph_of_the_visitors(briefly, monkeypatch):
    monkeypatch.setattr(opening, "graph", KINDS["one node"])
    panels = settled_panels(open_view("attention?attention:view=Static or dynamic", Desk()))
    assert panels["gat"]["figure"] and panels["gatv2"]["figure"]


def lasting(panels):
    """Without what depends on timing: durations, and where t-SNE has got to."""
    for name, props in sorted(panels.items()):
        if name not in ("embedding", "cost"):
            for leaf in leaves(props):
                yield re.sub(r"[\d.e-]+ m?s\b", "", leaf) if isinstance(leaf, str) else np.asarray(leaf).tolist()


@pytest.mark.parametrize("view", WITH_WORK)
def test_after_a_switch_in_mid_run_a_view_is_as_on_a_first_visit(view, briefly, monkeypatch):
    def switch_to(graph):
        monkeypatch.setattr(opening, "graph", graph)
        started(app.run())
        for live in app.session_state["visit"].runs.on(graph):
            live.start()  # or a slow one would first rest until its next epoch is due
        return app

    first, second = (gnnviz.load("campus", students=30, seed=seed) for seed in (1, 2))
    assert first.names == second.names and first != second
    monkeypatch.setattr(opening, "graph", first)
    app = started(open_view(f"{view}&pace=Slow", Desk()))
    app.session_state["visit"].settings.want("pace", "Full speed")
    for graph in (second, first):
        found = settled_panels(switch_to(graph))
        assert list(lasting(found)) == list(lasting(settled_panels(started(open_view(view, Desk())))))


def test_a_sweep_pauses_for_another_graph_only_if_nobody_asked_for_it(monkeypatch):
    def switch_to(graph):
        monkeypatch.setattr(opening, "graph", graph)
        app.run()

    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    first = gnnviz.load("karate")
    second = gnnviz.load("block-model", size=250, blocks=5)  # too large for a sweep to start by itself
    monkeypatch.setattr(opening, "graph", first)
    monkeypatch.setitem(BRIEFLY, "sweep:layers", [2, 4, 8, 16, 32, 64])
    monkeypatch.setitem(BRIEFLY, "sweep:seeds", 10)
    app = open_view("smoothing?lab=Sweep", desk := Desk())
    (job,) = desk.runs.jobs.values()
    switch_to(second)
    until(lambda: job.status == "stopped")
    switch_to(first)
    assert job.status == "running"

    use(app, "Stop")
    until(lambda: job.status == "stopped")
    switch_to(second), switch_to(first)
    assert job.status == "stopped"

    use(app, "Resume")
    switch_to(second)
    done = len(job.subject.rows)
    until(lambda: len(job.subject.rows) > done + 2)
    assert job.status == "running"
    desk.runs.halt()
