"""What every step of the derivation has: its inputs, the graph's frequencies, and the picture of a filter."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import hops_from
from gnnviz.spectral.chebyshev import Response
from gnnviz.spectral.density import Density, counted, estimated_density, largest_eigenvalue
from gnnviz.spectral.derivation import Fit, fit
from gnnviz.spectral.filters import apply_filter, drawn_response, laplacian_of
from gnnviz.spectral.signals import impulse
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import figure, line, points
from gnnviz.ui.spectral.common import EXACT_AT_ONCE, FREQUENCIES, frequency_axis, gain_axis, support_props
from gnnviz.ui.spectral.responses import DRAWING, DRAWING_AXIS, GAINS

STEP, ORDER, LOOP = "derivation:step", "derivation:order", "derivation:loop"
THETA_0, THETA_1, THETA = "derivation:theta0", "derivation:theta1", "derivation:theta"
KNOBS = {
    ORDER: Knob("Order K", 0, 2, 12),
    THETA_0: Knob("θ₀", -1.0, 0.6, 1.0),
    THETA_1: Knob("θ₁", -1.0, -0.3, 1.0),
    THETA: Knob("θ", -1.0, 1.0, 1.0),
    LOOP: Knob("Self-loop weight γ", 0.0, 1.0, 2.0),
}
MOST_DOTS = 300


class Frequencies(NamedTuple):
    density: Density
    largest: float

    def top(self) -> str:
        return f"{'about ' * (not self.density.exact)}{self.largest:.3g}"


@lru_cache(maxsize=8)
def frequencies_of(graph: Graph) -> Frequencies:
    laplacian = laplacian_of(graph)
    if graph.num_nodes > EXACT_AT_ONCE:
        return Frequencies(estimated_density(laplacian), largest_eigenvalue(laplacian))
    values = np.linalg.eigvalsh(laplacian.toarray()).clip(0, 2)
    return Frequencies(counted(values), float(values[-1].round(12)))


class Scene(NamedTuple):
    graph: Graph
    node: int
    inputs: dict[str, Any]

    def fitted(self) -> Fit:
        return fit(drawn_response(self.inputs[GAINS]), int(self.inputs[ORDER]), frequencies_of(self.graph).largest)

    def shown(self, response: Response, weights: int, text: Props, on: Graph | None = None) -> dict[str, Props]:
        """The impulse that this filter makes, its response over the eigenvalues, and the words."""
        on, drawable = on or self.graph, self.inputs[STEP] <= 3
        output = apply_filter(on, response, impulse(on, self.node))
        hops = int(hops_from(self.graph, self.node)[output != 0].max(initial=0))
        reach = f"{hops} hop{'s' * (hops != 1)} and {np.count_nonzero(output):,} of {on.num_nodes:,} nodes"
        text = text | {"verdict": f"{weights:,} weight{'s' * (weights != 1)} · reaches {reach}"}
        note = f"It starts at node {on.names[self.node]}. Click another to move it."
        gain, density = response(FREQUENCIES), frequencies_of(on).density
        traces = [line("Response", FREQUENCIES, gain, ORANGE)]
        if self.inputs[STEP] in (2, 3):
            traces.insert(0, line("Free filter", FREQUENCIES, drawn_response(self.inputs[GAINS])(FREQUENCIES), GREY))
        if density.exact and len(density.mass) <= MOST_DOTS:
            traces.append(points("Eigenvalues", density.frequencies, response(density.frequencies), BLUE, 5))
        curve = figure(traces, frequency_axis(), DRAWING_AXIS if drawable else gain_axis(gain), "response")
        about = "Drag to redraw the free filter." if drawable else "The gain at each frequency."
        return {
            "graph": support_props(output) | {"title": "An impulse, filtered", "note": note, "strokes": None},
            "working": text,
            "response": curve | {"title": "Response", "note": about, "draws": None} | (DRAWING if drawable else {}),
        }
