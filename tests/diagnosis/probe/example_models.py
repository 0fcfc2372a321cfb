"""Models with the calling conventions of PyG's examples, and their expected traces.

This module does not import gnnviz. Expected tensors come from each model's own submodules in evaluation mode, and
expected metrics from scikit-learn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
import torch_geometric.transforms as T
from sklearn import metrics
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_geometric import seed_everything
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.loader import DataLoader
from torch_geometric.utils import degree, negative_sampling

NODE_COUNT, FEATURE_COUNT, HIDDEN_WIDTH, CLASS_COUNT = 60, 10, 8, 3
MASK_NAMES = {"train": "train_mask", "validation": "val_mask", "test": "test_mask"}


@dataclass
class Expected:
    """None marks a state, `embedding` or `laplacian` that the documentation does not specify.

    `alternative_states` is a second valid reading where the documentation is ambiguous.
    """

    states: list
    embedding: torch.Tensor | None = None
    metrics: dict = field(default_factory=dict)
    laplacian: torch.Tensor | None = None
    alternative_states: list | None = None


@dataclass
class Example:
    model: nn.Module
    data: object
    compute_expected: Callable[[], Expected]
    options: dict = field(default_factory=dict)


BUILDERS = {}


def register_example(builder):
    BUILDERS[builder.__name__.removeprefix("build_")] = builder
    return builder


def build_example(name):
    """Return the example, with its model in training mode, and its expected trace."""
    seed_everything(0)
    example = BUILDERS[name]()
    example.model.eval()
    with torch.no_grad():
        expected = example.compute_expected()
    example.model.train()
    return example, expected


# Data


def sample_edges(labels, within_class=0.25, between_classes=0.06):
    """Sample an undirected block model, plus a path through all nodes so that none is isolated."""
    probability = torch.where(labels[:, None] == labels, within_class, between_classes)
    upper = (torch.rand_like(probability) < probability).triu(1) | torch.ones(len(labels) - 1).diag(1).bool()
    return (upper | upper.T).nonzero().T.contiguous()


def sample_features(labels, width=FEATURE_COUNT):
    return torch.randn(len(labels), width) + F.one_hot(labels, width)


def add_masks(store):
    split = torch.arange(len(store.y)) * 3 // len(store.y)
    store.train_mask, store.val_mask, store.test_mask = (split == index for index in range(3))


def make_node_data():
    labels = torch.arange(NODE_COUNT) % CLASS_COUNT
    data = Data(x=sample_features(labels), edge_index=sample_edges(labels), y=labels)
    add_masks(data)
    return data


def sample_symmetric_weights(edge_index):
    weights = torch.rand(NODE_COUNT, NODE_COUNT)
    return (0.1 + weights + weights.T)[*edge_index]


def make_link_splits(**options):
    data = make_node_data()
    split = T.RandomLinkSplit(0.15, 0.15, is_undirected=True, add_negative_train_samples=False, **options)
    return dict(zip(MASK_NAMES, split(Data(x=data.x, edge_index=data.edge_index)), strict=True))


def make_graph_loaders(make_target, graph_count=6, min_node_count=4, edge_width=0):
    def make_graph(index):
        labels = torch.full((min_node_count + index % 3,), index % 2)
        graph = Data(x=sample_features(labels), edge_index=sample_edges(labels))
        if edge_width:
            graph.edge_attr = torch.randn(graph.num_edges, edge_width)
        graph.y = make_target(graph, index)
        return graph

    return {
        split: DataLoader([make_graph(index) for index in range(graph_count)], batch_size=4, shuffle=False)
        for split in MASK_NAMES
    }


def batch_graphs(loaders):
    return Batch.from_data_list([graph for loader in loaders.values() for graph in loader.dataset])


def make_hetero_data():
    data = HeteroData()
    authors, papers = torch.arange(36) % CLASS_COUNT, torch.arange(24) % CLASS_COUNT
    data["author"].x, data["paper"].x = sample_features(authors), sample_features(papers, 6)
    probability = torch.where(authors[:, None] == papers, 0.4, 0.08)
    data["author", "writes", "paper"].edge_index = (torch.rand_like(probability) < probability).nonzero().T.contiguous()
    return T.ToUndirected()(data), authors


def make_hetero_node_data():
    data, labels = make_hetero_data()
    data["paper", "cites", "paper"].edge_index = sample_edges(torch.arange(24) % CLASS_COUNT)
    data["author"].y = labels
    add_masks(data["author"])
    return data


def stack_types(by_type):
    blocks = [by_type["author"], by_type["paper"]]
    return torch.cat(blocks) if blocks[0].size(1) == blocks[1].size(1) else torch.block_diag(*blocks)


def append_zero_paper_rows(author_rows, data):
    return F.pad(author_rows, (0, 0, 0, data["paper"].num_nodes))


# Dense operators


def build_adjacency(edge_index, weights=None, node_count=NODE_COUNT):
    adjacency = torch.zeros(node_count, node_count)
    adjacency[edge_index[1], edge_index[0]] = 1.0 if weights is None else weights
    return adjacency


def build_propagation(edge_index, weights=None, self_loops=True):
    adjacency = build_adjacency(edge_index, weights) + self_loops * torch.eye(NODE_COUNT)
    scale = adjacency.sum(1).rsqrt().nan_to_num(posinf=0)
    return scale[:, None] * adjacency * scale


def build_symmetric_laplacian(edge_index, weights=None, self_loops=True):
    """A node without any edge or loop has a zero row, as in L_sym."""
    propagation = build_propagation(edge_index, weights, self_loops)
    return propagation.any(dim=1).float().diag() - propagation


def build_combinatorial_laplacian(edge_index):
    adjacency = build_adjacency(edge_index)
    return adjacency.sum(1).diag() - adjacency


# Training and metrics


def train_model(model, compute_loss, step_count=6):
    """Take enough steps that biases, normalisation statistics and caches differ from their initial values."""
    compute_loss()  # initialises lazy parameters
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(step_count):
        optimizer.zero_grad()
        compute_loss().backward()
        optimizer.step()


def train_node_classifier(model, store, compute_logits):
    train_model(model, lambda: F.cross_entropy(compute_logits()[store.train_mask], store.y[store.train_mask]))


def score_classes(logits, labels):
    probabilities, predictions = logits.double().softmax(1), logits.argmax(1)
    ranking = probabilities[:, 1] if logits.size(1) == 2 else probabilities
    return {
        "accuracy": metrics.accuracy_score(labels, predictions),
        "auc": metrics.roc_auc_score(labels.numpy(), ranking.numpy(), multi_class="ovr"),
        "macro_f1": metrics.f1_score(labels, predictions, average="macro"),
    }


def score_links(scores, labels):
    return {"auc": metrics.roc_auc_score(labels, scores), "ap": metrics.average_precision_score(labels, scores)}


def score_regression(predictions, targets):
    return {
        "mae": metrics.mean_absolute_error(targets, predictions),
        "rmse": metrics.root_mean_squared_error(targets, predictions),
        "r2": metrics.r2_score(targets, predictions),
    }


def score_multilabel(logits, labels):
    return {
        "auc": metrics.roc_auc_score(labels.numpy(), logits.numpy()),
        "micro_f1": metrics.f1_score(labels.numpy(), (logits > 0).numpy(), average="micro"),
    }


def score_splits(score_split, splits=tuple(MASK_NAMES)):
    return {f"{split}_{name}": value for split in splits for name, value in score_split(split).items()}


def score_nodes(logits, store):
    return score_splits(
        lambda split: score_classes(logits[store[MASK_NAMES[split]]], store.y[store[MASK_NAMES[split]]])
    )


def score_loaders(score_predictions, predict_batch, loaders):
    def score_split(split):
        batches = list(loaders[split])
        predictions = torch.cat([predict_batch(batch) for batch in batches])
        return score_predictions(predictions, torch.cat([batch.y for batch in batches]))

    return score_splits(score_split)


def score_held_out_links(score_graph):
    """The training split has no negative links, so its metrics are undefined."""
    return score_splits(score_graph, ("validation", "test"))


def apply_layers(x, layers, activation, *arguments):
    states = [x]
    for layer in layers:
        states.append(activation(layer(states[-1], *arguments)))
    return states


# Node classification


class TwoLayerNet(nn.Module):
    def __init__(self, conv1, conv2, activation=F.relu):
        super().__init__()
        self.conv1, self.conv2, self.activation = conv1, conv2, activation

    def compute_logits(self, x, *graph):
        x = self.activation(self.conv1(F.dropout(x, 0.2, self.training), *graph))
        return self.conv2(F.dropout(x, 0.2, self.training), *graph)

    def forward(self, x, edge_index):
        return self.compute_logits(x, edge_index)


class WeightedNet(TwoLayerNet):
    def forward(self, x, edge_index, edge_weight=None):
        return self.compute_logits(x, edge_index, edge_weight)


class DataArgumentNet(TwoLayerNet):
    def forward(self, data):
        return F.log_softmax(self.compute_logits(data.x, data.edge_index), dim=1)


def make_two_layer_example(model, data, call_model, graph, laplacian=None, is_trained=True):
    if is_trained:
        train_node_classifier(model, data, call_model)

    def compute_expected():
        hidden = model.activation(model.conv1(data.x, *graph))
        logits = model.conv2(hidden, *graph)
        return Expected([data.x, hidden, logits], hidden, score_nodes(logits, data), laplacian)

    return Example(model, data, compute_expected)


def make_weighted_gcn_example(attribute, is_trained):
    data = make_node_data()
    data[attribute] = weights = sample_symmetric_weights(data.edge_index)
    model = WeightedNet(pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.GCNConv(HIDDEN_WIDTH, CLASS_COUNT))
    graph = data.edge_index, weights
    laplacian = build_symmetric_laplacian(*graph)
    return make_two_layer_example(model, data, partial(model, data.x, *graph), graph, laplacian, is_trained)


@register_example
def build_gcn():
    return make_weighted_gcn_example("edge_attr", is_trained=True)


@register_example
def build_untrained_gcn():
    return make_weighted_gcn_example("edge_weight", is_trained=False)


@register_example
def build_gat():
    data = make_node_data()
    conv1 = pyg.GATConv(FEATURE_COUNT, 4, heads=2, dropout=0.3)
    model = TwoLayerNet(conv1, pyg.GATConv(8, CLASS_COUNT, concat=False, dropout=0.3), F.elu)
    laplacian = build_combinatorial_laplacian(data.edge_index)
    return make_two_layer_example(model, data, partial(model, data.x, data.edge_index), [data.edge_index], laplacian)


@register_example
def build_tagcn():
    data = make_node_data()

    class Net(TwoLayerNet):
        def forward(self):
            return F.log_softmax(self.compute_logits(data.x, data.edge_index), dim=1)

    model = Net(pyg.TAGConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.TAGConv(HIDDEN_WIDTH, CLASS_COUNT))
    laplacian = build_symmetric_laplacian(data.edge_index, self_loops=False)
    return make_two_layer_example(model, data, model, [data.edge_index], laplacian)


@register_example
def build_arma():
    data = make_node_data()
    make_conv = partial(pyg.ARMAConv, num_stacks=3, num_layers=2, shared_weights=True, dropout=0.2)
    model = TwoLayerNet(make_conv(FEATURE_COUNT, HIDDEN_WIDTH), make_conv(HIDDEN_WIDTH, CLASS_COUNT, act=None))
    return make_two_layer_example(model, data, partial(model, data.x, data.edge_index), [data.edge_index])


@register_example
def build_cheb():
    data = make_node_data()
    model = DataArgumentNet(pyg.ChebConv(FEATURE_COUNT, HIDDEN_WIDTH, 3), pyg.ChebConv(HIDDEN_WIDTH, CLASS_COUNT, 3))
    return make_two_layer_example(model, data, partial(model, data), [data.edge_index])


@register_example
def build_super_gat():
    class Net(TwoLayerNet):
        def forward(self, x, edge_index):
            log_probabilities = F.log_softmax(self.compute_logits(x, edge_index), dim=-1)
            return log_probabilities, self.conv1.get_attention_loss() + self.conv2.get_attention_loss()

    data = make_node_data()
    make_conv = partial(pyg.SuperGATConv, heads=2, attention_type="MX", edge_sample_ratio=0.8, is_undirected=True)
    model = Net(make_conv(FEATURE_COUNT, 4), make_conv(8, CLASS_COUNT, concat=False), F.elu)
    laplacian = build_combinatorial_laplacian(data.edge_index)
    return make_two_layer_example(model, data, lambda: model(data.x, data.edge_index)[0], [data.edge_index], laplacian)


def make_relational_data():
    data = make_node_data()
    data.edge_type = data.edge_index.sum(0) // 3 % 3
    return data


@register_example
def build_rgcn():
    class Net(TwoLayerNet):
        def forward(self, x, edge_index, edge_type):
            return F.log_softmax(self.compute_logits(x, edge_index, edge_type), dim=1)

    data = make_relational_data()
    make_conv = partial(pyg.RGCNConv, num_relations=3, num_bases=2)
    model = Net(make_conv(FEATURE_COUNT, HIDDEN_WIDTH), make_conv(HIDDEN_WIDTH, CLASS_COUNT))
    graph = data.edge_index, data.edge_type
    return make_two_layer_example(model, data, partial(model, data.x, *graph), graph)


@register_example
def build_featureless_rgcn():
    class Net(TwoLayerNet):
        def forward(self, edge_index, edge_type):
            x = self.conv1(None, edge_index, edge_type).relu()
            return F.log_softmax(self.conv2(x, edge_index, edge_type), dim=1)

    data = make_relational_data()
    del data.x
    data.num_nodes = NODE_COUNT
    make_conv = partial(pyg.FastRGCNConv, num_relations=3, num_bases=2)
    model = Net(make_conv(NODE_COUNT, HIDDEN_WIDTH), make_conv(HIDDEN_WIDTH, CLASS_COUNT))
    graph = data.edge_index, data.edge_type
    train_node_classifier(model, data, partial(model, *graph))

    def compute_expected():
        hidden = model.conv1(None, *graph).relu()
        logits = model.conv2(hidden, *graph)
        return Expected([None, hidden, logits], hidden, score_nodes(logits, data))

    return Example(model, data, compute_expected)


class DenseHeadNet(nn.Module):
    """The submodules of a model that has a linear encoder, graph layers and a linear classifier."""

    def __init__(self, convs):
        super().__init__()
        self.lin1 = nn.Linear(FEATURE_COUNT, HIDDEN_WIDTH)
        self.convs = nn.ModuleList(convs)
        self.lin2 = nn.Linear(HIDDEN_WIDTH, CLASS_COUNT)


@register_example
def build_gcn2():
    class Net(DenseHeadNet):
        def forward(self, x, adj_t):
            x = x_0 = self.lin1(F.dropout(x, 0.2, self.training)).relu()
            for conv in self.convs:
                x = conv(F.dropout(x, 0.2, self.training), x_0, adj_t).relu()
            return self.lin2(F.dropout(x, 0.2, self.training)).log_softmax(dim=-1)

    original = make_node_data()
    data = T.Compose([T.GCNNorm(), T.ToSparseTensor()])(original.clone())
    model = Net(pyg.GCN2Conv(HIDDEN_WIDTH, 0.1, 0.5, layer, normalize=False) for layer in range(1, 5))
    train_node_classifier(model, data, partial(model, data.x, data.adj_t))

    def compute_expected():
        x_0 = model.lin1(data.x).relu()
        states = apply_layers(x_0, model.convs, F.relu, x_0, data.adj_t)
        scores = score_nodes(model.lin2(states[-1]), data)
        return Expected(states, states[-1], scores, build_symmetric_laplacian(original.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_sgc():
    data = make_node_data()

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = pyg.SGConv(FEATURE_COUNT, CLASS_COUNT, K=2, cached=True)

        def forward(self):
            return F.log_softmax(self.conv(data.x, data.edge_index), dim=1)

    model = Net()
    train_node_classifier(model, data, model)

    def compute_expected():
        propagation = build_propagation(data.edge_index)
        states = [data.x, propagation @ data.x, propagation @ propagation @ data.x]
        scores = score_nodes(model.conv.lin(states[-1]), data)
        return Expected(states, states[-1], scores, build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_appnp():
    class Net(DenseHeadNet):
        def forward(self, data):
            x = self.lin2(F.dropout(self.lin1(data.x).relu(), 0.2, self.training))
            return F.log_softmax(self.convs[0](x, data.edge_index), dim=1)

    data, model = make_node_data(), Net([pyg.APPNP(K=4, alpha=0.1)])
    train_node_classifier(model, data, partial(model, data))

    def compute_expected():
        states = [model.lin2(model.lin1(data.x).relu())]
        for _ in range(4):
            states.append(0.9 * build_propagation(data.edge_index) @ states[-1] + 0.1 * states[0])
        return Expected(states, None, score_nodes(states[-1], data), build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_gated_graph_conv():
    class Net(DenseHeadNet):
        def forward(self, x, edge_index):
            return self.lin2(self.convs[0](self.lin1(x), edge_index))

    data, conv = make_node_data(), pyg.GatedGraphConv(HIDDEN_WIDTH, 3)
    model = Net([conv])
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = [model.lin1(data.x)]
        for weight in conv.weight:
            states.append(conv.rnn(build_adjacency(data.edge_index) @ states[-1] @ weight, states[-1]))
        return Expected(states, states[-1], score_nodes(model.lin2(states[-1]), data))

    return Example(model, data, compute_expected)


@register_example
def build_agnn():
    data = make_node_data()

    class Net(DenseHeadNet):
        def forward(self):
            x = self.lin1(F.dropout(data.x, training=self.training)).relu()
            for conv in self.convs:
                x = conv(x, data.edge_index)
            return F.log_softmax(self.lin2(F.dropout(x, training=self.training)), dim=1)

    model = Net([pyg.AGNNConv(requires_grad=False), pyg.AGNNConv(requires_grad=True)])
    train_node_classifier(model, data, model)

    def compute_expected():
        states = apply_layers(model.lin1(data.x).relu(), model.convs, nn.Identity(), data.edge_index)
        scores = score_nodes(model.lin2(states[-1]), data)
        return Expected(states, states[-1], scores, build_combinatorial_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_dna():
    class Net(DenseHeadNet):
        def forward(self, x, edge_index):
            history = self.lin1(x).relu().unsqueeze(1)
            for conv in self.convs:
                history = torch.cat([history, conv(history, edge_index).relu().unsqueeze(1)], dim=1)
            return self.lin2(F.dropout(history[:, -1], 0.2, self.training)).log_softmax(dim=1)

    data = make_node_data()
    model = Net(pyg.DNAConv(HIDDEN_WIDTH, heads=2, groups=2, dropout=0.2, cached=True) for _ in range(3))
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = [model.lin1(data.x).relu()]
        for conv in model.convs:
            states.append(conv(torch.stack(states, dim=1), data.edge_index).relu())
        # A DNAConv's input has shape [nodes, depth, width]: a state is its last slice, or all slices flattened.
        flattened = [*(torch.cat(states[:depth], dim=1) for depth in range(1, 4)), states[-1]]
        return Expected(states, states[-1], score_nodes(model.lin2(states[-1]), data), alternative_states=flattened)

    return Example(model, data, compute_expected)


@register_example
def build_mixhop():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.convs = nn.ModuleList(pyg.MixHopConv(width, 4, powers=[0, 1, 2]) for width in (FEATURE_COUNT, 12))
            self.norms = nn.ModuleList(pyg.BatchNorm(12) for _ in range(2))
            self.lin = pyg.Linear(12, CLASS_COUNT)

        def forward(self, x, edge_index):
            for conv, norm in zip(self.convs, self.norms, strict=True):
                x = F.dropout(norm(conv(x, edge_index)), 0.3, self.training)
            return self.lin(x)

    data, model = make_node_data(), Net()
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = [data.x]
        for conv, norm in zip(model.convs, model.norms, strict=True):
            states.append(norm(conv(states[-1], data.edge_index)))
        scores = score_nodes(model.lin(states[-1]), data)
        return Expected(states, states[-1], scores, build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_deep_gcn():
    def make_block(index):
        conv = pyg.GENConv(HIDDEN_WIDTH, HIDDEN_WIDTH, aggr="softmax", learn_t=True, norm="layer")
        norm = nn.LayerNorm(HIDDEN_WIDTH)
        return pyg.DeepGCNLayer(conv, norm, nn.ReLU(inplace=True), block="res+", dropout=0.1, ckpt_grad=index % 2)

    class Net(DenseHeadNet):
        def __init__(self):
            super().__init__(make_block(index) for index in range(4))
            self.edge_encoder = nn.Linear(2, HIDDEN_WIDTH)

        def forward(self, x, edge_index, edge_attr):
            first, *others = self.convs
            edge_attr = self.edge_encoder(edge_attr)
            x = first.conv(self.lin1(x), edge_index, edge_attr)
            for block in others:
                x = block(x, edge_index, edge_attr)
            return self.lin2(F.dropout(first.act(first.norm(x)), 0.1, self.training))

    data, model = make_node_data(), Net()
    data.edge_attr = torch.randn(data.num_edges, 2)
    train_node_classifier(model, data, partial(model, data.x, data.edge_index, data.edge_attr))

    def compute_expected():
        first, *others = model.convs
        graph = data.edge_index, model.edge_encoder(data.edge_attr)
        states = apply_layers(model.lin1(data.x), [first.conv], nn.Identity(), *graph)
        for block in others:
            states.append(states[-1] + block.conv(block.norm(states[-1]).relu(), *graph))
        embedding = first.norm(states[-1]).relu()
        return Expected(states, embedding, score_nodes(model.lin2(embedding), data))

    return Example(model, data, compute_expected)


def make_checkpoint_example(use_reentrant):
    class Net(DenseHeadNet):
        def forward(self, x, edge_index):
            x = self.lin1(x)
            for conv in self.convs:
                x = checkpoint(conv, x, edge_index, use_reentrant=use_reentrant).relu()
            return self.lin2(x)

    data, model = make_node_data(), Net(pyg.GCNConv(HIDDEN_WIDTH, HIDDEN_WIDTH) for _ in range(3))
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = apply_layers(model.lin1(data.x), model.convs, F.relu, data.edge_index)
        scores = score_nodes(model.lin2(states[-1]), data)
        return Expected(states, states[-1], scores, build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_reentrant_checkpoint():
    return make_checkpoint_example(use_reentrant=True)


@register_example
def build_non_reentrant_checkpoint():
    return make_checkpoint_example(use_reentrant=False)


@register_example
def build_gcn_jk_cat():
    data, model = make_node_data(), pyg.GCN(FEATURE_COUNT, HIDDEN_WIDTH, 3, CLASS_COUNT, dropout=0.2, jk="cat")
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = apply_layers(data.x, model.convs, F.relu, data.edge_index)
        embedding = torch.cat(states[1:], dim=1)
        # Neither the classifier's input nor the result has the shape of the last layer's output.
        states[-1] = model.convs[-1](states[-2], data.edge_index)
        scores = score_nodes(model.lin(embedding), data)
        return Expected(states, embedding, scores, build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_graph_sage_jk_max():
    data, model = make_node_data(), pyg.GraphSAGE(FEATURE_COUNT, HIDDEN_WIDTH, 3, CLASS_COUNT, jk="max")
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = apply_layers(data.x, model.convs, F.relu, data.edge_index)
        # The classifier reads the maximum, which has the shape of the last layer's output.
        states[-1] = torch.stack(states[1:]).amax(0)
        scores = score_nodes(model.lin(states[-1]), data)
        return Expected(states, states[-1], scores, build_combinatorial_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_sequential():
    data = make_node_data()
    convs = pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.GCNConv(HIDDEN_WIDTH, HIDDEN_WIDTH)
    head = nn.Linear(HIDDEN_WIDTH, CLASS_COUNT)
    modules = [module for conv in convs for module in ((conv, "x, edge_index -> x"), nn.ReLU(inplace=True))]
    model = pyg.Sequential("x, edge_index", [*modules, head])
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        states = apply_layers(data.x, convs, F.relu, data.edge_index)
        scores = score_nodes(head(states[-1]), data)
        return Expected(states, states[-1], scores, build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_graph_unet():
    data, model = make_node_data(), pyg.GraphUNet(FEATURE_COUNT, HIDDEN_WIDTH, CLASS_COUNT, depth=2)
    train_node_classifier(model, data, partial(model, data.x, data.edge_index))

    def compute_expected():
        inputs = []
        with model.up_convs[-1].register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0])):
            logits = model(data.x, data.edge_index)
        # Only the first and the last layer act on the whole graph.
        return Expected([data.x, inputs[0], logits], inputs[0], score_nodes(logits, data))

    return Example(model, data, compute_expected)


# Adjacency matrices in place of edge_index


class MatrixConvolution(nn.Module):
    def __init__(self, input_width, output_width):
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(input_width, output_width)))
        self.bias = nn.Parameter(torch.zeros(output_width))

    def forward(self, x, adj):
        transformed = torch.mm(x, self.weight)
        return (torch.spmm(adj, transformed) if adj.is_sparse else adj @ transformed) + self.bias


class AdjacencyNet(TwoLayerNet):
    def forward(self, x, adj):
        return F.log_softmax(self.compute_logits(x, adj), dim=-1)


def make_pygcn_example(is_sparse):
    data = make_node_data()
    edge_index = data.pop("edge_index")
    data.adj = build_propagation(edge_index).to_sparse() if is_sparse else build_propagation(edge_index)
    model = AdjacencyNet(MatrixConvolution(FEATURE_COUNT, HIDDEN_WIDTH), MatrixConvolution(HIDDEN_WIDTH, CLASS_COUNT))
    laplacian = build_symmetric_laplacian(edge_index)
    return make_two_layer_example(model, data, partial(model, data.x, data.adj), [data.adj], laplacian)


@register_example
def build_sparse_pygcn():
    return make_pygcn_example(is_sparse=True)


@register_example
def build_dense_pygcn():
    return make_pygcn_example(is_sparse=False)


@register_example
def build_dense_gcn_conv():
    class Net(TwoLayerNet):
        def forward(self, x, adj, mask=None):
            return self.compute_logits(x, adj, mask).squeeze(0)

    data = make_node_data()
    edge_index = data.pop("edge_index")
    data.adj = build_adjacency(edge_index)
    model = Net(pyg.DenseGCNConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.DenseGCNConv(HIDDEN_WIDTH, CLASS_COUNT))
    train_node_classifier(model, data, partial(model, data.x, data.adj))

    def compute_expected():
        hidden = model.conv1(data.x, data.adj).relu()[0]
        logits = model.conv2(hidden, data.adj)[0]
        laplacian = build_symmetric_laplacian(edge_index)
        return Expected([data.x, hidden, logits], hidden, score_nodes(logits, data), laplacian)

    return Example(model, data, compute_expected)


# Autoencoders, contrastive learning and link prediction


def compute_dot_products(embedding, edge_index):
    return (embedding[edge_index[0]] * embedding[edge_index[1]]).sum(-1)


def add_negative_links(graph):
    positive = graph.edge_label_index
    negative = negative_sampling(graph.edge_index, NODE_COUNT, positive.size(1))
    labels = torch.cat([torch.ones(positive.size(1)), torch.zeros(negative.size(1))])
    return torch.cat([positive, negative], dim=1), labels


def make_autoencoder_example(model, first_conv, last_conv):
    splits = make_link_splits(split_labels=True)
    train, validation = splits["train"], splits["validation"]
    train_model(model, lambda: model.recon_loss(model.encode(train.x, train.edge_index), train.pos_edge_label_index))

    def score_split(split):
        graph = splits[split]
        links = torch.cat([graph.pos_edge_label_index, graph.neg_edge_label_index], dim=1)
        scores = compute_dot_products(model.encode(graph.x, graph.edge_index), links)
        return score_links(scores, torch.cat([graph.pos_edge_label, graph.neg_edge_label]))

    def compute_expected():
        hidden = first_conv(validation.x, validation.edge_index).relu()
        embedding = last_conv(hidden, validation.edge_index)
        laplacian = build_symmetric_laplacian(validation.edge_index)
        return Expected([validation.x, hidden, embedding], embedding, score_held_out_links(score_split), laplacian)

    return Example(model, splits, compute_expected)


@register_example
def build_gae():
    encoder = TwoLayerNet(pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.GCNConv(HIDDEN_WIDTH, 4))
    return make_autoencoder_example(pyg.GAE(encoder), encoder.conv1, encoder.conv2)


@register_example
def build_vgae():
    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH)
            self.conv_mu, self.conv_logstd = pyg.GCNConv(HIDDEN_WIDTH, 4), pyg.GCNConv(HIDDEN_WIDTH, 4)

        def forward(self, x, edge_index):
            x = self.conv(x, edge_index).relu()
            return self.conv_mu(x, edge_index), self.conv_logstd(x, edge_index)

    encoder = Encoder()
    return make_autoencoder_example(pyg.VGAE(encoder), encoder.conv, encoder.conv_mu)


@register_example
def build_deep_graph_infomax():
    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.prelu = pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH), nn.PReLU(HIDDEN_WIDTH)

        def forward(self, x, edge_index):
            return self.prelu(self.conv(x, edge_index))

    data = make_node_data()
    model = pyg.DeepGraphInfomax(
        HIDDEN_WIDTH,
        Encoder(),
        summary=lambda z, *args, **kwargs: z.mean(dim=0).sigmoid(),
        corruption=lambda x, edge_index: (x[torch.randperm(len(x))], edge_index),
    )
    train_model(model, lambda: model.loss(*model(data.x, data.edge_index)))

    def compute_expected():
        # The pass over the corrupted features is not a second layer.
        states = [data.x, model.encoder(data.x, data.edge_index)]
        return Expected(states, laplacian=build_symmetric_laplacian(data.edge_index))

    return Example(model, data, compute_expected)


@register_example
def build_link_pred():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.conv2 = pyg.GCNConv(FEATURE_COUNT, HIDDEN_WIDTH), pyg.GCNConv(HIDDEN_WIDTH, 4)

        def encode(self, x, edge_index):
            return self.conv2(self.conv1(x, edge_index).relu(), edge_index)

        def decode(self, z, edge_label_index):
            return compute_dot_products(z, edge_label_index)

    splits, model = make_link_splits(), Net()
    train, validation = splits["train"], splits["validation"]
    links, labels = add_negative_links(train)

    def predict_links(graph, links):
        return model.decode(model.encode(graph.x, graph.edge_index), links)

    def score_split(split):
        return score_links(predict_links(splits[split], splits[split].edge_label_index), splits[split].edge_label)

    def compute_expected():
        hidden = model.conv1(validation.x, validation.edge_index).relu()
        embedding = model.conv2(hidden, validation.edge_index)
        laplacian = build_symmetric_laplacian(validation.edge_index)
        return Expected([validation.x, hidden, embedding], embedding, score_held_out_links(score_split), laplacian)

    train_model(model, lambda: F.binary_cross_entropy_with_logits(predict_links(train, links), labels))
    return Example(model, splits, compute_expected)


@register_example
def build_light_gcn():
    splits, model = make_link_splits(), pyg.LightGCN(NODE_COUNT, HIDDEN_WIDTH, num_layers=3)
    for graph in splits.values():
        del graph.x
        graph.num_nodes = NODE_COUNT
    links, labels = add_negative_links(splits["train"])
    train_model(model, lambda: model.link_pred_loss(model(splits["train"].edge_index, links), labels))

    def score_split(split):
        graph = splits[split]
        return score_links(model(graph.edge_index, graph.edge_label_index), graph.edge_label)

    def compute_expected():
        edge_index = splits["validation"].edge_index
        states = apply_layers(model.embedding.weight.detach().clone(), model.convs, nn.Identity(), edge_index)
        laplacian = build_symmetric_laplacian(edge_index, self_loops=False)
        return Expected(states, torch.stack(states).mean(0), score_held_out_links(score_split), laplacian)

    return Example(model, splits, compute_expected)


# Sets of graphs


def make_class_target(graph, index):
    return torch.tensor([index % 2])


def train_on_loader(model, loaders, predict_batch, loss_function):
    batch = Batch.from_data_list(loaders["train"].dataset)
    train_model(model, lambda: loss_function(predict_batch(batch), batch.y))


@register_example
def build_mutag_gin():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            widths = FEATURE_COUNT, HIDDEN_WIDTH, HIDDEN_WIDTH, HIDDEN_WIDTH
            self.convs = nn.ModuleList(pyg.GINConv(pyg.MLP([*pair, HIDDEN_WIDTH])) for pair in pairwise(widths))
            self.mlp = pyg.MLP([HIDDEN_WIDTH, HIDDEN_WIDTH, 2], norm=None, dropout=0.2)

        def forward(self, x, edge_index, batch, batch_size):
            for conv in self.convs:
                x = conv(x, edge_index).relu()
            return self.mlp(pyg.global_add_pool(x, batch, size=batch_size))

    loaders, model = make_graph_loaders(make_class_target), Net()

    def predict_batch(batch):
        return model(batch.x, batch.edge_index, batch.batch, batch.batch_size)

    def compute_expected():
        batch = batch_graphs(loaders)
        states = apply_layers(batch.x, model.convs[:-1], F.relu, batch.edge_index)
        states.append(model.convs[-1](states[-1], batch.edge_index))
        embedding = pyg.global_add_pool(states[-1].relu(), batch.batch)
        return Expected(states, embedding, score_loaders(score_classes, predict_batch, loaders))

    train_on_loader(model, loaders, predict_batch, F.cross_entropy)
    return Example(model, loaders, compute_expected)


def make_graph_regression_example(make_convs):
    class Net(nn.Module):
        def __init__(self, convs):
            super().__init__()
            self.node_encoder = nn.Linear(FEATURE_COUNT, HIDDEN_WIDTH)
            self.convs = nn.ModuleList(convs)
            self.norms = nn.ModuleList(pyg.BatchNorm(HIDDEN_WIDTH) for _ in self.convs)
            self.mlp = nn.Sequential(nn.Linear(HIDDEN_WIDTH, 5), nn.ReLU(), nn.Linear(5, 1))

        def forward(self, x, edge_index, edge_attr, batch):
            x = self.node_encoder(x)
            for conv, norm in zip(self.convs, self.norms, strict=True):
                x = norm(conv(x, edge_index, edge_attr)).relu()
            return self.mlp(pyg.global_mean_pool(x, batch))

    loaders = make_graph_loaders(lambda graph, _: graph.x[:, 0].mean().view(1), edge_width=3)
    model = Net(make_convs(batch_graphs(loaders)))

    def predict_batch(batch):
        return model(batch.x, batch.edge_index, batch.edge_attr, batch.batch).squeeze(-1)

    def compute_expected():
        batch = batch_graphs(loaders)
        states = [model.node_encoder(batch.x)]
        for conv, norm in zip(model.convs, model.norms, strict=True):
            output = conv(states[-1], batch.edge_index, batch.edge_attr)
            states.append(norm(output).relu())
        embedding = pyg.global_mean_pool(states[-1], batch.batch)
        return Expected([*states[:-1], output], embedding, score_loaders(score_regression, predict_batch, loaders))

    train_on_loader(model, loaders, predict_batch, F.l1_loss)
    return Example(model, loaders, compute_expected)


@register_example
def build_gine_regression():
    return make_graph_regression_example(
        lambda _: [pyg.GINEConv(nn.Sequential(nn.Linear(HIDDEN_WIDTH, HIDDEN_WIDTH)), edge_dim=3) for _ in range(2)]
    )


@register_example
def build_pna_regression():
    def make_convs(batch):
        histogram = degree(batch.edge_index[1], dtype=torch.long).bincount()
        settings = ["mean", "max", "std"], ["identity", "amplification"], histogram
        return [pyg.PNAConv(HIDDEN_WIDTH, HIDDEN_WIDTH, *settings, edge_dim=3, towers=2) for _ in range(2)]

    return make_graph_regression_example(make_convs)


@register_example
def build_topk_pooling():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.convs = nn.ModuleList(pyg.GraphConv(width, HIDDEN_WIDTH) for width in (FEATURE_COUNT, HIDDEN_WIDTH))
            self.pools = nn.ModuleList(pyg.TopKPooling(HIDDEN_WIDTH, ratio=0.6) for _ in range(2))
            self.lin1, self.lin2 = nn.Linear(2 * HIDDEN_WIDTH, 6), nn.Linear(6, 2)

        def sum_readouts(self, x, edge_index, batch):
            readout = 0
            for conv, pool in zip(self.convs, self.pools, strict=True):
                x, edge_index, _, batch, _, _ = pool(conv(x, edge_index).relu(), edge_index, None, batch)
                readout = readout + torch.cat([pyg.global_max_pool(x, batch), pyg.global_mean_pool(x, batch)], dim=1)
            return readout

        def forward(self, data):
            x = self.lin1(self.sum_readouts(data.x, data.edge_index, data.batch)).relu()
            return F.log_softmax(self.lin2(F.dropout(x, 0.2, self.training)), dim=-1)

    loaders, model = make_graph_loaders(make_class_target), Net()
    train_on_loader(model, loaders, model, F.nll_loss)

    def compute_expected():
        batch = batch_graphs(loaders)
        states = [batch.x, model.convs[0](batch.x, batch.edge_index)]
        embedding = model.sum_readouts(batch.x, batch.edge_index, batch.batch)
        return Expected(states, embedding, score_loaders(score_classes, model, loaders))

    return Example(model, loaders, compute_expected)


@register_example
def build_ppi():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.lin1 = pyg.GATConv(FEATURE_COUNT, 4, heads=2), nn.Linear(FEATURE_COUNT, 8)
            self.conv2, self.lin2 = pyg.GATConv(8, 4, heads=2), nn.Linear(8, 8)
            self.conv3, self.lin3 = pyg.GATConv(8, 5, heads=2, concat=False), nn.Linear(8, 5)

        def forward(self, x, edge_index):
            x = F.elu(self.conv1(x, edge_index) + self.lin1(x))
            x = F.elu(self.conv2(x, edge_index) + self.lin2(x))
            return self.conv3(x, edge_index) + self.lin3(x)

    loaders = make_graph_loaders(lambda graph, _: (graph.x[:, 2:7] > 0).float(), graph_count=2, min_node_count=12)
    model = Net()

    def predict_batch(batch):
        return model(batch.x, batch.edge_index)

    def compute_expected():
        batch = batch_graphs(loaders)
        first = F.elu(model.conv1(batch.x, batch.edge_index) + model.lin1(batch.x))
        second = F.elu(model.conv2(first, batch.edge_index) + model.lin2(first))
        states = [batch.x, first, second, predict_batch(batch)]
        return Expected(states, second, score_loaders(score_multilabel, predict_batch, loaders))

    train_on_loader(model, loaders, predict_batch, F.binary_cross_entropy_with_logits)
    return Example(model, loaders, compute_expected)


# Heterogeneous graphs


class BipartiteSAGE(nn.Module):
    def __init__(self, output_width):
        super().__init__()
        self.conv1, self.conv2 = pyg.SAGEConv((-1, -1), HIDDEN_WIDTH), pyg.SAGEConv((-1, -1), output_width)

    def forward(self, x, edge_index):
        return self.conv2(self.conv1(x, edge_index).relu(), edge_index)


def sum_relations(convs, x_dict, edge_index_dict):
    outputs = dict.fromkeys(x_dict, 0)
    for (source, relation, target), edge_index in edge_index_dict.items():
        outputs[target] += convs[f"{source}__{relation}__{target}"]((x_dict[source], x_dict[target]), edge_index)
    return outputs


def apply_relu(x_dict):
    return {node_type: x.relu() for node_type, x in x_dict.items()}


def compute_hetero_sage_states(encoder, data):
    hidden = apply_relu(sum_relations(encoder.conv1, data.x_dict, data.edge_index_dict))
    output = sum_relations(encoder.conv2, hidden, data.edge_index_dict)
    return [stack_types(state) for state in (data.x_dict, hidden, output)]


@register_example
def build_to_hetero():
    data = make_hetero_node_data()
    model = pyg.to_hetero(BipartiteSAGE(CLASS_COUNT), data.metadata(), aggr="sum")
    train_node_classifier(model, data["author"], lambda: model(data.x_dict, data.edge_index_dict)["author"])

    def compute_expected():
        states = compute_hetero_sage_states(model, data)
        return Expected(states, states[1], score_nodes(states[2][: data["author"].num_nodes], data["author"]))

    return Example(model, data, compute_expected)


@register_example
def build_hetero_conv():
    data = make_hetero_node_data()

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.convs = nn.ModuleList(
                pyg.HeteroConv({edge_type: pyg.SAGEConv((-1, -1), HIDDEN_WIDTH) for edge_type in data.edge_types})
                for _ in range(2)
            )
            self.lin = pyg.Linear(HIDDEN_WIDTH, CLASS_COUNT)

        def forward(self, x_dict, edge_index_dict):
            for conv in self.convs:
                x_dict = apply_relu(conv(x_dict, edge_index_dict))
            return self.lin(x_dict["author"])

    model = Net()
    train_node_classifier(model, data["author"], partial(model, data.x_dict, data.edge_index_dict))

    def compute_expected():
        hidden = apply_relu(model.convs[0](data.x_dict, data.edge_index_dict))
        output = model.convs[1](hidden, data.edge_index_dict)
        embedding = output["author"].relu()
        # The classifier reads authors only, so the last state of papers may be taken before or after the ReLU.
        states = [stack_types(state) for state in (data.x_dict, hidden, output | {"author": embedding})]
        scores = score_nodes(model.lin(embedding), data["author"])
        alternative_states = [*states[:-1], states[-1].relu()]
        return Expected(states, append_zero_paper_rows(embedding, data), scores, alternative_states=alternative_states)

    return Example(model, data, compute_expected)


@register_example
def build_hgt():
    data = make_hetero_node_data()

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoders = nn.ModuleDict({node_type: pyg.Linear(-1, HIDDEN_WIDTH) for node_type in data.node_types})
            self.convs = nn.ModuleList(pyg.HGTConv(HIDDEN_WIDTH, HIDDEN_WIDTH, data.metadata(), 2) for _ in range(2))
            self.lin = pyg.Linear(HIDDEN_WIDTH, CLASS_COUNT)

        def forward(self, x_dict, edge_index_dict):
            x_dict = {node_type: self.encoders[node_type](x).relu_() for node_type, x in x_dict.items()}
            for conv in self.convs:
                x_dict = conv(x_dict, edge_index_dict)
            return self.lin(x_dict["author"])

    model = Net()
    train_node_classifier(model, data["author"], partial(model, data.x_dict, data.edge_index_dict))

    def compute_expected():
        encoded = {node_type: model.encoders[node_type](x).relu() for node_type, x in data.x_dict.items()}
        states = apply_layers(encoded, model.convs, nn.Identity(), data.edge_index_dict)
        embedding = states[-1]["author"]
        scores = score_nodes(model.lin(embedding), data["author"])
        return Expected([stack_types(state) for state in states], append_zero_paper_rows(embedding, data), scores)

    return Example(model, data, compute_expected)


@register_example
def build_hetero_link_pred():
    data, _ = make_hetero_data()
    edge_type, reverse_type = data.edge_types
    split_links = T.RandomLinkSplit(0.15, 0.15, edge_types=edge_type, rev_edge_types=reverse_type)
    splits = dict(zip(MASK_NAMES, split_links(data), strict=True))

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder = pyg.to_hetero(BipartiteSAGE(HIDDEN_WIDTH), data.metadata())
            self.decoder = nn.Sequential(nn.Linear(2 * HIDDEN_WIDTH, 6), nn.ReLU(), nn.Linear(6, 1))

        def forward(self, x_dict, edge_index_dict, edge_label_index):
            z_dict, (authors, papers) = self.encoder(x_dict, edge_index_dict), edge_label_index
            return self.decoder(torch.cat([z_dict["author"][authors], z_dict["paper"][papers]], dim=-1)).view(-1)

    model = Net()

    def predict_split(split):
        graph = splits[split]
        store = graph[edge_type]
        return model(graph.x_dict, graph.edge_index_dict, store.edge_label_index), store.edge_label

    def compute_expected():
        states = compute_hetero_sage_states(model.encoder, splits["validation"])
        return Expected(states, states[-1], score_splits(lambda split: score_links(*predict_split(split))))

    train_model(model, lambda: F.binary_cross_entropy_with_logits(*predict_split("train")))
    return Example(model, splits, compute_expected)
