"""Cora, CiteSeer and PubMed as Yang, Cohen and Salakhutdinov (2016) published them."""

import collections
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split

PARTS = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
VALIDATION_NODES = 500


class _ArrayUnpickler(pickle.Unpickler):
    """The format is pickle. Only the containers it is known to hold may be built."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "csr_matrix": sp.csr_matrix,
            "_reconstruct": np.empty(0).__reduce__()[0],
            "ndarray": np.ndarray,
            "dtype": np.dtype,
            "defaultdict": collections.defaultdict,
            "list": list,
        }
        if name not in allowed:
            raise ValueError(f"it holds an unexpected object, {module}.{name}")
        return allowed[name]


def file_names(name: str) -> list[str]:
    return [f"ind.{name.lower()}.{part}" for part in PARTS]


def read(folder: Path, name: str) -> Graph:
    paths = dict(zip(PARTS, (folder / file for file in file_names(name)), strict=True))

    def part(key: str) -> Any:
        with paths[key].open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()

    test = np.loadtxt(paths["test.index"], dtype=int)
    known = part("allx")
    count = int(test.max()) + 1
    # Stored rows are the non-test nodes, then the test nodes in the order of test.index. CiteSeer has
    # gaps there: nodes with neither features nor a label.
    node_of_row = np.r_[np.arange(known.shape[0]), test]
    stored = sp.vstack([known, part("tx")]).tocoo()
    features = sp.csr_array((stored.data, (node_of_row[stored.row], stored.col)), (count, stored.shape[1]))
    classes = np.full(count, UNLABELLED)
    classes[node_of_row] = np.vstack([part("ally"), part("ty")]).argmax(axis=1)
    edges = [(node, other) for node, others in part("graph").items() for other in others if node != other]
    train = len(part("y"))
    split = Split(np.arange(train), np.arange(train, train + VALIDATION_NODES), np.sort(test))
    labels = Labels.encode(classes, classes != UNLABELLED)
    return Graph.from_edges(count, edges, features=features, labels=labels, split=split)
