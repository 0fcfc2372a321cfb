"""The derivation of the GCN layer, as steps on the current graph."""

from typing import Any

from gnnviz.graphs.graph import Graph
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import chart
from gnnviz.ui.inputs import Inputs, is_whole
from gnnviz.ui.onward import train_a_gcn
from gnnviz.ui.spectral.common import stage
from gnnviz.ui.spectral.responses import drawn_choice
from gnnviz.ui.spectral.scene import KNOBS, STEP, Scene
from gnnviz.ui.spectral.steps import STEPS


def show_derivation(graph: Graph, focus: int) -> None:
    inputs = Inputs(graph)
    inputs.add(STEP, 1, lambda step: is_whole(step, len(STEPS) + 1) and step > 0)
    knobs, drawing = {name: inputs.knob(name, knob) for name, knob in KNOBS.items()}, drawn_choice(inputs)
    board = {
        "steps": {"kind": "steps", "name": STEP, "labels": list(STEPS), "last": "Train a GCN"},
        "graph": stage(graph, ""),
        "working": {"kind": "working"},
        "knobs": {"kind": "knobs"},
        "response": chart("", kind="curve"),
    }

    def describe(now: dict[str, Any]) -> dict[str, Props]:
        show, names = list(STEPS.values())[now[STEP] - 1]
        buttons = drawing.controls["buttons"] if now[STEP] == 1 else []
        readout = "" if names or buttons else "This is the layer that the Train page calls GCN."
        props = show(Scene(graph, focus, now))
        props["working"]["stamp"] = now[STEP]
        return props | {"knobs": {"knobs": [knobs[name] for name in names], "buttons": buttons, "readout": readout}}

    def feed(frame: int) -> Update:
        now = inputs.values
        return Update({"step": Part(hash(str(now)), lambda: describe(now))}, True)

    show_board(
        "derivation",
        board,
        areas=["steps steps", "graph working", "graph knobs", "graph response"],
        columns="1fr 1.15fr",
        rows="auto 236px auto 1fr",
        feed=feed,
        inputs=inputs,
        selected=focus,
        on_event=lambda _: train_a_gcn(),
    )
