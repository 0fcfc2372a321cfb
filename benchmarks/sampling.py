"""The samplers: accuracy on PubMed, and memory and time on 200,000 nodes, each beside full-batch training.

Every run has a process of its own. Peaks are read from /proc, so this needs Linux.
"""

import argparse
import ctypes
import multiprocessing
import statistics
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import gnnviz
from gnnviz.graphs.graph import Graph
from gnnviz.training.memory import memory_needed
from gnnviz.training.recipes import make_spec
from gnnviz.training.runtime import make_trainer, reproducible
from gnnviz.training.settings import SAMPLER_TITLES
from gnnviz.training.slices import Request

TITLES = {"none": "Full batch", **SAMPLER_TITLES}
WITHIN_POINTS, WITHIN_GB, MEMORY_GROWTH, TIME_GROWTH = 2, 4, 12, 1.5
SLICE_SECONDS = 0.1
LARGE = {"training": "supervised", "device": "cpu"}
MODELS = {"gcn": {"hidden": 64}, "gat": {}}
_graphs: dict[object, Graph] = {}  # loaded before the processes are forked


class Measured(NamedTuple):
    estimate: float
    peak: float
    preparing: float
    epoch: float
    longest_slice: float


def accuracy(sampler: str, seed: int) -> float:
    return (
        100 * gnnviz.train(_graphs["pubmed"], "gcn", sampler=sampler, seed=seed, device="cpu").metrics["test_accuracy"]
    )


def _resident(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])


def one_epoch(thousands: int, model: str, sampler: str) -> Measured:
    """In slices, as the app takes it."""
    graph = _graphs[thousands]
    spec = make_spec(graph, model, sampler=sampler, **LARGE, **MODELS[model])
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, start, slices = _resident("VmRSS"), time.process_time(), []
    with reproducible():
        trainer = make_trainer(graph, spec)
        result = trainer.advance(Request(spec, None, 0))
        preparing = time.process_time() - start
        while not result.rows:
            start, result = time.process_time(), trainer.advance(Request(spec, result.checkpoint, 1, SLICE_SECONDS))
            slices.append(time.process_time() - start)
    return Measured(memory_needed(graph, spec).peak, _resident("VmHWM") - before, preparing, sum(slices), max(slices))


def product_seconds(graph: Graph) -> float:
    adjacency, states = graph.adjacency.astype(np.float32), np.ones((graph.num_nodes, 64), np.float32)
    return min(timeit.repeat(lambda: adjacency @ states, timer=time.process_time, number=1, repeat=3))


def report_accuracy(seeds: int) -> None:
    _graphs["pubmed"] = gnnviz.load("pubmed")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        scores = pool.starmap(accuracy, [(sampler, seed) for sampler in TITLES for seed in range(seeds)], 1)
    print(f"| GCN on PubMed, {seeds} seeds | Test accuracy | Against full batch (target ≥ −{WITHIN_POINTS}) |")
    print("| --- | --- | --- |")
    for title, own in zip(TITLES.values(), np.reshape(scores, (-1, seeds)), strict=True):
        print(
            f"| {title} | {own.mean():.1f} ± {own.std():.1f} | {own.mean() - statistics.mean(scores[:seeds]):+z.1f} |"
        )


def report_sizes(thousands: int) -> None:
    small = thousands // 10
    _graphs.update({size: gnnviz.load("large", thousands=size) for size in (small, thousands)})
    base = psutil.Process().memory_info().rss
    cases = [(size, "gcn", sampler) for size in (small, thousands) for sampler in TITLES] + [
        (thousands, "gat", "saint")
    ]
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        found = dict(zip(cases, pool.starmap(one_epoch, cases, 1), strict=True))
    graph = _graphs[thousands]
    print(f"\n{graph.num_nodes:,} nodes and {graph.num_edges:,} edges, supervised. Times are CPU seconds.\n")
    print(
        f"| Run | Estimate | Measured | Whole process (target ≤ {WITHIN_GB} GB) | Preparing | Epoch | Longest slice |"
    )
    print("| --- " * 7 + "|")
    for (_, model, sampler), one in list(found.items())[len(TITLES) :]:
        sizes = " | ".join(f"{size / 1e9:.2f} GB" for size in (one.estimate, one.peak, base + one.peak))
        print(f"| {model.upper()}, {TITLES[sampler]} | {sizes} | {' | '.join(f'{s:.1f}' for s in one[2:])} |")
    print(f"| GAT, Full batch | {memory_needed(graph, make_spec(graph, 'gat', **LARGE)).peak / 1e9:.2f} GB | not run |")
    bare = product_seconds(graph) / product_seconds(_graphs[small])
    print(f"\nWith ten times the edges, a bare sparse product takes {bare:.1f}× as long.\n")
    print(f"| GCN | Memory (target ≤ {MEMORY_GROWTH}×) | Epoch | Over the product's (target ≤ {TIME_GROWTH}×) |")
    print("| --- " * 4 + "|")
    for sampler, title in TITLES.items():
        less, more = (found[size, "gcn", sampler] for size in (small, thousands))
        slower = more.epoch / less.epoch
        print(f"| {title} | {more.peak / less.peak:.1f}× | {slower:.1f}× | {slower / bare:.2f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="0 leaves PubMed out")
    parser.add_argument("--thousands", type=int, default=200, help="of nodes in the large graph; 0 leaves it out")
    options = parser.parse_args()
    gnnviz.train(gnnviz.load("karate"), "gat", sampler="cluster", epochs=1, device="cpu")  # pays for the imports
    if options.seeds:
        report_accuracy(options.seeds)
    if options.thousands:
        report_sizes(options.thousands)


if __name__ == "__main__":
    main()
