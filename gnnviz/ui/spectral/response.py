"""The frequency response that a spectral model has learnt, as a chart for any board."""

from gnnviz.training.slices import Snapshot
from gnnviz.ui.colours import CLASSES
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, chart, figure, line


def response_panel() -> Props:
    note = "Each curve is the filter from one input channel to one output."
    return chart("Learnt response", note, empty="Preparing…")


def response_props(snapshot: Snapshot) -> Props:
    if "response" not in snapshot.extras:
        return {"empty": "This run has no spectral filter to show."}
    frequency, *gains = snapshot.extras["response"].T
    traces = [
        line(f"Filter {place + 1}", frequency, gain, CLASSES[place % len(CLASSES)], dots=len(frequency) <= 40)
        for place, gain in enumerate(gains)
    ]
    x, y = axis("Frequency λ", hoverformat=".3f"), axis("Gain", zeroline=True)
    return figure(traces, x, y, "response") | {"stamp": snapshot.epoch, "legend": []}
