"""Reloads, restarts, links, workspaces and exports."""

import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import gnnviz
from tests.browser.harness import Visitor, serve
from tests.browser.test_journeys import change_setting, sees_matrix
from tests.browser.test_own_graphs import upload
from tests.workspace.samples import NAMES, hostile


def draw_a_path(visitor, weight=2):
    visitor.open(graph="Your drawing")
    visitor.press("Type a matrix")
    visitor.page.get_by_label("Rows").fill(f"0 {weight} 0\n{weight} 0 1\n0 1 0")
    visitor.press("Draw it")
    sees_matrix(visitor, laplacian := [[weight, -weight, 0], [-weight, weight + 1, -1], [0, -1, 1]])
    return laplacian


def train_with_seed(visitor, seed):
    visitor.go("Train")
    change_setting(visitor, "Seed", seed)
    visitor.press("Full speed", "radio")
    expect(visitor.page.get_by_role("radio", name="Full speed")).to_be_checked()
    visitor.press("Start")
    visitor.painted("status", "finished")
    return visitor.read("loss", "[...panel.props.figure.data[0].y]")


def sees_run(visitor, seed, losses):
    visitor.painted("status", "finished")
    assert visitor.read("loss", "[...panel.props.figure.data[0].y]") == losses
    visitor.page.get_by_text("Settings", exact=True).click()
    expect(visitor.page.get_by_role("spinbutton", name="Seed")).to_have_value(str(seed))


def link_of(visitor):
    visitor.press("Save and share")
    visitor.press("Link", "tab")
    link = visitor.page.get_by_role("dialog").locator("code").inner_text()
    visitor.page.keyboard.press("Escape")
    return link


def test_a_reload_and_a_killed_server_lose_nothing(browser, tmp_path):
    with serve(GNNVIZ_HOME=str(tmp_path)) as server:
        visitor = Visitor(browser, server)
        laplacian = draw_a_path(visitor)
        upload(
            visitor,
            {"edges.csv": "source,target\n" + "".join(f"n{i},n{(i + k) % 30}\n" for i in range(30) for k in (1, 2))},
        )
        expect(visitor.tile("Nodes")).to_have_text("30")
        losses = train_with_seed(visitor, 7)
        visitor.page.reload()
        sees_run(visitor, 7, losses)
    with serve(GNNVIZ_HOME=str(tmp_path)) as visitor.server:
        visitor.open("train")
        sees_run(visitor, 7, losses)
        visitor.open(graph="Your drawing")
        sees_matrix(visitor, laplacian)
        stranger = Visitor(browser, visitor.server)
        stranger.open("train", graph="Your file")
        stranger.until("graph", "panel.props.scene.names.length === 34")
        assert "Traceback" not in visitor.server.log


def test_a_link_restores_the_page_and_its_settings_and_nothing_else(visitor, browser, server):
    draw_a_path(visitor)
    visitor.choose("Graph", "Block model")
    visitor.page.get_by_role("slider", name="Blocks").press("ArrowLeft")
    expect(visitor.tile("Nodes")).to_have_text("225")
    losses = train_with_seed(visitor, 5)
    friend = Visitor(browser, server)
    friend.page.goto(link_of(visitor))
    friend.painted("status", "ready")
    friend.press("Start")
    sees_run(friend, 5, losses)
    assert "s=" not in friend.page.url
    friend.open(graph="Your drawing")
    friend.until("editor", "panel.drawing.nodes.length === 0")
    friend.page.goto(link_of(visitor)[:-12])
    expect(friend.page.locator(".notice").first).to_contain_text("damaged")


def test_a_linked_drawing_never_covers_ones_own(visitor, browser, server):
    laplacian, link = draw_a_path(visitor), link_of(visitor)
    friend = Visitor(browser, server)
    friend.page.goto(link)
    sees_matrix(friend, laplacian)
    own = draw_a_path(friend, 5)
    friend.page.goto(link)
    expect(friend.tile("Weights")).to_have_text("1 to 2")
    friend.choose("Graph", "Your drawing")
    sees_matrix(friend, own)


def test_a_workspace_opens_in_another_browser_and_a_bad_one_changes_nothing(visitor, browser, server):
    visitor.open(graph="Block model")
    losses = train_with_seed(visitor, 3)
    visitor.press("Save and share")
    path = visitor.download("Save this graph and its 1 run")
    assert gnnviz.restore(path).runs[0].history.train_loss.tolist() == losses[::-1]
    visitor.press("Export", "tab")
    visitor.choose("Of", "GCN, 2 layers, seed 3")
    visitor.press("Weights (safetensors)", "radio")
    assert b"layers.0.lin.weight" in visitor.download("Download weights").read_bytes()
    other = Visitor(browser, server)
    other.open("train")
    other.press("Save and share")
    for content in (path.read_bytes()[:-50], path.read_bytes()):
        other.page.get_by_role("dialog").locator("input[type=file]").set_input_files(
            {"name": "work.gnnviz", "mimeType": "", "buffer": content}
        )
        if content != path.read_bytes():
            expect(other.page.locator(".notice")).to_contain_text("damaged")
            assert other.read("graph", "panel.props.scene.names.length") == 34
    sees_run(other, 3, losses)


@pytest.mark.parametrize(("page", "panel"), [("graph", "graph"), ("graph", "classes"), ("matrices", "matrix")])
def test_a_figure_is_saved_with_its_names_as_text(visitor, tmp_path, page, panel):
    gnnviz.save(hostile(), path := tmp_path / "work.gnnviz")
    visitor.open()
    upload(visitor, {path.name: path.read_bytes()})
    expect(visitor.tile("Nodes")).to_have_text("10")
    visitor.open(page)
    visitor.painted(panel)
    picture = ElementTree.parse(visitor.download("Save as SVG", visitor.panel(panel))).getroot()
    assert ("<i>x</i>" if panel == "classes" else "北京") in "".join(picture.itertext())
    assert not [one for one in picture.iter() if one.tag.endswith(("}img", "}script"))]
    width, height = struct.unpack(">II", visitor.download("Save as PNG", visitor.panel(panel)).read_bytes()[16:24])
    assert (width, height) == (3 * int(picture.get("width")), 3 * int(picture.get("height")))


def test_the_exported_page_works_offline_and_names_stay_text(browser, tmp_path):
    gnnviz.export(hostile(True), "html", path := tmp_path / "graph.html")
    page, faults = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda what: faults.append(what))
    page.goto(path.as_uri())
    assert page.evaluate("network.body.data.nodes.get().map(({ label }) => label)") == NAMES
    place = page.evaluate("network.canvasToDOM(network.getPosition(1))")
    page.mouse.move(place["x"], place["y"] + 64, steps=3)
    expect(page.locator(".vis-tooltip")).to_contain_text(NAMES[1])
    assert not faults and page.locator("img").count() == 0 and page.title() == hostile().title
