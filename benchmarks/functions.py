"""Milliseconds for every public function, and every public member of Graph and Run, on a small and a large graph.

The graphs are the football league (115 nodes) and the Facebook pages (22,470 nodes), from the folder above GNNVIZ_DATA.
Each call starts with empty caches, on one thread, and the quickest of its repeats counts. Where another library does
the same work, it is timed in the same way. A second table times fresh processes, imports included.
"""

import argparse
import inspect
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh
from threadpoolctl import threadpool_limits
from torch_geometric.nn import GCN

import gnnviz
from benchmarks import stock
from gnnviz.graphs.graph import Graph, Records
from gnnviz.training import worker
from gnnviz.training.caches import trim_caches
from gnnviz.training.run import Run

EPOCHS, LOWEST, REPEAT_SECONDS, MOST_REPEATS = 20, 8, 0.1, 5
# What a run's engine calls, and a user does not.
NOT_FOR_USERS = {"Run.absorb", "Run.fail", "Run.fail_for_memory"}
Clock = Callable[[], float]


class Case(NamedTuple):
    """`ours` takes a copy of the graph that has nothing cached. `name` starts with the function's."""

    name: str
    ours: Callable[[Graph], object]
    rival: str = ""
    theirs: Callable[[], object] | None = None

    def times(self, clock: Clock, graph: Graph) -> tuple[float, float | None]:
        theirs = self.theirs
        return milliseconds(clock, self.ours, graph), theirs and milliseconds(clock, lambda _: theirs(), graph)


def read_facebook(folder: Path) -> tuple[object, ...]:
    """The same three files as a PyG user reads them."""
    ends = pd.read_csv(folder / "facebook_edges.csv").to_numpy().T
    classes = pd.read_csv(folder / "facebook_target.csv")["page_type"].factorize()
    listed = json.loads((folder / "facebook.json").read_text())
    places = np.array([(int(node), column) for node, columns in listed.items() for column in columns]).T
    adjacency, features = (
        sp.csr_array((np.ones(one.shape[1]), tuple(one))) for one in (np.c_[ends, ends[::-1]], places)
    )
    return adjacency, features, classes


def graph_cases(graph: Graph, path: Path, folder: Path) -> Iterator[Case]:
    adjacency, edges, half = graph.adjacency, graph.edges, np.arange(0, graph.num_nodes, 2)
    network = nx.from_scipy_sparse_array(adjacency)
    read = partial(read_facebook if path.is_dir() else nx.read_gml, path)
    yield Case("load a file", lambda _: gnnviz.load(path, directed=False), "NetworkX; pandas and SciPy", read)
    yield Case(
        "load NetworkX",
        lambda _: gnnviz.load(network),
        "NetworkX, adjacency alone",
        lambda: nx.to_scipy_sparse_array(network),
    )
    for kind, normed in (("L", False), ("L_sym", True)):
        yield Case(f"matrix {kind}", partial(gnnviz.matrix, kind=kind), "SciPy", partial(laplacian, adjacency, normed))
    yield Case("matrix P", partial(gnnviz.matrix, kind="P"))

    def lowest() -> object:
        normed = laplacian(adjacency, normed=True)
        return eigsh(normed, LOWEST, which="SA") if graph.num_nodes > 1000 else np.linalg.eigh(normed.toarray())

    yield Case(f"spectrum k={LOWEST}", partial(gnnviz.spectrum, k=LOWEST), "SciPy", lowest)
    yield Case("smoothing 4 layers, random features", partial(gnnviz.smoothing, layers=4, features="random"))
    yield Case("recommend", gnnviz.recommend)
    yield Case("to_pyg", gnnviz.to_pyg)
    yield Case(
        "export graphml, no features",
        lambda g: gnnviz.export(replace(g, features=None), "graphml", folder / "ours"),
        "NetworkX, edges alone",
        partial(nx.write_graphml, network, folder / "theirs"),
    )
    yield Case("export csv, no features", lambda g: gnnviz.export(replace(g, features=None), "csv", folder / "ours"))
    yield Case(
        "Graph.from_edges",
        lambda _: Graph.from_edges(graph.num_nodes, edges),
        "NetworkX",
        lambda: nx.Graph(edges.tolist()),
    )
    yield Case("Graph.subgraph", lambda g: g.subgraph(half), "NetworkX", lambda: network.subgraph(half.tolist()).copy())
    yield Case("Graph.member", lambda g: g.member(0))
    arrows = replace(graph, adjacency=sp.triu(adjacency, format="csr"), directed=True)
    yield Case(
        "Graph.undirected",
        lambda _: replace(arrows).undirected,
        "SciPy, unsigned",
        lambda: arrows.adjacency.maximum(arrows.adjacency.T),
    )
    yield Case("Graph.num_edges", attrgetter("num_edges"), "NetworkX", network.number_of_edges)
    yield Case("Graph.edges", attrgetter("edges"), "NetworkX", lambda: np.array(network.edges))
    for name in ("weights", "weighted", "signed", "key", "num_nodes", "num_graphs", "target_labels"):
        yield Case(f"Graph.{name}", attrgetter(name))


def run_cases(graph: Graph, folder: Path) -> Iterator[Case]:
    train = partial(gnnviz.train, epochs=EPOCHS, device="cpu")
    run, attending, data = train(graph), train(graph, "gat", epochs=1), gnnviz.to_pyg(graph)
    model, workspace = GCN(data.num_features, 16, 2, len(graph.labels.classes)), folder / f"{graph.key}.gnnviz"
    gnnviz.save(run, workspace)

    epoch = stock.epoch_for(graph, run.spec, stock.Form(csr=True, sparse_features=graph.features is not None))
    yield Case(
        f"train GCN, {EPOCHS} epochs", train, "PyG with CSR, set-up untimed", lambda: [epoch() for _ in range(EPOCHS)]
    )
    yield Case("sweep 2 runs", lambda g: gnnviz.sweep(g, values=[1, 2], seeds=1, epochs=EPOCHS, device="cpu"))
    yield Case("diagnose", lambda _: gnnviz.diagnose(copy(run)))
    yield Case("compare", lambda _: gnnviz.compare([run, attending]))
    yield Case("predict", lambda _: gnnviz.predict(run, graph.names[:3]))
    yield Case("probe", lambda _: gnnviz.probe(model, data))
    # Neither graph has times, so its edges arrive in a random order.
    timed = replace(graph, records=Records(graph.edges, times=np.random.default_rng(0).random(graph.num_edges)))
    yield Case("over_time 2 epochs, 4 updates", lambda _: gnnviz.over_time(timed, epochs=2, periods=2, steps=4))
    yield Case("save", lambda _: gnnviz.save(run, workspace))
    yield Case("restore", lambda _: gnnviz.restore(workspace))
    yield Case("export script", lambda _: gnnviz.export(run, "script", folder / "ours"))
    yield Case("Run.attention", lambda _: attending.attention())
    yield Case("Run.weights_at", lambda _: run.weights_at())
    for name in ("history", "kept_epochs", "epoch", "ended", "parameters", "seconds", "lacked_memory"):
        yield Case(f"Run.{name}", lambda _, name=name: getattr(run, name))


def milliseconds(clock: Clock, work: Callable[[Graph], object], graph: Graph) -> float:
    times: list[float] = []
    while len(times) < MOST_REPEATS and sum(times) < REPEAT_SECONDS:
        worker._inspections.clear()
        trim_caches(0)
        fresh, start = replace(graph), clock()
        work(fresh)
        times.append(clock() - start)
    return 1000 * min(times)


def in_a_new_process(code: str, cpu_time: bool) -> float:
    clock = (lambda: sum(os.times()[2:4])) if cpu_time else time.perf_counter
    start = clock()
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)
    return 1000 * (clock() - start)


def until_it_listens(graph: Graph) -> float:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    os.environ |= {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE": "true"}
    start, server = time.perf_counter(), gnnviz.show(graph, port=address[1], wait=False)
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(address):
                return 1000 * (time.perf_counter() - start)
            time.sleep(0.01)
        raise RuntimeError("The server did not start.")
    finally:
        server.terminate()
        server.wait()


def first_calls(path: Path, workspace: Path) -> Iterator[tuple[str, str, str]]:
    """A name, our program and the other library's."""
    ours, theirs = (
        f"import {name}; g = {name}.{read}({str(path)!r})"
        for name, read in (("gnnviz", "load"), ("networkx", "read_gml"))
    )
    yield "Python alone", "pass", ""
    yield "import", "import gnnviz", "import networkx"
    yield "load", ours, theirs
    yield "load, spectrum", f"{ours}; gnnviz.spectrum(g)", f"{theirs}; networkx.normalized_laplacian_spectrum(g)"
    yield "load, smoothing", f"{ours}; gnnviz.smoothing(g, 4)", ""
    yield "load, train", f"{ours}; gnnviz.train(g, epochs={EPOCHS})", "import torch_geometric.nn"
    yield "restore", f"import gnnviz; gnnviz.restore({str(workspace)!r})", ""


def public_names() -> set[str]:
    functions = {name for name in gnnviz.__all__ if inspect.isfunction(getattr(gnnviz, name))}
    members = {
        f"{kind.__name__}.{name}"
        for kind in (Graph, Run)
        for name, member in vars(kind).items()
        if not name.startswith("_") and hasattr(member, "__get__")
    }
    return (functions | members) - NOT_FOR_USERS


def shown(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2f}" if milliseconds >= 0.01 else "< 0.01"


def print_row(name: str, times: list[float | None], *rest: str) -> None:
    print("|", " | ".join([name, *map(shown, times), *rest]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as load or Graph.key; by default all")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options, data = parser.parse_args(), Path(os.environ.get("GNNVIZ_DATA", ".")).parent
    clock = time.process_time if options.cpu_time else time.perf_counter
    paths = data / "files" / "football.gml", data / "graphs" / "musae-facebook"
    warnings.filterwarnings("ignore")
    torch.set_num_threads(1)
    timed = {"show"}
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        os.environ["GNNVIZ_HOME"], folder = temporary, Path(temporary)
        graphs = [gnnviz.load(path, directed=False) for path in paths]
        cases = [
            chain(graph_cases(*pair, folder), run_cases(pair[0], folder)) for pair in zip(graphs, paths, strict=True)
        ]
        print("| Call | Football | Other | Facebook | Other | The other |\n" + "| --- " * 6 + "|")
        for both in zip(*cases, strict=True):
            function, _, detail = both[0].name.partition(" ")
            timed.add(function)
            if not options.names or function in options.names:
                times = [one for case, graph in zip(both, graphs, strict=True) for one in case.times(clock, graph)]
                print_row(f"`{function}` {detail}".strip(), times, both[0].rival)
        if not options.names or "show" in options.names:
            print_row(
                "`show` until it listens", [one for graph in graphs for one in (until_it_listens(graph), None)], ""
            )
        if options.names:
            return
        gnnviz.save(gnnviz.train(graphs[0], epochs=EPOCHS), workspace := folder / "small.gnnviz")
        print("\n| A new process, on Football | gnnviz | NetworkX, or PyG's import alone |\n" + "| --- " * 3 + "|")
        for name, *programs in first_calls(paths[0], workspace):
            times = [in_a_new_process(code, options.cpu_time) if code else None for code in programs]
            print_row(name, times)
    if missing := public_names() - timed:
        sys.exit(f"Not timed: {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main()
