"""The reference training loop, and standard models for the tasks on which a built-in run cannot use a user's split."""

import copy
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data

from gnnviz.diagnosis.probe.inputs import Transform, sample_non_links
from gnnviz.diagnosis.probe.outputs import Predictor, compute_loss
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.errors import InputError

LR, NODE_WEIGHT_DECAY = 0.01, 5e-4
FULL_BATCH_STEPS, MINI_BATCH_STEPS, BATCH_SIZE = 100, 300, 32
HIDDEN = 64


def get_reference_settings(targets: Targets) -> dict[str, float]:
    is_node_class = targets.task == "node" and targets.kind == "class"
    return {
        "lr": LR / 2 if targets.task == "graph" else LR,
        "weight_decay": NODE_WEIGHT_DECAY if is_node_class else 0.0,
    }


def count_reference_steps(targets: Targets) -> int:
    return MINI_BATCH_STEPS if targets.task == "graph" else FULL_BATCH_STEPS


def _iterate_batches(
    predictor: Predictor, targets: Targets, transform: Transform
) -> Iterator[tuple[Any, np.ndarray | slice, np.ndarray]]:
    """Yield endlessly the data to run on, the rows of its scores that are trained on, and their targets."""
    inputs, items = predictor.inputs, targets.split.train
    if inputs.examples:
        batches = np.array_split(np.random.permutation(items), -(-len(items) // BATCH_SIZE))
        graphs = [transform(Batch.from_data_list([inputs.examples[item] for item in batch])) for batch in batches]
        for index in cycle(range(len(batches))):
            yield graphs[index].clone(), slice(None), targets.values[batches[index]]
    while targets.task != "link":
        yield copy.copy(inputs.graphs[0]), items, targets.values[items]
    links = inputs.get_store(inputs.graphs[0]).edge_label_index[:, items[targets.values[items] == 1]]
    while True:
        data = copy.copy(inputs.graphs[0])
        non_links = sample_non_links(data, inputs.store_key, links.shape[1], np.random.randint(2**31))
        inputs.get_store(data).edge_label_index = torch.cat([links, non_links], dim=1)
        yield data, slice(None), np.repeat([1, 0], [links.shape[1], non_links.shape[1]])


def run_reference_loop(
    model: nn.Module, predictor: Predictor, targets: Targets, transform: Transform, step_count: int, settings: Any
) -> None:
    """Train with Adam on the usual loss. `transform` repairs each mini-batch, as `predictor.inputs` already are."""
    if targets.kind == "embedding":
        raise InputError("A model that learns without labels can only be retrained with train=.")
    if not len(targets.split.train):
        raise InputError('There is no training data. Pass {"train": …, "validation": …} to gnnviz.probe.')
    if not (parameters := [parameter for parameter in model.parameters() if parameter.requires_grad]):
        raise InputError("The model has no trainable parameters.")
    optimizer = torch.optim.Adam(parameters, **settings)
    for data, rows, values in islice(_iterate_batches(predictor, targets, transform), step_count):
        optimizer.zero_grad()
        logits = predictor.to_logits(predictor.predict(model.train(), data), targets.kind)
        compute_loss(logits[rows], values, targets.kind).backward()
        optimizer.step()


class StandardModel(nn.Module):
    """GCN for links, GIN for graphs, and otherwise GraphSAGE. Without features it learns an embedding."""

    def __init__(self, data: Any, targets: Targets, uses_edges: bool, uses_features: bool) -> None:
        super().__init__()
        if not isinstance(data, Data) or "edge_index" not in data:
            raise InputError("The standard model needs a homogeneous graph with edge_index.")
        self._task, self._uses_edges, values = targets.task, uses_edges, targets.values[targets.split.train]
        is_number = targets.kind == "number"
        self.register_buffer("centre", torch.as_tensor(values.mean(axis=0) if is_number else 0.0).float())
        self.register_buffer("scale", torch.as_tensor(values.std(axis=0) if is_number else 1.0).float())
        uses_features = uses_features and "x" in data
        width = data.x[0].numel() if uses_features else HIDDEN
        self.embedding = None if uses_features else nn.Embedding(1 if self._task == "graph" else data.num_nodes, HIDDEN)
        output_count = values.shape[1] if values.ndim > 1 else int(targets.values.max()) + 1
        if self._task == "graph":
            self.encoder = pyg.GIN(width, HIDDEN // 2, 3, HIDDEN // 2, norm="batch_norm", jk="cat")
        else:
            self.encoder = (pyg.GCN if self._task == "link" else pyg.GraphSAGE)(width, HIDDEN, 2)
        self.head = pyg.MLP([2 * HIDDEN if self._task == "edge" else HIDDEN, HIDDEN, output_count], norm=None)

    def forward(self, data: Data) -> Tensor:
        if self.embedding is None:
            x = data.x.to_dense().reshape(data.num_nodes, -1).float()
        else:
            x = self.embedding.weight.expand(data.num_nodes, -1)
        z = self.encoder(x, data.edge_index if self._uses_edges else data.edge_index[:, :0])
        source, target = data.get("edge_label_index", data.edge_index)
        if self._task == "link":
            return (z[source] * z[target]).sum(dim=1)
        if self._task == "graph":
            z = torch.cat([pyg.global_mean_pool(z, data.batch), pyg.global_add_pool(z, data.batch) / 10], dim=1)
        elif self._task == "edge":
            z = torch.cat([z[source], z[target]], dim=1)
        return self.head(functional.relu(z) if self._task == "node" else z) * self.scale + self.centre
