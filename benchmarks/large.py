"""The generated graph of 200,000 nodes: each page's first picture in Chromium, then how cost grows with the edges.

Each page gets a graph with another seed, so its time includes generating the graph and laying it out.
`python -m benchmarks.large 20` uses 20,000 nodes.
"""

import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

import gnnviz
from gnnviz.diagnosis.smoothing import quick_rows, weight_free
from gnnviz.graphs.generators import large_network
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.graphs.splits import link_split
from gnnviz.models.trace import propagation
from gnnviz.spectral.estimates import estimates
from gnnviz.spectral.filters import FILTERS, apply_filter
from gnnviz.ui.keeping import LINK
from gnnviz.ui.navigation import HOME, TITLES
from gnnviz.workspace.link import Shared, pack
from tests.browser.harness import Visitor, chromium, serve

FIRST_PICTURE_SECONDS, MEMORY_RATIO, TIME_RATIO = 10, 12, 1.5
JOBS: dict[str, Callable[[Graph], object]] = {
    "Layout": layout,
    "L_sym": partial(gnnviz.matrix, kind="L_sym"),
    "Heat filter": lambda graph: apply_filter(graph, FILTERS["low"].response(), np.ones(graph.num_nodes)),
    "One round of eigenpairs": lambda graph: next(estimates(graph, "L_sym", 6)),
    "Energies of 4 layers": lambda graph: list(quick_rows(propagation(graph, features(graph), weight_free(4)))),
    "Link split": partial(link_split, seed=0),
}
_serial = count()


def features(graph: Graph) -> np.ndarray:
    assert graph.features is not None
    return graph.features.toarray().astype(float)


def first_pictures(thousands: int) -> None:
    print(f"| Page | First picture (target {FIRST_PICTURE_SECONDS} s) |\n| --- | --- |")
    pages = dict(TITLES)
    with serve() as server, chromium() as browser:
        for seed, (name, title) in enumerate(pages.items()):
            settings = {"graph": "Large network", "large:thousands": thousands, "large:seed": seed, "power:pair": "own"}
            visitor, start = Visitor(browser, server), time.perf_counter()
            visitor.open("" if name == HOME else name, **{LINK: pack(Shared(settings))})
            visitor.page.wait_for_selector(".panel.surface[data-painted]")
            print(f"| {title} | {time.perf_counter() - start:.1f} s |", flush=True)
            assert not visitor.faults, visitor.faults
            visitor.page.close()
        assert "Traceback" not in server.log, server.log


def unseen(graph: Graph) -> Graph:
    """The same graph under another name for one node, so that no cache has its results."""
    fresh = replace(graph, names=(f"first {next(_serial)}", *graph.names[1:]))
    assert fresh.key
    return fresh


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(thousands: int) -> None:
    sizes = thousands // 10, thousands
    graphs = [large_network(size, 20, 0) for size in sizes]
    products = [partial(graph.adjacency.dot, features(graph)) for graph in graphs]
    small, large = (statistics.median(seconds(product) for _ in range(9)) for product in products)
    print(
        f"\n{graphs[0].num_edges:,} → {graphs[1].num_edges:,} edges. A bare product A X takes {large / small:.1f}×.\n"
    )
    print(f"| Job | CPU s | Against A X (target {TIME_RATIO}×) | Peak MB | Growth (target {MEMORY_RATIO}×) |")
    print("| --- " * 5 + "|")

    def report(title: str, prepared: Callable[[int], Callable[[], object]]) -> None:
        before, after = statistics.median(seconds(prepared(0)) for _ in range(3)), seconds(prepared(1))
        less, more = megabytes(prepared(0)), megabytes(prepared(1))
        against = (after / before) / (large / small)
        print(
            f"| {title} | {before:.2f} → {after:.2f} | {against:.2f}× | {less:.0f} → {more:.0f} | {more / less:.1f}× |"
        )

    def on_unseen(job: Callable[[Graph], object], side: int) -> Callable[[], object]:
        return partial(job, unseen(graphs[side]))

    report("Generating", lambda side: partial(large_network, sizes[side], 20, 0))
    for title, job in JOBS.items():
        report(title, partial(on_unseen, job))


if __name__ == "__main__":
    first_pictures(size := int(sys.argv[1]) if sys.argv[1:] else 200)
    growth(size)
