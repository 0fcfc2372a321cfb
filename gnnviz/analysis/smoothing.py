"""How far a layer's state has collapsed."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph
from gnnviz.models.undefined import Undefined

_CHUNK_CELLS = 1 << 17
_SAFE_SIZE = 1e50
ALL_ZERO = Undefined("every row is zero")


def rescaled(state: np.ndarray) -> tuple[np.ndarray, float]:
    """The state divided by a scale, so that its squares are safe to take. Only extreme states are copied.

    The scale is undefined when nothing can be measured.
    """
    largest = float(np.maximum(state.max(), -state.min()))
    if not np.isfinite(largest):
        return state, Undefined("the state has overflowed")
    if 0 < largest < np.finfo(float).tiny / np.finfo(float).eps:
        return state, Undefined("the state has underflowed")
    return (state, 1.0) if not largest or 1 / _SAFE_SIZE < largest < _SAFE_SIZE else (state / largest, largest)


def energies(state: np.ndarray, gradient: sp.csr_array, scale: float = 1.0) -> dict[str, float]:
    """Of `scale` times the state: Dirichlet energy tr(XᵀΔX), the Rayleigh quotient (that over ‖X‖²), and ‖X‖."""
    rows = max(1, _CHUNK_CELLS // state.shape[1])
    chunks = (gradient[start : start + rows] @ state for start in range(0, gradient.shape[0], rows))
    energy, size = float(sum(np.vdot(chunk, chunk) for chunk in chunks)), float(np.vdot(state, state))
    dirichlet = energy * scale * scale
    if energy and not np.finfo(float).tiny < dirichlet < np.inf:
        dirichlet = Undefined(f"it is too {'large' if scale > 1 else 'small'} for a double-precision number")
    return {"dirichlet": dirichlet, "rayleigh": energy / size if size else ALL_ZERO, "feature_norm": scale * size**0.5}


def ranks(state: np.ndarray) -> dict[str, float]:
    """Numerical rank ‖X‖² / σ₁², and effective rank exp(−Σ p log p) with p = σ / Σσ."""
    if not state.any():
        return {"numerical_rank": ALL_ZERO, "effective_rank": ALL_ZERO}
    squares = np.linalg.eigvalsh(state.T @ state if len(state) > state.shape[1] else state @ state.T)
    singular = np.sqrt(squares[squares > 1e-14 * squares[-1]])
    shares = singular / singular.sum()
    return {
        "numerical_rank": float(np.sum(singular**2) / squares[-1]),
        "effective_rank": float(np.exp(-shares @ np.log(shares))),
    }


def unit_rows(state: np.ndarray) -> np.ndarray:
    """Zero rows stay zero. A row may be far smaller than the rest, so each is scaled before it is squared."""
    largest = abs(state).max(axis=1, keepdims=True)
    unit = state / np.where(largest > 0, largest, 1)
    unit /= np.sqrt(np.maximum(np.einsum("ij,ij->i", unit, unit), 1))[:, None]
    return unit


def cosine_distances(state: np.ndarray, graph: Graph) -> dict[str, float]:
    """MAD is a node's mean cosine distance to its neighbours, averaged over nodes. Zero rows are left out.

    MADGap is the same over all the other nodes, the remote ones, minus MAD.
    """
    unit = unit_rows(state)
    present = unit.any(axis=1).astype(float)
    links = sp.diags_array(present) @ (graph.undirected.adjacency != 0) @ sp.diags_array(present)
    links = links - sp.diags_array(links.diagonal())
    near, near_count = np.einsum("ij,ij->i", unit, links @ unit), links.sum(axis=1)
    remote, remote_count = unit @ unit.sum(axis=0) - present - near, present * (present.sum() - 1) - near_count
    if not near_count.any():
        reason = Undefined("no two neighbours both have a non-zero row") if present.any() else ALL_ZERO
        return {"mad": reason, "mad_gap": reason}

    def mean_distance(similarity: np.ndarray, count: np.ndarray) -> float:
        return max(0.0, float(np.mean(1 - similarity[count > 0] / count[count > 0])))

    mad = mean_distance(near, near_count)
    gap = mean_distance(remote, remote_count) - mad if remote_count.any() else Undefined("all nodes are neighbours")
    return {"mad": mad, "mad_gap": gap}
