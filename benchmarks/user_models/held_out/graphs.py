"""Mistakes in graph classification and regression."""

from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F
from torch_geometric import nn as gnn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from benchmarks.user_models.cases import Experiment, register_case
from benchmarks.user_models.data import generate_shapes, load_graphs, load_pixel_graphs, load_polarity, split_graphs
from benchmarks.user_models.models import GraphPredictor, Stack, create_gin
from benchmarks.user_models.training import compute_squared_error, create_training

create_graph_training = partial(create_training, epochs=15)


@register_case("data-leak")
def build_graph_loader_over_whole_dataset(bug: bool) -> Experiment:
    """The training loader receives the whole dataset instead of its training slice."""
    graphs = load_graphs("proteins")
    loaders = split_graphs(graphs)
    if bug:
        loaders["train"] = DataLoader(graphs, 64, shuffle=True)
    model = GraphPredictor(Stack(gnn.GCNConv, [3, 32, 32]), 32, 2)
    return Experiment(model, loaders, create_graph_training(epochs=10))


@register_case("data-leak")
def build_graph_augmented_before_split(bug: bool) -> Experiment:
    """Jittered copies are added before the split, so near-duplicates occur in training and validation."""
    graphs = generate_shapes(260, signal=0.3, feature_count=16)
    if bug:
        graphs += [Data(graph.x + 0.02 * torch.randn_like(graph.x), graph.edge_index, y=graph.y) for graph in graphs]
    model = GraphPredictor(Stack(create_gin, [16, 48, 48]), 48, 3, gnn.global_add_pool)
    return Experiment(
        model, split_graphs(graphs, validation_count=100, test_count=20), create_graph_training(epochs=20)
    )


@register_case("non-finite-values")
def build_graph_standardised_per_molecule(bug: bool) -> Experiment:
    """Each molecule is standardised separately, and absent atom types have zero deviation."""
    graphs = load_polarity()
    for graph in graphs if bug else ():
        graph.x = (graph.x - graph.x.mean(0)) / graph.x.std(0)
    model = GraphPredictor(Stack(gnn.SAGEConv, [37, 32, 32]), 32, 1)
    return Experiment(model, split_graphs(graphs), create_graph_training(compute_squared_error), "r2")


@register_case("misaligned-data", "inconclusive")
def build_graph_targets_after_dropped_row(bug: bool) -> Experiment:
    """An unparsable molecule is skipped, and its target is not, so later targets are shifted by one row."""
    graphs = load_polarity()
    graphs = [graphs[index] for index in torch.randperm(len(graphs))]
    targets = [graph.y for graph in graphs]
    del graphs[12]
    if not bug:
        del targets[12]
    for graph, target in zip(graphs, targets, strict=False):
        graph.y = target
    model = GraphPredictor(Stack(gnn.GraphConv, [37, 32, 32]), 32, 1)
    return Experiment(model, split_graphs(graphs), create_graph_training(compute_squared_error), "r2")


@register_case("feature-scale")
def build_graph_coordinates_in_metres(bug: bool) -> Experiment:
    """Atomic-scale features are in SI units, of the order of 1e-10."""
    graphs = load_pixel_graphs()
    for graph in graphs if bug else ():
        graph.x = graph.x * 1e-10
    model = GraphPredictor(Stack(gnn.GraphConv, [3, 32, 32]), 32, 5, gnn.global_max_pool)
    return Experiment(model, split_graphs(graphs), create_graph_training())


@register_case("feature-scale")
def build_graph_molecular_weight_column(bug: bool) -> Experiment:
    """A molecular weight in daltons is appended to one-hot atom types."""
    graphs = load_polarity()
    for graph in graphs:
        weight = 14.0 * graph.num_nodes
        graph.x = F.pad(graph.x, (0, 1), value=weight if bug else (weight - 420) / 180)
    model = GraphPredictor(Stack(create_gin, [38, 32, 32]), 32, 1)
    return Experiment(model, split_graphs(graphs), create_graph_training(compute_squared_error), "r2")


@register_case("class-imbalance")
def build_graph_rare_defect_types(bug: bool) -> Experiment:
    """Two defect classes have 7% of the graphs each, and the loss is unweighted."""
    loaders = split_graphs(generate_shapes(900, (86, 7, 7), signal=0.4), 128, validation_count=300)
    criterion = partial(F.cross_entropy, weight=None if bug else torch.tensor([1.0, 6, 6]))
    model = GraphPredictor(Stack(gnn.SAGEConv, [8, 16, 16]), 16, 3, dropout=0.3)
    return Experiment(model, loaders, create_graph_training(criterion, lr=0.003, weight_decay=5e-3), "macro_f1")


@register_case("loss-mismatch")
def build_graph_cross_entropy_with_one_logit(bug: bool) -> Experiment:
    """`cross_entropy` on a single logit and a float target is always zero."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return (F.cross_entropy if bug else F.binary_cross_entropy_with_logits)(outputs, targets.float().view(-1, 1))

    model = GraphPredictor(Stack(gnn.GCNConv, [8, 16, 16]), 16, 1)
    return Experiment(model, split_graphs(generate_shapes(priors=(1, 1))), create_graph_training(compute_loss))


@register_case("loss-mismatch")
def build_graph_unsqueezed_huber_loss(bug: bool) -> Experiment:
    """Outputs of shape (n, 1) are broadcast against targets of shape (n,)."""

    def compute_loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return nn.HuberLoss()(outputs if bug else outputs.flatten(), targets)

    model = GraphPredictor(gnn.GIN(37, 32, 2), 32, 1)
    return Experiment(model, split_graphs(load_polarity()), create_graph_training(compute_loss, optim.AdamW), "r2")


@register_case("learning-rate")
def build_graph_adam_with_image_recipe_rate(bug: bool) -> Experiment:
    model = GraphPredictor(Stack(create_gin, [3, 32, 32, 32]), 32, 5, gnn.global_add_pool)
    return Experiment(model, split_graphs(load_pixel_graphs()), create_graph_training(lr=0.3 if bug else 0.005))


@register_case("learning-rate")
def build_graph_warm_up_never_ends(bug: bool) -> Experiment:
    """The warm-up lasts 10,000 steps, and training has 90."""
    scheduler = partial(optim.lr_scheduler.LinearLR, start_factor=1e-4, total_iters=10_000 if bug else 10)
    model = GraphPredictor(Stack(gnn.TransformerConv, [8, 16, 16]), 16, 3)
    return Experiment(
        model,
        split_graphs(generate_shapes(), 50),
        create_graph_training(optimiser_class=optim.AdamW, create_scheduler=scheduler),
    )


@register_case("frozen-parameters")
def build_graph_step_not_called(bug: bool) -> Experiment:
    """The loop never calls `optimiser.step()`."""

    def train_model(model: nn.Module, loaders: dict[str, DataLoader]) -> None:
        optimiser = optim.Adam(model.parameters(), lr=0.01)
        model.train()
        for _ in range(12):
            for batch in loaders["train"]:
                optimiser.zero_grad()
                F.cross_entropy(model(batch.x, batch.edge_index, batch.batch), batch.y).backward()
                if not bug:
                    optimiser.step()

    model = GraphPredictor(Stack(gnn.GraphConv, [3, 32, 32], norm=nn.BatchNorm1d), 32, 5)
    return Experiment(model, split_graphs(load_pixel_graphs()), train_model)


@register_case("over-regularisation")
def build_graph_dropout_after_every_layer(bug: bool) -> Experiment:
    rate = 0.85 if bug else 0.1
    model = GraphPredictor(Stack(gnn.GraphConv, [3, 24, 24, 24], rate), 24, 5, gnn.global_max_pool, rate)
    return Experiment(model, split_graphs(load_pixel_graphs()), create_graph_training())


@register_case("under-fitting")
def build_graph_hidden_width_of_input(bug: bool) -> Experiment:
    """The hidden width is the number of input features, three."""

    def build_model(layers: int, hidden: int) -> nn.Module:
        return GraphPredictor(Stack(gnn.GCNConv, [3, *[hidden] * layers]), hidden, 5, gnn.global_max_pool)

    return Experiment(
        build_model(2, 3 if bug else 48),
        split_graphs(load_pixel_graphs()),
        create_graph_training(epochs=20),
        build_model=build_model,
    )


@register_case("vanishing-gradient")
def build_graph_sigmoid_between_convolutions(bug: bool) -> Experiment:
    model = GraphPredictor(Stack(gnn.SAGEConv, [8, *[16] * 6], activation=nn.Sigmoid if bug else nn.Tanh), 16, 3)
    train = create_graph_training(optimiser_class=optim.SGD, lr=0.1, momentum=0.9)
    return Experiment(model, split_graphs(generate_shapes(signal=0.6)), train)
