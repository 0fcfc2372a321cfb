"""Competently written models, for which any cause other than "healthy" is a false alarm."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import SGD, Adagrad, AdamW, RMSprop
from torch.optim.lr_scheduler import CosineAnnealingLR, OneCycleLR, StepLR
from torch_geometric import nn as gnn
from torch_geometric.data import Data

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import (
    generate_communities,
    generate_contacts,
    generate_houses,
    generate_shapes,
    load_graphs,
    load_nodes,
    load_pixel_graphs,
    load_polarity,
    split_graphs,
    split_links,
)
from benchmarks.user_models.models import (
    DotProduct,
    GraphPredictor,
    InitialResidual,
    PairScorer,
    PlainConv,
    Propagation,
    Stack,
    TwoLayers,
    create_cheb,
    create_gin,
    create_tag,
)
from benchmarks.user_models.training import (
    compute_binary_loss,
    compute_squared_error,
    create_autoencoder_training,
    create_training,
)

register_healthy = register_case("healthy")


@register_healthy
def build_node_tutorial_gcn() -> Experiment:
    train = create_training(F.nll_loss, epochs=120, weight_decay=5e-4)
    return Experiment(TwoLayers(gnn.GCNConv, 256, 16, 3), load_nodes("pubmed"), train)


@register_healthy
def build_node_early_stopped_gat() -> Experiment:
    model = gnn.GAT(256, 32, 2, 6, heads=4, dropout=0.5, act="elu")
    return Experiment(model, load_nodes("citeseer"), create_training(weight_decay=5e-3, patience=10))


@register_healthy
def build_node_appnp() -> Experiment:
    train = create_training(weight_decay=5e-3, patience=15)
    return Experiment(Propagation(256, 7, dropout=0.5), load_nodes("cora"), train)


@register_healthy
def build_node_deep_gcnii() -> Experiment:
    return Experiment(InitialResidual(64, 10, layers=8), load_nodes("digits"), create_training(weight_decay=5e-4))


@register_healthy
def build_node_sage_with_momentum() -> Experiment:
    def build_model(layers: int, hidden: int) -> nn.Module:
        return Stack(gnn.SAGEConv, [64, *[hidden] * (layers - 1), 10], 0.3, norm=nn.BatchNorm1d)

    scheduler = partial(CosineAnnealingLR, T_max=80)
    train = create_training(optimiser_class=SGD, lr=0.1, momentum=0.9, create_scheduler=scheduler, weight_decay=5e-4)
    return Experiment(build_model(3, 32), load_nodes("digits"), train, build_model=build_model)


@register_healthy
def build_node_label_smoothed_tag() -> Experiment:
    train = create_training(partial(F.cross_entropy, label_smoothing=0.1), AdamW, weight_decay=0.05, patience=10)
    return Experiment(Stack(create_tag, [32, 24, 4], 0.5, nn.GELU), generate_communities(train_fraction=0.4), train)


@register_healthy
def build_node_weighted_rare_class() -> Experiment:
    data = generate_communities(2000, (9, 1), homophily=0.92, signal=0.35, train_fraction=0.5)
    train = create_training(partial(compute_binary_loss, pos_weight=torch.tensor(5.0)), weight_decay=5e-3)
    return Experiment(Stack(gnn.SAGEConv, [32, 16, 1], 0.3), data, train, "macro_f1")


@register_healthy
def build_node_sage_on_heterophily() -> Experiment:
    data = generate_communities(priors=(1, 1, 1), homophily=0.1, signal=0.35, train_fraction=0.5)
    train = create_training(optimiser_class=RMSprop, lr=0.005, weight_decay=5e-3)
    return Experiment(Stack(gnn.SAGEConv, [32, 32, 3], 0.5), data, train)


@register_healthy
def build_node_plain_torch_regression() -> Experiment:
    train = create_training(compute_squared_error, epochs=120, weight_decay=1e-3)
    return Experiment(Stack(PlainConv, [8, 32, 1], activation=nn.SiLU), generate_houses(), train, "r2")


@register_healthy
def build_node_weighted_edges() -> Experiment:
    def call_weighted(model: nn.Module, data: Data) -> Tensor:
        return model(data.x, data.edge_index, edge_weight=data.similarity)

    data = load_nodes("digits")
    data.similarity = F.cosine_similarity(*data.x[data.edge_index])
    train = create_training(optimiser_class=Adagrad, lr=0.1, forward=call_weighted)
    return Experiment(gnn.GCN(64, 32, 2, 10, dropout=0.2, jk="cat"), data, train, forward=call_weighted)


@register_healthy
def build_link_autoencoder() -> Experiment:
    model = gnn.GAE(Stack(gnn.GCNConv, [256, 32, 16]))
    return Experiment(model, split_links("citeseer"), create_autoencoder_training(), "auc")


@register_healthy
def build_link_early_stopped_gcn() -> Experiment:
    train = create_training(compute_binary_loss, epochs=60, patience=15)
    return Experiment(DotProduct(Stack(gnn.GCNConv, [256, 32, 16])), split_links("pubmed"), train, "auc")


@register_healthy
def build_link_sage_with_mlp() -> Experiment:
    model = PairScorer(Stack(gnn.SAGEConv, [24, 32, 32], 0.1), 32)
    train = create_training(compute_binary_loss, AdamW, epochs=60, max_norm=1.0)
    return Experiment(model, split_links(generate_contacts()), train, "auc")


@register_healthy
def build_link_disjoint_supervision() -> Experiment:
    model = DotProduct(Stack(gnn.GATConv, [64, 32, 16], activation=nn.ELU))
    return Experiment(
        model, split_links("digits", disjoint_train_ratio=0.3), create_training(compute_binary_loss), "auc"
    )


@register_healthy
def build_link_cheb_with_rmsprop() -> Experiment:
    model = PairScorer(Stack(create_cheb, [24, 32, 16], norm=nn.LayerNorm), 16)
    train = create_training(compute_binary_loss, RMSprop, lr=0.005)
    return Experiment(model, split_links(generate_contacts()), train, "auc")


@register_healthy
def build_link_plain_torch() -> Experiment:
    scheduler = partial(StepLR, step_size=40, gamma=0.5)
    train = create_training(compute_binary_loss, create_scheduler=scheduler)
    return Experiment(DotProduct(Stack(PlainConv, [64, 32, 16])), split_links("digits"), train, "auc")


@register_healthy
def build_link_propagated_mlp() -> Experiment:
    model = DotProduct(Propagation(256, 16, steps=4, dropout=0.1))
    return Experiment(model, split_links("cora"), create_training(compute_binary_loss, epochs=60), "auc")


@register_healthy
def build_graph_gin_on_mutag() -> Experiment:
    model = GraphPredictor(Stack(create_gin, [7, 32, 32, 32], norm=nn.BatchNorm1d), 32, 2, gnn.global_add_pool, 0.2)
    loaders = split_graphs(load_graphs("mutag"), 32, validation_count=56, test_count=18)
    return Experiment(model, loaders, create_training(epochs=40, lr=0.005, patience=15))


@register_healthy
def build_graph_graphconv_on_proteins() -> Experiment:
    model = GraphPredictor(Stack(gnn.GraphConv, [3, 32, 32]), 32, 2, gnn.global_add_pool, 0.2)
    return Experiment(model, split_graphs(load_graphs("proteins")), create_training(epochs=25, lr=0.003, patience=15))


@register_healthy
def build_graph_one_cycle_sage() -> Experiment:
    model = GraphPredictor(Stack(gnn.SAGEConv, [3, 48, 48]), 48, 5, gnn.global_max_pool)
    scheduler = partial(OneCycleLR, max_lr=0.02, total_steps=20 * 6)
    train = create_training(optimiser_class=AdamW, epochs=20, create_scheduler=scheduler)
    return Experiment(model, split_graphs(load_pixel_graphs()), train)


@register_healthy
def build_graph_gin_regression() -> Experiment:
    model = GraphPredictor(Stack(create_gin, [37, 32, 32]), 32, 1)
    train = create_training(compute_squared_error, epochs=35, create_scheduler=partial(CosineAnnealingLR, T_max=35 * 6))
    return Experiment(model, split_graphs(load_polarity()), train, "r2")


@register_healthy
def build_graph_huber_regression() -> Experiment:
    model = GraphPredictor(Stack(gnn.GraphConv, [37, 32, 32], activation=nn.LeakyReLU), 32, 1)
    train = create_training(lambda out, y: F.huber_loss(out.view(-1), y), AdamW, epochs=20, max_norm=2.0)
    return Experiment(model, split_graphs(load_polarity()), train, "r2")


@register_healthy
def build_graph_attention_with_one_logit() -> Experiment:
    model = GraphPredictor(Stack(gnn.GATv2Conv, [8, 16, 16]), 16, 1, dropout=0.2)
    train = create_training(compute_binary_loss, epochs=15, weight_decay=1e-3, patience=5)
    return Experiment(model, split_graphs(generate_shapes(priors=(1, 1), signal=0.6)), train)


@register_healthy
def build_graph_transformer_with_momentum() -> Experiment:
    model = GraphPredictor(Stack(gnn.TransformerConv, [8, 16, 16], norm=nn.LayerNorm), 16, 3)
    train = create_training(optimiser_class=SGD, epochs=15, lr=0.05, momentum=0.9, nesterov=True)
    return Experiment(model, split_graphs(generate_shapes(signal=0.7)), train)
