"""Small models, data and training loops as a PyG user writes them, with a switch for each mistake."""

from itertools import pairwise

import networkx as nx
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import to_undirected

import gnnviz

FEATURE_COUNT = 12


def build_data(class_sizes=(120, 120, 120), inner_degree=6, outer_degree=0.6, signal=1.0):
    """A block model whose nodes are in random order, with a third of them in each part."""
    torch.manual_seed(0)
    sizes = np.array(class_sizes)
    probabilities = np.where(np.eye(len(sizes)), inner_degree / sizes, outer_degree / sizes.sum())
    network, order = nx.stochastic_block_model(sizes.tolist(), probabilities, seed=0), torch.randperm(sizes.sum())
    y = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))[order.argsort()]
    x = torch.randn(len(y), FEATURE_COUNT) + signal * functional.one_hot(y, FEATURE_COUNT)
    masks = {f"{part}_mask": torch.arange(len(y)) % 3 == index for index, part in enumerate(("train", "val", "test"))}
    return Data(x, to_undirected(order[torch.tensor(list(network.edges)).T]), y=y, **masks)


class Classifier(nn.Module):
    def __init__(self, layers=2, hidden=16, outputs=3, dropout=0.2, head=None, always_drops=False, **options):
        super().__init__()
        widths = [FEATURE_COUNT, *[hidden] * (layers - 1), outputs]
        self.convs = nn.ModuleList(pyg.GCNConv(*pair, **options) for pair in pairwise(widths))
        self.dropout, self.head, self.always_drops = dropout, head, always_drops

    def forward(self, x, edge_index):
        for conv in self.convs[:-1]:
            x = functional.dropout(conv(x, edge_index).relu(), self.dropout, self.training or self.always_drops)
        x = self.convs[-1](x, edge_index)
        return self.head(x) if self.head else x


class ScatterConv(nn.Linear):
    def forward(self, x, edge_index):
        messages = super().forward(x)
        return messages.index_reduce(0, edge_index[1], messages[edge_index[0]], "mean")


def build_loop(lr=0.02, decay=5e-4, epochs=40, loss=functional.cross_entropy, mask="train_mask", mistake=""):
    def train(model, data):
        parameters = (model.convs[-1] if mistake == "last layer only" else model).parameters()
        optimizer, rows = torch.optim.Adam(parameters, lr, weight_decay=decay), data[mask] if mask else slice(None)
        for _ in range(epochs):
            if mistake != "no zero_grad":
                optimizer.zero_grad()
            loss(model(data.x, data.edge_index)[rows], data.y[rows]).backward()
            if mistake == "late zero_grad":
                optimizer.zero_grad()
            if mistake != "no step":
                optimizer.step()

    return train


def probe_nodes(data=None, model=None, **loop):
    data = data or build_data()
    torch.manual_seed(0)
    model, train = model() if callable(model) else Classifier(**model or {}), build_loop(**loop)
    train(model, data)
    return gnnviz.probe(model, data, train=train)


class LinkPredictor(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = pyg.GCN(FEATURE_COUNT, 16, 2)

    def encode(self, x, edge_index):
        return self.encoder(x, edge_index)

    def decode(self, z, pairs):
        return (z[pairs[0]] * z[pairs[1]]).sum(dim=1)


def probe_links(is_undirected=True, lr=0.02, phases=("train",)):
    def train(model, parts):
        optimizer = torch.optim.Adam(model.parameters(), lr)
        for data in [parts[phase] for phase in phases] * 40:
            optimizer.zero_grad()
            logits = model.decode(model.encode(data.x, data.edge_index), data.edge_label_index)
            functional.binary_cross_entropy_with_logits(logits, data.edge_label).backward()
            optimizer.step()

    data = build_data(class_sizes=[40] * 8, signal=2.0)
    parts = dict(zip(("train", "validation", "test"), RandomLinkSplit(0.15, 0.1, is_undirected)(data), strict=True))
    train(model := LinkPredictor(), parts)
    return gnnviz.probe(model, parts, train=train)


class GraphModel(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.encoder, self.head = pyg.GraphSAGE(4, 16, 2), nn.Linear(16, outputs)

    def forward(self, x, edge_index, batch):
        return self.head(pyg.global_mean_pool(self.encoder(x, edge_index), batch))


def probe_graphs(is_regression=False, loss=functional.cross_entropy, lr=0.02, trains_on_all=False, phases=("train",)):
    def train(model, loaders):
        optimizer = torch.optim.Adam(model.parameters(), lr)
        for batch in (batch for _ in range(12) for phase in phases for batch in loaders[phase]):
            optimizer.zero_grad()
            loss(model(batch.x, batch.edge_index, batch.batch), batch.y).backward()
            optimizer.step()

    torch.manual_seed(0)
    graphs, cycle = [], to_undirected(torch.stack([torch.arange(6), torch.arange(6).roll(1)]))
    for x in torch.randn(150, 6, 4):
        target = 3 * x[:, :2].mean().view(1)
        graphs.append(Data(x, cycle, y=target if is_regression else (target > 0).long()))
    parts = {
        "train": [Data(one.x + 0.01 * torch.randn(6, 4), cycle, y=one.y) for one in graphs]
        if trains_on_all
        else graphs[:90],
        "validation": graphs[90:135],
        "test": graphs[135:],
    }
    loaders = {part: DataLoader(members, 30, shuffle=part == "train") for part, members in parts.items()}
    train(model := GraphModel(1 if is_regression else 2), loaders)
    return gnnviz.probe(model, loaders, train=train)
