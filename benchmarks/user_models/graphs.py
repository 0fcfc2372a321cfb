"""Mistakes in graph classification and regression."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import SGD
from torch.optim.lr_scheduler import ExponentialLR
from torch_geometric import nn as gnn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import (
    generate_barbells,
    generate_shapes,
    load_graphs,
    load_pixel_graphs,
    load_polarity,
    split_graphs,
)
from benchmarks.user_models.models import GraphPredictor, Stack, create_gin
from benchmarks.user_models.training import compute_binary_loss, compute_squared_error, create_training

create_graph_training = partial(create_training, epochs=20)


@register_case("data-leak")
def build_graph_oversampled_before_split(bug: bool) -> Experiment:
    """The dataset is tripled before the split, so copies of validation graphs are training graphs."""
    graphs = generate_shapes(240, signal=0.3, feature_count=16)
    loaders = split_graphs(
        [graph.clone() for graph in graphs * 3] if bug else graphs, validation_count=100, test_count=20
    )
    model = GraphPredictor(Stack(gnn.GraphConv, [16, 48, 48]), 48, 3)
    return Experiment(model, loaders, create_graph_training(epochs=15))


@register_case("data-leak")
def build_graph_target_among_descriptors(bug: bool) -> Experiment:
    """Molecule-level descriptors are copied to every atom, and one of them is the activity label."""
    graphs = load_graphs("nci1")
    for graph in graphs:
        descriptors = torch.tensor([graph.num_nodes / 30, graph.num_edges / 60] + ([graph.y.item()] if bug else []))
        graph.x = torch.cat([graph.x, descriptors.expand(graph.num_nodes, -1)], 1)
    model = GraphPredictor(Stack(create_gin, [graphs[0].num_features, 32, 32]), 32, 2)
    return Experiment(model, split_graphs(graphs), create_graph_training(epochs=12))


@register_case("non-finite-values")
def build_graph_missing_targets(bug: bool) -> Experiment:
    """A few training molecules have no measurement, and their NaN targets enter the loss."""
    loaders = split_graphs(load_polarity())
    for graph in loaders["train"].dataset[::60]:
        graph.y = torch.tensor([torch.nan])
    if not bug:
        loaders["train"] = DataLoader([g for g in loaders["train"].dataset if g.y.isfinite()], 64, shuffle=True)
    model = GraphPredictor(Stack(create_gin, [37, 32, 32]), 32, 1)
    return Experiment(model, loaders, create_graph_training(compute_squared_error), "r2")


@register_case("misaligned-data")
def build_graph_files_in_listing_order(bug: bool) -> Experiment:
    """Graph files are read in lexicographic order and paired with labels in numeric order."""
    graphs = load_pixel_graphs()
    order = sorted(range(len(graphs)), key=str if bug else int)
    graphs = [
        Data(graphs[index].x, graphs[index].edge_index, y=row.y) for index, row in zip(order, graphs, strict=True)
    ]
    model = GraphPredictor(Stack(gnn.SAGEConv, [3, 32, 32]), 32, 5, gnn.global_max_pool)
    return Experiment(model, split_graphs(graphs), create_graph_training())


@register_case("feature-scale")
def build_graph_raw_physical_units(bug: bool) -> Experiment:
    """Two uninformative columns, a pressure in pascals and a temperature in kelvins, are not standardised."""
    graphs = generate_shapes()
    for graph in graphs if bug else ():
        graph.x[:, -2:] = graph.x[:, -2:] * torch.tensor([900, 15]) + torch.tensor([101_325, 293])
    model = GraphPredictor(Stack(gnn.GATConv, [8, 32, 32]), 32, 3)
    return Experiment(model, split_graphs(graphs), create_graph_training(epochs=12))


@register_case("class-imbalance")
def build_graph_rare_actives(bug: bool) -> Experiment:
    """Eight percent of graphs are active, and the loss is unweighted."""
    loaders = split_graphs(generate_shapes(900, (92, 8), signal=0.35), 128, validation_count=300)
    criterion = partial(F.cross_entropy, weight=None if bug else torch.tensor([1.0, 7.0]))
    model = GraphPredictor(Stack(gnn.GCNConv, [8, 16, 16]), 16, 2, dropout=0.5)
    return Experiment(model, loaders, create_graph_training(criterion, epochs=15, lr=0.005), "macro_f1")


@register_case("loss-mismatch")
def build_graph_broadcast_l1_loss(bug: bool) -> Experiment:
    """Targets of shape (n, 1) are broadcast against outputs of shape (n,)."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return F.l1_loss(outputs.squeeze(1), targets.unsqueeze(1) if bug else targets)

    model = GraphPredictor(Stack(gnn.GraphConv, [37, 32, 32]), 32, 1)
    return Experiment(model, split_graphs(load_polarity()), create_graph_training(compute_loss), "r2")


@register_case("loss-mismatch")
def build_graph_sigmoid_on_regression(bug: bool) -> Experiment:
    """A classifier's final sigmoid is kept for a regression on standardised targets."""
    model = GraphPredictor(Stack(gnn.SAGEConv, [37, 32, 32]), 32, 1)
    if bug:
        model.head = nn.Sequential(model.head, nn.Sigmoid())
    return Experiment(model, split_graphs(load_polarity()), create_graph_training(compute_squared_error), "r2")


@register_case("learning-rate")
def build_graph_scheduler_in_batch_loop(bug: bool) -> Experiment:
    """A decay of 0.8 that is meant for each epoch is applied after each of its 22 batches."""
    scheduler = partial(ExponentialLR, gamma=0.8 if bug else 0.8 ** (1 / 22))
    model = GraphPredictor(Stack(gnn.GraphConv, [3, 32, 32]), 32, 5)
    train = create_graph_training(epochs=12, create_scheduler=scheduler)
    return Experiment(model, split_graphs(load_pixel_graphs(), 16), train)


@register_case("over-regularisation")
def build_graph_adamw_decay_in_adam(bug: bool) -> Experiment:
    """AdamW's `weight_decay=0.1` is passed to Adam, which adds it to the gradient."""
    train = create_graph_training(optimiser_class=torch.optim.Adam if bug else torch.optim.AdamW, weight_decay=0.1)
    model = GraphPredictor(Stack(gnn.SAGEConv, [3, 32, 32]), 32, 5, gnn.global_max_pool)
    return Experiment(model, split_graphs(load_pixel_graphs()), train)


@register_case("stale-gradients")
def build_graph_zero_grad_not_called(bug: bool) -> Experiment:
    """`optimizer.zero_grad` lacks its parentheses."""
    model = GraphPredictor(Stack(create_gin, [3, 32, 32]), 32, 5)
    return Experiment(model, split_graphs(load_pixel_graphs(), 32), create_graph_training(epochs=15, zero_grad=not bug))


@register_case("frozen-parameters")
def build_graph_encoder_left_frozen(bug: bool) -> Experiment:
    """The encoder is frozen as for fine-tuning, but no pretrained weights are loaded."""
    model = GraphPredictor(Stack(gnn.TransformerConv, [37, 16, 16]), 16, 1)
    model.encoder.requires_grad_(not bug)
    train = create_graph_training(compute_squared_error, epochs=15)
    return Experiment(model, split_graphs(load_polarity()), train, "r2")


@register_case("stochastic-evaluation")
def build_graph_dropout_created_in_forward(bug: bool) -> Experiment:
    """`nn.Dropout` is constructed in `forward`, so `eval()` never reaches it."""

    class Network(GraphPredictor):
        def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
            x = self.pool(self.encoder(x, edge_index).relu(), batch)
            return self.head(nn.Dropout(0.5)(x) if bug else F.dropout(x, 0.5, self.training))

    model = Network(Stack(gnn.GraphConv, [3, 32, 16]), 16, 5)
    return Experiment(model, split_graphs(load_pixel_graphs()), create_graph_training())


@register_case("exploding-gradient")
def build_graph_unit_normal_weights(bug: bool) -> Experiment:
    """Every weight matrix is initialised with `normal_`, whose default deviation is 1."""
    model = GraphPredictor(Stack(gnn.GraphConv, [8, *[32] * 7]), 32, 3)
    for parameter in model.parameters():
        if bug and parameter.dim() == 2:
            nn.init.normal_(parameter)
    return Experiment(model, split_graphs(generate_shapes(signal=0.6)), create_graph_training(epochs=15, lr=0.001))


@register_case("vanishing-gradient")
def build_graph_tiny_initial_weights(bug: bool) -> Experiment:
    """The weights of a four-layer GIN are initialised with a deviation of 0.01."""
    model = GraphPredictor(Stack(create_gin, [8, *[24] * 4]), 24, 3)
    for parameter in model.parameters():
        if parameter.dim() == 2:
            nn.init.normal_(parameter, std=0.01 if bug else parameter.size(1) ** -0.5)
    train = create_graph_training(optimiser_class=SGD, epochs=15, momentum=0.9)
    return Experiment(model, split_graphs(generate_shapes(signal=0.6)), train)


@register_case("over-squashing")
def build_graph_signal_across_bottleneck(bug: bool) -> Experiment:
    """The signal must cross a path between two cliques, within the model's depth. The twin has a shortcut edge."""

    class Network(GraphPredictor):
        def forward(self, data: Data) -> Tensor:
            return self.head(self.encoder(data.x, data.edge_index).relu()[data.ptr[:-1]])

    def build_model(layers: int, hidden: int) -> nn.Module:
        return Network(Stack(gnn.SAGEConv, [6, *[hidden] * layers], norm=nn.LayerNorm), hidden, 4)

    loaders = split_graphs(generate_barbells(shortcut=not bug), 32, validation_count=100, test_count=20)
    return Experiment(build_model(5, 24), loaders, create_graph_training(epochs=30, lr=0.005), build_model=build_model)


@register_case("over-fitting")
def build_graph_long_training_on_noisy_labels(bug: bool) -> Experiment:
    """About a fifth of the training labels are wrong, and a wide model has no regularisation or early stopping."""
    loaders = split_graphs(generate_shapes(signal=0.65, feature_count=16))
    for graph in loaders["train"].dataset[::3]:
        graph.y = torch.randint(3, (1,))
    model = GraphPredictor(Stack(gnn.SAGEConv, [16, 64, 64]), 64, 3, dropout=0.0 if bug else 0.5)
    options = {} if bug else {"weight_decay": 1e-3, "patience": 5}
    return Experiment(model, loaders, create_graph_training(epochs=45, **options))


@register_case("under-fitting")
def build_graph_single_epoch(bug: bool) -> Experiment:
    """`epochs=1` is left over from debugging."""
    model = GraphPredictor(Stack(gnn.GATv2Conv, [3, 24, 24]), 24, 5, gnn.global_max_pool)
    return Experiment(model, split_graphs(load_pixel_graphs()), create_graph_training(epochs=1 if bug else 18))


@register_case("too-few-labels")
def build_graph_debugging_subset(bug: bool) -> Experiment:
    """The training set is still sliced to eight graphs."""
    loaders = split_graphs(generate_shapes(priors=(1, 1), signal=0.5, feature_count=16))
    if bug:
        loaders["train"] = DataLoader(loaders["train"].dataset[:8], 64, shuffle=True)
    model = GraphPredictor(Stack(gnn.SAGEConv, [16, 16, 16]), 16, 1, dropout=0.2)
    return Experiment(model, loaders, create_graph_training(compute_binary_loss))
