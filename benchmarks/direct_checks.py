"""Seconds for `gnnviz.probe` and all direct checks of a two-layer PyG GCN on Cora, beside its training."""

import statistics
import time
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch_geometric.nn import GCN

import gnnviz
from gnnviz.diagnosis.checks.direct import run_direct_checks
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.training.engine import InProcess

ROUNDS = 5


def train(model: torch.nn.Module, data: Any) -> None:
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    for _ in range(200):
        optimizer.zero_grad()
        cross_entropy(model(data.x, data.edge_index)[data.train_mask], data.y[data.train_mask]).backward()
        optimizer.step()


def main() -> None:
    data, probe, rounds = gnnviz.to_pyg(gnnviz.load("cora")), gnnviz.probe, []
    for _ in range(ROUNDS):
        model, times = GCN(data.num_features, 32, 2, 7, dropout=0.5), [time.perf_counter()]
        train(model, data)
        times.append(time.perf_counter())
        run = probe(model, data, train=train)
        times.append(time.perf_counter())
        run_direct_checks(ControlExperiments(run, InProcess()))
        times.append(time.perf_counter())
        rounds.append((times[1] - times[0], times[2] - times[1], times[3] - times[1]))
    for title, seconds in zip(("Training", "probe", "probe and direct checks"), zip(*rounds, strict=True), strict=True):
        print(f"{title}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
