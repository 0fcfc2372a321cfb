"""Correct models, for which every diagnosis other than healthy is a false alarm."""

from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F
from torch_geometric import nn as gnn

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import (
    generate_communities,
    generate_contacts,
    generate_houses,
    generate_shapes,
    load_nodes,
    load_pixel_graphs,
    load_polarity,
    split_graphs,
    split_links,
)
from benchmarks.user_models.models import (
    DotProduct,
    GraphPredictor,
    PairScorer,
    PlainConv,
    Propagation,
    Stack,
    TwoLayers,
    create_cheb,
    create_tag,
)
from benchmarks.user_models.training import (
    compute_binary_loss,
    compute_squared_error,
    create_autoencoder_training,
    create_training,
)


@register_case("healthy")
def build_node_library_gcn_with_jumping_knowledge() -> Experiment:
    return Experiment(
        gnn.GCN(256, 24, 2, 7, dropout=0.5, jk="cat"),
        load_nodes("cora"),
        create_training(epochs=60, weight_decay=5e-3, patience=10),
    )


@register_case("healthy")
def build_node_cached_simplified_convolution() -> Experiment:
    model = Stack(partial(gnn.SGConv, K=2, cached=True), [256, 3])
    return Experiment(model, load_nodes("pubmed"), create_training(lr=0.2, weight_decay=5e-5))


@register_case("healthy")
def build_node_gated_convolution_with_nadam() -> Experiment:
    train = create_training(F.nll_loss, optim.NAdam, weight_decay=5e-3, patience=10)
    return Experiment(
        TwoLayers(gnn.ResGatedGraphConv, 32, 16, 4), generate_communities(signal=0.3, train_fraction=0.4), train
    )


@register_case("healthy")
def build_node_batch_normalised_sage() -> Experiment:
    model = gnn.GraphSAGE(64, 32, 3, 10, dropout=0.3, norm="batch_norm")
    return Experiment(model, load_nodes("digits", 0.5), create_training(optimiser_class=optim.AdamW, epochs=50))


@register_case("healthy")
def build_node_citeseer_with_short_propagation() -> Experiment:
    train = create_training(optimiser_class=optim.RMSprop, lr=0.003, weight_decay=0.01, patience=10)
    return Experiment(Propagation(256, 6, 4, 0.2, 0.5), load_nodes("citeseer", 0.5), train)


@register_case("healthy")
def build_node_chebyshev_regression() -> Experiment:
    scheduler = partial(optim.lr_scheduler.CosineAnnealingLR, T_max=100)
    train = create_training(compute_squared_error, epochs=100, create_scheduler=scheduler, weight_decay=1e-3)
    return Experiment(Stack(create_cheb, [8, 24, 1], activation=nn.GELU), generate_houses(), train, "r2")


@register_case("healthy")
def build_node_binary_attention_with_clipping() -> Experiment:
    data = generate_communities(priors=(3, 2), homophily=0.85, train_fraction=0.4)
    train = create_training(compute_binary_loss, epochs=50, max_norm=1.0, weight_decay=5e-3)
    return Experiment(Stack(gnn.GATv2Conv, [32, 16, 1], 0.3, nn.ELU), data, train)


@register_case("healthy")
def build_node_nesterov_gcn() -> Experiment:
    train = create_training(F.nll_loss, optim.SGD, lr=0.2, momentum=0.9, nesterov=True, weight_decay=1e-3)
    return Experiment(
        TwoLayers(gnn.GCNConv, 32, 32, 5, 0.3), generate_communities(priors=(3, 3, 2, 2, 2), train_fraction=0.4), train
    )


@register_case("healthy")
def build_link_autoencoder_on_contacts() -> Experiment:
    return Experiment(
        gnn.GAE(Stack(gnn.GATConv, [24, 32, 16])),
        split_links(generate_contacts()),
        create_autoencoder_training(50),
        "auc",
    )


@register_case("healthy")
def build_link_tag_with_adamw() -> Experiment:
    train = create_training(compute_binary_loss, optim.AdamW, epochs=50)
    return Experiment(
        PairScorer(Stack(create_tag, [24, 24, 16]), 16), split_links(generate_contacts(700)), train, "auc"
    )


@register_case("healthy")
def build_link_linear_gcn_encoder() -> Experiment:
    train = create_training(compute_binary_loss, epochs=50, patience=10)
    return Experiment(DotProduct(Stack(gnn.GCNConv, [256, 32])), split_links("cora"), train, "auc")


@register_case("healthy")
def build_link_two_negatives_per_positive() -> Experiment:
    splits = split_links(generate_contacts(700), add_negative_train_samples=True, neg_sampling_ratio=2.0)
    return Experiment(
        PairScorer(gnn.GCN(24, 32, 2, 16, dropout=0.1), 16),
        splits,
        create_training(compute_binary_loss, epochs=60),
        "auc",
    )


@register_case("healthy")
def build_link_tanh_sage_with_momentum() -> Experiment:
    train = create_training(compute_binary_loss, optim.SGD, epochs=60, lr=0.1, momentum=0.9)
    return Experiment(
        DotProduct(Stack(gnn.SAGEConv, [24, 32, 16], activation=nn.Tanh)),
        split_links(generate_contacts()),
        train,
        "auc",
    )


@register_case("healthy")
def build_link_batch_normalised_digits() -> Experiment:
    model = PairScorer(Stack(gnn.GCNConv, [64, 32, 16], norm=nn.BatchNorm1d), 16)
    return Experiment(
        model, split_links("digits", disjoint_train_ratio=0.3), create_training(compute_binary_loss, epochs=60), "auc"
    )


@register_case("healthy")
def build_graph_library_gin_on_pixels() -> Experiment:
    model = GraphPredictor(gnn.GIN(3, 32, 2, jk="cat", norm="batch_norm"), 32, 5, gnn.global_max_pool)
    scheduler = partial(optim.lr_scheduler.CosineAnnealingLR, T_max=150)
    return Experiment(model, split_graphs(load_pixel_graphs()), create_training(epochs=25, create_scheduler=scheduler))


@register_case("healthy")
def build_graph_early_stopped_gcn() -> Experiment:
    model = GraphPredictor(Stack(gnn.GCNConv, [8, 16, 16]), 16, 4, dropout=0.2)
    return Experiment(
        model, split_graphs(generate_shapes(600, (1, 1, 1, 1), 0.6)), create_training(epochs=20, patience=5)
    )


@register_case("healthy")
def build_graph_sage_absolute_error() -> Experiment:
    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return F.l1_loss(outputs.view(-1), targets)

    model = GraphPredictor(Stack(gnn.SAGEConv, [37, 32, 32], activation=nn.SiLU), 32, 1)
    return Experiment(model, split_graphs(load_polarity()), create_training(compute_loss, optim.AdamW, epochs=20), "r2")


@register_case("healthy")
def build_graph_weighted_minority_class() -> Experiment:
    model = GraphPredictor(Stack(gnn.SAGEConv, [8, 16, 16]), 16, 1, dropout=0.2)
    train = create_training(partial(compute_binary_loss, pos_weight=torch.tensor(3.0)), epochs=15, weight_decay=1e-3)
    return Experiment(model, split_graphs(generate_shapes(640, (4, 1), 0.7)), train, "macro_f1")


@register_case("healthy")
def build_graph_plain_torch_with_clipping() -> Experiment:
    model = GraphPredictor(Stack(PlainConv, [3, 48, 48], norm=nn.LayerNorm), 48, 5, gnn.global_max_pool)
    return Experiment(
        model,
        split_graphs(load_pixel_graphs(), 32),
        create_training(optimiser_class=optim.Adamax, epochs=20, max_norm=2.0),
    )


@register_case("healthy")
def build_graph_chebyshev_sum_pooling() -> Experiment:
    model = GraphPredictor(Stack(create_cheb, [8, 16, 16], 0.2), 16, 2, gnn.global_add_pool)
    train = create_training(optimiser_class=optim.RMSprop, epochs=15, lr=0.003, weight_decay=1e-3)
    return Experiment(model, split_graphs(generate_shapes(priors=(1, 1), signal=0.55)), train)
