"""Filters against PyGSP's Fourier basis, then first pictures, memory and sliders in Chromium."""

import numpy as np
import pygsp
from playwright.sync_api import Browser
from scipy.sparse.linalg import expm_multiply

import gnnviz
from benchmarks.lab import peak_megabytes, timed
from gnnviz.graphs.layout import layout
from gnnviz.spectral.density import estimated_energy
from gnnviz.spectral.filters import FILTERS, apply_filter, laplacian_of
from gnnviz.spectral.signals import make_signal
from tests.browser.harness import Visitor, chromium, serve

# Moves the first slider, and waits until the graph and both charts have been painted for that value.
SLIDE = """async (value) => {
  const slider = document.querySelector("[data-panel=knobs] input"), start = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  const shows = (name) => document.querySelector(`[data-panel=${name}]`).dataset.painted === String(value);
  while (!["after", "response", "energy"].every(shows)) await new Promise((resume) => setTimeout(resume, 2));
  return performance.now() - start;
}"""
SLIDERS = {
    "Low pass (heat)": np.arange(0.25, 20, 1.0),
    "Low pass (cut-off)": np.arange(5, 200, 10) / 100,  # the longest series
    "GCN, by depth": np.arange(3, 63, 3),
}


def against_pygsp() -> float:
    """Returns PyGSP's seconds, which leave out laying the graph out and drawing it."""
    cora, response = gnnviz.load("cora"), FILTERS["low"].response(3)
    signal = make_signal(cora, "class", 0)

    def by_fourier_basis() -> np.ndarray:
        graph = pygsp.graphs.Graph(cora.adjacency.copy(), lap_type="normalized")
        graph.compute_fourier_basis()
        return pygsp.filters.Filter(graph, response).filter(signal, method="exact")

    def by_series() -> np.ndarray:
        estimated_energy(laplacian_of(cora), signal)
        return apply_filter(cora, response, signal)

    (theirs, expected), (ours, found) = timed(by_fourier_basis), timed(by_series)
    placed = ours + timed(lambda: layout(cora))[0]
    truth = expm_multiply(-3 * laplacian_of(cora), signal)
    print("| Cora, heat filter | Seconds | Sooner (target 10×) | Error against SciPy's expm |\n" + "| --- " * 4 + "|")
    print(f"| PyGSP: Fourier basis and filter | {theirs:.2f} | | {abs(expected - truth).max():.0e} |")
    print(f"| Filter and estimated spectrum | {ours:.3f} | {theirs / ours:.0f}× | {abs(found - truth).max():.0e} |")
    print(f"| The same, and the layout | {placed:.2f} | {theirs / placed:.1f}× | |")
    return theirs


def first_picture(visitor: Visitor, title: str, nodes: int) -> float:
    """Seconds from the click that chooses the graph, which is not yet loaded, to its filtered picture."""
    visitor.page.evaluate(
        """(nodes) => {
          addEventListener("click", () => (window.clicked = performance.now()), true);
          window.shown = (async () => {
            const panel = () => document.querySelector("[data-panel=after]")?.panel;
            while (panel()?.at?.length !== 2 * nodes) await new Promise((resume) => setTimeout(resume, 5));
            return performance.now();
          })();
        }""",
        nodes,
    )
    visitor.choose("Graph", title)
    return visitor.page.evaluate("async () => (await shown) - clicked") / 1000


def slides(visitor: Visitor, values: np.ndarray) -> str:
    times = []
    for value in np.random.default_rng(0).permutation(values).tolist():
        times.append(visitor.page.evaluate(SLIDE, value))
        visitor.page.wait_for_timeout(80)
    return f"{np.median(times):.0f} / {max(times):.0f} ms"


def in_the_browser(browser: Browser, pygsp_seconds: float) -> None:
    with serve() as server:
        visitor = Visitor(browser, server)
        visitor.open("spectrum", view="Filter")
        visitor.painted("energy")
        visitor.server.wait_for_workers()
        first = first_picture(visitor, "Cora", 2708)
        print(f"| In Chromium, with loading and drawing | {first:.2f} | {pygsp_seconds / first:.1f}× | |\n")
        print("| Slider on Cora | Median / worst (target 100 ms) |\n| --- | --- |")
        for title, values in reversed(SLIDERS.items()):
            visitor.choose("Filter", title)
            visitor.page.wait_for_timeout(1500)
            print(f"| {title} | {slides(visitor, values)} |", flush=True)
        visitor.page.wait_for_timeout(2500)
        first = first_picture(visitor, "PubMed", 19717)
        visitor.page.wait_for_timeout(1000)
        slider = slides(visitor, SLIDERS["Low pass (heat)"][:8])
        memory = " + ".join(str(peak_megabytes(one.pid)) for one in (server.process, *server.workers()))
        print("\n| PubMed's first picture (target 3 s) | Peak of server + idle worker (target 1 GB) | Slider |")
        print(f"| --- | --- | --- |\n| {first:.2f} s | {memory} MB | {slider} |")


if __name__ == "__main__":
    seconds = against_pygsp()
    with chromium() as chrome:
        in_the_browser(chrome, seconds)
