"""What a Graph may carry besides its edges and features: labels, a split, records and members."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

UNLABELLED = -1
PARTS = ("train", "validation", "test")


class Labels(NamedTuple):
    """A class index for each item (UNLABELLED where unknown), and the names of the classes."""

    values: np.ndarray
    classes: tuple[str, ...]

    @classmethod
    def encode(cls, raw: ArrayLike, known: np.ndarray | None = None) -> Labels:
        """Number the distinct values in sorted order."""
        raw = np.asarray(raw)
        known = np.ones(len(raw), bool) if known is None else known
        values = np.full(len(raw), UNLABELLED)
        distinct, values[known] = np.unique(raw[known], return_inverse=True)
        prefix = "" if distinct.dtype.kind in "USO" else "Class "
        return cls(values, tuple(f"{prefix}{value}" for value in distinct))

    @classmethod
    def unknown(cls, count: int) -> Labels:
        return cls(np.full(count, UNLABELLED), ())

    def words(self) -> np.ndarray:
        """Each item's class name, empty where it has none."""
        return np.array([*self.classes, ""], dtype=object)[self.values]

    def take(self, items: np.ndarray | slice) -> Labels:
        return Labels(self.values[items], self.classes)


class Split(NamedTuple):
    """Indices of the items used for each purpose."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def from_words(cls, words: ArrayLike) -> Split | None:
        """From each node's word in PARTS. If only training nodes are marked, a third of the rest validates."""
        train, validation, test = (np.flatnonzero(np.asarray(words) == part) for part in PARTS)
        if not len(validation) and not len(test):
            rest = np.flatnonzero(np.asarray(words) != "train")
            validation, test = rest[1::3], np.delete(rest, np.s_[1::3])
        return cls(train, validation, test) if len(train) else None

    def words(self, count: int) -> np.ndarray:
        """Each node's word in PARTS, empty where it has none."""
        words = np.full(count, "", dtype=object)
        for part, nodes in zip(PARTS, self, strict=True):
            words[nodes] = part
        return words


class Records(NamedTuple):
    """Every event or triple as it was listed, before repeats and directions were merged.

    `ends` has rows of (source, target). `times` are the file's numbers, or Unix seconds for dates; NaN is unknown.
    """

    ends: np.ndarray
    weights: np.ndarray | None = None
    relations: Labels | None = None
    times: np.ndarray | None = None

    def among(self, nodes: np.ndarray, count: int) -> Records:
        """The records between these nodes of `count`, renumbered by their place in `nodes`."""
        place = np.full(count, -1)
        place[nodes] = np.arange(len(nodes))
        ends = place[self.ends]
        return self._replace(ends=ends).take((ends >= 0).all(axis=1))

    def take(self, kept: np.ndarray) -> Records:
        weights, times = (None if values is None else values[kept] for values in (self.weights, self.times))
        return Records(self.ends[kept], weights, self.relations and self.relations.take(kept), times)


class Members(NamedTuple):
    """A set of graphs inside one Graph: member i owns nodes offsets[i] to offsets[i + 1].

    `targets` are a number to predict for each member, NaN where unknown.
    """

    offsets: np.ndarray
    labels: Labels
    targets: np.ndarray | None = None

    def nodes_of(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes of the chosen members, and for each the place of its member in `chosen`."""
        sizes = np.diff(self.offsets)[chosen]
        owner = np.repeat(np.arange(len(chosen)), sizes)
        shift = self.offsets[chosen] - (np.cumsum(sizes) - sizes)
        return np.arange(sizes.sum()) + shift[owner], owner
