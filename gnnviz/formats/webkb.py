"""Texas, Cornell and Wisconsin as Pei et al. (2020) published them, with the first of their ten splits."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels, Split


def file_names(name: str) -> list[str]:
    return ["out1_node_feature_label.txt", "out1_graph_edges.txt", f"{name}_split_0.6_0.2_0.npz"]


def read(folder: Path, name: str) -> Graph:
    node_file, edge_file, split_file = (folder / file for file in file_names(name))
    rows = node_file.read_text(encoding="ascii").replace(",", "\t").splitlines()
    table = np.loadtxt(rows, skiprows=1, dtype=int)
    with np.load(split_file) as masks:
        split = Split(*(np.flatnonzero(masks[f"{part}_mask"]) for part in ("train", "val", "test")))
    return Graph.from_edges(
        len(table),
        np.loadtxt(edge_file, skiprows=1, dtype=int),
        directed=True,
        features=sp.csr_array(table[:, 1:-1].astype(float)),
        labels=Labels.encode(table[:, -1]),
        split=split,
    )
