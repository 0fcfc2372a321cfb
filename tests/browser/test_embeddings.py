import numpy as np
from playwright.sync_api import expect

import gnnviz


def places(visitor, name):
    visitor.until(name, "!panel.props.xy || (panel.props.settled && panel.points === panel.props.xy)")
    box = visitor.panel(name).locator("canvas").last.bounding_box()
    return np.reshape(visitor.read(name, "Array.from(panel.at)"), (-1, 2)) + np.array([box["x"], box["y"]])


def lasso_left_half(visitor, name):
    at, mouse = places(visitor, name), visitor.page.mouse
    across = np.sort(at[:, 0])
    cut = across[(gap := 8 + np.diff(across)[8:-8].argmax()) : gap + 2].mean()
    (left, top), bottom = at.min(axis=0) - 9, at[:, 1].max() + 9
    mouse.move(left, top)
    mouse.down()
    for corner in ((cut, top), (cut, bottom), (left, bottom)):
        mouse.move(*corner)
    mouse.up()
    return np.flatnonzero(at[:, 0] < cut).tolist()


def test_replay_lasso_search_and_a_set(visitor):
    visitor.open("embeddings", pace="Full speed")
    visitor.until("timeline", "panel.props.readout === 'Best on validation'")
    run = gnnviz.train(karate := gnnviz.load("karate"), device="cpu")
    assert visitor.read("timeline", "panel.props.epochs") == run.kept_epochs
    visitor.painted("embedding", run.snapshot.epoch)

    rows = visitor.panel("list").locator(".lists b")
    for drawn_on, other in (("embedding", "graph"), ("graph", "embedding")):
        inside = lasso_left_half(visitor, drawn_on)
        expect(rows).to_have_text([karate.names[node] for node in inside])
        assert visitor.read(other, "Array.from(panel.props.lit)") == inside

    search = visitor.page.get_by_role("searchbox", name="Search by name")
    search.fill("5")
    expect(rows).to_have_text(["5", "15", "25"])
    search.press("Enter")
    expect(visitor.panel("list")).to_contain_text("Node 5 has an edge to")
    nearest, joined = visitor.read("list", "panel.props.near.lists.map((list) => list.items)")
    distances = np.linalg.norm(run.snapshot.embedding - run.snapshot.embedding[5], axis=1)
    assert nearest == np.argsort(distances)[1:9].tolist() and sorted(joined) == [0, 6, 10, 16]

    visitor.page.get_by_role("slider", name="Epoch").press("Home")
    visitor.painted("embedding", 0)
    visitor.press("Play")
    visitor.until("embedding", "panel.props.stamp === 1 && panel.points !== panel.props.xy")  # on their way
    visitor.painted("embedding", 2)

    visitor.choose("View", "PCA")
    visitor.until("embedding", "panel.props.title.startsWith('PCA')")
    visitor.choose("Graph", gnnviz.load("motifs").title)
    visitor.until("embedding", "!panel.props.scene.linked && panel.props.xy")
    assert not visitor.read("timeline", "panel.timer")
    visitor.press("Stop")
    visitor.until(
        "timeline", "/Best|Untrained/.test(panel.props.readout) && !document.body.innerText.includes('Pause')"
    )
    visitor.page.mouse.click(*(at := places(visitor, "embedding"))[-1])
    title = visitor.panel("graph").locator("header strong")
    expect(title).not_to_have_text("Graph 0")
    assert np.allclose(at[int(title.inner_text().split()[1])], at[-1], atol=2)
