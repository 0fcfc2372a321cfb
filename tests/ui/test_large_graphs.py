"""The mechanisms for large graphs, on small graphs with lowered limits."""

import time
from dataclasses import replace
from urllib.parse import parse_qsl

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.graphs import communities, layout, portion
from gnnviz.graphs.features import projected
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components, homophily
from gnnviz.spectral.cuts import estimated_cuts, fiedler_cut
from gnnviz.spectral.estimates import estimates
from gnnviz.ui import figures, opening, panels
from gnnviz.ui.desk import Desk
from gnnviz.ui.state import Visit
from gnnviz.ui.strokes import strokes
from gnnviz.ui.thinning import Thinning
from tests.browser.harness import ROOT
from tests.ui.screen import board_on, page_script
from tests.ui.test_pages import workers  # noqa: F401

GRAPH = gnnviz.load("large", thousands=1, degree=8, seed=7)
FOCUS = 620


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    limits = {"WHOLE_NODES": 300, "SAMPLED_NODES": 100, "SAMPLED_EDGES": 150, "NEAR_NODES": 40, "NEAR_EDGES": 80}
    for name, limit in limits.items():
        monkeypatch.setattr(portion, name, limit)
    yield
    portion._sample.cache_clear()


def pairs(edges):
    return set(map(frozenset, np.asarray(edges).tolist()))


@pytest.mark.parametrize("degree", [2, 7, 20])
def test_the_generated_network_has_exactly_the_edges_asked_for(degree):
    graph = gnnviz.load("large", thousands=3, degree=degree)
    assert (graph.num_nodes, graph.num_edges, graph.weighted) == (3000, 1500 * degree, False)
    assert not graph.adjacency.diagonal().any() and not (graph.adjacency != graph.adjacency.T).nnz
    assert homophily(graph) > 0.65


@pytest.mark.parametrize(
    "network", [nx.complete_graph(400), nx.empty_graph(400), nx.star_graph(400), nx.path_graph(400)]
)
def test_what_is_drawn_is_bounded_and_holds_the_chosen_node(network):
    graph = gnnviz.load(network)
    nodes = portion.drawn_nodes(graph, 7)
    assert 7 in nodes and len(nodes) <= 140 and graph.subgraph(nodes).num_edges <= 2 * (150 + 80)
    assert set(portion.drawn_nodes(graph)) <= set(nodes)


def test_a_thinned_picture_is_the_subgraph_of_its_nodes_with_their_own_values():
    graph = Graph.from_edges(GRAPH.names, GRAPH.edges, 1 + GRAPH.edges.sum(axis=1), labels=GRAPH.labels)
    whole = {"graph": panels.network(graph, ""), "points": panels.embedding("", graph.names, "", 0)}
    thinning = Thinning(whole, graph, FOCUS)
    thin = thinning.panels(whole)
    scene, network = thin["graph"]["scene"], nx.Graph(graph.edges.tolist())
    ids = scene["ids"]
    assert {FOCUS, *network[FOCUS]} <= set(ids) and len(ids) <= 140
    assert pairs(ids[scene["edges"]]) == pairs(list(network.subgraph(ids.tolist()).edges))
    assert scene["widths"] * graph.weights.max() == pytest.approx(1 + ids[scene["edges"]].sum(axis=1))
    assert scene["names"] == [str(node) for node in ids] == thin["points"]["scene"]["names"]
    assert scene["degrees"].tolist() == [network.degree[node] for node in ids]
    assert f"{len(ids)} of 1,000 nodes" in scene["leftOut"] and "620" in scene["leftOut"]
    update = thinning.panels({"graph": panels.by_value(np.arange(1000.0), "Number")})["graph"]
    assert update["details"][0]["values"].tolist() == ids.tolist() and "scene" not in update


def test_a_few_strokes_bring_their_ends_into_the_picture_and_many_do_not():
    whole = {"graph": panels.network(GRAPH, "")}
    thinning = Thinning(whole, GRAPH, FOCUS)
    sample = thinning.panels(whole)["graph"]["scene"]["ids"]
    far = np.setdiff1d(np.arange(1000), sample)[None, :2]
    for edges, nodes in ((far, np.union1d(sample, far)), (GRAPH.edges, sample)):
        thin = thinning.panels({"graph": {"strokes": strokes((edges, "#000000", edges[:, 0]))}})["graph"]
        assert thin["scene"]["ids"].tolist() == nodes.tolist() and len(thin["colours"]) == len(nodes)
        assert pairs(nodes[thin["strokes"]["edges"]]) == pairs(edges[np.isin(edges, nodes).all(axis=1)])
        assert thin["strokes"]["widths"].tolist() == nodes[thin["strokes"]["edges"][:, 0]].tolist()


def test_a_layout_by_cells_keeps_neighbours_close(monkeypatch):
    for name, limit in {"MOST_PULLS": 1, "CELLS": 200, "SMALL": 20, "MOST_SHAPED": 1}.items():
        monkeypatch.setattr(layout, name, limit)
    graph = Graph.from_edges(1004, np.vstack([GRAPH.edges, [[1000, 1001], [1001, 1002]]]))
    xy = layout.layout(graph)
    lengths, by_chance = (
        np.linalg.norm(np.subtract(*at[graph.edges.T]), axis=1)
        for at in (xy, xy[::-1][np.random.default_rng(0).permutation(1004)])
    )
    assert len(np.unique(xy, axis=0)) == 1004 and np.median(lengths) < 0.5 * np.median(by_chance)


def test_communities_of_cells_find_planted_blocks(monkeypatch):
    monkeypatch.setattr(communities, "CELLS", 60)
    blocks = gnnviz.load("block-model", size=100, degree=14, homophily=0.95)
    found = communities.labelled_by_community(Graph.from_edges(403, np.vstack([blocks.edges, [[400, 401]]])))
    assert adjusted_rand_score(blocks.labels.values, found.labels.values[:400]) > 0.9


@pytest.mark.parametrize(("kind", "highest"), [("L_sym", False), ("L_sym", True), ("L", False), ("L_rw", False)])
def test_every_estimate_is_within_its_stated_error_and_the_last_is_right(kind, highest):
    graph = gnnviz.load("block-model", size=60)
    exact = gnnviz.spectrum(graph, kind)
    rounds, wanted = list(estimates(graph, kind, 5, highest)), np.s_[-5:] if highest else np.s_[:5]
    for estimate in rounds:
        assert abs(estimate.spectrum.eigenvalues[:, None] - exact.eigenvalues).min(axis=1).max() <= estimate.error
    values, vectors = rounds[-1].spectrum
    assert rounds[-1].progress == 1 and values == pytest.approx(exact.eigenvalues[wanted], abs=1e-4)
    assert abs(np.sum(vectors * exact.eigenvectors[:, wanted], axis=0)) == pytest.approx(1, abs=1e-3)


def test_the_estimated_cut_is_the_exact_one():
    graph = gnnviz.load("block-model", blocks=2)
    *_, (cut, _) = estimated_cuts(graph, components(graph)[0], "L_sym")
    assert pairs(cut.edges) == pairs(fiedler_cut(graph).edges)


def test_a_long_line_keeps_its_peaks_and_mixed_features_keep_their_length():
    values = np.random.default_rng(0).normal(size=100_001)
    trace = figures.line("", np.arange(len(values)), values, "#000000")
    assert len(trace["x"]) <= 2 * figures.RUNS and (values[trace["x"].astype(int)] == trace["y"]).all()
    assert (trace["y"].min(), trace["y"].max()) == (values.min(), values.max())
    assert projected(GRAPH.features, 64).power(2).sum() == pytest.approx(GRAPH.features.power(2).sum(), rel=0.15)


VIEWS = [
    "graph",
    "matrices?matrix=L",
    "matrices?show=Structure",
    "spectrum",
    "spectrum?view=Cut",
    "spectrum?view=Fourier",
]
VIEWS += ["spectrum?view=Derivation", "smoothing", "compare", "diagnose", "train?model=sage", "train?model=gae"]
VIEWS += ["attention", "embeddings", "arithmetic"]


@pytest.mark.parametrize("view", VIEWS)
def test_no_view_sends_a_value_for_every_node(view, monkeypatch):
    """A value by node that the thinning does not know of would be drawn on the wrong nodes."""
    monkeypatch.setattr(opening, "graph", replace(GRAPH, positions=np.random.default_rng(0).random((1000, 2))))
    monkeypatch.setattr("gnnviz.ui.spectral.common.LARGEST_FULL", 300)
    monkeypatch.setattr("gnnviz.ui.spectral.eigenvectors.LARGEST_FULL", 300)
    page, _, query = view.partition("?")
    app = AppTest.from_function(page_script, args=(str(ROOT / "pages" / f"{page}.py"),), default_timeout=60)
    app.session_state["visit"] = visit = Visit(desk=Desk())
    for name in ("gnnviz.ui.transport.STARTS_UNASKED_UP_TO", "gnnviz.analysis.frequencies.EXACT_UP_TO"):
        monkeypatch.setattr(name, 0)
    visit.settings.replace({"a:depth": 2} | dict(parse_qsl(query)))
    app.run()
    assert not app.exception and "refusal" not in app.session_state
    board = board_on(app)["panels"]
    drawn = {name: len(props["scene"]["names"]) for name, props in board.items() if "leftOut" in props.get("scene", {})}
    assert drawn and max(drawn.values()) < 300
    for feed in visit.feeds:
        deadline = time.monotonic() + 60
        while not (update := feed.source(1)).done and not {"graph", "pictures"} & update.parts.keys():
            assert time.monotonic() < deadline
            time.sleep(0.005)
        for part in update.parts.values():
            for name, props in part.build().items():
                if name in drawn:
                    count = len(props["scene"]["ids"]) if "scene" in props else drawn[name]
                    values = [value for key, value in props.items() if key not in ("lit", "chosen")]  # lists of nodes
                    values += [line["values"] for line in props.get("details", [])]
                    assert {len(value) for value in values if isinstance(value, np.ndarray)} <= {count}
