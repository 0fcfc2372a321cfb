"""Mistakes in link prediction."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import SGD, Adagrad
from torch_geometric import nn as gnn
from torch_geometric.data import Data
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import to_undirected

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_contacts, load_nodes, split_links, standardise_columns
from benchmarks.user_models.models import DotProduct, PairScorer, PlainConv, Stack, create_cheb
from benchmarks.user_models.training import compute_binary_loss, create_autoencoder_training, create_training

create_link_training = partial(create_training, criterion=compute_binary_loss, epochs=60)


@register_case("data-leak")
def build_link_messages_on_full_graph(bug: bool) -> Experiment:
    """Every split passes messages over the original `edge_index`."""
    graph = load_nodes("citeseer")
    splits = split_links(graph)
    if bug:
        for split in splits.values():
            split.edge_index = graph.edge_index
    return Experiment(gnn.GAE(Stack(gnn.GCNConv, [256, 32, 16])), splits, create_autoencoder_training(), "auc")


@register_case("data-leak")
def build_link_reverse_edges_in_training(bug: bool) -> Experiment:
    """`RandomLinkSplit` lacks `is_undirected=True`, so the reverse of most held-out links is a training link."""
    graph = load_nodes("cora")
    transform = RandomLinkSplit(0.1, 0.1, is_undirected=not bug, add_negative_train_samples=False)
    splits = dict(zip(("train", "validation", "test"), transform(Data(graph.x, graph.edge_index)), strict=True))
    return Experiment(DotProduct(Stack(gnn.GATConv, [256, 32, 16])), splits, create_link_training(), "auc")


@register_case("data-leak")
def build_link_loss_on_validation(bug: bool) -> Experiment:
    """The loop runs over both phases, and steps the optimiser in both."""

    def train_model(model: nn.Module, splits: dict[str, Data]) -> None:
        optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
        for _ in range(50):
            for phase in ("train", "validation"):
                data = splits[phase]
                model.train(phase == "train")
                logits = model(data.x, data.edge_index, data.edge_label_index)
                loss = F.binary_cross_entropy_with_logits(logits, data.edge_label)
                if bug or phase == "train":
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()

    splits = split_links("citeseer", add_negative_train_samples=True)
    return Experiment(PairScorer(Stack(gnn.GCNConv, [256, 32, 16]), 16), splits, train_model, "auc")


@register_case("non-finite-values")
def build_link_mean_of_isolated_node(bug: bool) -> Experiment:
    """A hand-written mean divides by the degree, which the split leaves at zero for some nodes."""
    model = DotProduct(Stack(partial(PlainConv, epsilon=0 if bug else 1e-6), [256, 32, 16]))
    return Experiment(model, split_links("citeseer"), create_link_training(), "auc")


@register_case("feature-scale")
def build_link_unix_timestamp_feature(bug: bool) -> Experiment:
    graph = generate_contacts()
    x = torch.cat([graph.x, 1.6e9 + 1e8 * torch.rand(graph.num_nodes, 1)], 1)
    graph.x = x if bug else standardise_columns(x)
    return Experiment(DotProduct(Stack(gnn.SAGEConv, [25, 32, 16])), split_links(graph), create_link_training(), "auc")


@register_case("misaligned-data")
def build_link_shuffled_labels(bug: bool) -> Experiment:
    """The training pairs are shuffled, and their labels are not."""
    splits = split_links(generate_contacts(), add_negative_train_samples=True)
    data = splits["train"]
    order = torch.randperm(len(data.edge_label))
    data.edge_label_index = data.edge_label_index[:, order]
    if not bug:
        data.edge_label = data.edge_label[order]
    return Experiment(PairScorer(Stack(gnn.SAGEConv, [24, 32, 16]), 16), splits, create_link_training(), "auc")


@register_case("one-way-edges")
def build_link_interactions_in_one_direction(bug: bool) -> Experiment:
    """Edges run from users to items only, so users, who have no features, receive no messages."""
    users, items = torch.randn(500, 3), torch.randn(300, 3)
    chosen = (torch.cdist(users, items) + 0.3 * torch.rand(500, 300)).topk(10, largest=False).indices
    edges = torch.stack([torch.arange(500).repeat_interleave(10), chosen.flatten() + 500])
    x = torch.cat([F.pad(torch.ones(500, 1), (0, 8)), F.pad(items @ torch.randn(3, 8) / 2, (1, 0))])
    splits = split_links(Data(x, to_undirected(edges)), add_negative_train_samples=True)
    for split in splits.values():
        negatives = split.edge_label == 0
        count = int(negatives.sum())
        split.edge_label_index[:, negatives] = torch.stack(
            [torch.randint(500, (count,)), torch.randint(500, 800, (count,))]
        )
        if bug:
            split.edge_index = split.edge_index[:, split.edge_index[0] < 500]
    return Experiment(PairScorer(Stack(gnn.SAGEConv, [9, 32, 16]), 16), splits, create_link_training(), "auc")


@register_case("loss-mismatch")
def build_link_sigmoid_twice(bug: bool) -> Experiment:
    """The model returns probabilities, and the loss expects logits."""

    class Network(PairScorer):
        def forward(self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor) -> Tensor:
            logits = super().forward(x, edge_index, edge_label_index)
            return logits.sigmoid() if bug else logits

    train = create_link_training(optimiser_class=SGD, lr=0.05, momentum=0.9, epochs=100)
    return Experiment(Network(Stack(gnn.SAGEConv, [24, 32, 16]), 16), split_links(generate_contacts()), train, "auc")


@register_case("learning-rate")
def build_link_adam_rate_one(bug: bool) -> Experiment:
    model = PairScorer(Stack(gnn.GATv2Conv, [24, 32, 16]), 16)
    return Experiment(model, split_links(generate_contacts()), create_link_training(lr=1.0 if bug else 0.01), "auc")


@register_case("learning-rate")
def build_link_adagrad_small_rate(bug: bool) -> Experiment:
    train = create_link_training(optimiser_class=Adagrad, lr=1e-4 if bug else 0.05)
    return Experiment(PairScorer(Stack(gnn.GCNConv, [256, 32, 16]), 16), split_links("pubmed"), train, "auc")


@register_case("over-regularisation")
def build_link_summed_l2_penalty(bug: bool) -> Experiment:
    """The sum of squared weights is added to the loss with a coefficient of 0.1."""

    def compute_penalty(model: nn.Module) -> Tensor:
        return (0.1 if bug else 1e-5) * sum(parameter.square().sum() for parameter in model.parameters())

    model = PairScorer(Stack(create_cheb, [64, 24, 16]), 16)
    return Experiment(model, split_links("digits"), create_link_training(compute_penalty=compute_penalty), "auc")


@register_case("frozen-parameters")
def build_link_optimiser_omits_encoder(bug: bool) -> Experiment:
    """The optimiser is given the parameters of the scorer only."""
    train = create_link_training(select_parameters=lambda model: (model.scorer if bug else model).parameters())
    return Experiment(PairScorer(Stack(gnn.SAGEConv, [64, 32, 16]), 16), split_links("digits"), train, "auc")


@register_case("stale-gradients")
def build_link_missing_zero_grad(bug: bool) -> Experiment:
    train = create_link_training(optimiser_class=SGD, lr=0.1, momentum=0.9, epochs=90, zero_grad=not bug)
    return Experiment(DotProduct(Stack(gnn.GCNConv, [24, 32, 16])), split_links(generate_contacts()), train, "auc")


@register_case("stochastic-evaluation")
def build_link_sampling_in_evaluation(bug: bool) -> Experiment:
    """A variational encoder samples its embedding in evaluation mode too."""

    class Network(DotProduct):
        def encode(self, x: Tensor, edge_index: Tensor) -> Tensor:
            mean, log_deviation = self.encoder(x, edge_index).chunk(2, dim=1)
            self.divergence = (mean.square() + (2 * log_deviation).exp() - 2 * log_deviation - 1).mean() / 2
            if bug or self.training:
                return mean + torch.randn_like(mean) * log_deviation.exp()
            return mean

    train = create_link_training(compute_penalty=lambda model: 1.5 * model.divergence)
    return Experiment(Network(Stack(gnn.GCNConv, [24, 32, 16])), split_links(generate_contacts()), train, "auc")


@register_case("dead-units")
def build_link_negative_bias_initialisation(bug: bool) -> Experiment:
    """The prior bias -4.6 of a focal-loss recipe is assigned to every linear layer instead of zero."""
    model = PairScorer(Stack(gnn.SAGEConv, [64, 32, 16]), 16)
    for name, parameter in model.named_parameters():
        if name.endswith("bias") and bug:
            nn.init.constant_(parameter, -4.6)
    return Experiment(model, split_links("digits"), create_link_training(), "auc")


@register_case("under-fitting")
def build_link_one_dimensional_embedding(bug: bool) -> Experiment:
    """`out_channels=1` is chosen because the task is binary, so the decoder multiplies two scalars."""
    model = gnn.GAE(Stack(gnn.GCNConv, [24, 32, 1 if bug else 16]))
    return Experiment(model, split_links(generate_contacts()), create_autoencoder_training(), "auc")
