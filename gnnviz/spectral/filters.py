"""A filter is a function g(λ) on the eigenvalues of L_sym, which lie in [0, 2]."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from scipy.special import expit

from gnnviz.errors import InputError
from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.spectral.chebyshev import Response, partial_sums, series
from gnnviz.spectral.matrices import matrix, with_loops

DRAWN_POINTS = 41


class Filter(NamedTuple):
    """`gain` takes λ, then a value for each knob. A `renormalised` filter acts on I − P in place of L_sym."""

    title: str
    about: str
    formula: str
    knobs: tuple[Knob, ...]
    gain: Callable[..., np.ndarray]
    renormalised: bool = False

    def response(self, *settings: float) -> Response:
        """With the knobs' defaults if there are no `settings`."""
        return lambda frequency: self.gain(frequency, *settings or [knob.default for knob in self.knobs])


def _low_pass(frequency: np.ndarray, cutoff: float) -> np.ndarray:
    return expit(16 * (cutoff - frequency))


def _truncated_low_pass(frequency: np.ndarray, order: int, cutoff: float) -> np.ndarray:
    return series(lambda at: _low_pass(at, cutoff)).cutdeg(int(order))(frequency)


_CUTOFF = Knob("Cut-off c", 0.0, 0.5, 2.0)
FILTERS = {
    "low": Filter(
        "Low pass (heat)",
        "Heat spreads along the edges for a time t. Fine detail dies first.",
        r"g(\lambda) = e^{-t\lambda}",
        (Knob("Time t", 0.0, 3.0, 20.0),),
        lambda frequency, time: np.exp(-time * frequency),
    ),
    "cutoff": Filter(
        "Low pass (cut-off)",
        "Frequencies below the cut-off pass, and those above it are removed.",
        r"g(\lambda) = \frac{1}{1 + e^{16(\lambda - c)}}",
        (_CUTOFF,),
        _low_pass,
    ),
    "high": Filter(
        "High pass",
        "What heat would remove: how each node differs from its surroundings.",
        r"g(\lambda) = 1 - e^{-t\lambda}",
        (Knob("Time t", 0.0, 1.0, 20.0),),
        lambda frequency, time: 1 - np.exp(-time * frequency),
    ),
    "band": Filter(
        "Band pass",
        "Only patterns of about one size get through.",
        r"g(\lambda) = e^{-25(\lambda - c)^2}",
        (Knob("Centre c", 0.0, 0.5, 2.0),),
        lambda frequency, centre: np.exp(-25 * (frequency - centre) ** 2),
    ),
    "pagerank": Filter(
        "Personalised PageRank",
        "A walk that restarts with probability α, in APPNP's symmetric form. No frequency is lost entirely.",
        r"g(\lambda) = \frac{\alpha}{\alpha + (1 - \alpha)\lambda}",
        (Knob("Restart α", 0.02, 0.15, 1.0),),
        lambda frequency, restart: restart / (restart + (1 - restart) * frequency),
    ),
    "polynomial": Filter(
        "Polynomial in L",
        "The weight θₖ multiplies Lᵏ, which looks k hops away.",
        r"g(\lambda) = \sum_{k=0}^{4} \theta_k \lambda^k",
        tuple(Knob(f"θ{k}", -4.0, weight, 4.0) for k, weight in zip("₀₁₂₃₄", (1.0, -1.0, 0.25, 0.0, 0.0), strict=True)),
        lambda frequency, *weights: np.polynomial.polynomial.polyval(frequency, weights),
    ),
    "chebyshev": Filter(
        "Chebyshev of order K",
        "The cut-off filter, as well as K hops can make it.",
        r"g(\lambda) = \sum_{k=0}^{K} \theta_k T_k(\lambda - 1)",
        (Knob("Order K", 0, 5, 30), _CUTOFF),
        _truncated_low_pass,
    ),
    "gcn": Filter(
        "GCN, by depth",
        "k layers multiply by Pᵏ. Depth leaves only the lowest frequencies: that is over-smoothing.",
        r"g(\tilde\lambda) = (1 - \tilde\lambda)^k",
        (Knob("Layers k", 0, 2, 64),),
        lambda frequency, depth: (1 - frequency) ** depth,
        renormalised=True,
    ),
    "average": Filter(
        "Neighbour averaging",
        "A GCN without self-loops. Frequencies near 2 flip sign at every step and hardly fade.",
        r"g(\lambda) = (1 - \lambda)^k",
        (Knob("Steps k", 0, 2, 32),),
        lambda frequency, steps: (1 - frequency) ** steps,
    ),
}


def drawn_response(gains: Sequence[float]) -> Response:
    """A smooth curve along gains that are evenly spaced over [0, 2]. Corners would need a far longer series."""
    spacing, margin = 2 / (len(gains) - 1), 8
    centres = spacing * np.arange(-margin, len(gains) + margin)
    padded = np.pad(np.asarray(gains, float), margin, "reflect", reflect_type="odd")

    def response(frequency: np.ndarray) -> np.ndarray:
        weights = np.exp(-0.5 * ((frequency[..., None] - centres) / spacing) ** 2)
        return weights @ padded / weights.sum(axis=-1)

    return response


@lru_cache(maxsize=8)
def laplacian_of(graph: Graph) -> sp.csr_array:
    return matrix(graph.undirected, "L_sym")


@lru_cache(maxsize=4)
def renormalised(graph: Graph, loop: float = 1.0) -> Graph:
    """With self-loops of this weight. For a weight of 1, its L_sym is I − P."""
    adjacency = graph.undirected.adjacency
    return replace(graph.undirected, adjacency=with_loops(adjacency, loop), features=None, records=None)


def apply_filter(graph: Graph, response: Response, signal: ArrayLike) -> np.ndarray:
    """U g(Λ) Uᵀ x on L_sym, by a Chebyshev series that needs no eigenvectors. `signal` has a row for each node.

    A smooth g is exact to rounding. One with a jump or a corner is approximated at order 160.

    >>> import gnnviz
    >>> apply_filter(gnnviz.load("cycle", nodes=4), lambda f: 1 - f, [1, 0, 0, 0]).round(9) + 0
    array([0. , 0.5, 0. , 0.5])
    """
    require_graph(graph)
    try:
        values = np.asarray(signal, float)
    except TypeError, ValueError:
        raise InputError("The signal must be an array of numbers.") from None
    if values.ndim not in (1, 2) or len(values) != graph.num_nodes or not np.isfinite(values).all():
        raise InputError(
            f"The signal must have a finite number, or a row of them, for each of {graph.num_nodes:,} nodes."
        )
    if not callable(response) or not np.isfinite(response(np.linspace(0, 2, 201))).all():
        raise InputError("The response must be a function that gives a finite gain for each λ from 0 to 2.")
    return deque(partial_sums(laplacian_of(graph), series(response), values), maxlen=1)[0]


def roughness(graph: Graph, signal: np.ndarray) -> float | None:
    """xᵀ L_sym x / xᵀx: the signal's mean frequency. Undefined for the zero signal."""
    power = float(signal @ signal)
    return max(0.0, float(signal @ (laplacian_of(graph) @ signal)) / power) if power else None
