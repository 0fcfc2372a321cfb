"""Models in several styles, shared by the bugs and the healthy cases."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric import nn as gnn
from torch_geometric.data import Data

type Layer = Callable[[int, int], nn.Module]


def create_gin(inputs: int, outputs: int) -> nn.Module:
    return gnn.GINConv(nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.Linear(outputs, outputs)))


def create_cheb(inputs: int, outputs: int) -> nn.Module:
    return gnn.ChebConv(inputs, outputs, K=2)


def create_tag(inputs: int, outputs: int) -> nn.Module:
    return gnn.TAGConv(inputs, outputs, K=2)


class TwoLayers(nn.Module):
    """The introductory tutorial's form: `forward(data)`, functional dropout and log-probabilities."""

    def __init__(self, layer: Layer, inputs: int, hidden: int, outputs: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.conv1, self.conv2, self.dropout = layer(inputs, hidden), layer(hidden, outputs), dropout

    def forward(self, data: Data) -> Tensor:
        x = F.relu(self.conv1(data.x, data.edge_index))
        x = F.dropout(x, self.dropout, training=self.training)
        return F.log_softmax(self.conv2(x, data.edge_index), dim=1)


class Stack(nn.Module):
    """One layer for each pair of `widths`, with module activations and dropout between layers."""

    def __init__(
        self,
        layer: Layer,
        widths: list[int],
        dropout: float = 0.0,
        activation: type[nn.Module] = nn.ReLU,
        norm: type[nn.Module] = nn.Identity,
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(layer(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.norms = nn.ModuleList(norm(width) for width in widths[1:-1])
        self.activation, self.dropout = activation(), nn.Dropout(dropout)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        for conv, norm in zip(self.convs[:-1], self.norms, strict=True):
            x = self.dropout(self.activation(norm(conv(x, edge_index))))
        return self.convs[-1](x, edge_index)


class NodeClassifier(nn.Module):
    def __init__(self, encoder: nn.Module, hidden: int, outputs: int) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(hidden, outputs)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.head(self.encoder(x, edge_index).relu())


class Propagation(nn.Module):
    """An MLP followed by APPNP."""

    def __init__(self, inputs: int, outputs: int, steps: int = 10, alpha: float = 0.1, dropout: float = 0.3) -> None:
        super().__init__()
        self.lin1, self.lin2 = nn.Linear(inputs, 32), nn.Linear(32, outputs)
        self.propagation, self.dropout = gnn.APPNP(steps, alpha), dropout

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        x = F.dropout(self.lin1(x).relu(), self.dropout, self.training)
        return self.propagation(self.lin2(x), edge_index)


class InitialResidual(nn.Module):
    """GCNII."""

    def __init__(self, inputs: int, outputs: int, layers: int, alpha: float = 0.2) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(inputs, 24), nn.Linear(24, outputs)
        self.convs = nn.ModuleList(gnn.GCN2Conv(24, alpha, 0.5, index + 1) for index in range(layers))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        x = initial = F.dropout(self.embed(x).relu(), 0.4, self.training)
        for conv in self.convs:
            x = conv(x, initial, edge_index).relu()
        return self.head(x)


class PlainConv(nn.Module):
    """Neighbour aggregation in plain torch. With `epsilon=0`, the mean at an isolated node is 0 / 0."""

    def __init__(self, inputs: int, outputs: int, *, mean: bool = True, epsilon: float = 1e-6) -> None:
        super().__init__()
        self.root, self.neighbour = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs, bias=False)
        self.mean, self.epsilon = mean, epsilon

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        source, target = edge_index
        messages = self.neighbour(x)
        total = torch.zeros_like(messages).index_add(0, target, messages.index_select(0, source))
        if self.mean:
            total = total / (target.bincount(minlength=len(x))[:, None] + self.epsilon)
        return self.root(x) + total


class DotProduct(nn.Module):
    """The `encode` and `decode` form of PyG's link prediction example."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def encode(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.encoder(x, edge_index)

    def decode(self, z: Tensor, edge_label_index: Tensor) -> Tensor:
        return (z[edge_label_index[0]] * z[edge_label_index[1]]).sum(-1)


class PairScorer(nn.Module):
    """An MLP on the element-wise product of two embeddings, as in OGB's link examples."""

    def __init__(self, encoder: nn.Module, hidden: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.scorer = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor) -> Tensor:
        z = self.encoder(x, edge_index)
        return self.scorer(z[edge_label_index[0]] * z[edge_label_index[1]]).view(-1)


class GraphPredictor(nn.Module):
    def __init__(
        self, encoder: nn.Module, hidden: int, outputs: int, pool: Callable = gnn.global_mean_pool, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.encoder, self.pool, self.dropout, self.head = encoder, pool, dropout, nn.Linear(hidden, outputs)

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
        x = self.pool(self.encoder(x, edge_index).relu(), batch)
        return self.head(F.dropout(x, self.dropout, self.training))
