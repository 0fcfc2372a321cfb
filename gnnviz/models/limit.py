"""Where repeated aggregation ends up, and the Laplacian that measures how far a state still is from there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackError, aslinearoperator, eigsh

from gnnviz.graphs.graph import Graph
from gnnviz.models.undefined import Undefined
from gnnviz.spectral.matrices import degrees, incidence, with_loops

LAPLACIANS = {"symmetric": "I − P", "mean": "D − A", "sum": "I − (A + I) / ρ", "spectral": "L_sym"}
_BY_ROOT_DEGREE = ("symmetric", "spectral")
_DENSE_UP_TO = 400


@dataclass(frozen=True, eq=False)
class Limit:
    """On each component, rows end up proportional to `profile`.

    The Dirichlet energy of a state X is ‖`gradient` X‖². The aggregation is symmetric once nodes are weighed by `mass`.
    `unmatched` says why energy and distance do not describe the layers in question.
    """

    aggregation: str
    gradient: sp.csr_array
    profile: np.ndarray
    mass: np.ndarray
    component: np.ndarray
    unmatched: Undefined | None = None

    @classmethod
    def of(cls, graph: Graph, aggregation: str, *, weighted: bool = True, self_loops: bool = True) -> Limit:
        """For `sum`, ρ is the largest eigenvalue of A + I on the node's component."""
        adjacency = graph.undirected.adjacency
        adjacency = adjacency if weighted else (adjacency != 0).astype(float)
        looped = self_loops and aggregation != "spectral"
        degree, ones = degrees(with_loops(adjacency) if looped else adjacency), np.ones(graph.num_nodes)
        degree[degree == 0] = 1
        _, component = connected_components(adjacency)
        if aggregation in _BY_ROOT_DEGREE:
            return cls(aggregation, incidence(adjacency, np.sqrt(degree)), np.sqrt(degree), ones, component)
        if aggregation == "mean":
            return cls(aggregation, incidence(adjacency, ones), ones, degree, component)
        perron, radius = ones.copy(), ones.copy()
        for index in np.flatnonzero(np.bincount(component) > 1):
            nodes = np.flatnonzero(component == index)
            value, vector = eigsh(adjacency[nodes][:, nodes], 1, which="LA", v0=np.ones(len(nodes)))
            perron[nodes], radius[nodes] = np.maximum(abs(vector[:, 0]), 1e-100), value[0] + 1
        root = sp.diags_array(perron / np.sqrt(radius))
        return cls(aggregation, incidence(root @ adjacency @ root, perron), perron, ones, component)

    @property
    def divisor(self) -> np.ndarray:
        """Rows divided by this collapse to a point. A sum's profile can be too near 0 to divide by."""
        return (self.profile if self.aggregation in _BY_ROOT_DEGREE else np.ones(len(self.profile)))[:, None]

    @cached_property
    def _collapsed(self) -> sp.csr_array:
        """A column a component: the basis of the collapsed states, orthonormal under `mass`."""
        length = np.sqrt(np.bincount(self.component, self.mass * self.profile**2))
        return sp.csr_array((self.profile / length[self.component], (np.arange(len(self.mass)), self.component)))

    @cached_property
    def _projecting(self) -> sp.csr_array:
        return sp.csr_array(self._collapsed.T.multiply(self.mass))

    def departures(self, state: np.ndarray) -> np.ndarray:
        """How far each row lies from the nearest collapsed state."""
        rest = self._collapsed @ (self._projecting @ state)
        rest -= state
        return np.sqrt(np.einsum("ij,ij->i", rest, rest))

    def distance(self, state: np.ndarray) -> float:
        return float(np.sqrt(self.mass @ self.departures(state) ** 2))

    @cached_property
    def distance_of_ones(self) -> float:
        """What a bias of length 1 can add to a distance."""
        return self.distance(np.ones((len(self.mass), 1)))

    @cached_property
    def normalised(self) -> sp.csr_array:
        """The Laplacian as it acts on √mass · X. Its eigenvalues, the frequencies, lie in [0, 2]."""
        gradient = self.gradient @ sp.diags_array(self.mass**-0.5)
        return sp.csr_array(gradient.T @ gradient)

    @cached_property
    def rate(self) -> float:
        """λ: the most of a state's distance that one aggregation can leave."""
        step = sp.eye_array(len(self.mass)) - self.normalised
        basis = sp.diags_array(np.sqrt(self.mass)) @ self._collapsed
        if len(self.mass) <= _DENSE_UP_TO or not self.normalised.nnz:
            rest = step - basis @ basis.T
            return float(abs(np.linalg.eigvalsh(rest.toarray())).max()) if self.normalised.nnz else 0.0
        rest = aslinearoperator(step) - aslinearoperator(basis) @ aslinearoperator(basis.T)
        start = np.random.default_rng(0).normal(size=len(self.mass))
        try:
            return float(abs(eigsh(rest, 1, v0=start, ncv=48, maxiter=60, tol=1e-8)[0][0]))
        except ArpackError:
            return Undefined("this graph mixes too slowly for its rate to be computed")
