"""The Matrices and Spectrum pages, by mouse."""

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.linalg import expm

import gnnviz

# Overlapping shapes, some past the border, by pixels.js and by the canvas itself. Gives each one's light by channel.
BOTH_WAYS = """async () => {
  const { pixelsOver } = await import("./gnnviz/static/pixels.js");
  const contexts = [0, 1].map(() => new OffscreenCanvas(60, 45).getContext("2d"));
  contexts.forEach((context) => (context.scale(1.5, 1.5), (context.globalAlpha = 0.7)));
  const [pixels, canvas] = [pixelsOver(contexts[0], 1e4), contexts[1]];
  for (let i = 0; i < 12; i++) {
    const [x, y, colour] = [3.7 * i - 1, (7.3 * i) % 31, [20 * i, 250 - 20 * i, (90 * i) % 255]];
    pixels.ink(colour, 0).dot(x, y, 2.6), pixels.square(y, x, 1.5), pixels.line(x, y, 20, 15 + i, 1.4);
    Object.assign(canvas, { fillStyle: `rgb(${colour})`, strokeStyle: `rgb(${colour})`, lineWidth: 1.4 });
    canvas.beginPath(), canvas.arc(x, y, 2.6, 0, 2 * Math.PI), canvas.fill(), canvas.fillRect(y, x, 1.5, 1.5);
    canvas.beginPath(), canvas.moveTo(x, y), canvas.lineTo(20, 15 + i), canvas.stroke();
  }
  pixels.finish();
  const light = ({ data }) => Array.from(data, (value, i) => (value * data[i | 3]) / 255);
  return contexts.map((context) => light(context.getImageData(0, 0, 60, 45)));
}"""


def on_page(visitor, panel, place):
    """`place` is JavaScript for a point within the panel's body."""
    box, (x, y) = visitor.panel(panel).locator(".panel-body").bounding_box(), visitor.read(panel, place)
    return box["x"] + x, box["y"] + y


def node(visitor, panel, index):
    return on_page(visitor, panel, f"[panel.at[{2 * index}], panel.at[{2 * index + 1}]]")


def stroke(visitor, start, end):
    mouse = visitor.page.mouse
    mouse.move(*start), mouse.down(), mouse.move(*end, steps=3), mouse.up()


def values(visitor, panel):
    return np.array(visitor.read(panel, "[...panel.props.details[0].values]"))


def test_matrices(visitor):
    visitor.open("matrices", matrix="P")
    visitor.painted("matrix"), visitor.painted("graph")
    ours, canvas = np.array(visitor.page.evaluate(BOTH_WAYS))
    assert abs(ours - canvas).sum() < 0.1 * canvas.sum()
    requests = []
    visitor.page.on("request", lambda request: "/feed/" in request.url and requests.append(request))
    cell = on_page(visitor, "matrix", "(({ left, top, cell }) => [left + 2.5 * cell, top + 0.5 * cell])(panel.frame)")
    visitor.page.mouse.move(*cell)
    assert visitor.read("graph", "panel.board.hovered") == [0, 2] and not requests
    visitor.page.mouse.click(*cell)
    expect(visitor.panel("working")).to_contain_text(f"17 · 11 = {1 / np.sqrt(17 * 11):.4g}")

    visitor.press("edge_index", "radio")
    visitor.until("matrix", "panel.props.sources?.length === 156 && panel.frame")
    visitor.page.mouse.click(*on_page(visitor, "matrix", "[66, 20]"))
    expect(visitor.panel("working")).to_contain_text("the column [0, 1]")

    visitor.press("PyG check", "radio")
    expect(visitor.panel("working")).to_contain_text("All 190 entries agree")
    visitor.press("Add up degrees")
    expect(visitor.panel("working")).to_contain_text("All 34 entries agree")


def test_spectrum(visitor, karate):
    visitor.open("spectrum", view="Cut")
    visitor.painted("graph", 0)
    for index in (16, 26):
        visitor.page.mouse.click(*node(visitor, "graph", index))
    network = nx.from_scipy_sparse_array(karate.adjacency)
    network.add_edge(16, 26)
    expect(visitor.tile("Spectral gap")).to_have_text(f"0.1323 → {nx.normalized_laplacian_spectrum(network)[1]:.4g}")
    visitor.press("Undo")
    visitor.painted("graph", 0)
    visitor.page.mouse.click(*np.mean([node(visitor, "graph", 0), node(visitor, "graph", 11)], axis=0))
    expect(visitor.tile("Spectral gap")).to_have_text("0.1323 → 0")

    visitor.page.get_by_role("radio", name="Filter").click()
    visitor.choose("Signal", "Painted by you")
    visitor.press("Clear the signal")
    visitor.until("before", "panel.props.details[0].values.every((value) => !value)")
    stroke(visitor, node(visitor, "before", 16), node(visitor, "before", 6))
    visitor.until("before", "panel.props.details[0].values[16] + panel.props.details[0].values[6] === 2")
    visitor.page.get_by_role("slider", name="Time t").fill("7")
    visitor.painted("after", 7)
    heat = expm(-7 * gnnviz.matrix(karate, "L_sym").toarray()) @ (painted := values(visitor, "before"))
    assert values(visitor, "after") == pytest.approx(heat, abs=1e-9)

    visitor.choose("Filter", "Drawn by you")
    visitor.until("response", "panel.props.draws && panel.plot.layout?.yaxis.range[0] === -1.1")
    bottom = "(({ x, y, width, height }) => [x + SHARE * width, y + height])(panel.area())"
    stroke(visitor, *(on_page(visitor, "response", bottom.replace("SHARE", share)) for share in "01"))
    visitor.until("response", "panel.props.figure.data[0].y.every((gain) => gain < -0.999)")
    assert values(visitor, "after") == pytest.approx(-painted, abs=1e-9)

    visitor.press("Derivation", "radio")
    visitor.press("Renormalise")
    expect(visitor.panel("working")).to_contain_text("from 1.71 to 1.42")
    visitor.open("spectrum", view="Filter")
    visitor.painted("after", -1)  # the drawing is a setting, and outlasts a reload

    visitor.press("Learn", "radio")
    visitor.until("response", "panel.props.title === 'Learnt response' && panel.props.figure")
    first = visitor.read("response", "String(panel.props.figure.data[0].y)")
    visitor.until("response", f"String(panel.props.figure.data[0].y) !== '{first}'")
    visitor.press("Stop")
