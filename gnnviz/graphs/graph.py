"""The immutable Graph that every source produces and every page reads."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from gnnviz.errors import InputError, require_whole
from gnnviz.graphs.parts import PARTS, UNLABELLED, Labels, Members, Records, Split

__all__ = ["PARTS", "UNLABELLED", "Graph", "Labels", "Members", "Records", "Split", "require_graph"]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph, or a set of graphs held as their disjoint union.

    `adjacency[i, j]` is the weight of the edge i → j. Two graphs are equal when their content is;
    title and positions are presentation and do not count. `records` is there when edges have relations or times.
    """

    adjacency: sp.csr_array
    names: tuple[str, ...]
    directed: bool = False
    features: sp.csr_array | None = None
    labels: Labels | None = None
    split: Split | None = None
    members: Members | None = None
    title: str = "Graph"
    positions: np.ndarray | None = None
    node_types: Labels | None = None
    feature_names: tuple[str, ...] = ()
    records: Records | None = None

    def __post_init__(self) -> None:
        if not self.names:
            raise InputError("The graph has no nodes.")
        if not np.isfinite(self.adjacency.data).all():
            raise InputError("Some edge weights are missing or infinite.")
        if self.features is not None:
            if self.features.shape[0] != self.num_nodes:
                raise InputError(f"There are {self.features.shape[0]} feature rows for {self.num_nodes} nodes.")
            if not np.isfinite(self.features.data).all():
                raise InputError("Some node features are missing or infinite.")
            self.features.sum_duplicates()
        self.adjacency.sum_duplicates()
        for array in self._arrays():
            array.setflags(write=False)

    @classmethod
    def from_edges(
        cls,
        nodes: int | Sequence[object],
        edges: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool | None = False,
        **parts: Any,
    ) -> Graph:
        """Build from rows of (source, target) indices.

        Repeats sum their weights, or stay 1 without weights. With `directed=None` the graph is
        undirected if every edge is listed both ways.
        """
        names = tuple(map(str, range(nodes) if isinstance(nodes, int) else nodes))
        ends = np.asarray(edges, dtype=np.int64).reshape(-1, 2)
        values = np.ones(len(ends)) if weights is None else np.asarray(weights, dtype=float)
        adjacency = sp.csr_array((values, tuple(ends.T)), shape=(len(names), len(names)))
        if weights is None:
            adjacency.data[:] = 1
        adjacency.eliminate_zeros()
        if directed is None:
            directed = bool((adjacency != adjacency.T).nnz)
        graph = cls(adjacency, names, True, **parts)
        return graph if directed else graph.undirected

    @property
    def num_nodes(self) -> int:
        return len(self.names)

    @property
    def num_edges(self) -> int:
        """Distinct pairs, an undirected one counted once."""
        return self._listed.nnz

    @property
    def num_graphs(self) -> int:
        return 1 if self.members is None else len(self.members.offsets) - 1

    @property
    def target_labels(self) -> Labels | None:
        """What a classifier predicts: the graphs' labels in a set, and otherwise the nodes'."""
        return self.members.labels if self.members else self.labels

    @property
    def weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    @property
    def signed(self) -> bool:
        return bool((self.adjacency.data < 0).any())

    @cached_property
    def _listed(self) -> sp.coo_array:
        listed = self.adjacency.tocoo() if self.directed else sp.triu(self.adjacency, format="coo")
        listed.data.setflags(write=False)  # `weights` hands it out
        return listed

    @property
    def edges(self) -> np.ndarray:
        """Rows of (source, target); an undirected edge appears once, lower index first."""
        return np.column_stack(self._listed.coords).astype(np.int64)

    @property
    def weights(self) -> np.ndarray:
        """One weight for each row of `edges`."""
        return self._listed.data

    @property
    def undirected(self) -> Graph:
        """Each pair keeps the stronger of its two directions, the positive one on a tie."""
        return self._symmetrised if self.directed else self

    @cached_property
    def _symmetrised(self) -> Graph:
        both = self.adjacency, self.adjacency.T
        if not self.signed:
            return replace(self, adjacency=sp.csr_array(both[0].maximum(both[1])), directed=False)
        positive, negative = (sp.csr_array((sign * both[0]).maximum(sign * both[1])) for sign in (1, -1))
        strongest = positive.maximum(negative)
        return replace(self, adjacency=strongest - 2 * strongest * (negative > positive), directed=False)

    def subgraph(self, nodes: np.ndarray) -> Graph:
        return Graph(
            self.adjacency[nodes][:, nodes],
            tuple(map(self.names.__getitem__, np.asarray(nodes).tolist())),
            self.directed,
            None if self.features is None else self.features[nodes],
            None if self.labels is None else self.labels.take(nodes),
            title=self.title,
            node_types=self.node_types and self.node_types.take(nodes),
            feature_names=self.feature_names,
            records=self.records and self.records.among(nodes, self.num_nodes),
        )

    def member(self, index: int) -> Graph:
        """One graph of a set. A single graph is its own only member."""
        if self.members is None:
            return self
        require_whole("The member's index", index, 0, self.num_graphs - 1)
        return self.subgraph(self.members.nodes_of(np.array([index]))[0])

    def pool_mean(self, rows: Any) -> Any:
        """Return the mean of each member's rows of a dense or sparse matrix. A single graph's rows stay as they are."""
        if self.members is None:
            return rows
        sizes = np.diff(self.members.offsets)
        return sp.csr_array((np.repeat(1 / sizes, sizes), np.arange(self.num_nodes), self.members.offsets)) @ rows

    def _arrays(self) -> Iterator[np.ndarray]:
        for table in (self.adjacency, self.features):
            if table is not None:
                yield from (table.indptr, table.indices, table.data)
        if self.labels:
            yield self.labels.values
        if self.members:
            yield from (self.members.offsets, self.members.labels.values)
            yield from () if self.members.targets is None else (self.members.targets,)
        yield from self.split or ()
        for part in (self.node_types, *(self.records or ())):
            if part is not None:
                yield part.values if isinstance(part, Labels) else part

    @cached_property
    def key(self) -> str:
        """A digest of the content, under which expensive results are cached."""
        outline = (
            self.names,
            self.directed,
            None if self.features is None else self.features.shape,
            self.labels and self.labels.classes,
            self.members and self.members.labels.classes,
            self.node_types and self.node_types.classes,
            self.feature_names,
            [part.classes if isinstance(part, Labels) else part is None for part in self.records or ()],
            [len(array) for array in self._arrays()],
        )
        digest = hashlib.sha256(repr(outline).encode())
        for array in self._arrays():
            digest.update(array.astype(float).tobytes())
        return digest.hexdigest()[:32]

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, to which another thread may be adding while the graph is sent to a worker."""
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"key": self.key}

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.key == other.key

    def __repr__(self) -> str:
        count = f"{self.num_graphs} graphs, " if self.members else ""
        kind = "directed edges" if self.directed else "edges"
        return f"<Graph {self.title!r}: {count}{self.num_nodes} nodes, {self.num_edges} {kind}>"


def require_graph(value: object) -> None:
    if not isinstance(value, Graph):
        raise InputError(f"Expected a graph from gnnviz.load(), not {type(value).__name__}.")
