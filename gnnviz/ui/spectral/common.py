"""What the Spectrum page's views share: decompositions off the page's thread, and signals on the graph."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.spectral.estimates import Estimate, estimates
from gnnviz.spectral.filters import roughness
from gnnviz.spectral.spectra import LARGEST_FULL, spectrum
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.figures import axis
from gnnviz.ui.improving import Improving
from gnnviz.ui.progress import progress_part

EXTREME_SHOWN = 32
# Nodes. Views with sliders must not wait for a decomposition, so beyond this they estimate.
EXACT_AT_ONCE = 1000
WAITING = "Computing the eigenvalues…"
FREQUENCIES = np.linspace(0, 2, 201)


def pairs_shown(graph: Graph) -> int:
    return graph.num_nodes if graph.num_nodes <= LARGEST_FULL else EXTREME_SHOWN


@lru_cache(maxsize=4)
def decomposition(graph: Graph, kind: str, highest: bool) -> Improving[Estimate]:
    """An exact one has no error."""

    def exactly() -> Iterator[Estimate]:
        count = None if graph.num_nodes <= LARGEST_FULL else EXTREME_SHOWN
        yield Estimate(spectrum(graph, kind, k=count, highest=highest), 0.0, 1.0)

    return Improving(estimates(graph, kind, EXTREME_SHOWN, highest) if is_estimated(graph) else exactly())


def is_estimated(graph: Graph) -> bool:
    return is_large(graph) and graph.num_nodes > LARGEST_FULL


def estimating(graph: Graph, progress: float) -> dict[str, Part]:
    """Parts of a feed that show how far an estimate has come."""
    return (
        {"progress": progress_part("Improving the estimate" * (progress < 1), progress)} if is_estimated(graph) else {}
    )


def bound(error: float) -> str:
    """Never rounded down."""
    return f"{1.05 * error:.2g}"


def error_text(error: float) -> str:
    return f"Estimates: each is within {bound(error)} of an eigenvalue. " * bool(error)


def stage(graph: Graph, title: str, note: str = "") -> Props:
    """The graph, ready for a signal that may be zero on most of it."""
    return panels.network(graph, title, note) | {"kind": "spotlight"}


def telling_hops(graph: Graph) -> int:
    """A reach that shows as a patch on this graph: neither a speck nor the whole."""
    return 2 if graph.num_nodes <= EXACT_AT_ONCE or is_large(graph) else 4


def frequency_axis(title: str = "Frequency λ") -> Props:
    return axis(title, range=[-0.04, 2.04], hoverformat=".3f")


def gain_axis(*gains: np.ndarray) -> Props:
    """It holds 0 and 1 and grows in steps, so that it stays still under a slider."""
    low, high = min(0, *(gain.min() for gain in gains)), max(1, *(gain.max() for gain in gains))
    low, high = np.floor(2 * low + 0.2) / 2, np.ceil(2 * high - 0.2) / 2
    return axis("Gain", range=[low - 0.12 * (high - low), high + 0.12 * (high - low)], zeroline=True)


def signal_props(graph: Graph, values: np.ndarray, reference: np.ndarray | None = None) -> Props:
    """Colours, and the mean frequency. What is only rounding error beside `reference` is drawn as 0."""
    if reference is not None and abs(values).max() < 1e-10 * abs(reference).max():
        values = np.zeros(len(values))
    mean = roughness(graph, values)
    note = "Zero everywhere." if mean is None else f"Mean frequency {mean:.3f}: lower is smoother."
    return panels.by_value(values, "Value") | {"note": note, "faint": is_faint(values)}


def is_faint(values: np.ndarray) -> np.ndarray:
    return abs(values) <= 0.01 * colours.signed_reach(values)[0]


def support_props(values: np.ndarray) -> Props:
    """Grey is exactly 0, and everything else has a colour, however small it is."""
    largest = abs(values).max() or 1
    shades = colours.diverging(np.sign(values) * (0.3 + 0.7 * np.sqrt(abs(values) / largest)))
    legend = [
        {"label": label, "colour": colours.DIVERGING[place]}
        for label, place in (("Negative", 1), ("Exactly 0", 2), ("Positive", 3))
    ]
    return {"colours": shades, "legend": legend, "details": [panels.detail("Value", values)], "faint": values == 0}
