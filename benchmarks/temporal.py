"""Changing graphs: updating the affected embeddings, beside a full recomputation, retraining and doing nothing."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

import gnnviz
from gnnviz.diagnosis.changing import QUESTION, over_time
from gnnviz.graphs.graph import Records
from gnnviz.graphs.timeline import timeline, until
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import from_recipe
from tests.conftest import SHARED

FILES = {"CollegeMsg": "collegemsg/CollegeMsg.txt", "Bitcoin-Alpha": "bitcoin-alpha/soc-sign-bitcoinalpha.csv.gz"}
MODELS, TOLERANCE = ("sage", "gae"), 1e-9
STEPS = 2000  # about three new links each, or in Bitcoin-Alpha a day's


def on_real_graphs(steps: int = STEPS) -> None:
    for title, name in FILES.items():
        graph = gnnviz.load(SHARED / "graphs" / name)
        for model in MODELS:
            study = over_time(graph, model, steps=steps, device="cpu")
            summary, periods, updates = study.summary, study.periods, study.updates
            assert study.first
            scored = periods["scored_links"][1:].sum()
            print(f"{title}, {model}, {study.first.spec.epochs} epochs, {scored:,} links scored")
            print("  AUC:", ", ".join(f"{way} {auc:.3f}" for way, auc in summary["auc"].items()))
            update, retrain = summary["seconds_each"][["updated", "retrained"]]
            report(
                updates["nodes"],
                graph.num_nodes,
                update,
                periods["recompute_seconds"].median(),
                periods["difference"].max(),
            )
            print(f"  retraining {1000 * retrain:.0f} ms, {retrain / update:.0f}x an update")
            print(
                "  in all:",
                ", ".join(
                    f"{way} {row.refreshes:.0f} times in {row.seconds:.2f} s" for way, row in summary[1:].iterrows()
                ),
            )


def on_a_large_graph(thousands: int = 200, updates: int = 200) -> None:
    """Its edges come in random order, and the last few one at a time. Cost does not depend on training."""
    graph = gnnviz.load("large", thousands=thousands)
    graph = replace(
        graph, records=Records(graph.edges, times=np.random.default_rng(0).permutation(graph.num_edges) * 1.0)
    )
    past = until(graph, (moments := timeline(graph).met[-updates - 1 :])[0])
    spec = from_recipe(past, "sage", task="link", split="none")
    made, _, check = InProcess().inspect(past, spec, None, "answer", QUESTION, graph, moments)
    _, nodes, seconds = zip(*made, strict=True)
    print(f"Generated, {graph.num_edges:,} edges, untrained sage")
    report(nodes, graph.num_nodes, np.median(seconds), check["recompute_seconds"], check["difference"])


def report(nodes: ArrayLike, of: int, update: float, whole: float, difference: float) -> None:
    print(f"  the median update recomputes {np.median(nodes):,.0f} of {of:,} nodes in {1000 * update:.2f} ms")
    print(f"  full recomputation {1000 * whole:.2f} ms, {whole / update:.1f}x an update")
    print(f"  largest difference between them {difference:.1e} (target: under {TOLERANCE:g})")


if __name__ == "__main__":
    on_real_graphs()
    on_a_large_graph()
