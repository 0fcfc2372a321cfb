"""Mistakes in link prediction."""

from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F
from torch_geometric import nn as gnn

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_contacts, load_nodes, split_links, standardise_columns
from benchmarks.user_models.models import DotProduct, PairScorer, Stack
from benchmarks.user_models.training import compute_binary_loss, create_autoencoder_training, create_training

create_link_training = partial(create_training, criterion=compute_binary_loss, epochs=50)


@register_case("data-leak")
def build_link_validation_edges_in_messages(bug: bool) -> Experiment:
    """Validation passes messages over the test split's edges, which include the validation links."""
    splits = split_links("cora")
    if bug:
        splits["validation"].edge_index = splits["test"].edge_index
    return Experiment(PairScorer(Stack(gnn.GCNConv, [256, 32, 16]), 16), splits, create_link_training(), "auc")


@register_case("data-leak")
def build_link_supervised_on_all_edges(bug: bool) -> Experiment:
    """The reconstruction loss takes the original graph's edges as its positives."""
    graph = load_nodes("citeseer")
    splits = split_links(graph)
    if bug:
        splits["train"].edge_label_index = graph.edge_index
        splits["train"].edge_label = torch.ones(graph.num_edges)
    return Experiment(gnn.GAE(Stack(gnn.SAGEConv, [256, 32, 16])), splits, create_autoencoder_training(40), "auc")


@register_case("data-leak")
def build_link_repeated_interactions(bug: bool) -> Experiment:
    """Repeated interactions are not coalesced, so the split assigns copies of one link to several sets."""
    graph = generate_contacts(600)
    if bug:
        graph.edge_index = torch.cat([graph.edge_index, graph.edge_index[:, torch.rand(graph.num_edges) < 0.8]], 1)
    return Experiment(DotProduct(Stack(gnn.GCNConv, [24, 32, 16])), split_links(graph), create_link_training(), "auc")


@register_case("non-finite-values")
def build_link_logarithm_of_zero_counts(bug: bool) -> Experiment:
    """Counts are transformed with `log` instead of `log1p`."""
    graph = generate_contacts()
    counts = torch.poisson((0.6 * graph.x + 2).exp())
    graph.x = (counts.log() if bug else counts.log1p()) - 2
    return Experiment(DotProduct(Stack(gnn.GATConv, [24, 32, 16])), split_links(graph), create_link_training(), "auc")


@register_case("non-finite-values")
def build_link_distance_of_self_pair(bug: bool) -> Experiment:
    """Random negatives include self-pairs, where the square root in the distance has an infinite derivative."""

    class Network(DotProduct):
        def decode(self, z: Tensor, edge_label_index: Tensor) -> Tensor:
            squares = (z[edge_label_index[0]] - z[edge_label_index[1]]).square().sum(1)
            return 3 - (squares + (0 if bug else 1e-8)).sqrt()

    splits = split_links(generate_contacts(700), add_negative_train_samples=True)
    negatives = splits["train"].edge_label == 0
    splits["train"].edge_label_index[:, negatives] = torch.randint(700, (2, int(negatives.sum())))
    return Experiment(Network(Stack(gnn.SAGEConv, [24, 32, 16])), splits, create_link_training(), "auc")


@register_case("feature-scale")
def build_link_follower_counts(bug: bool) -> Experiment:
    graph = generate_contacts()
    counts = (7 + 1.5 * torch.randn(900, 2)).exp()
    graph.x = torch.cat([graph.x, counts if bug else standardise_columns(counts.log())], 1)
    return Experiment(
        gnn.GAE(Stack(gnn.GCNConv, [26, 32, 16])), split_links(graph), create_autoencoder_training(50), "auc"
    )


@register_case("misaligned-data")
def build_link_message_edges_with_other_mapping(bug: bool) -> Experiment:
    """Message edges and supervision pairs are numbered by two separate identifier mappings."""
    splits, mapping = split_links(generate_contacts()), torch.randperm(900)
    for split in splits.values() if bug else ():
        split.edge_index = mapping[split.edge_index]
    return Experiment(DotProduct(Stack(gnn.GCNConv, [24, 32, 16])), splits, create_link_training(), "auc")


@register_case("loss-mismatch")
def build_link_loss_without_negatives(bug: bool) -> Experiment:
    """The loss has only the positive term."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        loss = -F.logsigmoid(outputs[targets == 1]).mean()
        return loss if bug else loss - F.logsigmoid(-outputs[targets == 0]).mean()

    return Experiment(
        PairScorer(Stack(gnn.GraphConv, [24, 32, 16]), 16),
        split_links(generate_contacts()),
        create_link_training(criterion=compute_loss),
        "auc",
    )


@register_case("loss-mismatch")
def build_link_swapped_loss_arguments(bug: bool) -> Experiment:
    """The labels are passed as `input`, and the logits as `target`."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(*((targets, outputs) if bug else (outputs, targets)))

    return Experiment(
        DotProduct(Stack(gnn.SAGEConv, [24, 32, 16])),
        split_links(generate_contacts()),
        create_link_training(criterion=compute_loss),
        "auc",
    )


@register_case("learning-rate")
def build_link_adadelta_with_adam_rate(bug: bool) -> Experiment:
    train = create_link_training(optimiser_class=optim.Adadelta, lr=0.001 if bug else 1.0, epochs=70)
    return Experiment(
        PairScorer(Stack(gnn.GraphConv, [24, 32, 16]), 16), split_links(generate_contacts(700)), train, "auc"
    )


@register_case("learning-rate")
def build_link_rmsprop_rate_too_high(bug: bool) -> Experiment:
    train = create_link_training(optimiser_class=optim.RMSprop, lr=0.3 if bug else 0.003)
    return Experiment(PairScorer(Stack(gnn.GCNConv, [256, 32, 16]), 16), split_links("citeseer"), train, "auc")


@register_case("over-regularisation")
def build_link_autoencoder_weight_decay(bug: bool) -> Experiment:
    """The weight decay is 5e-2 instead of 5e-5."""
    train = create_autoencoder_training(45, weight_decay=5e-2 if bug else 5e-5)
    return Experiment(gnn.GAE(Stack(gnn.GCNConv, [256, 32, 32, 16])), split_links("pubmed"), train, "auc")


@register_case("frozen-parameters")
def build_link_encoder_under_no_grad(bug: bool) -> Experiment:
    """The embeddings come from an inference method that disables gradients."""

    class Network(PairScorer):
        def forward(self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor) -> Tensor:
            with torch.set_grad_enabled(torch.is_grad_enabled() and not bug):
                z = self.encoder(x, edge_index)
            return self.scorer(z[edge_label_index[0]] * z[edge_label_index[1]]).view(-1)

    return Experiment(
        Network(Stack(gnn.GCNConv, [256, 32, 16]), 16), split_links("cora"), create_link_training(), "auc"
    )


@register_case("stochastic-evaluation")
def build_link_dropout_always_active(bug: bool) -> Experiment:
    """Dropout on the input and on the embeddings has `training=True`."""

    class Network(DotProduct):
        def encode(self, x: Tensor, edge_index: Tensor) -> Tensor:
            dropout = partial(F.dropout, p=0.6, training=bug or self.training)
            return dropout(self.encoder(dropout(x), edge_index))

    return Experiment(
        Network(Stack(gnn.GCNConv, [256, 32, 16])), split_links("citeseer"), create_link_training(epochs=40), "auc"
    )


@register_case("under-fitting")
def build_link_linear_decoder_on_concatenation(bug: bool) -> Experiment:
    """A linear layer on concatenated embeddings cannot represent an interaction between the endpoints."""

    class Network(PairScorer):
        def forward(self, x: Tensor, edge_index: Tensor, edge_label_index: Tensor) -> Tensor:
            z = self.encoder(x, edge_index)
            return self.scorer(torch.cat([z[edge_label_index[0]], z[edge_label_index[1]]], 1)).view(-1)

    model = Network(Stack(gnn.SAGEConv, [24, 32, 16]), 32)
    if bug:
        model.scorer = nn.Linear(32, 1)
    return Experiment(model, split_links(generate_contacts(700)), create_link_training(), "auc")


@register_case("stale-gradients")
def build_link_gradients_never_cleared(bug: bool) -> Experiment:
    train = create_link_training(optimiser_class=optim.RMSprop, lr=0.01, epochs=80, zero_grad=not bug)
    return Experiment(
        PairScorer(Stack(gnn.SAGEConv, [24, 32, 16]), 16), split_links(generate_contacts(600)), train, "auc"
    )
