"""Seconds to load a CSV file of a million edges, against `nx.read_edgelist` and PyG's `from_networkx`.

Both sides start from the file and end with a graph that a model can use. Rounds alternate; medians are shown.
"""

import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from torch_geometric.utils import from_networkx

from gnnviz import load

EDGES, NODES, ROUNDS = 1_000_000, 100_000, 3


def write_edges(path: Path, *, named: bool, weighted: bool) -> None:
    rng = np.random.default_rng(0)
    pairs = rng.choice(NODES**2, EDGES, replace=False)
    table = pd.DataFrame({"source": pairs // NODES, "target": pairs % NODES})
    table = "user_" + table.astype(str) if named else table
    if weighted:
        table["weight"] = rng.uniform(0.1, 10, EDGES).round(3)
    table.to_csv(path, index=False, header=False)


def ours(path: Path) -> int:
    return load(path).num_edges


def baseline(path: Path, weighted: bool) -> int:
    data = [("weight", float)] if weighted else False
    return from_networkx(nx.read_edgelist(path, delimiter=",", create_using=nx.DiGraph, data=data)).num_edges


def seconds(read: Callable[[], int]) -> float:
    gc.collect()
    start = time.perf_counter()
    assert read() == EDGES
    return time.perf_counter() - start


def main() -> None:
    print("| File | gnnviz | NetworkX and PyG | Speed-up |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for title, rich in (("Numbered nodes", False), ("Named nodes, with weights", True)):
            write_edges(path := Path(folder, "edges.csv"), named=rich, weighted=rich)
            rounds = [(seconds(partial(ours, path)), seconds(partial(baseline, path, rich))) for _ in range(ROUNDS)]
            fast, slow = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {title} | {fast:.2f} s | {slow:.2f} s | {slow / fast:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
