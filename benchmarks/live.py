"""What a visitor sees in Chromium: the first picture of Cora, and frame rates while it trains.

A frame counts only when a panel has been painted with an epoch later than the one it showed before.
"""

import time

import networkx as nx
import numpy as np
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

import gnnviz
from gnnviz.graphs.layout import layout
from tests.browser.harness import Visitor, chromium, serve

RECORDER = """() => {
  window.paints = [];
  addEventListener("click", () => (window.clicked = performance.now()), true);
  new MutationObserver((changes) => changes.forEach(({ target: { dataset } }) =>
    paints.push([dataset.panel, dataset.painted, performance.now()])
  )).observe(document.body, { subtree: true, attributeFilter: ["data-painted"] });
}"""


def class_agreement(points: np.ndarray, classes: np.ndarray) -> float:
    """The share of each node's ten nearest in the picture that have its class."""
    return float(np.mean(classes[NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1]] == classes[:, None]))


def first_picture(visitor: Visitor) -> None:
    visitor.open()
    visitor.painted("classes")
    visitor.server.wait_for_workers()
    visitor.page.evaluate(RECORDER)
    visitor.choose("Graph", "Cora")
    visitor.until("graph", "panel.at?.length === 2 * 2708")
    ours = visitor.page.evaluate("performance.now() - clicked") / 1000
    cora = gnnviz.load("cora")
    network, start = nx.from_scipy_sparse_array(cora.adjacency), time.perf_counter()
    spring = np.array(list(nx.spring_layout(network, seed=0).values()))
    theirs = time.perf_counter() - start
    print(f"Cora, click to first picture: {ours:.2f} s; nx.spring_layout alone: {theirs:.1f} s ({theirs / ours:.0f}×)")
    agreement = [class_agreement(points, cora.labels.values) for points in (layout(cora), spring)]
    print("Nearest in the picture that share a class: {:.0%}; in spring_layout's: {:.0%}\n".format(*agreement))


def watch(visitor: Visitor, model: str) -> str:
    visitor.press(model, "radio")
    visitor.page.get_by_role("heading", name=f"Train {model}").wait_for()
    visitor.page.wait_for_timeout(500)
    visitor.painted("status", "ready")
    visitor.painted("embedding", 0)
    visitor.page.evaluate("paints = []")
    visitor.press("Start")
    visitor.painted("status", "finished")
    paints, clicked = visitor.page.evaluate("[paints, clicked]")
    ended = next(at for panel, stamp, at in paints if stamp == "finished")
    seconds, times = (ended - clicked) / 1000, {}
    for name in ("loss", "score", "graph", "embedding"):
        shown, times[name] = 0, []
        for panel, stamp, at in paints:
            if panel == name and int(stamp or 0) > shown and at <= ended:
                shown = int(stamp)
                times[name].append(at)
    rate = {name: len(frames) / seconds for name, frames in times.items()}
    first = (max(times[name][0] for name in ("loss", "score", "graph")) - clicked) / 1000
    rates = " | ".join(f"{value:.1f}" for value in (min(rate["loss"], rate["score"]), rate["graph"], rate["embedding"]))
    return f"| {model} | {seconds:.1f} s | {first:.2f} s | {rates} |"


def main() -> None:
    with serve() as server, chromium() as browser:
        visitor = Visitor(browser, server)
        first_picture(visitor)
        visitor.go("Train")
        print(
            "| Model | Run | First frame | Curves/s | Predictions/s | t-SNE/s |\n| --- | --- | --- | --- | --- | --- |"
        )
        for model in ("GCN", "GAT", "GAE"):
            print(watch(visitor, model), flush=True)
    embedding = gnnviz.train(gnnviz.load("cora"), "gcn").snapshot.embedding
    start = time.perf_counter()
    TSNE(perplexity=20, random_state=0).fit_transform(embedding)
    print(f"\nscikit-learn's t-SNE, alone on the machine: {1 / (time.perf_counter() - start):.2f} frames/s")


if __name__ == "__main__":
    main()
