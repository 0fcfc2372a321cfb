"""The pages that look inside a model, in one visit."""

from playwright.sync_api import expect

import gnnviz

MIDDLE_OF_TOP_EDGE = """{
  const ends = panel.props.strokes.edges.slice(-2), box = panel.top.getBoundingClientRect();
  return [box.x, box.y].map((from, axis) => from + (panel.at[2 * ends[0] + axis] + panel.at[2 * ends[1] + axis]) / 2);
}"""


def test_arithmetic_then_explanation_then_attention(visitor):
    page, sheet = visitor.page, visitor.panel("sheet")
    visitor.open("arithmetic")
    visitor.painted("status", "finished")
    expect(sheet).to_contain_text("Equals the layer's own output")
    visitor.until("messages", "panel.body.getAnimations({ subtree: true }).length === 10")
    sheet.locator(".symbols [data-symbol=c]").first.hover()
    expect(sheet.locator(".strip.lit")).to_have_count(10)
    visitor.read("graph", "panel.board.select(8)")
    expect(page.get_by_role("combobox", name="Node")).to_have_value("8")
    visitor.read("graph", "panel.board.send('selected', undefined)")  # as when the browser forgets the board's values
    page.wait_for_timeout(300)
    visitor.choose("Node", "16")
    expect(visitor.panel("messages").locator(".packet")).to_have_count(3)
    visitor.press("Next unit")
    expect(sheet.locator(".result")).to_contain_text("for Officer")

    slider, run = page.get_by_role("slider", name="Epoch"), gnnviz.train(gnnviz.load("karate"), device="cpu")
    expect(visitor.tile("Test accuracy")).to_have_text(f"{run.metrics['test_accuracy']:.1%}")
    slider.fill("3")
    visitor.painted("sheet", 5)
    expect(visitor.tile("Validation accuracy")).to_have_text(f"{run.history.validation_accuracy[4]:.1%}")
    expect(visitor.tile("Test accuracy")).to_have_text("–")

    visitor.go("Explain")
    expect(visitor.panel("fidelity")).to_contain_text("fidelity+")
    odds = visitor.panel("odds")
    before = visitor.read("odds", "panel.props.rows[0].now")
    visitor.until("graph", "panel.at && panel.props.strokes.edges.length")
    page.mouse.click(*visitor.read("graph", MIDDLE_OF_TOP_EDGE))
    expect(odds).to_contain_text("After 1 cut")
    assert (after := visitor.read("odds", "panel.props.rows[0].now")) != before
    visitor.panel("features").get_by_role("checkbox").first.uncheck()
    expect(odds).to_contain_text("After 1 cut and 1 change")
    assert visitor.read("odds", "panel.props.rows[0].now") != after
    visitor.press("Mend all")
    visitor.press("Reset features")
    visitor.until("odds", f"panel.props.rows[0].now === {before!r}")

    visitor.go("Attention")
    visitor.painted("status", "finished")
    slider.press("Home")
    expect(visitor.panel("verdict")).to_contain_text("Epoch 0. Attention is nearly uniform")
    visitor.choose("View", "Heads")
    visitor.painted("head7", 0)
    visitor.choose("View", "Static or dynamic")
    expect(visitor.panel("verdict")).to_contain_text("GATv2 100%")
    expect(visitor.panel("gat")).to_contain_text("have 1.0 different favourites")
