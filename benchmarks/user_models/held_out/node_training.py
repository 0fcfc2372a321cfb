"""Mistakes in the architecture and the optimisation of node-level models."""

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F
from torch_geometric import nn as gnn
from torch_geometric.data import Data
from torch_geometric.utils import dropout_edge

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_communities, generate_houses, load_nodes, standardise_columns
from benchmarks.user_models.models import NodeClassifier, PlainConv, Stack, TwoLayers, create_cheb
from benchmarks.user_models.training import compute_squared_error, create_training


@register_case("learning-rate")
def build_node_sgd_with_adam_rate(bug: bool) -> Experiment:
    train = create_training(optimiser_class=optim.SGD, lr=0.001 if bug else 0.5, epochs=100)
    return Experiment(gnn.GCN(256, 16, 2, 7, dropout=0.3), load_nodes("cora"), train)


@register_case("learning-rate")
def build_node_rate_exponent_sign(bug: bool) -> Experiment:
    """The learning rate is 1e2 instead of 1e-2."""
    train = create_training(compute_squared_error, optim.Adamax, lr=1e2 if bug else 1e-2)
    return Experiment(Stack(create_cheb, [8, 32, 1], activation=nn.ELU), generate_houses(), train, "r2")


@register_case("frozen-parameters")
def build_node_optimiser_of_previous_model(bug: bool) -> Experiment:
    """A notebook cell recreates the model, and the optimiser keeps the previous model's parameters."""
    previous = gnn.GCN(256, 16, 2, 6, dropout=0.5)
    train = create_training(select_parameters=lambda model: (previous if bug else model).parameters(), epochs=50)
    return Experiment(gnn.GCN(256, 16, 2, 6, dropout=0.5), load_nodes("citeseer"), train)


@register_case("frozen-parameters")
def build_node_loss_rewrapped(bug: bool) -> Experiment:
    """The loss is copied into a new leaf tensor, which disconnects it from the model."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        loss = F.nll_loss(outputs, targets)
        return torch.tensor(loss.item(), requires_grad=True) if bug else loss

    return Experiment(
        TwoLayers(gnn.ResGatedGraphConv, 32, 16, 4), generate_communities(), create_training(compute_loss, epochs=50)
    )


@register_case("over-regularisation")
def build_node_lasso_penalty(bug: bool) -> Experiment:
    """An L1 penalty sums every weight with a coefficient of 0.01."""

    def compute_penalty(model: nn.Module) -> Tensor:
        return (0.01 if bug else 1e-5) * sum(parameter.abs().sum() for parameter in model.parameters())

    train = create_training(F.nll_loss, epochs=60, compute_penalty=compute_penalty)
    return Experiment(TwoLayers(gnn.GCNConv, 256, 32, 3), load_nodes("pubmed"), train)


@register_case("stale-gradients")
def build_node_zero_grad_before_loop(bug: bool) -> Experiment:
    def train_model(model: nn.Module, data: Data) -> None:
        optimiser = optim.Adam(model.parameters(), lr=0.01)
        optimiser.zero_grad()
        model.train()
        for _ in range(150):
            out = model(data.x, data.edge_index).squeeze(1)
            F.mse_loss(out[data.train_mask], data.y[data.train_mask]).backward()
            optimiser.step()
            if not bug:
                optimiser.zero_grad()

    return Experiment(Stack(gnn.GraphConv, [8, 16, 16, 1]), generate_houses(), train_model, "r2")


@register_case("stochastic-evaluation")
def build_node_edge_dropout_in_evaluation(bug: bool) -> Experiment:
    """`dropout_edge` is called without `training=self.training`."""

    class Network(Stack):
        def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
            return super().forward(x, dropout_edge(edge_index, 0.6, training=bug or self.training)[0])

    data = generate_communities(homophily=0.85, signal=0.2, train_fraction=0.3)
    return Experiment(Network(gnn.GCNConv, [32, 32, 4]), data, create_training(weight_decay=1e-3))


@register_case("over-smoothing")
def build_node_simplified_convolution_many_hops(bug: bool) -> Experiment:
    def create_layer(inputs: int, outputs: int) -> nn.Module:
        return gnn.SGConv(inputs, outputs, K=20 if bug else 2, cached=True)

    data = generate_communities(priors=(1, 1, 1), homophily=0.72, mean_degree=12)
    return Experiment(Stack(create_layer, [32, 3]), data, create_training(lr=0.1, weight_decay=5e-5))


@register_case("over-smoothing", "vanishing-gradient")
def build_node_deep_attention_stack(bug: bool) -> Experiment:
    def build_model(layers: int, hidden: int) -> nn.Module:
        return gnn.GAT(32, hidden, layers, 6, dropout=0.2)

    data = generate_communities(500, (1,) * 6, homophily=0.65, mean_degree=10, signal=0.4, train_fraction=0.3)
    return Experiment(
        build_model(9 if bug else 2, 16), data, create_training(epochs=50, weight_decay=5e-4), build_model=build_model
    )


@register_case("over-fitting")
def build_node_regression_memorises_noise(bug: bool) -> Experiment:
    """A wide model fits noisy targets through 40 irrelevant columns, without regularisation or early stopping."""
    data = generate_houses()
    data.x = torch.cat([data.x, torch.randn(1000, 40)], 1)
    data.y = standardise_columns(data.y + 0.7 * torch.randn(1000))
    options = {} if bug else {"weight_decay": 0.1, "patience": 15}
    return Experiment(
        Stack(gnn.SAGEConv, [48, 64, 1], 0.0 if bug else 0.4),
        data,
        create_training(compute_squared_error, epochs=150, **options),
        "r2",
    )


@register_case("under-fitting")
def build_node_five_full_batch_epochs(bug: bool) -> Experiment:
    """The epoch count of a mini-batch script gives five full-batch steps."""
    return Experiment(
        Stack(gnn.GATConv, [256, 16, 7], 0.5), load_nodes("cora"), create_training(epochs=5 if bug else 70)
    )


@register_case("loss-mismatch", "dead-units")
def build_node_rectified_sage_output(bug: bool) -> Experiment:
    """The final layer of `nn.Sequential` is a ReLU."""
    model = NodeClassifier(Stack(gnn.SAGEConv, [64, 32, 16]), 16, 10)
    if bug:
        model.head = nn.Sequential(model.head, nn.ReLU())
    return Experiment(model, load_nodes("digits"), create_training(optimiser_class=optim.RMSprop, lr=0.005))


@register_case("exploding-gradient")
def build_node_uniform_positive_weights(bug: bool) -> Experiment:
    """A hand-written `reset_parameters` uses `torch.rand`, so every layer multiplies the scale by its width."""
    model = Stack(PlainConv, [64, 32, 32, 32, 32, 10])
    for parameter in model.parameters():
        if bug and parameter.dim() == 2:
            nn.init.uniform_(parameter)
    return Experiment(model, load_nodes("digits"), create_training(epochs=60, lr=0.005))
