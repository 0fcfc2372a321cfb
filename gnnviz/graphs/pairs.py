"""Pairs of small graphs that are hard to tell apart, and two graphs in one drawing."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.graphs.layout import layout
from gnnviz.graphs.statistics import components

Edges = list[tuple[int, int]]


class Pair(NamedTuple):
    title: str
    about: str
    first: Graph
    second: Graph


def _graph(title: str, points: ArrayLike, edges: Edges, classes: str = "") -> Graph:
    """`points` are complex numbers, and `classes` has a letter a node."""
    points = np.asarray(points, complex)
    labels = Labels.encode(list(classes)) if classes else None
    positions = np.column_stack([points.real, points.imag])
    return Graph.from_edges(len(points), edges, title=title, positions=positions, labels=labels)


def _circle(count: int, turn: float = 0.25) -> np.ndarray:
    return np.exp(2j * np.pi * (turn + np.arange(count) / count))


def _ring(nodes: Iterable[int]) -> Edges:
    return list(nx.utils.pairwise(nodes, cyclic=True))


def _chain(title: str, branch_at: int) -> Graph:
    points = np.arange(8) + 0.7j * (np.arange(8) % 2 == branch_at % 2)
    return _graph(title, [*points, points[branch_at] + 1.2j], [*nx.utils.pairwise(range(8)), (branch_at, 8)])


def _squares(title: str, turn: float, shifts: tuple[int, ...]) -> Graph:
    spokes = [(node, 4 + (node + shift) % 4) for node in range(4) for shift in shifts]
    points = [*_circle(4, 1 / 8), *0.42 * _circle(4, 1 / 8 + turn)]
    return _graph(title, points, _ring(range(4)) + _ring(range(4, 8)) + spokes, "AAAABBBB")


_RING_OF_TWOS = _graph("Ring of twos", _circle(8, 1 / 16), _ring(range(8)), "AABBAABB")
_PETERSEN = list(nx.petersen_graph().edges)
PAIRS = {
    "chains": Pair(
        "Branched chains",
        "Both have the same degrees, so one round cannot notice where the branch is.",
        _chain("Branch at the third node", 2),
        _chain("Branch at the fourth node", 3),
    ),
    "star": Pair(
        "Star and path",
        "Every node starts alike, so only counting neighbours can reveal the hub.",
        _graph("Star", [0, *_circle(4, 1 / 8)], [(0, leaf) for leaf in range(1, 5)]),
        _graph("Path", np.arange(5) + 1j * (np.arange(5) % 2), list(nx.utils.pairwise(range(5)))),
    ),
    "doubled": Pair(
        "Same mix, twice as many",
        "A node has one neighbour of each class in the ring, and two of each in the other graph.",
        _RING_OF_TWOS,
        _squares("Twisted squares", 1 / 8, (0, 3)),
    ),
    "mix": Pair(
        "Same classes, another mix",
        "Every node touches both classes, but one to one in the ring, and two to one in the cube.",
        _RING_OF_TWOS,
        _squares("Cube", 0, (0,)),
    ),
    "rings": Pair(
        "Hexagon and two triangles",
        "Every node has two neighbours, which have two neighbours, and so on.",
        _graph("Hexagon", _circle(6), _ring(range(6))),
        _graph(
            "Two triangles",
            [*_circle(3) - 1.1 - 0.25j, *1.1 + 0.25j - _circle(3)],
            _ring(range(3)) + _ring(range(3, 6)),
        ),
    ),
    "molecules": Pair(
        "Two molecules",
        "The carbon skeletons of two different molecules with the formula C₁₀H₁₈.",
        _graph(
            "Decalin",
            [*_circle(6, 1 / 12) - 0.866, *(_circle(6, -1 / 4) + 0.866)[:4]],
            [*_ring(range(6)), *nx.utils.pairwise([5, 6, 7, 8, 9, 0])],
        ),
        _graph(
            "Bicyclopentyl",
            [*_circle(5, 0) - 1.6, *_circle(5, 1 / 2) + 1.6],
            [*_ring(range(5)), *_ring(range(5, 10)), (0, 5)],
        ),
    ),
    "petersen": Pair(
        "Two pictures",
        "They look unlike each other, but only the edges count.",
        _graph("Star in a pentagon", [*_circle(5), *0.5 * _circle(5)], _PETERSEN),
        _graph("Hub in a ring", np.array([*_circle(9), 0])[[9, 0, 1, 2, 3, 6, 8, 5, 7, 4]], _PETERSEN),
    ),
}


def side_by_side(first: Graph, second: Graph) -> Graph:
    """One graph that `sides` takes apart again."""
    boxes = [layout(graph) - layout(graph).mean(axis=0) for graph in (first, second)]
    placed = [box / (abs(box).max() or 1) + (shift, 0) for box, shift in zip(boxes, (-1.6, 1.6), strict=True)]
    labels = None
    if first.labels and second.labels:
        words = np.concatenate([first.labels.words(), second.labels.words()]).astype(str)
        labels = Labels.encode(words, words != "")
    adjacency = sp.block_diag([first.undirected.adjacency, second.undirected.adjacency], format="csr")
    return Graph(adjacency, tuple(map(str, range(adjacency.shape[0]))), labels=labels, positions=np.vstack(placed))


def sides(graph: Graph) -> tuple[Graph, Graph]:
    """What lies left and right of the widest gap between pieces. Each side may have several pieces."""
    points = layout(graph)
    pieces = sorted(components(graph), key=lambda piece: points[piece, 0].mean())
    if len(pieces) < 2:
        raise InputError("Draw two graphs side by side, with no edge between them.")
    left_ends = np.maximum.accumulate([points[piece, 0].max() for piece in pieces])
    right_starts = np.minimum.accumulate([points[piece, 0].min() for piece in pieces[::-1]])[::-1]
    cut = 1 + int(np.argmax(right_starts[1:] - left_ends[:-1]))

    def side(title: str, chosen: list[np.ndarray]) -> Graph:
        nodes = np.sort(np.concatenate(chosen))
        return replace(graph.subgraph(nodes), title=title, positions=points[nodes])

    return side("Left side", pieces[:cut]), side("Right side", pieces[cut:])
