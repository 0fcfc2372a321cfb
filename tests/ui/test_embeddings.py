import time
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.analysis.replay import Replay
from gnnviz.training import loop
from gnnviz.training.data import input_features, split_for
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.slices import Request
from gnnviz.ui import colours, opening, runs
from gnnviz.ui.desk import Desk
from gnnviz.ui.embeddings import following
from gnnviz.ui.embeddings.choice import Choice
from gnnviz.ui.embeddings.following import QUESTION, Follower, run_stops
from gnnviz.ui.embeddings.items import COLOURINGS, Items
from gnnviz.ui.state import Visit
from gnnviz.ui.wire import to_json
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, page_script
from tests.ui.test_pages import GRAPHS


class Resting:
    """A run that nothing is training."""

    busy = False

    def __init__(self, run):
        self.run = run

    def copy(self):
        return self.run


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(following, "shared_pool", InProcess)
    monkeypatch.setattr(following, "REST_SECONDS", 0)
    monkeypatch.setattr(runs, "shared_pool", lambda: None)  # the runs have ended


def until_done(look):
    deadline = time.monotonic() + 60
    while not (seen := look(10**6)).done:
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return seen


def rows_at(run, layer):
    return InProcess().inspect(run.graph, run.spec, run.weights_at(), "answer", QUESTION, layer, run.snapshot.epoch)


def test_rows_are_the_runs_own_and_a_sets_are_summed_by_graph(karate):
    models = [
        (karate, "gcn"),
        (karate, "label-propagation"),
        (karate, "vgae"),
        (karate, "grace"),
        (GRAPHS["a set"], "gin"),
    ]
    for run in (gnnviz.train(*one, epochs=3) for one in models):
        rows, predictions = rows_at(run, None)
        assert rows == pytest.approx(run.snapshot.embedding, rel=1e-4, abs=1e-4)
        assert run.spec.task == "link" or predictions == pytest.approx(run.snapshot.predictions, abs=2e-3)
    assert np.hstack([rows_at(run, layer)[0] for layer in range(1, 5)]) == pytest.approx(rows)
    features = input_features(run.graph, run.spec).toarray()
    assert rows_at(run, 0)[0] == pytest.approx(np.add.reduceat(features, run.graph.members.offsets[:-1]))


def test_following_a_run_keeps_few_frames_and_ends_as_if_opened_afterwards(karate):
    live = Resting(run := Run(karate, make_spec(karate, "gcn", epochs=60)))
    watched, late = (Follower(Replay(karate.labels.values, (None,), 0), lambda: run_stops(live, None)) for _ in "ab")
    while not run.ended:
        run.absorb(InProcess().advance(karate, Request(run.spec, run.checkpoint, 7)))
        assert until_done(watched.look).frame.epoch == run.epoch
        assert len(watched.replay.pictures) <= len(run.milestones) + 2
    assert sorted(watched.replay.frames) == run.kept_epochs
    assert np.array_equal(*(until_done(one.look).pictures[0].points for one in (watched, late)))
    assert watched.look(watched.stops().goal).frame.epoch == run.snapshot.epoch


def test_kept_weights_are_bounded_however_long_the_run(karate, monkeypatch):
    longest = make_spec(karate, "gcn", epochs=100_000).epochs
    assert sum(epoch <= longest for epoch in loop.MILESTONES) * loop.MOST_MILESTONE_WEIGHTS * 4 <= 80e6
    assert set(gnnviz.train(karate, epochs=130).milestones) == {1, 2, 5, 10, 20, 50, 100, 130}
    monkeypatch.setattr(loop, "MOST_MILESTONE_WEIGHTS", 100)
    assert not (run := gnnviz.train(karate, epochs=20)).milestones
    assert list(run_stops(Resting(run), None).reads) == [0, run.snapshot.epoch]


def test_each_colouring_groups_the_nodes_that_it_should(karate):
    run = gnnviz.train(karate, epochs=2)
    items = Items(karate, split := split_for(karate, run.spec), True)
    (film := Replay(items.scored_classes, (None,), 0)).add(2, lambda: rows_at(run, None), None)
    assert items.colourings == list(COLOURINGS) and (items.scored_classes[split.test] == -1).all()
    shades = {name: items.paint(name, film.frames[2])[0] for name in COLOURINGS}
    predicted, degrees = run.snapshot.predictions.argmax(axis=1), karate.adjacency.sum(axis=1)
    truths = {"Class": karate.labels.values, "Prediction": predicted, "Error": predicted != karate.labels.values}
    for name, values in (truths | {"Degree": degrees, "Split": split.words(34)}).items():
        assert np.array_equal((shades[name][:, None] == shades[name]).all(axis=2), values[:, None] == values)
    expected = colours.diverging(4 * run.snapshot.predictions.max(axis=1) - 3, colours.SEQUENTIAL)
    assert abs(shades["Confidence"].astype(int) - expected).max() <= 1


def test_a_choice_ignores_what_no_lasso_or_search_could_send():
    items, choice = Items(gnnviz.load("les-miserables"), None, False), Choice("")
    choice.receive(items, {"search": " thenardier"})
    for event in (None, [], {"lasso": [77]}, {"lasso": [-1]}, {"lasso": [True]}, {"lasso": "0"}, {"search": 1}):
        choice.receive(items, event)
    assert [items.names[node] for node in choice.lit] == ["Thenardier", "MmeThenardier"]


def probed():
    from torch_geometric.datasets import KarateClub
    from torch_geometric.nn import GCN

    return gnnviz.probe(GCN(34, 8, 2, 4), KarateClub()[0])


CASES = {name: (graph, "gcn", {}) for name, graph in GRAPHS.items() if name not in ("one node", "no edges", "triangle")}
CASES["a set"] = (GRAPHS["a set"], "gin", {})
CASES |= {model: (GRAPHS["a set"], model, {}) for model in ("sagpool", "graphrnn", "graphcl")}
CASES |= {
    "numbers": (gnnviz.load("alkanes", graphs=30), "gcn", {}),
    "edges": (gnnviz.load("karate"), "gcn", {"task": "edge"}),
}
CASES["no weights"] = (gnnviz.load("karate"), "label-propagation", {"layers": 2})
CASES["labels and no edges"] = (
    replace(GRAPHS["no edges"], labels=gnnviz.load("karate").labels.take(np.arange(6, 12))),
    "gcn",
    {},
)


@pytest.mark.parametrize("name", [*CASES, "probed"])
def test_the_page_draws_every_kind_of_graph_and_run(name, monkeypatch):
    graph, model, settings = CASES.get(name, (None, "gcn", {}))
    if graph:
        settings = {"task": None if graph.members or (graph.labels and name != "one class") else "link"} | settings
    run = gnnviz.train(graph, model, epochs=1, **settings) if graph else probed()
    monkeypatch.setattr(opening, "graph", run.graph)
    app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / "embeddings.py"),), default_timeout=60)
    app.session_state["visit"] = visit = Visit(desk=Desk())
    visit.runs.adopt(run, keep=False)
    wishes = {"network": model, "network:set": model, "view": "Two t-SNEs", "colour": "Error", "layer": 2}
    visit.settings.replace({f"embeddings:{name}": value for name, value in wishes.items()})
    app.run()
    assert not app.exception
    board = board_on(app)["panels"]
    for part in until_done(visit.feeds[-1].source).parts.values():
        for panel, props in part.build().items():
            assert to_json(props)
            board[panel] |= props
    count = run.graph.num_graphs if run.graph.members else run.graph.num_nodes
    assert board["embedding"]["xy"].shape == (count, 2) and np.isfinite(board["embedding"]["xy"]).all()
    assert len(board["embedding"]["colours"]) == count and board["list"]["near"]["lists"][0]["items"]
