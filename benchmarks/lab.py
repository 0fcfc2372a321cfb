"""The over-smoothing lab on Cora: its first picture, slider and memory in Chromium, then its metrics and diagnoses."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import scale

import gnnviz
from benchmarks.planted import reference_blocks
from gnnviz.analysis.classes import PROBE_PENALTIES
from gnnviz.graphs.graph import Graph
from tests.browser.harness import Visitor, chromium, serve

# Moves the slider, and waits until both pictures have been painted for that layer.
SLIDE = """async (layer) => {
  const slider = document.querySelector("[data-panel=timeline] input"), start = performance.now();
  slider.value = layer;
  slider.dispatchEvent(new Event("input"));
  const shows = (name) => document.querySelector(`[data-panel=${name}]`).dataset.painted === String(layer);
  while (!shows("graph") || !shows("embedding")) await new Promise((resume) => setTimeout(resume, 2));
  return performance.now() - start;
}"""
MEASURED = "panel.props.figure?.data[0].x.at(-1) === 64"


def slides(visitor: Visitor) -> str:
    times = []
    for layer in np.random.default_rng(0).permutation(np.arange(2, 65))[:20]:
        times.append(visitor.page.evaluate(SLIDE, int(layer)))
        visitor.page.wait_for_timeout(120)
    return f"{np.median(times):.0f} / {max(times):.0f} ms"


def in_the_browser() -> None:
    print("| Network | First picture | Slider, filling | All curves | Slider, after | Memory added | Server + worker |")
    print("| --- " * 7 + "|")
    for network in ("No weights", "Untrained GCN", "Untrained GCNII"):
        with serve() as server, chromium() as browser:
            visitor = Visitor(browser, server)
            visitor.open("smoothing")
            visitor.page.get_by_role("slider", name="Layers").press("ArrowRight")
            visitor.choose("Model", network)
            visitor.until("probe", MEASURED)
            visitor.server.wait_for_workers()
            processes = server.process, *server.workers()
            before = sum(one.memory_info().rss for one in processes) // 10**6
            visitor.page.evaluate("addEventListener('click', () => (window.clicked = performance.now()), true)")
            visitor.choose("Graph", "Cora")
            visitor.until("embedding", "panel.at?.length === 2 * 2708 && panel.props.colours")
            first = visitor.page.evaluate("performance.now() - clicked") / 1000
            filling = slides(visitor)
            visitor.until("probe", MEASURED)
            filled = visitor.page.evaluate("performance.now() - clicked") / 1000
            after, peaks = slides(visitor), [peak_megabytes(one.pid) for one in processes]
            memory = f"{sum(peaks) - before} MB | {' + '.join(map(str, peaks))} MB"
            print(f"| {network} | {first:.2f} s | {filling} | {filled:.0f} s | {after} | {memory} |", flush=True)


def peak_megabytes(process: int) -> int:
    with open(f"/proc/{process}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) // 1000 for line in status if line.startswith("VmHWM"))


def by_hand(graph: Graph, layers: int) -> None:
    """Energy, ranks, MAD and the probe, as they are usually written with NumPy and scikit-learn."""
    p, x, y = gnnviz.matrix(graph, "P"), graph.features.toarray().astype(float), graph.labels.values
    train, validation, _ = graph.split
    for _ in range(layers + 1):
        np.sum(x * (x - p @ x)), entropy(np.linalg.svd(x, compute_uv=False))
        cosine_distances(x)[graph.adjacency.nonzero()].mean()
        scaled = scale(x)
        for alpha in PROBE_PENALTIES:
            LogisticRegression(alpha=alpha, max_iter=300).fit(scaled[train], y[train]).score(
                scaled[validation], y[validation]
            )
        x = p @ x


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def in_python() -> None:
    cora = gnnviz.load("cora")
    gnnviz.diagnose(gnnviz.train(gnnviz.load("karate"), epochs=2))
    ours, theirs = (timed(partial(work, cora, 8))[0] for work in (gnnviz.smoothing, by_hand))
    print(f"\nEight layers of Cora measured: {ours:.1f} s; by hand {theirs:.1f} s ({theirs / ours:.1f}×)\n")
    print("| Run | Verdict | Training | Diagnosis | Allowed |\n| --- | --- | --- | --- | --- |")
    cases = [(cora, "gcn", {"hidden": 64, "layers": layers}) for layers in (2, 32, 64)]
    cases += [(gnnviz.load(name), "gcn", {}) for name in ("texas", "citeseer", "pubmed")]
    for graph, model, settings in [*cases, (reference_blocks(0), "sgc", {"layers": 64})]:
        trained, run = timed(partial(gnnviz.train, graph, model, device="cpu", **settings))
        diagnosed, diagnosis = timed(partial(gnnviz.diagnose, run))
        name = f"{graph.title}, {run.spec.layers}-layer {model.upper()}"
        print(
            f"| {name} | {diagnosis.cause} | {trained:.1f} s | {diagnosed:.1f} s | {max(20, 10 * trained):.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    in_the_browser()
    in_python()
