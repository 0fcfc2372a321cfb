"""A graph that is too large to draw whole: nodes keep their identity, and long work can be cancelled."""

from itertools import count

from playwright.sync_api import expect

from gnnviz.ui.keeping import LINK
from gnnviz.workspace.link import Shared, pack


def test_a_sample_is_linked_to_the_whole_graph_and_an_estimate_can_be_cancelled(visitor):
    page, settings = visitor.page, {"graph": "Large network", "large:thousands": 12}
    # The work goes on only while the board polls, so with later polls unanswered it cannot finish early.
    polls = count()
    page.route("**/gnnviz/feed/**", lambda route: next(polls) or route.continue_())
    visitor.open("spectrum", **{LINK: pack(Shared(settings))})
    visitor.press("Cancel")
    expect(page.locator(".busy")).to_contain_text("Cancelled")
    expect(visitor.panel("graph")).to_contain_text("of 12,000 nodes, a sample")
    page.unroute_all(behavior="ignoreErrors")
    visitor.press("Go on")
    expect(visitor.panel("graph")).to_contain_text("(estimate)")

    visitor.press("Filter", "radio")
    visitor.painted("after")
    absent = visitor.read(
        "before", "[...Array(12000).keys()].findLast((node) => !panel.props.scene.ids.includes(node))"
    )
    box = page.get_by_role("textbox", name="Node")
    box.fill(str(absent))
    box.press("Enter")
    for name in ("before", "after"):
        visitor.until(
            name, f"panel.props.scene.ids.includes({absent}) && panel.at.length === 2 * panel.props.scene.ids.length"
        )
    place = "panel.at.indexOf(Math.min(...panel.at.filter((_, i) => i % 2))) >> 1"  # the topmost, which stands free
    (x, y), name = visitor.read(
        "before", f"((i) => [[panel.at[2 * i], panel.at[2 * i + 1]], panel.props.scene.names[i]])({place})"
    )
    visitor.panel("before").locator("canvas").last.click(position={"x": x, "y": y})
    expect(box).to_have_value(name)

    visitor.choose("Signal", "Painted by you")
    visitor.press("Clear the signal")
    visitor.until("before", "panel.props.details[0].values.every((value) => !value) && !panel.request")
    last = visitor.read("before", "({ x: panel.at.at(-2), y: panel.at.at(-1) })")
    visitor.panel("before").locator("canvas").last.click(position=last)
    visitor.until("before", "panel.props.details[0].values.at(-1) === 1")
