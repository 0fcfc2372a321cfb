"""Milliseconds for a GCN epoch on Cora, with evaluation, against stock PyG on the same device. It needs no Streamlit.

Without CUDA it runs on the CPU, which only shows that the script works. With CUDA it also replays an epoch's kernels
as a CUDA graph, to show what recording them would gain. gnnviz itself does not record them.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product

import torch
from torch.nn.functional import cross_entropy

import gnnviz
from benchmarks.stock import Form, edge_index_of
from benchmarks.stock_networks import node_network
from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.training.data import split_for
from gnnviz.training.devices import device_name
from gnnviz.training.loop import Trainer
from gnnviz.training.recipes import make_spec
from gnnviz.training.runtime import reproducible
from gnnviz.training.slices import Request
from gnnviz.training.spec import Spec

TARGET, ROUNDS, WARM_UP = 3, 5, 3
Epochs = Callable[[int], object]


def stock(graph: Graph, spec: Spec, device: torch.device, form: Form) -> Epochs:
    """As PyG's examples do, it reads the validation accuracy after each epoch."""
    x, edges = form.features(graph, spec).to(device), form.edges(edge_index_of(graph), graph.num_nodes).to(device)
    y, train, validation = (
        torch.tensor(one, device=device) for one in (graph.labels.values, *split_for(graph, spec)[:2])
    )
    net = node_network(spec, x.shape[1], len(graph.labels.classes), 1).to(device)
    optimiser = torch.optim.Adam(net.parameters(), lr=spec.lr, weight_decay=spec.weight_decay)

    def run(epochs: int) -> None:
        for _ in range(epochs):
            net.train(), optimiser.zero_grad()
            cross_entropy(net(x, edges)[train], y[train]).backward()
            optimiser.step(), net.eval()
            with torch.no_grad():
                float((net(x, edges)[validation].argmax(dim=1) == y[validation]).float().mean())

    return run


def kernels_alone(graph: Graph, spec: Spec, device: torch.device, recorded: bool) -> Epochs:
    """gnnviz's step and evaluation without the loop's bookkeeping: launched one by one, or replayed."""
    trainer = Trainer(graph, spec, device)
    task, generator = trainer.task, trainer.generator

    def epoch() -> None:
        trainer.model.train()
        for loss in task.losses(Dropout(spec.dropout, generator), generator):
            with torch.no_grad():
                trainer._step(loss, spec.lr)
        trainer.model.eval()
        with torch.no_grad():
            task.reading(task.evaluate())

    if recorded:
        side, recording = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # so that all that is cached exists before the recording
            for _ in range(WARM_UP):
                epoch()
        torch.cuda.current_stream().wait_stream(side)
        recording.register_generator_state(generator)
        with torch.cuda.graph(recording):
            epoch()
    # The graph holds only addresses, so the trainer is kept alive here.
    return lambda epochs: [trainer and (recording.replay if recorded else epoch)() for _ in range(epochs)]


def milliseconds(run: Epochs, epochs: int, device: torch.device) -> float:
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    run(WARM_UP), wait()
    start = time.perf_counter()
    run(epochs), wait()
    return 1000 * (time.perf_counter() - start) / epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--epochs", type=int, help="in a round: 200 on a GPU, 20 on the CPU")
    options = parser.parse_args()
    device, graph = torch.device(options.device), gnnviz.load("cora")
    epochs = options.epochs or (20 if device.type == "cpu" else 200)
    spec = make_spec(graph, "gcn", epochs=epochs + 1)
    with reproducible():
        trainer = Trainer(graph, spec, device)
        runs: dict[str, Epochs] = {"gnnviz": lambda count: trainer.advance(Request(spec, None, count))}
        for form in map(Form._make, product([False, True], repeat=2)):
            with suppress(RuntimeError):  # a form that stock PyG cannot take here
                (run := stock(graph, spec, device, form))(1)
                edges, features = "CSR" if form.csr else "edge_index", "CSR" if form.sparse_features else "dense"
                runs[f"Stock PyG: {edges}, {features} features"] = run
        rounds = [{name: milliseconds(run, epochs, device) for name, run in runs.items()} for _ in range(ROUNDS)]
        times = {name: statistics.median(one[name] for one in rounds) for name in runs}
        print(f"| On {device_name(device)} | ms an epoch |\n| --- | --- |")
        print(*(f"| {name} | {value:.2f} |" for name, value in times.items()), sep="\n")
        ratio = min(list(times.values())[1:]) / times["gnnviz"]
        verdict = (
            f"target ≥ {TARGET}×" if device.type == "cuda" else f"the {TARGET}× target is for CUDA, and was not run"
        )
        print(f"\nAgainst the quickest stock form: {ratio:.1f}× ({verdict})", flush=True)
        # Last, because a recording that fails can leave the device unusable.
        timed = partial(milliseconds, epochs=epochs, device=device)
        print(f"Kernels alone, launched one by one: {timed(kernels_alone(graph, spec, device, False)):.2f} ms")
        if device.type == "cuda":
            try:
                print(f"Kernels alone, as a CUDA graph: {timed(kernels_alone(graph, spec, device, True)):.2f} ms")
            except RuntimeError as error:
                print(f"A CUDA graph could not be recorded: {error}")


if __name__ == "__main__":
    main()
