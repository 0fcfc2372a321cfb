"""A node that the visitor adds by clicking its neighbours, predicted with the run's weights as they are."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import streamlit as st

from gnnviz.graphs.graph import Graph, Labels
from gnnviz.graphs.layout import layout
from gnnviz.training.newcomer import predict, with_newcomer
from gnnviz.training.run import Run
from gnnviz.training.slices import Snapshot
from gnnviz.ui import colours, panels
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.feeds import Props
from gnnviz.ui.tasks.view import View

MOST_NEIGHBOURS = 200


def chosen_neighbours(graph: Graph) -> list[int]:
    return st.session_state.setdefault(f"newcomer:{graph.key}", [])


def toggle_neighbour(graph: Graph, clicked: object) -> None:
    """A click on the new node itself, which is the last, removes it."""
    chosen = chosen_neighbours(graph)
    if type(clicked) is not int or not 0 <= clicked <= graph.num_nodes:
        return
    if clicked == graph.num_nodes:
        chosen.clear()
    elif clicked in chosen:
        chosen.remove(clicked)
    elif len(chosen) < MOST_NEIGHBOURS:
        chosen.append(clicked)


def newcomer_view(run: Run) -> View:
    graph, chosen = run.graph, np.array(chosen_neighbours(run.graph), int)
    assert graph.labels
    classes, xy = graph.labels.classes, layout(graph)
    panel = _panel(graph) | {"chosen": chosen, "xy": np.vstack([xy, _place(xy, chosen)]).astype(np.float32)}

    def on(snapshot: Snapshot) -> dict[str, Props]:
        predicted, note = snapshot.predictions.argmax(axis=1), "Click the nodes that a new node should be joined to."
        answer, label = -1, ""
        if len(chosen):
            shares = predict(run, [graph.names[node] for node in chosen], engine=shared_pool()).to_numpy()
            answer = int(shares.argmax())
            label = f"{classes[answer][:24]} ({shares[answer]:.0%})"
            ranked = ", ".join(f"{classes[one][:24]} ({shares[one]:.0%})" for one in np.argsort(-shares)[:3])
            features = " Its features are the mean of its neighbours'." * (run.spec.features == "given")
            note = f"With no retraining, the new node is: {ranked}.{features} Click it to remove it."
        values = np.r_[predicted, answer]
        props = {"colours": colours.class_colours(values), "details": [panels.detail("Predicted", values, classes)]}
        return {
            "newcomer": props
            | {"note": note, "label": label, "legend": colours.class_legend(Labels(predicted, classes))}
        }

    return View({"newcomer": panel}, on, seconds=1.0)


@lru_cache(maxsize=4)
def _panel(graph: Graph) -> Props:
    """The scene is the same wherever the node goes, so the visitor's zoom lasts."""
    xy, alone = layout(graph), with_newcomer(replace(graph, features=None), np.zeros(0, int))
    panel = panels.network(replace(alone, positions=np.vstack([xy, xy[0]])), "", linked=False)
    panel["scene"] |= panels.node_names(graph) | {"names": alone.names, "bounds": np.array([xy.min(0), xy.max(0)])}
    panel["scene"]["stretch"] = 1.5 if graph.positions is None else 1
    return panel | {"kind": "joining", "area": "graph", "tab": "Add a node", "colours": None, "glideMs": 200}


def _place(xy: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The roomiest of some spots around the middle of its neighbours."""
    if not len(chosen):
        return xy[0]
    turns, reach = np.linspace(0, 2 * np.pi, 16, endpoint=False), 0.09 * (np.ptp(xy, axis=0).max() or 1)
    spots = xy[chosen].mean(axis=0) + reach * np.column_stack([np.cos(turns), np.sin(turns)])
    spots = spots.clip(xy.min(axis=0), xy.max(axis=0))
    return max(spots, key=lambda spot: np.linalg.norm(xy - spot, axis=1).min())
