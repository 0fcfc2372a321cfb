"""One class palette and two ramps for every page. Colours are rows of 8-bit red, green and blue."""

import numpy as np

from gnnviz.graphs.graph import UNLABELLED, Labels
from gnnviz.graphs.palette import CLASSES, GREY
from gnnviz.ui.feeds import Props

BLUE, ORANGE, GREEN = CLASSES[:3]
DIVERGING = ["#14509e", "#4a9ad4", "#cfd3da", "#ee8a4a", "#b5270e"]
# For edges, which are drawn beside class colours and must not be mistaken for them.
EDGE_RAMP = ["#b3126b", "#de77ae", "#c6cad2", "#86bb5a", "#2f7d1e"]
# From low to high.
SEQUENTIAL = ["#f6d746", "#f37819", "#bc3754", "#7a2f9e", "#3d4ac4"]
LEGEND_ENTRIES = 12


def to_rgb(colours: list[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], dtype=np.uint8)


def grey(count: int) -> np.ndarray:
    return class_colours(np.full(count, UNLABELLED))


def class_colours(values: np.ndarray) -> np.ndarray:
    return to_rgb([*CLASSES, GREY])[np.where(values == UNLABELLED, -1, values % len(CLASSES))]


def class_legend(labels: Labels) -> list[Props]:
    named = enumerate(labels.classes[:LEGEND_ENTRIES])
    entries = [{"label": name[:30], "colour": CLASSES[index % len(CLASSES)]} for index, name in named]
    if len(labels.classes) > len(CLASSES):
        entries.append({"label": f"{len(labels.classes)} classes: colours repeat", "mark": "none"})
    return entries + [{"label": "No label", "colour": GREY}] * bool((labels.values == UNLABELLED).any())


def diverging(values: np.ndarray, ramp: list[str] = DIVERGING) -> np.ndarray:
    """−1 and 1 are the ends of the ramp, and 0 its grey middle."""
    stops = np.linspace(-1, 1, len(ramp))
    return np.column_stack([np.interp(values, stops, channel) for channel in to_rgb(ramp).T]).astype(np.uint8)


def ramp_legend(label: str, low: str, high: str, ramp: list[str] = DIVERGING) -> list[Props]:
    return [{"label": label, "ramp": ramp, "ends": [low, high]}]


def signed_reach(values: np.ndarray) -> tuple[float, bool]:
    """The magnitude at which colours saturate, and whether a few outliers lie beyond it."""
    sizes = abs(values)
    largest = float(sizes.max(initial=0))
    present = sizes[sizes > 1e-9 * largest]
    reach = float(np.quantile(present, 0.97)) if len(present) > 200 else largest
    return reach or 1.0, 0 < reach < largest


def coordinate_colours(points: np.ndarray) -> np.ndarray:
    """Three coordinates of about unit size as red–green, yellow–blue and lightness. The origin is grey."""
    axes = np.array([[1.0, -0.15, -0.95], [-0.55, 0.75, -0.45], [0.25, 0.25, 0.25]])
    return (145 + 90 * np.tanh(points @ axes)).astype(np.uint8)
