"""Changing the graph while work on it goes on. Names stay the same, so only content tells the graphs apart."""

import re

import pytest
from playwright.sync_api import expect

import gnnviz

PAGES = ("Arithmetic", "Attention", "Embeddings", "Explain", "Over time", "Compare", "Diagnose")
OWN_EDGES_ALONE = """(pairs) => {
  const { names, edges } = document.querySelector("[data-panel=graph][data-painted]")?.panel.props.scene ?? {};
  const own = new Set(pairs.flatMap(([source, target]) => [`${source} ${target}`, `${target} ${source}`]));
  return edges?.length && edges.every((node, i) => own.has(`${names[node]} ${names[edges[i ^ 1]]}`));
}"""


def sees(visitor, graph):
    pairs = [[graph.names[node] for node in edge] for edge in graph.edges]
    visitor.page.wait_for_function(OWN_EDGES_ALONE, arg=pairs)
    expect(visitor.page.locator(".board-problem")).to_be_empty()


def test_every_page_follows_a_change_of_graph_and_a_run_waits_where_it_was(visitor):
    def move_seed(key, seed):
        visitor.page.get_by_role("slider", name=re.compile(r"^Seed\b")).press(key)
        sees(visitor, gnnviz.load("campus", seed=seed))

    visitor.open("train", graph="Campus", pace="Slow")
    visitor.press("Start")
    visitor.until("loss", "Number(panel.element.dataset.painted) > 1")
    visitor.page.get_by_text("Adjust this graph").click()
    move_seed("ArrowRight", 1)
    expect(visitor.tile("Epoch")).to_have_text("0 / 200")
    visitor.painted("loss", 0)
    move_seed("ArrowLeft", 0)
    visitor.painted("status", "running")
    visitor.choose("Graph", "Motifs")
    expect(visitor.page.get_by_role("heading", name="Train GIN")).to_be_visible()
    visitor.choose("Graph", "Campus")
    visitor.press("Full speed", "radio")
    visitor.painted("loss", 200)
    alone = gnnviz.train(gnnviz.load("campus"), "gcn").history.train_loss.tolist()
    assert visitor.read("loss", "[...panel.plot.data[0].y].reverse()") == pytest.approx(alone)

    for seed, title in enumerate(PAGES):
        visitor.go(title)
        expect(visitor.page.get_by_role("heading", name=title)).to_be_visible()
        sees(visitor, gnnviz.load("campus", seed=seed))
        move_seed("ArrowRight", seed + 1)


def test_an_edit_to_a_drawing_sets_its_run_aside_until_it_is_undone(visitor):
    visitor.open()
    visitor.press("Edit a copy")
    visitor.painted("editor")
    visitor.go("Train")
    visitor.press("Slow", "radio")
    visitor.press("Start")
    visitor.painted("status", "running")
    for edit, directed, status in (("Directed", "true", "ready"), ("Undo", "false", "running")):
        visitor.go("Graph")
        visitor.press(edit)
        visitor.until("editor", f"panel.props.drawing.directed === {directed}")  # as Python has it
        visitor.go("Train")
        visitor.painted("status", status)
    visitor.press("Stop")
