"""A student draws a graph and follows it to a trained GCN, by the buttons that lead there."""

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.test_journeys import drag

PLACES = [(400, 330), (400, 530), (550, 430), (700, 430), (850, 330), (850, 530)]
EDGES = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)]


def matrix_shown(visitor, symbol):
    visitor.until("matrix", f"panel.props.symbol === '{symbol}' && panel.props.picks")
    rows, columns, values = visitor.read("matrix", "['rows', 'columns', 'values'].map((key) => [...panel.props[key]])")
    shown = np.zeros((6, 6))
    shown[rows, columns] = values
    return shown


def test_a_drawing_is_followed_from_its_adjacency_matrix_to_a_trained_gcn(visitor):
    page, heading = visitor.page, visitor.page.locator(".heading")
    visitor.open()
    visitor.press("Draw your own")
    visitor.painted("editor")
    expect(heading).to_contain_text("Click to add nodes")
    page.mouse.click(*PLACES[0])
    for source, target in EDGES:
        drag(visitor, PLACES[source], PLACES[target])
    expect(heading).to_contain_text("press Class")
    page.get_by_role("button", name="Class", exact=True).click()
    for name, places in (("Class A", PLACES[:3]), ("Class B", PLACES[3:])):
        visitor.press(name)
        for place in places:
            page.mouse.click(*place)

    a = nx.to_numpy_array(nx.Graph(EDGES))
    d, looped = np.diag(degree := a.sum(axis=1)), np.sqrt(np.outer(degree + 1, degree + 1))
    expected = {"A": a, "D": d, "L": d - a, "L_sym": (d - a) / np.sqrt(np.outer(degree, degree))}
    for symbol, values in (expected | {"P": (a + np.eye(6)) / looped}).items():
        visitor.press("Next: its matrices" if symbol == "A" else f"Next: {symbol} ›")
        assert matrix_shown(visitor, symbol) == pytest.approx(values)

    visitor.press("Next: derive GCN")
    for step in range(1, 7):
        visitor.painted("working", step)
        visitor.press("Next step")
    expect(visitor.panel("working")).to_contain_text("each node averages itself and its neighbours")
    visitor.press("Train a GCN")
    visitor.press("Full speed", "radio")
    expect(heading).to_contain_text("Train GCN")
    expect(visitor.tile("Test accuracy")).to_have_text("100.0%")
    assert visitor.read("graph", "panel.props.scene.names.length") == 6
