"""The Weisfeiler–Lehman test on two graphs, and the weaker tests that mean and max aggregation amount to.

A round gives two nodes one colour if they had one colour and saw the same. Sum sees how many neighbours have each
colour, mean their proportions, and max only which colours occur (Xu et al., 2019). So whatever its weights, a
network of k such layers gives one output to two graphs whose colour counts agree after k rounds.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import Graph, require_graph

AGGREGATIONS = ("sum", "mean", "max")
STARTS = {"same": "One colour", "classes": "Their classes", "features": "Their features"}
MOST_NODES, MOST_EDGES, MOST_ROUNDS = 5000, 100_000, 64
MOST_MATCHED_NODES, MOST_MATCHING_STEPS = 200, 20_000


class Round(NamedTuple):
    """`colours` covers the first graph's nodes, then the second's. `counts` has a row a graph and a column a colour.

    Row c of `seen` is what a node of the new colour c saw, by earlier colour, and `parents[c]` is the colour it had.
    """

    colours: np.ndarray
    counts: np.ndarray
    parents: np.ndarray | None = None
    seen: sp.csr_array | None = None

    @property
    def differs(self) -> bool:
        return bool((self.counts[0] != self.counts[1]).any())


class Refinement(NamedTuple):
    """`rounds[0]` is the start. If `stable`, the last round changed nothing and no later one would."""

    rounds: list[Round]
    stable: bool

    @property
    def separated_at(self) -> int | None:
        """The first round after which the graphs' colour counts differ."""
        return next((number for number, one in enumerate(self.rounds) if one.differs), None)


def refine(first: Graph, second: Graph, aggregation: str = "sum", start: str = "same") -> Refinement:
    """Colour both graphs with one palette until nothing changes. Weights and directions are ignored.

    >>> from gnnviz import load
    >>> star, path = load("star", leaves=3), load("path", nodes=4)
    >>> refine(star, path).separated_at, refine(star, path, "mean").separated_at
    (1, None)
    """
    require_choice("aggregation", aggregation, AGGREGATIONS)
    require_choice("start", start, STARTS)
    links = sp.block_diag([_links(first), _links(second)], format="csr")

    def counted(colours: np.ndarray) -> np.ndarray:
        sides = np.split(colours, [first.num_nodes])
        return np.array([np.bincount(side, minlength=colours.max() + 1) for side in sides])

    colours = _numbered([*_marks(first, start), *_marks(second, start)])
    rounds = [Round(colours, counted(colours))]
    for _ in range(MOST_ROUNDS):
        seen, before = _seen(links, colours, aggregation), colours
        colours = _split(before, _numbered(list(zip(before.tolist(), _row_keys(seen), strict=True))))
        examples = np.unique(colours, return_index=True)[1]
        rounds.append(Round(colours, counted(colours), before[examples], seen[examples]))
        if colours.max() == before.max():
            return Refinement(rounds, True)
    return Refinement(rounds, False)


def _links(graph: Graph) -> sp.csr_array:
    require_graph(graph)
    if graph.num_nodes > MOST_NODES or graph.num_edges > MOST_EDGES:
        raise InputError(
            f"{graph.title} is too large to colour: the limit is {MOST_NODES:,} nodes and {MOST_EDGES:,} edges."
        )
    return (graph.undirected.adjacency != 0).astype(np.int64)


def _marks(graph: Graph, start: str) -> Sequence[Hashable]:
    """Classes match by name. A node with no class, or no features, has an empty mark."""
    if start == "classes" and graph.labels:
        return graph.labels.words().tolist()
    if start == "features" and graph.features is not None:
        features = graph.features.astype(float)
        features.eliminate_zeros()
        return _row_keys(features)
    return [b"" if start == "features" else ""] * graph.num_nodes


def _row_keys(table: sp.csr_array) -> list[bytes]:
    table.sort_indices()
    entries, ends = np.column_stack([table.indices, table.data]), table.indptr.tolist()
    return [entries[begin:end].tobytes() for begin, end in pairwise(ends)]


def _numbered(keys: Sequence[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _seen(links: sp.csr_array, colours: np.ndarray, aggregation: str) -> sp.csr_array:
    """In whole numbers, so that equal proportions are equal exactly."""
    seen = links @ sp.csr_array((np.ones_like(colours), (np.arange(len(colours)), colours)))
    if aggregation == "max":
        seen.data[:] = 1
    elif aggregation == "mean" and seen.nnz:
        lengths = np.diff(seen.indptr)
        seen.data //= np.repeat(np.gcd.reduceat(seen.data, seen.indptr[:-1][lengths > 0]), lengths[lengths > 0])
    return seen


def _split(before: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The largest part of a colour keeps it, so that a picture changes only where something was learnt."""
    _, examples, sizes = np.unique(groups, return_index=True, return_counts=True)
    ranked = np.argsort(-sizes, kind="stable")
    old, largest = np.unique(before[examples][ranked], return_index=True)
    colours = np.full(len(sizes), -1)
    colours[ranked[largest]] = old
    colours[colours < 0] = np.arange(len(old), len(sizes))
    return colours[groups]


class _BoundedMatcher(nx.isomorphism.GraphMatcher):
    steps = 0

    def syntactic_feasibility(self, node: Any, other: Any) -> bool:
        self.steps += 1
        if self.steps > MOST_MATCHING_STEPS:
            raise TimeoutError
        return self.G1.nodes[node] == self.G2.nodes[other] and super().syntactic_feasibility(node, other)


def are_isomorphic(first: Graph, second: Graph, start: str = "same") -> bool | None:
    """Whether one is the other with its nodes renamed. None if a bounded search cannot decide."""
    last = refine(first, second, "sum", start).rounds[-1]
    if last.differs:
        return False
    networks = []
    for graph, colours in zip((first, second), np.split(last.colours, 2), strict=True):
        networks.append(network := nx.Graph(graph.edges.tolist()))
        network.add_nodes_from((node, {"colour": colour}) for node, colour in enumerate(colours.tolist()))
    if sorted(map(len, nx.connected_components(networks[0]))) != sorted(map(len, nx.connected_components(networks[1]))):
        return False
    if nx.utils.graphs_equal(*networks):
        return True
    if first.num_nodes <= MOST_MATCHED_NODES:
        with suppress(TimeoutError):
            return _BoundedMatcher(*networks).is_isomorphic()
    return None
