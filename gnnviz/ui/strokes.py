"""Edges picked out in colour over a graph."""

import numpy as np
from numpy.typing import ArrayLike

from gnnviz.ui.colours import to_rgb
from gnnviz.ui.feeds import Props
from gnnviz.ui.panels import CROWD


def strokes(*groups: tuple[ArrayLike, str | np.ndarray, ArrayLike]) -> Props:
    """Each group is its pairs of nodes, their colour or colours, and their width or widths in radii of a node."""
    edges, shades, widths = [], [], []
    for pairs, colour, width in groups:
        edges.append(ends := np.asarray(pairs, int).reshape(-1, 2))
        shades.append(np.broadcast_to(to_rgb([colour]) if isinstance(colour, str) else colour, (len(ends), 3)))
        widths.append(np.broadcast_to(np.asarray(width, np.float32), len(ends)))
    return {"edges": np.concatenate(edges), "colours": np.concatenate(shades), "widths": np.concatenate(widths)}


def bold(nodes: int) -> float:
    """A width that is seen also when the `nodes` are many and small."""
    return 1.0 if nodes > CROWD else 0.4
