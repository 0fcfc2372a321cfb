"""Milliseconds for a training epoch with evaluation, for every model, on the CPU.

gnnviz runs on its one thread, in slices as the app does, checkpoints included. Stock PyG is tried with `edge_index`
and with a CSR matrix, each with dense and with CSR features and on one thread and all; its quickest counts.
Neither side's set-up is timed. Rounds alternate, and medians are shown.
"""

import argparse
import os
import statistics
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import torch

import gnnviz
from benchmarks import stock
from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import make_spec
from gnnviz.training.runtime import make_trainer, reproducible
from gnnviz.training.slices import Request
from gnnviz.training.spec import Spec

ROUNDS, ROUND_SECONDS = 3, 0.25
CONTENDS_WITHIN = 1.3  # of the quickest form at a first try
TIMED_ONCE_OVER = 1000  # milliseconds
SLOWEST_ALLOWED, TARGET_MEAN = 1 / 1.1, 2.0
GRAPHS = {"rgcn": "aifb", "rgat": "aifb", "gin": "mutag", "graphcl": "mutag", "graphrnn": "mutag"}
GRAPHS |= {"diffpool": "proteins", "sagpool": "proteins"}
SAME_HISTORY = "same_history"  # a step is so quick that scoring it is most of the time
# These are listed too, but each model counts once in the mean.
VARIANTS: list[tuple[str, str, dict]] = [
    ("cora", "gcn", {"layers": 32, "hidden": 64}),
    ("pubmed", "gcn", {}),
    ("cora", "sage", {"aggregation": "max"}),
    ("cora", "sage", {"aggregation": "lstm"}),
    ("aifb", "rgcn", {"bases": 8}),
    ("proteins", "gin", {}),
    ("cora", "label-propagation", {SAME_HISTORY: True}),
]
Clock = Callable[[], float]


def milliseconds(clock: Clock, work: Callable[[], object], repeats: int = 1, threads: int = 1) -> float:
    torch.set_num_threads(threads)
    start = clock()
    for _ in range(repeats):
        work()
    return 1000 * (clock() - start) / repeats


def repeats_for(milliseconds: float) -> int:
    return max(1, round(1000 * ROUND_SECONDS / milliseconds))


def compare(
    graph: Graph, spec: Spec, clock: Clock, threads: set[int], make: Callable[..., stock.Epoch]
) -> tuple[float, dict[bool, float]]:
    """Our time, and stock's by whether its edges are a CSR matrix."""
    trainer = make_trainer(graph, spec)
    steps = spec.layers if spec.model == "label-propagation" else 1  # stock takes all its steps in one call

    def ours(epochs: int) -> float:
        with reproducible():
            start, rows = clock(), trainer.advance(Request(spec, None, epochs)).rows
            return 1000 * (clock() - start) / len(rows)

    timers: dict[tuple[stock.Form, int], Callable[..., float]] = {}
    for form in map(stock.Form._make, product([False, True], repeat=2)):
        with suppress(RuntimeError, ValueError, TypeError, IndexError, AssertionError):  # a form that it cannot take
            (epoch := make(graph, spec, form))()
            timers |= {(form, count): partial(milliseconds, clock, epoch, threads=count) for count in threads}
    times = {key: [timer()] for key, timer in timers.items()}
    quickest, own = min(times.values())[0], []
    ours(1)
    epochs = max(2, repeats_for(ours(2)))
    for _ in range(ROUNDS):
        own.append(ours(epochs))
        for key, found in times.items():
            if min(found) <= min(CONTENDS_WITHIN * quickest, TIMED_ONCE_OVER):
                found.append(timers[key](repeats_for(quickest * len(threads))))
    medians = sorted(((statistics.median(found) / steps, form.csr) for (form, _), found in times.items()), reverse=True)
    return statistics.median(own), {csr: median for median, csr in medians}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="by default all")
    parser.add_argument("--aifb", type=Path, help="AIFB's folder; by default graphs/aifb beside GNNVIZ_DATA")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine: CPU time, on one thread")
    options = parser.parse_args()
    aifb = options.aifb or Path(os.environ.get("GNNVIZ_DATA", ".")).parent / "graphs" / "aifb"
    clock, threads = (time.process_time, {1}) if options.cpu_time else (time.perf_counter, {1, os.cpu_count() or 1})
    warnings.filterwarnings("ignore")
    print("| Model | Graph | gnnviz | PyG, edge_index | PyG, CSR | Speed-up |\n" + "| --- " * 6 + "|")
    cases, counted, every = [(GRAPHS.get(model, "cora"), model, {}) for model in MODELS], [], []
    for place, (name, model, settings) in enumerate(cases + VARIANTS):
        if options.models and model not in options.models:
            continue
        graph = gnnviz.load(aifb if name == "aifb" else name)
        title = ", ".join([MODELS[model].title, *(f"{setting} {value}" for setting, value in settings.items())])
        endless = {} if model == "label-propagation" else {"patience": None, "epochs": 100_000}
        make = (
            partial(stock.propagation_epoch, same_history=True)
            if settings.pop(SAME_HISTORY, False)
            else stock.epoch_for
        )
        own, theirs = compare(graph, make_spec(graph, model, device="cpu", **endless, **settings), clock, threads, make)
        every.append(ratio := min(theirs.values()) / own)
        counted += [ratio] * (place < len(cases))
        forms = " | ".join(f"{theirs[csr]:.2f}" if csr in theirs else "not accepted" for csr in (False, True))
        print(
            f"| {title} | {'AIFB' if name == 'aifb' else graph.title} | {own:.2f} | {forms} | {ratio:.1f}× |",
            flush=True,
        )
    print(f"\nGeometric mean over models: {statistics.geometric_mean(counted):.2f}× (target ≥ {TARGET_MEAN:g}×)")
    print(f"Median over models: {statistics.median(counted):.2f}×")
    print(f"Lowest speed-up: {min(every):.2f}× (target ≥ {SLOWEST_ALLOWED:.2f}×)")


if __name__ == "__main__":
    main()
