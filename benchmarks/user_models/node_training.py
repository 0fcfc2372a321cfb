"""Mistakes in the architecture and the optimisation of node-level models."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import SGD, AdamW, RMSprop
from torch.optim.lr_scheduler import StepLR
from torch_geometric import nn as gnn
from torch_geometric.data import Data

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_communities, load_nodes
from benchmarks.user_models.models import (
    InitialResidual,
    NodeClassifier,
    PlainConv,
    Propagation,
    Stack,
    TwoLayers,
    create_tag,
)
from benchmarks.user_models.training import create_training


@register_case("learning-rate")
def build_node_fine_tuning_rate(bug: bool) -> Experiment:
    """The rate 2e-5 is copied from a language model's fine-tuning script."""
    train = create_training(optimiser_class=AdamW, lr=2e-5 if bug else 0.01, epochs=60)
    return Experiment(Stack(gnn.TransformerConv, [256, 16, 3], 0.3), load_nodes("pubmed"), train)


@register_case("learning-rate")
def build_node_rmsprop_with_sgd_rate(bug: bool) -> Experiment:
    train = create_training(optimiser_class=RMSprop, lr=0.5 if bug else 0.005)
    return Experiment(Stack(create_tag, [64, 24, 24, 10], 0.2), load_nodes("digits"), train)


@register_case("over-regularisation")
def build_node_weight_decay_typo(bug: bool) -> Experiment:
    """The weight decay is 5e-1 instead of 5e-4."""
    train = create_training(weight_decay=5e-1 if bug else 5e-4, epochs=60)
    return Experiment(InitialResidual(256, 6, layers=4), load_nodes("citeseer"), train)


@register_case("over-regularisation")
def build_node_keep_probability(bug: bool) -> Experiment:
    """TensorFlow's `keep_prob=0.95` is passed as the dropout probability."""
    model = Stack(gnn.SAGEConv, [64, 32, 32, 10], 0.95 if bug else 0.05)
    return Experiment(model, load_nodes("digits"), create_training())


@register_case("stale-gradients")
def build_node_missing_zero_grad(bug: bool) -> Experiment:
    train = create_training(F.nll_loss, SGD, epochs=150, lr=0.2, momentum=0.9, zero_grad=not bug)
    return Experiment(TwoLayers(gnn.GCNConv, 64, 32, 10), load_nodes("digits"), train)


@register_case("frozen-parameters")
def build_node_layers_in_python_list(bug: bool) -> Experiment:
    """The convolutions are in a list, so `parameters()` omits them."""

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            convs = [gnn.SAGEConv(256, 32), gnn.SAGEConv(32, 32)]
            self.convs, self.head = convs if bug else nn.ModuleList(convs), nn.Linear(32, 6)

        def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
            for conv in self.convs:
                x = F.dropout(conv(x, edge_index).relu(), 0.3, self.training)
            return self.head(x)

    return Experiment(Network(), load_nodes("citeseer"), create_training(epochs=50, weight_decay=5e-3))


@register_case("frozen-parameters")
def build_node_detached_embedding(bug: bool) -> Experiment:
    """The hidden layer is detached for a plot, and the detached tensor is passed on."""

    class Network(TwoLayers):
        def forward(self, data: Data) -> Tensor:
            x = self.conv1(data.x, data.edge_index).relu()
            self.embedding = x.detach()
            return self.conv2(self.embedding if bug else x, data.edge_index)

    return Experiment(Network(gnn.GATConv, 256, 16, 3), load_nodes("pubmed"), create_training(weight_decay=5e-4))


@register_case("stochastic-evaluation")
def build_node_dropout_without_training_flag(bug: bool) -> Experiment:
    class Network(TwoLayers):
        def forward(self, data: Data) -> Tensor:
            dropout = partial(F.dropout, p=0.6) if bug else partial(F.dropout, p=0.6, training=self.training)
            x = F.elu(self.conv1(dropout(data.x), data.edge_index))
            return self.conv2(dropout(x), data.edge_index).log_softmax(1)

    return Experiment(
        Network(gnn.SAGEConv, 256, 16, 6), load_nodes("citeseer"), create_training(F.nll_loss, weight_decay=5e-4)
    )


@register_case("over-smoothing")
def build_node_propagation_without_teleport(bug: bool) -> Experiment:
    """APPNP has `alpha=0`, so its 30 steps never return to the node's own prediction."""
    model = Propagation(32, 4, steps=30, alpha=0.0 if bug else 0.15)
    return Experiment(model, generate_communities(900, homophily=0.7), create_training(epochs=60, weight_decay=5e-4))


@register_case("over-smoothing")
def build_node_twelve_gcn_layers(bug: bool) -> Experiment:
    def build_model(layers: int, hidden: int) -> nn.Module:
        return Stack(gnn.GCNConv, [32, *[hidden] * (layers - 1), 4], 0.1)

    data = generate_communities(700, homophily=0.65, mean_degree=14, signal=0.3, train_fraction=0.3)
    return Experiment(build_model(12 if bug else 2, 16), data, create_training(epochs=70), build_model=build_model)


@register_case("vanishing-gradient")
def build_node_sigmoid_stack(bug: bool) -> Experiment:
    """Sigmoid follows each of five hidden layers."""
    model = Stack(PlainConv, [64, *[24] * 5, 10], activation=nn.Sigmoid if bug else nn.SELU)
    train = create_training(optimiser_class=SGD, lr=0.05, momentum=0.9)
    return Experiment(model, load_nodes("digits"), train)


@register_case("exploding-gradient", "non-finite-values")
def build_node_unnormalised_sum(bug: bool) -> Experiment:
    """Five layers sum about 30 neighbours each, without normalisation, and training diverges to NaN."""
    layer = partial(gnn.GraphConv, aggr="add" if bug else "mean")
    data = generate_communities(600, homophily=0.6, mean_degree=30, signal=0.4, train_fraction=0.4)
    train = create_training(optimiser_class=SGD, lr=0.02, momentum=0.9, epochs=150)
    return Experiment(Stack(layer, [32, *[16] * 4, 4]), data, train)


@register_case("dead-units")
def build_node_relu_on_logits(bug: bool) -> Experiment:
    """The loop applies ReLU after every layer, including the last, so some class outputs stay at zero."""

    class Network(Stack):
        def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
            logits = super().forward(x, edge_index)
            return logits.relu() if bug else logits

    return Experiment(Network(gnn.GCNConv, [64, 32, 10]), load_nodes("digits"), create_training())


@register_case("over-fitting")
def build_node_wide_without_regularisation(bug: bool) -> Experiment:
    """About a quarter of the training labels are wrong, and a wide model has no regularisation or early stopping."""
    data = generate_communities(900, signal=0.3, train_fraction=0.4)
    data.y = torch.where(data.train_mask & (torch.rand(900) < 0.35), torch.randint(4, (900,)), data.y)
    model = Stack(gnn.SAGEConv, [32, 96, 4], 0.0 if bug else 0.5)
    train = create_training(epochs=200) if bug else create_training(epochs=200, weight_decay=0.02, patience=15)
    return Experiment(model, data, train)


@register_case("under-fitting")
def build_node_two_dimensional_bottleneck(bug: bool) -> Experiment:
    """The embedding has two dimensions for a scatter plot, and must separate ten classes."""

    def build_model(layers: int, hidden: int) -> nn.Module:
        return NodeClassifier(Stack(gnn.GCNConv, [64, *[hidden] * layers], activation=nn.Tanh), hidden, 10)

    return Experiment(
        build_model(2, 2 if bug else 32), load_nodes("digits"), create_training(), build_model=build_model
    )


@register_case("learning-rate")
def build_node_scheduler_decays_every_step(bug: bool) -> Experiment:
    """`StepLR` has `step_size=1`, so the rate is negligible after a few steps."""
    scheduler = partial(StepLR, step_size=1 if bug else 50, gamma=0.5)
    model = Stack(gnn.GATv2Conv, [64, 16, 10], 0.2)
    return Experiment(model, load_nodes("digits"), create_training(create_scheduler=scheduler))
