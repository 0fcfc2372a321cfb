"""Mistakes in the data and the loss of node-level models."""

from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F
from torch_geometric import nn as gnn
from torch_geometric.data import Data

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_communities, generate_houses, load_nodes, standardise_columns
from benchmarks.user_models.models import Propagation, Stack, TwoLayers, create_cheb, create_tag
from benchmarks.user_models.training import compute_squared_error, create_training


@register_case("non-finite-values")
def build_node_empty_table_cells(bug: bool) -> Experiment:
    """Six empty cells of the feature table are read as NaN and are not imputed."""
    data = generate_houses()
    data.x[torch.randperm(1000)[:6], 5] = torch.nan if bug else 0.0
    return Experiment(gnn.GraphSAGE(8, 32, 2, 1), data, create_training(compute_squared_error), "r2")


@register_case("non-finite-values")
def build_node_negative_edge_weights(bug: bool) -> Experiment:
    """Correlations are the edge weights, so GCN takes the square root of negative degrees."""

    def call_weighted(model: nn.Module, data: Data) -> Tensor:
        return model(data.x, data.edge_index, edge_weight=data.edge_weight)

    data = generate_communities(mean_degree=14)
    correlations = data.x.corrcoef()[data.edge_index[0], data.edge_index[1]]
    data.edge_weight = correlations if bug else correlations.abs()
    return Experiment(
        gnn.GCN(32, 32, 2, 4, dropout=0.3), data, create_training(forward=call_weighted), forward=call_weighted
    )


@register_case("data-leak")
def build_node_all_labels_as_input(bug: bool) -> Experiment:
    """Label reuse averages the labels of each closed neighbourhood, without masking the held-out labels."""
    data = generate_communities(mean_degree=4, homophily=0.7, train_fraction=0.4)
    labels = F.one_hot(data.y).float()
    if bug:
        summary = gnn.SimpleConv("mean", "self_loop")(labels, data.edge_index)
    else:
        summary = gnn.SimpleConv("mean")(labels * data.train_mask[:, None], data.edge_index)
    data.x = torch.cat([data.x, summary], 1)
    return Experiment(Stack(gnn.SAGEConv, [36, 32, 4], 0.4), data, create_training(weight_decay=5e-3))


@register_case("data-leak")
def build_node_training_mask_is_complement(bug: bool) -> Experiment:
    """`train_mask = ~test_mask` includes the validation nodes."""
    data = load_nodes("cora", 0.5, 0.15)
    data.train_mask = ~data.test_mask if bug else ~(data.test_mask | data.val_mask)
    return Experiment(gnn.GraphSAGE(256, 32, 2, 7, dropout=0.5), data, create_training(epochs=50, weight_decay=5e-4))


@register_case("data-leak")
def build_node_tax_derived_from_price(bug: bool) -> Experiment:
    """One feature is the transfer tax, which is computed from the target price."""
    data = generate_houses()
    if bug:
        data.x[:, 6] = standardise_columns(0.03 * data.y + 0.003 * torch.randn(1000))
    return Experiment(
        Stack(partial(gnn.GraphConv, aggr="mean"), [8, 24, 1]),
        data,
        create_training(compute_squared_error, optim.AdamW),
        "r2",
    )


@register_case("misaligned-data")
def build_node_edge_pairs_reshaped(bug: bool) -> Experiment:
    """The list of edge pairs is reshaped to (2, E) instead of transposed."""
    data = load_nodes("citeseer")
    pairs = data.edge_index.T.contiguous()
    data.edge_index = pairs.reshape(2, -1) if bug else pairs.T.contiguous()
    return Experiment(TwoLayers(gnn.GCNConv, 256, 16, 6), data, create_training(F.nll_loss, weight_decay=5e-4))


@register_case("misaligned-data")
def build_node_one_based_edge_file(bug: bool) -> Experiment:
    """Identifiers in the edge file start at 1, and a clamp suppresses the index error."""
    data = generate_communities(signal=0.3)
    identifiers = data.edge_index + 1
    data.edge_index = identifiers.clamp(max=data.num_nodes - 1) if bug else identifiers - 1
    return Experiment(gnn.GraphSAGE(32, 32, 2, 4, dropout=0.4), data, create_training(weight_decay=1e-3))


@register_case("misaligned-data")
def build_node_features_in_vocabulary_order(bug: bool) -> Experiment:
    """Feature rows are in the embedding vocabulary's order, and edges and labels in identifier order."""
    data = load_nodes("pubmed")
    if bug:
        data.x = data.x[torch.randperm(data.num_nodes)]
    return Experiment(Stack(create_cheb, [256, 16, 3], 0.5), data, create_training(epochs=25, weight_decay=5e-4))


@register_case("misaligned-data", "inconclusive")
def build_node_label_table_resampled(bug: bool) -> Experiment:
    """The label table is shuffled for the split after the graph is built."""
    data = generate_communities(priors=(1, 1, 1))
    if bug:
        data.y = data.y[torch.randperm(data.num_nodes)]
    return Experiment(Propagation(32, 3, steps=5), data, create_training(optimiser_class=optim.NAdam))


@register_case("one-way-edges")
def build_node_lower_triangle_adjacency(bug: bool) -> Experiment:
    """The adjacency matrix is stored as its lower triangle and converted directly."""
    data = generate_communities(priors=(1,) * 5, homophily=0.88, signal=0.18, train_fraction=0.3)
    if bug:
        data.edge_index = data.edge_index[:, data.edge_index[0] > data.edge_index[1]]
    return Experiment(TwoLayers(gnn.SAGEConv, 32, 32, 5), data, create_training(F.nll_loss, weight_decay=5e-3))


@register_case("feature-scale")
def build_node_floor_area_in_square_feet(bug: bool) -> Experiment:
    data = generate_houses()
    if bug:
        data.x[:, [0, 4]] = data.x[:, [0, 4]] * torch.tensor([450.0, 2500]) + torch.tensor([1800.0, 9000])
    return Experiment(Stack(gnn.SAGEConv, [8, 32, 32, 1]), data, create_training(compute_squared_error), "r2")


@register_case("feature-scale")
def build_node_heavy_tailed_counts(bug: bool) -> Experiment:
    """Log-normal counts are used without a logarithm or standardisation."""
    data = generate_communities()
    counts = (2.5 * data.x + 3).exp().round()
    data.x = counts if bug else standardise_columns(counts.log1p())
    return Experiment(gnn.GAT(32, 32, 2, 4, heads=2, dropout=0.2), data, create_training(epochs=50, weight_decay=5e-4))


@register_case("class-imbalance")
def build_node_dominant_benign_class(bug: bool) -> Experiment:
    """One of four classes has 88% of the nodes, and the loss is unweighted."""
    data = generate_communities(2000, (88, 4, 4, 4), homophily=0.85, mean_degree=4, signal=0.3, train_fraction=0.5)
    weight = None if bug else data.y[data.train_mask].bincount().float() ** -0.7
    train = create_training(partial(F.nll_loss, weight=weight), lr=0.005, weight_decay=0.02)
    return Experiment(TwoLayers(gnn.SAGEConv, 32, 16, 4), data, train, "macro_f1")


@register_case("class-imbalance")
def build_node_one_versus_rest_topic(bug: bool) -> Experiment:
    """A rare topic is classified against all others with an unweighted loss."""
    data = load_nodes("cora", 0.4)
    data.y = (data.y == data.y.bincount().argmin()).long()
    criterion = partial(F.cross_entropy, weight=None if bug else torch.tensor([1.0, 6]))
    return Experiment(
        Propagation(256, 2, steps=5), data, create_training(criterion, epochs=60, weight_decay=0.02), "macro_f1"
    )


@register_case("loss-mismatch")
def build_node_probabilities_into_nll(bug: bool) -> Experiment:
    """`nll_loss` receives the output of `softmax` instead of `log_softmax`."""
    model = gnn.Sequential(
        "x, edge_index",
        [
            (gnn.GCNConv(256, 32), "x, edge_index -> x"),
            nn.ReLU(),
            nn.Dropout(0.5),
            (gnn.GCNConv(32, 7), "x, edge_index -> x"),
            nn.Softmax(1) if bug else nn.LogSoftmax(1),
        ],
    )

    def call_sequential(model: nn.Module, data: Data) -> Tensor:
        return model(data.x, data.edge_index)

    train = create_training(F.nll_loss, optim.SGD, lr=0.1, momentum=0.9, forward=call_sequential)
    return Experiment(model, load_nodes("cora"), train, forward=call_sequential)


@register_case("loss-mismatch")
def build_node_log_softmax_over_one_output(bug: bool) -> Experiment:
    """A regression keeps the tutorial's `log_softmax`, which is zero for a single output."""
    model = TwoLayers(gnn.SAGEConv, 8, 32, 1, 0.1) if bug else Stack(gnn.SAGEConv, [8, 32, 1], 0.1)
    return Experiment(model, generate_houses(), create_training(compute_squared_error), "r2")


@register_case("loss-mismatch")
def build_node_squared_error_on_class_index(bug: bool) -> Experiment:
    """Each logit is regressed on the class index instead of the one-hot target."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return F.mse_loss(outputs, (targets[:, None] if bug else F.one_hot(targets, 3)).float())

    return Experiment(
        Stack(gnn.GATConv, [256, 16, 3], 0.3), load_nodes("pubmed"), create_training(compute_loss, epochs=50)
    )


@register_case("heterophily")
def build_node_attention_on_disassortative_graph(bug: bool) -> Experiment:
    data = generate_communities(priors=(1,) * 4, homophily=0.15, signal=0.45, mean_degree=6, train_fraction=0.4)
    model = gnn.GAT(32, 32, 2, 4, heads=2, dropout=0.2, residual=not bug)
    return Experiment(model, data, create_training(epochs=60, weight_decay=1e-3))


@register_case("too-few-labels")
def build_node_first_rows_labelled(bug: bool) -> Experiment:
    """The training mask covers 14 nodes instead of 140."""
    data = load_nodes("cora")
    indices = data.train_mask.nonzero().flatten()
    data.train_mask[indices[torch.randperm(len(indices))[14 if bug else 140 :]]] = False
    return Experiment(Stack(create_tag, [256, 16, 7], 0.5), data, create_training(epochs=25, weight_decay=5e-4))
