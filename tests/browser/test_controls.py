"""The sidebar, the heading and the top bar, under a quick hand and the keyboard."""

import pytest
from playwright.sync_api import expect

import gnnviz
from tests.browser.harness import Visitor, serve

# All in one task of the browser's, so that Streamlit sends them as one request.
AT_ONCE = """(names) => names.forEach((name) => document.querySelector(`.controls [aria-label="${name}"]`).click())"""


def heading(visitor, title):
    return visitor.page.get_by_role("heading", name=title, exact=True)


def test_back_and_forward_turn_pages_and_restore_their_graphs(visitor):
    page, root = visitor.page, visitor.server.url
    visitor.open("matrices", graph="Grid", matrix="L")
    expect(page.get_by_role("radio", name="L", exact=True)).to_be_checked()
    visitor.go("Spectrum")
    visitor.press("Filter", "radio")
    visitor.choose("Graph", "Campus")
    expect(page).to_have_url(f"{root}/spectrum?graph=Campus&view=Filter")
    expect(page.get_by_role("link", name="Train")).to_have_attribute("href", "train?graph=Campus")
    visitor.go("Home")
    expect(page).to_have_url(f"{root}/?graph=Campus&home=1")

    page.go_back()
    expect(page).to_have_url(f"{root}/spectrum?graph=Campus&view=Filter")
    expect(page.get_by_role("radio", name="Filter")).to_be_checked()
    page.go_back()
    expect(page.get_by_role("radio", name="L", exact=True)).to_be_checked()
    visitor.until("graph", f"panel.at?.length === {2 * gnnviz.load('grid').num_nodes}")
    page.go_forward()
    expect(page.get_by_role("combobox", name="Graph", exact=True)).to_have_value("Campus")
    visitor.go("Train")
    expect(heading(visitor, "Train GCN")).to_be_visible()


def test_a_number_typed_just_before_start_is_the_one_that_trains(visitor):
    visitor.open("train", pace="Full speed")
    visitor.page.get_by_text("Settings", exact=True).click()
    epochs = visitor.page.get_by_role("spinbutton", name="Epochs")
    epochs.fill("0.5")
    epochs.press("Enter")
    expect(visitor.page.get_by_role("alert")).to_contain_text("Epochs takes a whole number from 1 to")
    expect(epochs).to_have_value("200")
    assert 0 < visitor.page.get_by_role("alert").bounding_box()["y"] - epochs.bounding_box()["y"] < 60
    epochs.fill("7")
    visitor.press("Start")
    expect(visitor.tile("Epoch")).to_have_text("7 / 7")
    expect(visitor.page.get_by_role("alert")).to_have_count(0)


def test_no_click_is_lost_and_the_keyboard_keeps_its_place(visitor):
    visitor.open("train")
    visitor.painted("graph")
    visitor.page.evaluate(AT_ONCE, ["GAT", "Slow", "GIN"])
    expect(heading(visitor, "Train GIN")).to_be_visible()
    expect(visitor.page).to_have_url(f"{visitor.server.url}/train?pace=Slow")
    visitor.page.get_by_role("radio", name="GIN").focus()
    for model in ("GAE", "MLP"):
        visitor.page.keyboard.press("ArrowRight")
        expect(heading(visitor, f"Train {model}")).to_be_visible()


def test_a_formula_has_small_indices_and_keeps_to_its_line(visitor):
    visitor.open("train", graph="Motifs")
    expect(heading(visitor, "Train GIN")).to_be_visible()
    formula = visitor.page.locator(".controls .katex-html")
    letter, index = (
        formula.get_by_text(symbol, exact=True).first.evaluate("one => parseFloat(getComputedStyle(one).fontSize)")
        for symbol in "hi"
    )
    assert index / letter == pytest.approx(0.7, abs=0.01)  # TeX's script size
    visitor.page.evaluate("document.fonts.ready")
    assert formula.bounding_box()["height"] < 2 * letter


def test_a_tab_that_outlives_its_server_repeats_no_click(browser, tmp_path):
    with serve(GNNVIZ_HOME=str(tmp_path)) as server:
        visitor = Visitor(browser, server)
        visitor.open("train")
        visitor.press("Step")
        visitor.press("Save and share")
        visitor.page.get_by_role("dialog").get_by_role("button", name="Close").click()
        expect(visitor.page.get_by_role("dialog")).to_have_count(0)
        visitor.go("Matrices")
    with serve(port=server.port, GNNVIZ_HOME=str(tmp_path)):
        expect(visitor.page.get_by_test_id("stApp")).to_have_attribute("data-test-connection-state", "CONNECTED")
        visitor.page.get_by_role("radio", name="L", exact=True).click()
        visitor.until("matrix", "panel.props.symbol === 'L'")
        expect(visitor.page.get_by_role("dialog")).to_have_count(0)
        visitor.page.close()
