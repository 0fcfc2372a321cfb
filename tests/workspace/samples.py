"""Graphs with every part that a file must carry, and names that other programs would like to interpret."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels, Records, Split

NAMES = [
    "=1+1",
    "</script><img src=x onerror=alert(1)>",
    "**b** $x$",
    "007",
    "NA",
    "北京",
    "'=q",
    "-3",
    'a,"b"',
    "alone",
]


def hostile(directed=False, records=False):
    rng = np.random.default_rng(0)
    ends = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (5, 4), (6, 7), (7, 8), (8, 8), (0, 5)] + [(0, 1)] * records)
    weights = rng.normal(size=len(ends))
    listed = Records(ends, weights, Labels.encode(["@is", "<b>"] * 5), np.arange(10) + 1.7e9) if records else None
    return Graph.from_edges(
        NAMES,
        ends,
        weights,
        directed=directed,
        features=sp.csr_array(rng.normal(size=(10, 3)) * (rng.random((10, 3)) > 0.3)),
        feature_names=("label", "=age", "id"),
        labels=Labels(np.array([0, 1] * 4 + [-1, 0]), ("<i>x</i>", "=SUM(A1)")),
        split=Split(np.arange(4), np.array([4, 5]), np.array([6, 7, 9])),
        node_types=Labels.encode(["+u", "v"] * 5),
        records=listed,
        title="</title><script>alert(1)</script>",
    )
