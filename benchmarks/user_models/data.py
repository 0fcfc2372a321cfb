"""Small datasets. Synthetic data and splits use torch's global generator, so they follow the benchmark's seed."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import degree, remove_self_loops, to_undirected

import gnnviz


@cache
def read_graph(name: str) -> Data:
    """Return at most 2,500 labelled nodes of the highest degree, with the 256 most frequent feature columns."""
    graph = gnnviz.load(name)
    x = torch.tensor(graph.features.toarray()).float()
    edge_index = to_undirected(remove_self_loops(torch.tensor(graph.edges.T))[0])
    columns = (x != 0).sum(0).argsort(descending=True, stable=True)[:256].sort().values
    data = Data(x=x[:, columns], edge_index=edge_index, y=torch.tensor(graph.labels.values).long())
    data = data.subgraph(data.y >= 0)
    nodes = degree(data.edge_index[0], data.num_nodes).argsort(descending=True, stable=True)[:2500]
    return data.subgraph(nodes.sort().values)


def split_nodes(data: Data, train_fraction: float = 0.2, validation_fraction: float = 0.3) -> Data:
    rank = torch.randperm(data.num_nodes) / data.num_nodes
    data.train_mask, data.test_mask = rank < train_fraction, rank >= train_fraction + validation_fraction
    data.val_mask = ~(data.train_mask | data.test_mask)
    return data


def load_nodes(name: str, train_fraction: float = 0.2, validation_fraction: float = 0.3) -> Data:
    """Return a named graph with masks. Digits' pixels are scaled to [0, 1], and PubMed's TF-IDF to unit norm."""
    data = read_graph(name).clone()
    data.x = F.normalize(data.x) if name == "pubmed" else data.x / data.x.max()
    return split_nodes(data, train_fraction, validation_fraction)


def generate_communities(
    node_count: int = 1200,
    priors: tuple[float, ...] = (1, 1, 1, 1),
    homophily: float = 0.8,
    mean_degree: int = 8,
    signal: float = 0.25,
    feature_count: int = 32,
    train_fraction: float = 0.2,
) -> Data:
    """Return a block model with Gaussian features. An edge stays in its class with probability `homophily`."""
    y = torch.multinomial(torch.tensor(priors).float(), node_count, replacement=True)
    centres = F.normalize(torch.randn(len(priors), feature_count)) * signal * 32**0.5
    same_class = (y[:, None] == y).float()
    weights = homophily * F.normalize(same_class, p=1) + (1 - homophily) * F.normalize(1 - same_class, p=1)
    targets = torch.multinomial(weights, mean_degree // 2)
    edges = torch.stack([torch.arange(node_count).repeat_interleave(mean_degree // 2), targets.flatten()])
    x = centres[y] + torch.randn(node_count, feature_count)
    return split_nodes(Data(x=x, edge_index=to_undirected(remove_self_loops(edges)[0]), y=y), train_fraction)


def connect_nearest(positions: Tensor, neighbour_count: int) -> Tensor:
    nearest = torch.cdist(positions, positions).fill_diagonal_(torch.inf).topk(neighbour_count, largest=False).indices
    sources = torch.arange(len(positions)).repeat_interleave(neighbour_count)
    return to_undirected(torch.stack([sources, nearest.flatten()]))


def generate_houses() -> Data:
    """Return a node regression: the price depends on a house's features and on those of its neighbours."""
    edge_index, x = connect_nearest(torch.rand(1000, 2), 5), torch.randn(1000, 8)
    neighbours = torch.zeros_like(x).index_reduce_(0, edge_index[1], x[edge_index[0]], "mean", include_self=False)
    y = x[:, 0] + 0.7 * x[:, 1].abs() + 2 * neighbours[:, 2] + 0.3 * torch.randn(1000)
    return split_nodes(Data(x=x, edge_index=edge_index, y=standardise_columns(y)), 0.5, 0.25)


def generate_contacts(node_count: int = 900) -> Data:
    """Return a nearest-neighbour graph in a latent space, whose features are noisy projections of the position."""
    positions = torch.randn(node_count, 4)
    x = positions @ torch.randn(4, 24) / 2 + 0.8 * torch.randn(node_count, 24)
    return Data(x=standardise_columns(x), edge_index=connect_nearest(positions, 6))


def standardise_columns(x: Tensor) -> Tensor:
    return (x - x.mean(0)) / x.std(0).clamp(min=1e-6)


def split_links(source: str | Data, held_out_fraction: float = 0.1, **options: float) -> dict[str, Data]:
    """Return a `RandomLinkSplit` of a graph or a named graph, without training negatives unless `options` add them."""
    graph = load_nodes(source) if isinstance(source, str) else source
    options = {"add_negative_train_samples": False} | options
    transform = RandomLinkSplit(held_out_fraction, held_out_fraction, is_undirected=True, **options)
    splits = transform(Data(x=graph.x, edge_index=graph.edge_index))
    return dict(zip(("train", "validation", "test"), splits, strict=True))


@cache
def read_members(name: str) -> list[Data]:
    """Return at most 700 evenly spaced graphs of up to 120 nodes, with one-hot node types as features."""
    graphs = gnnviz.load(name)
    offsets = graphs.members.offsets
    indices = [index for index in range(graphs.num_graphs) if offsets[index + 1] - offsets[index] <= 120]
    members = []
    for position in torch.linspace(0, len(indices) - 1, min(700, len(indices))).round().long().tolist():
        member = graphs.member(indices[position])
        x = F.one_hot(torch.tensor(member.labels.values).long(), len(graphs.labels.classes)).float()
        y = torch.tensor([int(graphs.members.labels.values[indices[position]])])
        members.append(Data(x=x, edge_index=to_undirected(torch.tensor(member.edges.T)), y=y))
    return members


def load_graphs(name: str) -> list[Data]:
    return [graph.clone() for graph in read_members(name)]


def load_polarity() -> list[Data]:
    """Return NCI1's molecules with a synthetic target: the standardised fraction of bonds between unequal atoms."""
    graphs = [graph for index, graph in enumerate(load_graphs("nci1")) if index % 4]
    fractions = torch.stack([graph.x.argmax(1)[graph.edge_index].diff(dim=0).ne(0).float().mean() for graph in graphs])
    for graph, target in zip(graphs, standardise_columns(fractions) + 0.2 * torch.randn(len(graphs)), strict=True):
        graph.y = target.view(1)
    return graphs


def load_pixel_graphs() -> list[Data]:
    """Return 520 images of the digits 0 to 4 as graphs of their dark pixels, with intensity and position."""
    digits, graphs = load_nodes("digits"), []
    grid = torch.cartesian_prod(torch.arange(8.0), torch.arange(8.0))
    for index in (digits.y < 5).nonzero().flatten()[:520]:
        pixels = digits.x[index].topk(18)
        positions = grid[pixels.indices]
        x = torch.cat([pixels.values[:, None], (positions - 3.5) / 2], 1)
        graphs.append(Data(x=x, edge_index=connect_nearest(positions, 3), y=digits.y[index].view(1)))
    return graphs


def generate_shapes(
    graph_count: int = 480, priors: tuple[float, ...] = (1, 1, 1), signal: float = 0.45, feature_count: int = 8
) -> list[Data]:
    """Return small geometric graphs whose class shifts the mean of one feature column by `signal`."""
    graphs = []
    for label in torch.multinomial(torch.tensor(priors).float(), graph_count, replacement=True):
        node_count = int(torch.randint(10, 20, ()))
        x = torch.randn(node_count, feature_count)
        x[:, label] += signal
        graphs.append(Data(x=x, edge_index=connect_nearest(torch.rand(node_count, 2), 2), y=label.view(1)))
    return graphs


def generate_barbells(*, shortcut: bool) -> list[Data]:
    """Return two cliques joined by a path. The class is stored in one clique and read at node 0, in the other."""
    clique = torch.combinations(torch.arange(6)).T
    path = torch.stack([torch.arange(5, 8), torch.arange(6, 9)])
    edges = [clique, path, clique + 8] + ([torch.tensor([[0], [13]])] if shortcut else [])
    edge_index, graphs = to_undirected(torch.cat(edges, 1)), []
    for label in torch.randint(4, (400,)):
        x = F.pad(F.one_hot(torch.randint(4, (14,)), 4).float(), (0, 2))
        x[13, :4], x[13, 4], x[0, 5] = F.one_hot(label, 4), 1, 1
        graphs.append(Data(x=x, edge_index=edge_index, y=label.view(1)))
    return graphs


def split_graphs(
    graphs: list[Data], batch_size: int = 64, validation_count: int = 140, test_count: int = 40
) -> dict[str, DataLoader]:
    graphs = [graphs[index] for index in torch.randperm(len(graphs))]
    return {
        "train": DataLoader(graphs[validation_count + test_count :], batch_size, shuffle=True),
        "validation": DataLoader(graphs[:validation_count], batch_size),
        "test": DataLoader(graphs[validation_count : validation_count + test_count], batch_size),
    }
