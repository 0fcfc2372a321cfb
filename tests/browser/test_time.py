import numpy as np
from playwright.sync_api import expect

import gnnviz
from gnnviz.graphs.timeline import timeline, until


def test_from_a_graph_without_times_to_lit_nodes_and_a_split_by_time(visitor):
    visitor.open("time")
    expect(visitor.panel("status")).to_contain_text("have no times")
    visitor.press("Open Campus")
    visitor.painted("status", "finished")
    expect(visitor.panel("status")).to_contain_text("180 updates took")

    slider, campus = visitor.page.get_by_role("slider", name="Time"), gnnviz.load("campus")
    line, last = timeline(campus), visitor.read("timeline", "panel.props.last")
    slider.press("Home")
    visitor.painted("graph", 0)
    assert visitor.read("graph", "Array.from(panel.props.scene.edges)") == line.links[0].tolist()
    assert sorted(visitor.read("graph", "panel.visible")) == line.links[0].tolist()

    slider.fill(str(last - 1))
    visitor.painted("graph", last - 1)
    before, now = (line.cut(1 - steps * 0.4 / 180) for steps in (2, 1))
    graph, ends = until(campus, now), line.links_between(before, now).ravel()
    assert np.array_equal(visitor.read("graph", "Array.from(panel.props.scene.edges)"), graph.edges.ravel())
    lit = np.flatnonzero(np.array(visitor.read("graph", "Array.from(panel.props.states)")) > 1)
    assert np.array_equal(lit, np.union1d(ends, graph.adjacency[ends].indices))

    visitor.choose("Model", "Spectral CNN")
    expect(visitor.panel("status")).to_contain_text("every eigenvector")
    visitor.choose("Model", "GraphSAGE")
    visitor.painted("status", "finished")
    visitor.press("Open on the Train page")
    expect(visitor.panel("graph")).to_contain_text("Can it foretell them?")
    expect(visitor.page.get_by_text("The first 70% of the links train")).to_be_visible()
