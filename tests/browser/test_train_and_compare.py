"""From the guide to a comparison, as a newcomer would go."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import gnnviz
from gnnviz.diagnosis.outcomes import disagreements
from gnnviz.training.data import split_for
from gnnviz.training.newcomer import predict
from tests.browser.test_journeys import place_of


def test_the_guide_a_new_node_and_a_comparison_over_seeds(visitor, karate):
    page = visitor.page
    visitor.open("train", pace="Full speed")
    visitor.press("Guide me")
    expect(page.get_by_role("dialog")).to_contain_text("Start with APPNP")
    visitor.press("Train APPNP")
    expect(page.get_by_role("heading", name="Train APPNP")).to_be_visible()
    visitor.painted("status", "finished")

    visitor.press("All models")
    page.locator(".families").get_by_role("button", name="GraphSAGE").first.click()
    expect(visitor.tile("Epoch")).to_have_text("0 / 200")
    visitor.press("Start")
    visitor.painted("status", "finished")
    visitor.press("Add a node", "tab")
    visitor.painted("newcomer")
    for count, node in enumerate((0, 33), 1):
        page.mouse.click(*place_of(visitor, "newcomer", node))
        visitor.until("newcomer", f"panel.props.chosen.length === {count}")
    appnp, sage = ([gnnviz.train(karate, model, seed=seed) for seed in range(2)] for model in ("appnp", "sage"))
    shares = predict(sage[0], ["0", "33"])
    expect(visitor.panel("newcomer")).to_contain_text(f"{shares.idxmax()} ({shares.max():.0%})")

    page.get_by_text("Trained here (2)").click()
    visitor.press("Compare runs")
    visitor.painted("graph", "both")
    differing = disagreements(appnp[0], sage[0]).index.difference(split_for(karate, sage[0].spec).train)
    assert visitor.read("graph", "[...panel.props.stressed].flatMap((is, node) => (is ? [node] : []))") == list(
        differing
    )
    page.get_by_role("slider", name="Seeds").press("Home")
    visitor.press("Train 2 seeds of each")
    visitor.painted("second", 2)
    means = [sum(run.metrics["test_accuracy"] for run in runs) / 2 for runs in (appnp, sage)]
    expect(visitor.panel("table").locator("tbody tr").last).to_contain_text(f"{means[1]:.1%} ±")
    assert pd.read_csv(visitor.download("CSV"))["test_accuracy"].tolist() == pytest.approx(means)


def test_generated_graphs_grow_node_by_node(visitor):
    visitor.open("train", graph="Alkanes", pace="Full speed")
    visitor.press("GraphRNN", "radio")
    visitor.until("degree", "panel.props.stamp >= 8")
    visitor.press("Stop")
    visitor.painted("status", "stopped")
    visitor.until("graph", "panel.props.stamp > 0 && panel.visible.length === panel.props.births.length")
    visitor.press("Grow again")
    visitor.until("graph", "panel.turn > 0 && panel.visible.length < panel.props.births.length")
