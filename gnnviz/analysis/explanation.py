"""An explanation of one prediction. Plain data, so that the app reads it without torch."""

from typing import NamedTuple

import numpy as np

from gnnviz.models.design import Design

METHODS = {"gnnexplainer": "GNNExplainer", "attention": "AttentionExplainer", "occlusion": "Cut one at a time"}
MOST_RANKED = 12  # edges, for which fidelity is measured
EVERY_NODE = -1
# An edge as (source, target), and a feature's new value as (node or EVERY_NODE, column, value).
Cuts = tuple[tuple[int, int], ...]
Changes = tuple[tuple[int, int, float], ...]


class Explanation(NamedTuple):
    """`edges` are those along which a message can reach the prediction, the most important first.

    The last three give the predicted class's probability for k from 0: `without` the first k edges, with `only` them,
    and without k taken `at_random`. The edges are really cut, so what is left is normalised afresh.
    """

    edges: np.ndarray
    importance: np.ndarray
    features: np.ndarray
    probabilities: np.ndarray
    without: np.ndarray
    only: np.ndarray
    at_random: np.ndarray

    def fidelity(self, size: int) -> tuple[float, float]:
        """The probability lost without the first `size` edges, which should be high, and with them alone: low."""
        size = min(size, len(self.without) - 1)
        return float(self.without[0] - self.without[size]), float(self.without[0] - self.only[size])


def offered_methods(design: Design) -> list[str]:
    """PyG's masks scale each message, which needs layers that pass all of them along one list of edges."""
    if (
        design.entry.pools
        or design.entry.make
        or design.model in ("rgcn", "graph-lstm")
        or design.aggregation == "lstm"
    ):
        return ["occlusion"]
    return [method for method in METHODS if method != "attention" or design.entry.attends]
