"""Three ways to cut one large graph into batches. A batch follows from the seed, the epoch and its place alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pymetis
import scipy.sparse as sp

from gnnviz.graphs.walks import random_walks
from gnnviz.models.sparse import by_rows, entries_of, rows_of
from gnnviz.training.spec import Spec

CLUSTERS_A_BATCH = 10
SMALLEST_CLUSTER = 4  # METIS complains aloud of parts that it cannot fill


class Sample(NamedTuple):
    """`operator` lies among the ascending `nodes`. The loss is taken at the places `targets` within them.

    `shares` weigh the targets' losses, where their plain mean would be biased.
    """

    nodes: np.ndarray
    operator: sp.csr_array
    targets: np.ndarray
    shares: np.ndarray | None = None


@dataclass
class Edges:
    """Those that batches are cut from. `operator_of` makes the layer's operator for a part of the adjacency."""

    adjacency: sp.csr_array
    operator: sp.csr_array
    operator_of: Callable[[sp.csr_array], sp.csr_array]

    @cached_property
    def own_and_others(self) -> tuple[sp.csr_array, sp.csr_array]:
        own = self.operator.indices == rows_of(self.operator)
        return _only(self.operator, own), _only(self.operator, ~own)


class Sampler(ABC):
    """An epoch has `count` batches, each made from about `size` nodes. DropEdge replaces `edges` with fewer."""

    def __init__(self, edges: Edges, train: np.ndarray, spec: Spec, size: int) -> None:
        self.edges, self.train, self.spec = edges, train, spec
        self._adjacency, self.nodes = edges.adjacency, edges.adjacency.shape[0]
        self.count = max(1, min(-(-self._divided() // size), self._divided() // 2))

    def _divided(self) -> int:
        """How many nodes an epoch's batches share out."""
        return self.nodes

    @abstractmethod
    def draw(self, epoch: int, place: int) -> Sample: ...

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.spec.seed, spawn_key=stream))

    def _dealt(self, items: int, epoch: int, place: int) -> np.ndarray:
        """This batch's part of the epoch's shuffle."""
        return self._rng(epoch).permutation(items)[place :: self.count]

    def _targets(self, nodes: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(nodes, self.train, kind="table"))

    @cached_property
    def _skeleton(self) -> sp.csr_array:
        """The edges without direction, weights and loops."""
        joined = sp.csr_array(self._adjacency != 0)
        return _only(joined := sp.csr_array(joined + joined.T), joined.indices != rows_of(joined))


class Neighbours(Sampler):
    """Hamilton et al. (2017): some training nodes, a few neighbours of each, a few of each of theirs, and so on.

    A node is expanded once, and all layers use the same edges. Those are scaled up, so each row's sum is unbiased.
    """

    def _divided(self) -> int:
        return len(self.train)

    def draw(self, epoch: int, place: int) -> Sample:
        (own, others), rng, fanout = self.edges.own_and_others, self._rng(epoch, place), self.spec.fanout
        frontier = seeds = np.sort(self.train[self._dealt(len(self.train), epoch, place)])
        reached, listed = np.zeros(self.nodes, bool), []
        reached[seeds] = True
        for _ in range(self.spec.layers * (self.spec.reach or 0)):
            counts, entries = entries_of(others, frontier)
            owner = np.repeat(np.arange(len(frontier)), counts)
            is_early = entries - others.indptr[frontier][owner] < fanout
            chosen = entries[np.argsort(owner + rng.random(len(owner)) / 2)[is_early]]
            owner, sources = owner[is_early], others.indices[chosen]
            scale = 1 if self.spec.entry.relational else np.maximum(counts / fanout, 1)[owner]
            listed.append((frontier[owner], sources, others.data[chosen] * scale))
            frontier = np.unique(sources[~reached[sources]])
            reached[frontier] = True
        nodes, local = np.flatnonzero(reached), np.cumsum(reached) - 1
        counts, entries = entries_of(own, nodes)
        listed.append((np.repeat(nodes, counts), own.indices[entries], own.data[entries]))
        rows, columns, values = map(np.concatenate, zip(*listed, strict=True))
        order, counts = np.argsort(rows, kind="stable"), np.bincount(local[rows], minlength=len(nodes))
        return Sample(nodes, by_rows(counts, local[columns[order]], len(nodes), values[order]), local[seeds])


class Clusters(Sampler):
    """Chiang et al. (2019): a few of METIS's clusters and the edges between them, normalised as a graph of its own."""

    @cached_property
    def cluster(self) -> np.ndarray:
        """Of each node, numbered without gaps."""
        parts = max(self.count, min(self.count * CLUSTERS_A_BATCH, self.nodes // SMALLEST_CLUSTER))
        if parts * SMALLEST_CLUSTER > self.nodes or not self._skeleton.nnz:
            return np.arange(self.nodes)
        whole = pymetis.zero_copy_dtype()
        joined = pymetis.CSRAdjacency(self._skeleton.indptr.astype(whole), self._skeleton.indices.astype(whole))
        found = pymetis.part_graph(parts, joined, recursive=True, options=pymetis.Options(seed=self.spec.seed % 2**31))
        return np.unique(found.vertex_part, return_inverse=True)[1]

    def draw(self, epoch: int, place: int) -> Sample:
        chosen = self._dealt(max(self.cluster.max() + 1, self.count), epoch, place)
        nodes = np.flatnonzero(np.isin(self.cluster, chosen, kind="table"))
        # Relations have no normalisation to redo, and ChebNet's is tied to the whole graph's λmax.
        if self.spec.entry.relational or self.spec.model == "cheb" or not len(nodes):
            operator = self.edges.operator[nodes][:, nodes]
        else:
            operator = self.edges.operator_of(self.edges.adjacency[nodes][:, nodes])
        return Sample(nodes, operator, self._targets(nodes))


class Saint(Sampler):
    """Zeng et al. (2020): the subgraph among the ends of edges drawn with chance ∝ 1/deg(u) + 1/deg(v).

    A message from u to v is divided by P(u | v) and v's loss by P(v), which makes both unbiased. The paper estimates
    those chances from trial batches. With a Poisson number of draws the edges are independent, and they are exact.
    """

    @cached_property
    def _rates(self) -> tuple[np.ndarray, np.ndarray]:
        """How often a batch is expected to draw each one edge from a node, and to touch the node at all."""
        degrees = np.diff(self._skeleton.indptr)
        outward = 1 / (2 * self.count * np.maximum(degrees, 1))
        return outward, 1 / (2 * self.count) + self._skeleton @ outward

    def draw(self, epoch: int, place: int) -> Sample:
        rng, (outward, touches) = self._rng(epoch, place), self._rates
        starts = rng.integers(self.nodes, size=rng.poisson(self.nodes / (2 * self.count)))
        nodes = np.unique(random_walks(self._skeleton, starts, 1, int(rng.integers(2**62))))
        operator, targets, inside = self.edges.operator[nodes][:, nodes], self._targets(nodes), _once(touches[nodes])
        if not self.spec.entry.relational:
            v, u = rows_of(operator), operator.indices
            # Either their own edge is drawn, or else other edges bring in the two of them independently.
            shared = outward[nodes[u]] + outward[nodes[v]]
            apart = _once(touches[nodes[u]] - shared) * _once(touches[nodes[v]] - shared)
            both = _once(shared) + np.exp(-shared) * apart
            operator.data = operator.data * np.where(u == v, 1, inside[v] / both)
        return Sample(nodes, operator, targets, 1 / (inside[targets] * len(self.train)))


def _once(rate: np.ndarray) -> np.ndarray:
    """The chance that a Poisson count is not 0."""
    return -np.expm1(-rate)


def _only(matrix: sp.csr_array, kept: np.ndarray) -> sp.csr_array:
    """These of its entries. SciPy's arithmetic would merge a relational operator's repeated columns."""
    starts = np.r_[0, np.cumsum(kept)][matrix.indptr].astype(matrix.indptr.dtype)
    return sp.csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


SAMPLERS: dict[str, type[Sampler]] = {"neighbours": Neighbours, "cluster": Clusters, "saint": Saint}
