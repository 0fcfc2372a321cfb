"""The app as people use it."""

import re

import pytest
from playwright.sync_api import expect

import gnnviz
from tests.browser.harness import Visitor

LAPLACIAN = """panel.props.names.length && JSON.stringify(
  panel.props.names.map((_, i) => panel.props.names.map((_, j) =>
  panel.props.values[panel.props.rows.findIndex((row, k) => row === i && panel.props.columns[k] === j)] ?? 0)))"""


def sees_matrix(visitor, rows):
    visitor.until("matrix", f"({LAPLACIAN}) === '{str(rows).replace(' ', '')}'")


def drag(visitor, start, end):
    visitor.page.mouse.move(*start)
    visitor.page.mouse.down()
    visitor.page.mouse.move(*end, steps=3)
    visitor.page.mouse.up()


def place_of(visitor, panel, node):
    box = visitor.panel(panel).locator("canvas").last.bounding_box()
    x, y = visitor.read(panel, f"[panel.at[{2 * node}], panel.at[{2 * node + 1}]]")
    return box["x"] + x, box["y"] + y


def change_setting(visitor, label, value):
    box = visitor.page.get_by_role("spinbutton", name=label)
    if not box.is_visible():
        visitor.page.get_by_text("Settings", exact=True).click()
    box.fill(str(value))
    box.press("Enter")


def test_draw_a_graph_and_follow_it_to_attention(visitor):
    visitor.open()
    visitor.press("Draw your own")
    visitor.painted("editor")
    a, b, c, d, e, f = (400, 300), (400, 500), (550, 400), (700, 400), (850, 300), (850, 500)
    visitor.panel("matrix").click()  # while it is still empty
    for place in (a, b, c):
        visitor.page.mouse.click(*place)
    drag(visitor, a, b), drag(visitor, b, c)
    sees_matrix(visitor, [[1, -1, 0], [-1, 2, -1], [0, -1, 1]])
    drag(visitor, c, a)
    sees_matrix(visitor, [[2, -1, -1], [-1, 2, -1], [-1, -1, 2]])
    visitor.page.mouse.click(400, 400, button="right")
    sees_matrix(visitor, [[1, 0, -1], [0, 1, -1], [-1, -1, 2]])
    visitor.page.get_by_role("button", name="Delete", exact=True).click()
    visitor.page.mouse.click(*a)
    sees_matrix(visitor, [[1, -1], [-1, 1]])
    visitor.press("Undo"), visitor.press("Undo"), visitor.press("Move")
    drag(visitor, a, (350, 300))
    visitor.page.get_by_role("button", name="Draw", exact=True).click()
    for start, end in ((c, d), (d, e), (e, f), (f, d)):
        drag(visitor, start, end)
    visitor.until("matrix", "panel.props.values.length === 6 + 2 * 7")

    visitor.go("Matrices")
    visitor.until("graph", "panel.props.scene.xy[2] - panel.props.scene.xy[0] === 50")
    visitor.press("D", "radio")
    visitor.until("matrix", "String(panel.props.values) === '2,2,3,3,2,2'")

    visitor.go("Train")
    expect(visitor.page.get_by_text("this graph has no labels")).to_be_visible()
    visitor.press("Use communities as classes")
    expect(visitor.tile("Training accuracy")).to_be_visible()
    visitor.press("GAT", "radio")
    expect(visitor.tile("Epoch")).to_have_text("0 / 500")
    visitor.painted("embedding", 0)
    embedding = visitor.pixels("embedding")
    visitor.go("Attention")  # which trains it
    visitor.painted("status", "finished")
    visitor.until("node", "Number(panel.element.dataset.painted) > 0")
    attention, picture = visitor.read("node", "panel.plot.data[0].text"), visitor.pixels("graph")
    visitor.page.get_by_role("slider", name="Epoch").press("Home")
    visitor.painted("node", 0), visitor.painted("graph", 0)
    assert visitor.read("node", "panel.plot.data[0].text") != attention and visitor.pixels("graph") != picture
    visitor.go("Train")
    visitor.until("embedding", "Number(panel.element.dataset.painted) > 0")
    assert visitor.pixels("embedding") != embedding


def test_transport_zoom_and_training_behind_other_pages(visitor, karate):
    visitor.open("train")
    visitor.press("Step")
    visitor.painted("loss", 1)
    visitor.page.mouse.move(*place_of(visitor, "graph", 0))
    visitor.page.mouse.wheel(0, -300)
    box = visitor.panel("loss").locator(".nsewdrag").bounding_box()
    drag(visitor, (box["x"] + 10, box["y"] + 10), (box["x"] + 90, box["y"] + 70))
    visitor.until("loss", "panel.plot.layout.xaxis.range[1] < 200")
    views = [
        visitor.read("graph", "(window.first = panel).view"),
        visitor.read("loss", "panel.plot.layout.xaxis.range"),
    ]

    visitor.press("Resume")
    visitor.until("loss", "Number(panel.element.dataset.painted) > 8")
    visitor.press("Pause")
    visitor.painted("status", "paused")
    assert views[0]["zoom"] > 1 and visitor.read("graph", "panel === window.first")
    assert views == [visitor.read("graph", "panel.view"), visitor.read("loss", "panel.plot.layout.xaxis.range")]

    visitor.press("Full speed", "radio")
    visitor.press("Resume")
    visitor.go("Matrices")
    visitor.painted("matrix")
    visitor.go("Train")
    visitor.painted("status", "finished")
    expect(visitor.page.get_by_role("button", name="Train again")).to_be_visible()
    alone = gnnviz.train(karate, "gcn")
    expect(visitor.tile("Device")).to_have_text(alone.device)
    visitor.painted("loss", 200)
    assert visitor.read("loss", "[...panel.plot.data[0].y].reverse()") == pytest.approx(
        alone.history.train_loss.tolist()
    )


def test_a_failed_run_explains_itself_and_the_next_one_works(visitor, server):
    visitor.open("train")
    visitor.press("GAT", "radio")
    expect(visitor.tile("Epoch")).to_have_text("0 / 500")
    change_setting(visitor, "Learning rate", 300)
    change_setting(visitor, "Epochs", 120)
    expect(visitor.tile("Epoch")).to_have_text("0 / 120")
    visitor.press("Start")
    expect(visitor.panel("status")).to_contain_text("the loss blew up")
    visitor.until("loss", "panel.plot.data[0].y.length > 0")

    change_setting(visitor, "Learning rate", 0.01)
    visitor.press("Start")
    visitor.until("loss", "Number(panel.element.dataset.painted) > 12")
    for worker in server.workers():
        worker.kill()
    expect(visitor.panel("status")).to_contain_text("A worker was lost")
    visitor.press("Stop")
    expect(visitor.panel("status")).to_contain_text("Stopped. Showing epoch")
    expect(visitor.tile("Test accuracy")).to_have_text(re.compile(r"\d%"))


def test_the_layer_slider_and_play_button(visitor):
    visitor.open("smoothing")
    visitor.painted("graph", 1)
    spread = "Math.max(...panel.props.xy) - Math.min(...panel.props.xy)"
    colours, before = visitor.pixels("graph"), visitor.read("embedding", spread)
    visitor.page.get_by_role("slider", name="Layer", exact=True).fill("28")
    visitor.painted("graph", 28)
    visitor.press("Play")
    visitor.painted("embedding", 32)
    assert visitor.pixels("graph") != colours and visitor.read("embedding", spread) < before / 10


def test_eigenvalues_filters_and_the_shared_selection(visitor):
    visitor.open("spectrum")
    expect(visitor.panel("timeline")).to_contain_text("λ = 0.132272")
    visitor.panel("values").locator(".point").last.hover(force=True)
    visitor.until("values", "panel.pointed === 33")
    visitor.page.mouse.down(), visitor.page.mouse.up()
    expect(visitor.panel("timeline")).to_contain_text("λ = 1.71461")
    visitor.page.mouse.click(*place_of(visitor, "graph", 16))
    visitor.press("Filter", "radio")
    visitor.choose("Signal", "Impulse at a node")
    visitor.until("before", "panel.props.details[0].values[16] === 1")
    assert 0 < visitor.read("after", "panel.props.details[0].values[5]") < 1


def test_an_upload_stays_text_and_survives_a_bad_one(visitor):
    def upload(name, text):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        visitor.page.locator("input[type=file]").first.set_input_files(file)

    hostile = "<b id=x>**b**</b>"
    visitor.open()
    upload("<i>mine.csv", f"source,target\n{hostile},007\n007,北京\n北京,$x$\n$x$,{hostile}")
    expect(visitor.tile("Directed edges")).to_have_text("4")
    visitor.choose("Direction", "Undirected")
    expect(visitor.tile("Edges")).to_have_text("4")
    visitor.page.mouse.move(*place_of(visitor, "graph", 0))
    expect(visitor.panel("graph").locator(".tooltip strong")).to_have_text(hostile)
    upload("bad.csv", f"source,target,weight\na,b,{hostile}")
    expect(visitor.page.locator(".notice")).to_contain_text(f"Line 2: the weight “{hostile}”")
    visitor.go("Attention")
    expect(visitor.panel("node")).to_contain_text(hostile)
    visitor.until("node", "panel.plot?.data")
    assert visitor.page.locator("#x").count() == 0


def test_offline_a_benchmark_says_where_its_files_go(visitor):
    visitor.open("matrices", graph="Cornell")
    expect(visitor.page.locator(".notice")).to_contain_text(re.compile(r"put them in .*cornell.raw"))
    visitor.choose("Graph", "Star")
    visitor.until("matrix", "panel.props.names.length === 9")


def test_visitors_share_nothing(visitor, browser, server):
    visitor.open("train")
    visitor.press("Step")
    visitor.painted("graph", 1)
    other = Visitor(browser, server)
    other.open("train")
    other.painted("status", "ready")
    expect(other.tile("Epoch")).to_have_text("0 / 200")
    assert other.page.request.get(f"{server.url}/gnnviz/feed/guess?frame=0&seen={{}}").status == 404
    other.page.close()


@pytest.mark.parametrize("graph", ["Star", "Les Misérables", "Grid", "Block model"])
def test_names_never_cover_the_first_cell_of_a_matrix(visitor, graph):
    visitor.open("matrices", graph=graph, matrix="D")
    visitor.until("matrix", "panel.frame")
    corner = "panel.frame.left + panel.frame.cell / 5, panel.frame.top + panel.frame.cell / 5"
    red, _, blue, _ = visitor.read(
        "matrix", f"[...panel.layers[0].getContext('2d').getImageData({corner}, 2, 2).data].slice(-4)"
    )
    assert red > blue + 40  # the orange of a positive entry
