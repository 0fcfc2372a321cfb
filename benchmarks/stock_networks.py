"""Each model as a PyG user would write it, with the sizes of a gnnviz spec."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.utils import to_dense_adj, to_dense_batch

from gnnviz.models.graph_lstm import GraphLSTMLayer
from gnnviz.models.layer import Place
from gnnviz.models.rgat import RELATION_SIZE
from gnnviz.models.spectral import SPLINES
from gnnviz.training.spec import Spec


class Plain(nn.Linear):
    def forward(self, x: Tensor, *_: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x)


class Spectral(nn.Module):
    """On dense eigenvectors, with `mix` holding the splines' values at their eigenvalues."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Linear(inputs * SPLINES, outputs, bias=False), nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, vectors: Tensor, mix: Tensor) -> Tensor:
        return vectors @ self.weight(((x.t() @ vectors).T[:, :, None] * mix[:, None]).flatten(1)) + self.bias


class RelationalAttention(pyg.GATConv):
    def __init__(self, inputs: int, outputs: int, relations: int, **options: Any) -> None:
        super().__init__(inputs, outputs, edge_dim=RELATION_SIZE, **options)
        self.relations = nn.Embedding(relations, RELATION_SIZE)

    def forward(self, x: Tensor, edges: Tensor, kinds: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x, edges, self.relations(kinds))


def _sage(spec: Spec, inputs: int, outputs: int) -> nn.Module:
    """With the paper's narrow aggregators. PyG's own are as wide as the input, and far slower."""
    if spec.aggregation == "mean":
        return pyg.SAGEConv(inputs, outputs)
    gather = pyg.LSTMAggregation(inputs, spec.hidden) if spec.aggregation == "lstm" else "max"
    conv = pyg.SAGEConv((spec.hidden, inputs), outputs, gather, project=gather == "max")
    conv.lin = nn.Linear(inputs, spec.hidden)
    return conv


def convolution(spec: Spec, inputs: int, outputs: int, last: bool, relations: int) -> nn.Module:
    attention = {"heads": 1 if last else spec.heads, "dropout": spec.dropout}
    makers: dict[str, Callable[..., nn.Module]] = {
        "mlp": Plain,
        "spatial": partial(pyg.GraphConv, aggr="mean"),
        "spectral": Spectral,
        "cheb": partial(pyg.ChebConv, K=spec.order + 1),
        "sage": partial(_sage, spec),
        "gat": partial(pyg.GATConv, **attention),
        "gatv2": partial(pyg.GATv2Conv, **attention),
        "rgcn": partial(pyg.FastRGCNConv, num_relations=relations, num_bases=spec.bases),
        "rgat": partial(RelationalAttention, relations=relations, **attention),
    }
    usual = spec.entry.make or partial(pyg.GCNConv, cached=spec.model != "grace")
    return makers.get(spec.model, usual)(inputs, outputs)


class Layers(nn.Module):
    def __init__(self, spec: Spec, inputs: int, outputs: int, relations: int) -> None:
        super().__init__()
        sizes = zip([inputs] + [spec.width] * spec.layers, [spec.hidden] * (spec.layers - 1) + [outputs], strict=False)
        self.convs = nn.ModuleList(
            convolution(spec, *size, depth == spec.layers - 1, relations) for depth, size in enumerate(sizes)
        )
        self.between = nn.Sequential(nn.ELU() if spec.entry.attends else nn.ReLU(), nn.Dropout(spec.dropout))

    def forward(self, x: Tensor, *graph: Tensor) -> Tensor:
        for depth, conv in enumerate(self.convs):
            x = conv(self.between(x) if depth else x, *graph)
        return x


class Encoded(nn.Module):
    """APPNP, GCNII, GGNN and the Graph LSTM, whose graph layers follow or lie between dense ones."""

    def __init__(self, spec: Spec, inputs: int, outputs: int) -> None:
        super().__init__()
        self.spec, self.drop, width = spec, nn.Dropout(spec.dropout), spec.hidden
        self.encode, self.decode = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.body: Any = {
            "appnp": lambda: pyg.APPNP(spec.layers, spec.alpha, cached=True),
            "gcnii": lambda: nn.ModuleList(
                pyg.GCN2Conv(width, spec.alpha, 0.5, depth + 1, cached=True) for depth in range(spec.layers)
            ),
            "ggnn": lambda: pyg.GatedGraphConv(width, spec.layers),
            "graph-lstm": lambda: GraphLSTMLayer(Place(spec, 0, width, width, False)),
        }[spec.model]()

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        h = first = self.encode(x).relu()
        if self.spec.model == "appnp":
            return self.body(self.decode(self.drop(h)), edges)
        if self.spec.model == "gcnii":
            for conv in self.body:
                h = conv(self.drop(h), first, edges).relu()
        elif self.spec.model == "ggnn":
            h = self.body(h, edges)
        else:
            cell = torch.zeros_like(h)
            for _ in range(self.spec.layers):
                h, cell = self.body(first, h, cell, edges)
        return self.decode(self.drop(h))


def node_network(spec: Spec, inputs: int, outputs: int, relations: int = 1) -> nn.Module:
    if spec.model == "sgc":
        return pyg.SGConv(inputs, outputs, spec.layers, cached=True)
    return Encoded(spec, inputs, outputs) if spec.entry.encoder else Layers(spec, inputs, outputs, relations)


class GIN(nn.Module):
    """Like the other networks for whole graphs, it gives an embedding of `size` columns, and a loss of its own."""

    def __init__(self, spec: Spec, inputs: int) -> None:
        super().__init__()
        self.size, width = spec.layers * spec.hidden, spec.hidden
        self.convs = nn.ModuleList(
            pyg.GINConv(pyg.MLP([width if depth else inputs, width, width], plain_last=False))
            for depth in range(spec.layers)
        )

    def forward(self, x: Tensor, edges: Tensor, owner: Tensor) -> tuple[Tensor, float]:
        states = [x := conv(x, edges) for conv in self.convs]
        return pyg.global_add_pool(torch.cat(states, dim=1), owner), 0.0


class SAGPool(nn.Module):
    def __init__(self, spec: Spec, inputs: int) -> None:
        super().__init__()
        self.size, width = 2 * spec.hidden, spec.hidden
        self.convs = nn.ModuleList(pyg.GCNConv(width if depth else inputs, width) for depth in range(spec.layers))
        self.pools = nn.ModuleList(pyg.SAGPooling(width, spec.pool_ratio, pyg.GCNConv) for _ in self.convs)

    def forward(self, x: Tensor, edges: Tensor, owner: Tensor) -> tuple[Tensor, float]:
        total: Any = 0
        for conv, pool in zip(self.convs, self.pools, strict=True):
            x, edges, _, owner, *_ = pool(conv(x, edges).relu(), edges, batch=owner)
            total = total + torch.cat([pyg.global_mean_pool(x, owner), pyg.global_max_pool(x, owner)], dim=1)
        return total, 0.0


class DiffPool(nn.Module):
    """With one pooling. Each batch is padded to its own largest graph."""

    def __init__(self, spec: Spec, inputs: int) -> None:
        super().__init__()
        self.size, width = 2 * spec.hidden, spec.hidden
        self.embed, self.assign, self.again = (
            nn.ModuleList([pyg.DenseSAGEConv(first, width), pyg.DenseSAGEConv(width, last)])
            for first, last in ((inputs, width), (inputs, spec.clusters), (width, width))
        )

    def forward(self, x: Tensor, edges: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        def block(convs: Any, x: Tensor, *graph: Tensor) -> Tensor:
            return convs[1](functional.relu(convs[0](x, *graph)), *graph)

        (x, real), adjacency = to_dense_batch(x, owner), to_dense_adj(edges, owner)
        z, s = block(self.embed, x, adjacency, real).relu(), block(self.assign, x, adjacency, real)
        x, adjacency, link, entropy = pyg.dense_diff_pool(z, adjacency, s, real)
        return torch.cat([z.sum(dim=1), block(self.again, x, adjacency).relu().sum(dim=1)], dim=1), link + entropy


def graph_network(spec: Spec, inputs: int) -> Any:
    return {"sagpool": SAGPool, "diffpool": DiffPool}.get(spec.model, GIN)(spec, inputs)
