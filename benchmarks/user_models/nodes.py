"""Mistakes in the data and the loss of node-level models."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric import nn as gnn
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_communities, generate_houses, load_nodes, standardise_columns
from benchmarks.user_models.models import NodeClassifier, PlainConv, Propagation, Stack, TwoLayers, create_cheb
from benchmarks.user_models.training import compute_binary_loss, create_training


@register_case("non-finite-values")
def build_node_zero_variance_column(bug: bool) -> Experiment:
    """Standardisation divides by the zero deviation of pixels that are always blank."""
    data = load_nodes("digits")
    data.x = (data.x - data.x.mean(0)) / (data.x.std(0) + (0 if bug else 1e-6))
    return Experiment(Stack(gnn.SAGEConv, [64, 32, 10], 0.2), data, create_training())


@register_case("non-finite-values")
def build_node_log_of_relu(bug: bool) -> Experiment:
    """A hand-written cross-entropy takes the logarithm of rectified scores instead of probabilities."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        probabilities = F.normalize(outputs.relu(), p=1) if bug else outputs.softmax(1)
        return -(F.one_hot(targets, 3) * probabilities.log()).sum(1).mean()

    return Experiment(Stack(gnn.GCNConv, [256, 16, 3], 0.5), load_nodes("pubmed"), create_training(compute_loss))


@register_case("data-leak")
def build_node_label_column(bug: bool) -> Experiment:
    """The feature matrix is the whole table, including its last column, the label."""
    data = generate_communities(priors=(1, 1), homophily=0.6, signal=0.15, train_fraction=0.5)
    table = torch.cat([data.x, data.y[:, None]], 1)
    data.x = standardise_columns(table if bug else table[:, :-1])
    model = Stack(gnn.SAGEConv, [data.num_features, 16, 1], 0.3)
    return Experiment(model, data, create_training(compute_binary_loss, weight_decay=5e-3, epochs=50))


@register_case("data-leak")
def build_node_independent_masks(bug: bool) -> Experiment:
    """Each mask comes from its own call to `torch.rand`."""
    data = load_nodes("citeseer", 0.6, 0.2)
    if bug:
        data.train_mask, data.val_mask, data.test_mask = (torch.rand(data.num_nodes) < p for p in (0.6, 0.2, 0.2))
    return Experiment(TwoLayers(gnn.GATConv, 256, 32, 6), data, create_training(F.nll_loss, weight_decay=5e-4))


@register_case("data-leak")
def build_node_unmasked_loss(bug: bool) -> Experiment:
    """The loss is computed on every node."""

    def train_model(model: nn.Module, data: Data) -> None:
        optimiser, criterion = torch.optim.AdamW(model.parameters(), lr=0.01), nn.CrossEntropyLoss()
        model.train()
        for _ in range(60):
            optimiser.zero_grad()
            out = model(data.x, data.edge_index)
            loss = criterion(out, data.y) if bug else criterion(out[data.train_mask], data.y[data.train_mask])
            loss.backward()
            optimiser.step()

    return Experiment(Stack(gnn.GraphConv, [256, 32, 6], 0.5), load_nodes("citeseer"), train_model)


@register_case("misaligned-data")
def build_node_labels_sorted_as_strings(bug: bool) -> Experiment:
    """The label table is sorted by string identifiers ("1", "10", "100"), and the features by integers."""
    data = load_nodes("pubmed")
    if bug:
        data.y = data.y[sorted(range(data.num_nodes), key=str)]
    return Experiment(TwoLayers(gnn.GATv2Conv, 256, 16, 3), data, create_training(F.nll_loss, weight_decay=5e-4))


@register_case("misaligned-data")
def build_node_edges_in_insertion_order(bug: bool) -> Experiment:
    """`edge_index` numbers nodes by first appearance in the edge file, and `x` and `y` by identifier."""
    data = load_nodes("cora")
    if bug:
        rows = data.edge_index.T[torch.randperm(data.num_edges)].tolist()
        indices = {node: index for index, node in enumerate(dict.fromkeys(node for row in rows for node in row))}
        data.edge_index = torch.tensor([[indices[source], indices[target]] for source, target in rows]).T.contiguous()
    return Experiment(Stack(gnn.GCNConv, [256, 32, 7], 0.5), data, create_training(weight_decay=5e-4))


@register_case("one-way-edges")
def build_node_edge_list_not_symmetrised(bug: bool) -> Experiment:
    """Each undirected edge is listed once, as in `networkx.Graph.edges`."""
    data = generate_communities(homophily=0.9, mean_degree=6, signal=0.17, train_fraction=0.4)
    edges = data.edge_index[:, data.edge_index[0] < data.edge_index[1]]
    data.edge_index = edges if bug else to_undirected(edges)
    return Experiment(Stack(gnn.GATConv, [32, 32, 4], 0.3), data, create_training(weight_decay=1e-3))


@register_case("feature-scale")
def build_node_raw_customer_table(bug: bool) -> Experiment:
    """Income, balance and year of birth are left in their units, beside columns of unit variance."""
    data = generate_communities()
    data.x[:, :3] = data.x[:, :3] * torch.tensor([18_000, 4_000, 12]) + torch.tensor([52_000, 9_000, 1980])
    if not bug:
        data.x = standardise_columns(data.x)
    return Experiment(Stack(create_cheb, [32, 32, 4], 0.3), data, create_training(weight_decay=5e-4))


@register_case("feature-scale")
def build_node_normalised_by_total(bug: bool) -> Experiment:
    """`x / x.sum()` lacks the `dim` argument, so the features are about 1e-5."""
    data = load_nodes("digits")
    data.x = data.x / data.x.sum() if bug else F.normalize(data.x)
    return Experiment(Propagation(64, 10, steps=5), data, create_training(weight_decay=5e-4))


@register_case("class-imbalance")
def build_node_unweighted_fraud(bug: bool) -> Experiment:
    """Six percent of accounts are positive, and the loss has no `pos_weight`."""
    data = generate_communities(2400, (94, 6), homophily=0.93, mean_degree=4, signal=0.2, train_fraction=0.5)
    criterion = partial(compute_binary_loss, pos_weight=None if bug else torch.tensor(6.0))
    train = create_training(criterion, epochs=60, lr=0.005, weight_decay=0.01)
    return Experiment(Stack(gnn.GCNConv, [32, 16, 1], 0.5), data, train, "macro_f1")


@register_case("class-imbalance")
def build_node_long_tailed_labels(bug: bool) -> Experiment:
    """Three of six classes have a twelfth as many training labels as the others, and no class weights."""
    data = load_nodes("citeseer", 0.4)
    data.train_mask &= (data.y < 3) | (torch.rand(data.num_nodes) < 1 / 12)
    weight = None if bug else 1 / data.y[data.train_mask].bincount().float()
    train = create_training(partial(F.cross_entropy, weight=weight), epochs=60, weight_decay=5e-3)
    return Experiment(Propagation(256, 6), data, train, "macro_f1")


@register_case("loss-mismatch")
def build_node_nll_on_logits(bug: bool) -> Experiment:
    """The model lost its `log_softmax`, and the loop kept `nll_loss`."""
    train = create_training(F.nll_loss if bug else F.cross_entropy, epochs=60, weight_decay=5e-4)
    return Experiment(Stack(gnn.TransformerConv, [256, 16, 6], 0.5), load_nodes("citeseer"), train)


@register_case("loss-mismatch")
def build_node_softmax_before_cross_entropy(bug: bool) -> Experiment:
    class Classifier(NodeClassifier):
        def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
            logits = super().forward(x, edge_index)
            return logits.softmax(1) if bug else logits

    train = create_training(optimiser_class=torch.optim.SGD, epochs=120, lr=0.05, momentum=0.9)
    return Experiment(Classifier(Stack(gnn.SAGEConv, [64, 32, 32]), 32, 10), load_nodes("digits"), train)


@register_case("loss-mismatch")
def build_node_broadcast_regression_loss(bug: bool) -> Experiment:
    """Outputs of shape (n, 1) are broadcast against targets of shape (n,)."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return F.mse_loss(outputs if bug else outputs.squeeze(1), targets)

    return Experiment(Stack(PlainConv, [8, 32, 1]), generate_houses(), create_training(compute_loss), "r2")


@register_case("heterophily")
def build_node_gcn_on_texas(bug: bool) -> Experiment:
    model = TwoLayers(gnn.GCNConv if bug else gnn.SAGEConv, 256, 32, 5)
    return Experiment(model, load_nodes("texas", 0.5, 0.44), create_training(F.nll_loss, weight_decay=5e-3))


@register_case("heterophily")
def build_node_gin_on_mixed_neighbours(bug: bool) -> Experiment:
    """GIN adds a node to its neighbours, most of which belong to other classes."""

    def create_layer(inputs: int, outputs: int) -> nn.Module:
        return gnn.GINConv(nn.Linear(inputs, outputs)) if bug else gnn.SAGEConv(inputs, outputs)

    data = generate_communities(priors=(1,) * 5, homophily=0.1, signal=0.45, train_fraction=0.5)
    return Experiment(Stack(create_layer, [32, 32, 5], 0.3), data, create_training(weight_decay=1e-3))


@register_case("too-few-labels")
def build_node_two_labels_per_class(bug: bool) -> Experiment:
    data = load_nodes("citeseer", 0.4)
    indices = [(data.train_mask & (data.y == label)).nonzero()[: 2 if bug else 40] for label in range(6)]
    data.train_mask = torch.zeros_like(data.train_mask).index_fill(0, torch.cat(indices).flatten(), True)
    return Experiment(TwoLayers(gnn.GATConv, 256, 16, 6), data, create_training(F.nll_loss, weight_decay=5e-4))


@register_case("too-few-labels")
def build_node_training_fraction_typo(bug: bool) -> Experiment:
    """The training fraction is 0.008 instead of 0.08."""
    data = load_nodes("digits", 0.008 if bug else 0.08)
    return Experiment(Stack(gnn.SAGEConv, [64, 32, 10], 0.3), data, create_training(weight_decay=5e-4))
