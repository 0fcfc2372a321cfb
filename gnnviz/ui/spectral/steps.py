"""The steps from a free spectral filter to the GCN layer, each with the graph's own numbers."""

from collections.abc import Callable

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.spectral.derivation import averaging
from gnnviz.spectral.filters import drawn_response, renormalised
from gnnviz.spectral.matrices import degrees
from gnnviz.spectral.signals import make_signal
from gnnviz.ui import panels
from gnnviz.ui.colours import BLUE, GREY, ORANGE
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, bars, figure, points
from gnnviz.ui.formulas import fraction, numeral, operand, root, summed, tex, working
from gnnviz.ui.spectral.common import frequency_axis
from gnnviz.ui.spectral.responses import GAINS
from gnnviz.ui.spectral.scene import LOOP, MOST_DOTS, ORDER, THETA, THETA_0, THETA_1, Scene, frequencies_of
from gnnviz.ui.strokes import strokes

MOST_TERMS = 3


def _free(scene: Scene) -> dict[str, Props]:
    text = working(
        "Start with any filter",
        [tex("y = U diag(θ_{1}, …, θ_{n}) U^{⊤} x")],
        "Write the signal in the eigenvectors U, scale each frequency by its own weight, and write it back. This is "
        "the spectral CNN.",
        "It needs every eigenvector, its weights mean nothing on another graph, and nothing keeps it local.",
    )
    return scene.shown(drawn_response(scene.inputs[GAINS]), scene.graph.num_nodes, text)


def _weights(values: np.ndarray) -> str:
    return ", ".join(numeral(value, 2) for value in values)


def _polynomial(scene: Scene) -> dict[str, Props]:
    fitted = scene.fitted()
    text = working(
        "Make it a polynomial",
        [tex("y = U (Σ_{k} θ_{k} Λ^{k}) U^{⊤} x = Σ_{k} θ_{k} L^{k} x")],
        "The eigenvectors cancel. Each product with L looks one hop further, so order K stays within K hops.",
        f"Here θ = {_weights(fitted.powers.coef)}. Raise K: the weights grow large and cancel, which is hard to learn.",
    )
    return scene.shown(fitted.chebyshev, int(scene.inputs[ORDER]) + 1, text)


def _chebyshev(scene: Scene) -> dict[str, Props]:
    fitted = scene.fitted()
    text = working(
        "Write it in Chebyshev polynomials",
        [
            tex("y = Σ_{k} θ_{k} T_{k}(L̂) x,    L̂ = 2L / λ_{max} − I"),
            tex("T_{0} = I,    T_{1} = L̂,    T_{k} = 2L̂ T_{k−1} − T_{k−2}"),
        ],
        "The same curve, in a basis that stays between −1 and 1. This is ChebNet. "
        f"On this graph λmax is {frequencies_of(scene.graph).top()}.",
        f"Now θ = {_weights(fitted.chebyshev.coef)}. Raise K: the weights stay small, and the earlier ones stay put.",
    )
    return scene.shown(fitted.chebyshev, int(scene.inputs[ORDER]) + 1, text)


def _isolated(graph: Graph) -> str:
    return "On a node without edges, L is 0 and only the first form holds." * bool(
        (degrees(graph.adjacency) == 0).any()
    )


def _first_order(scene: Scene) -> dict[str, Props]:
    own, others = scene.inputs[THETA_0], scene.inputs[THETA_1]
    text = working(
        "Stop at first order, and take λmax = 2",
        [tex("y = θ_{0} x + θ_{1} (L − I) x = θ_{0} x − θ_{1} D^{−1/2} A D^{−1/2} x")],
        f"No eigenvalue exceeds 2 (here the largest is {frequencies_of(scene.graph).top()}), so none need be computed.",
        "The response is a straight line, and the layer sees one hop. Reach now comes from stacking layers.",
        _isolated(scene.graph),
    )
    return scene.shown(lambda frequency: own + others * (frequency - 1), 2, text)


def _one_weight(scene: Scene) -> dict[str, Props]:
    weight = scene.inputs[THETA]
    text = working(
        "Tie the two weights: θ = θ₀ = −θ₁",
        [tex("y = θ (2I − L) x = θ (I + D^{−1/2} A D^{−1/2}) x")],
        "With one weight, the layer can only be a low pass.",
        f"But its gain at λ = 0 is {numeral(2 * weight)}, so ten layers multiply the smoothest signal by "
        f"{numeral((2 * weight) ** 10)}. Deep stacks blow up or die out.",
        _isolated(scene.graph),
    )
    return scene.shown(lambda frequency: weight * (2 - frequency), 1, text)


def _renormalise(scene: Scene) -> dict[str, Props]:
    looped = renormalised(scene.graph, float(scene.inputs[LOOP]))
    before, after = frequencies_of(scene.graph), frequencies_of(looped)
    text = working(
        "Renormalise: add the loops first",
        [tex("I + D^{−1/2} A D^{−1/2}  ⟶  P = D̃^{−1/2} Ã D̃^{−1/2},  Ã = A + γ I")],
        "This replaces the operator; the two are not equal. P's gain, 1 − λ, never exceeds 1, so stacks are stable.",
        f"GCN uses γ = 1; slide it from 0. The largest frequency goes from {before.top()} to {after.top()}, "
        f"and the lowest gain from {numeral(1 - before.largest, 2)} to {numeral(1 - after.largest, 2)}.",
    )
    props = scene.shown(lambda frequency: 1 - frequency, 1, text, looped)
    stages = (("Without loops", before.density, GREY, 1), ("With loops", after.density, BLUE, 0))
    if scene.graph.num_nodes <= MOST_DOTS:
        traces = [
            points(name, one.frequencies, np.full(len(one.mass), height), colour, 40, "line-ns")
            for name, one, colour, height in stages
        ]
        y, note = axis(range=[-0.7, 1.7], visible=False), "A tick for each eigenvalue."
    else:
        traces = [bars(name, *one.in_bands(), colour) for name, one, colour, _ in stages]
        y, note = axis("Eigenvalues"), "Eigenvalues in each band." if after.density.exact else "An estimate."
    spectra = figure(traces, frequency_axis(), y, "shrinking", hovermode="closest")
    return props | {"response": spectra | {"title": "The spectrum shrinks", "note": note, "draws": None}}


def _averaging(scene: Scene) -> dict[str, Props]:
    graph, node = scene.graph, scene.node
    signal = make_signal(graph, "noise", node).round(1) + 0
    row = averaging(graph, signal, node)
    pairs = zip(row.weights[:MOST_TERMS], signal[row.neighbours], strict=False)
    terms = summed([f"{operand(weight, 2)} · {operand(value)}" for weight, value in pairs], len(row.weights))
    text = working(
        "The same layer, seen from one node",
        [
            tex(
                "y_{i} = Σ_{j} $ x_{j},    or for many channels  H^{′} = σ(P H W)",
                fraction(tex("Ã_{ij}"), root(tex("d̃_{i} d̃_{j}"))),
            ),
            tex("y_{$} = $ = $", graph.names[node], terms, numeral(row.spatial)),
        ],
        "No spectrum is left: each node averages itself and its neighbours.",
        verdict=f"Averaging gives {numeral(row.spatial, 8)}. Filtering by 1 − λ gives {numeral(row.spectral, 8)}.",
    )
    others = row.neighbours != node
    edges = np.column_stack([row.neighbours[others], np.full(others.sum(), node)])
    picture = panels.by_value(signal, "x") | {
        "title": "A signal x",
        "faint": ~np.isin(np.arange(graph.num_nodes), row.neighbours),
        "note": f"The thicker an edge, the more it counts for node {graph.names[node]}. Click another.",
        "strokes": strokes((edges, ORANGE, 0.5 * abs(row.weights[others]) / abs(row.weights).max())),
    }
    on = scene.shown(lambda frequency: 1 - frequency, 1, text, renormalised(graph))
    return on | {"graph": picture, "working": text}


STEPS: dict[str, tuple[Callable[[Scene], dict[str, Props]], list[str]]] = {
    "Free filter": (_free, []),
    "Polynomial": (_polynomial, [ORDER]),
    "Chebyshev": (_chebyshev, [ORDER]),
    "First order": (_first_order, [THETA_0, THETA_1]),
    "One weight": (_one_weight, [THETA]),
    "Renormalise": (_renormalise, [LOOP]),
    "Neighbour averaging": (_averaging, []),
}
