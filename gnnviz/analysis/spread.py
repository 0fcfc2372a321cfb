"""How smoothing spreads over the nodes: who is alike, who collapses first, and who is within reach."""

import numpy as np
import scipy.sparse as sp

from gnnviz.analysis.smoothing import unit_rows
from gnnviz.graphs.graph import Graph

MOST_COMPARED = 100
# A node has collapsed once it stays this much nearer to the collapsed state than it began.
COLLAPSED = 0.1
NEVER = -1


def compared_nodes(graph: Graph) -> np.ndarray:
    """All nodes, or an even sample of them, ordered by class."""
    order = np.argsort(graph.labels.values, kind="stable") if graph.labels else np.arange(graph.num_nodes)
    return order[np.linspace(0, len(order) - 1, min(len(order), MOST_COMPARED)).round().astype(int)]


def similarities(rows: np.ndarray) -> np.ndarray:
    """Cosines between the rows. Those of a zero row are NaN."""
    unit = unit_rows(rows)
    unit[~unit.any(axis=1)] = np.nan
    return unit @ unit.T


class CollapseOrder:
    """Is shown each layer's distances from the collapsed state in turn."""

    def __init__(self) -> None:
        self._first: np.ndarray | None = None
        self._seen = 0

    def note(self, distances: np.ndarray) -> None:
        if self._first is None:
            self._first, self._since = distances, np.zeros(len(distances), int)
        self._seen += 1
        self._since[~(distances <= COLLAPSED * self._first + 1e-12 * self._first.max())] = self._seen

    @property
    def layers(self) -> np.ndarray:
        """For each node, the layer from which it stays collapsed, or NEVER."""
        return np.where(self._since < self._seen, self._since, NEVER)


def reach(gathering: sp.csr_array, node: int, layers: int) -> np.ndarray:
    """Each node's share in what `node` holds after so many layers of plain averaging."""
    shares, backward = np.eye(1, gathering.shape[0], node)[0], abs(gathering).T
    for _ in range(layers):
        shares = backward @ shares
        shares /= shares.sum() or 1
    return shares
