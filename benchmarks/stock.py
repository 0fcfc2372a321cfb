"""The baselines: PyG's layers in the loops that its own examples teach.

They are spared what gnnviz does besides: input dropout, neighbour sampling, and scoring the training data.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import add_self_loops, dropout_edge, dropout_node, mask_feature, to_torch_csr_tensor

from benchmarks.stock_networks import Layers, graph_network, node_network
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.splits import link_split
from gnnviz.models.frequencies import lowest_modes
from gnnviz.models.graphrnn import GraphRNN
from gnnviz.models.relations import relation_names, typed_adjacency
from gnnviz.models.sampling import sampled
from gnnviz.models.spectral import splines
from gnnviz.training.data import input_features, split_for
from gnnviz.training.spec import Spec

# Trains for one epoch, then returns the validation score.
Epoch = Callable[[], float]


class Form(NamedTuple):
    """Edges as `edge_index` or as a CSR matrix, and features dense or as a CSR matrix."""

    csr: bool
    sparse_features: bool

    def edges(self, edge_index: Tensor, nodes: int) -> Tensor:
        return to_torch_csr_tensor(edge_index.flip(0), size=(nodes, nodes)) if self.csr else edge_index

    def features(self, graph: Graph, spec: Spec) -> Tensor:
        x = torch.tensor(input_features(graph, spec).astype(np.float32).toarray())
        return x.to_sparse_csr() if self.sparse_features else x


def edge_index_of(graph: Graph) -> Tensor:
    return torch.tensor(np.vstack(graph.adjacency.nonzero()), dtype=torch.long)


def _loop(net: nn.Module, spec: Spec, losses: Callable[[], Iterable[Tensor]], score: Callable[[], Any]) -> Epoch:
    optimiser = torch.optim.Adam(net.parameters(), lr=spec.lr, weight_decay=spec.weight_decay)

    def epoch() -> float:
        net.train()
        for loss in losses():
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        net.eval()
        with torch.no_grad():
            return float(score())

    return epoch


def _accuracy(scores: Tensor, classes: Tensor) -> Tensor:
    return (scores.argmax(dim=1) == classes).float().mean()


def _node_inputs(graph: Graph, spec: Spec, form: Form) -> tuple[Tensor | None, ...]:
    if spec.entry.relational:
        if form.csr:
            raise NotImplementedError("A CSR matrix has no place for relations.")
        typed = typed_adjacency(graph).tocoo()
        x = None if spec.model == "rgcn" else form.features(graph, spec)  # PyG's own way to take identities
        return x, torch.tensor(np.vstack(typed.coords[::-1])).long(), torch.tensor(typed.data - 1)
    x, edges = form.features(graph, spec), edge_index_of(graph)
    if spec.model == "spectral":
        values, modes = lowest_modes(graph.adjacency, spec.frequencies)
        return x, torch.tensor(modes.T.toarray()).float(), torch.tensor(splines(values)).float()
    if spec.aggregation == "lstm":  # or every list of neighbours is padded to that of the largest hub
        if form.csr:
            raise NotImplementedError("The LSTM aggregator reads edge_index.")
        edges = torch.tensor(np.vstack(sampled(graph.adjacency, spec.neighbours, 0).tocoo().coords[::-1])).long()
    return x, form.edges(add_self_loops(edges)[0] if spec.model == "graph-lstm" else edges, graph.num_nodes)


def node_epoch(graph: Graph, spec: Spec, form: Form) -> Epoch:
    given, y = _node_inputs(graph, spec, form), torch.tensor(graph.labels.values)
    train, validation, _ = map(torch.tensor, split_for(graph, spec))
    inputs = graph.num_nodes if given[0] is None else given[0].shape[1]
    net = node_network(spec, inputs, len(graph.labels.classes), len(relation_names(graph)))
    return _loop(
        net,
        spec,
        lambda: [functional.cross_entropy(net(*given)[train], y[train])],
        lambda: _accuracy(net(*given)[validation], y[validation]),
    )


def propagation_epoch(graph: Graph, spec: Spec, form: Form, same_history: bool = False) -> Epoch:
    """All steps at once, so that it normalises once. Each notes the validation accuracy, or all that gnnviz does."""
    y, edges = torch.tensor(graph.labels.values), form.edges(edge_index_of(graph), graph.num_nodes)
    train, validation, _ = map(torch.tensor, split_for(graph, spec))
    spread, history = pyg.LabelPropagation(spec.layers, 1 - spec.alpha), []

    def note(state: Tensor) -> Tensor:
        scores = (functional.normalize(state, p=1) + 1e-4).log() if same_history else state
        for rows in (validation, train)[: 1 + same_history]:
            history.append(float(_accuracy(scores[rows], y[rows])))
            if same_history:
                history.append(float(functional.cross_entropy(scores[rows], y[rows])))
        return state

    return lambda: float(_accuracy(spread(y, edges, train, post_step=note)[validation], y[validation]))


def link_epoch(graph: Graph, spec: Spec, form: Form) -> Epoch:
    split, x, variational = link_split(graph, spec.seed), form.features(graph, spec), spec.model == "vgae"
    links, rows = edge_index_of(split.visible), split.parts.validation
    edges, pairs = form.edges(links, graph.num_nodes), torch.tensor(split.pairs[rows].T)
    encoder = Layers(spec, x.shape[1], spec.embedding_size * (1 + variational), 1)
    if variational:
        encoder.register_forward_hook(lambda _, __, output: output.chunk(2, dim=1))
    net = (pyg.VGAE if variational else pyg.GAE)(encoder)
    return _loop(
        net,
        spec,
        lambda: [net.recon_loss(net.encode(x, edges), links) + (net.kl_loss() / len(x) if variational else 0)],
        lambda: roc_auc_score(split.is_link[rows], net.decode(net.encode(x, edges), pairs, sigmoid=False)),
    )


def _contrast(project: nn.Module, views: list[Tensor], temperature: float) -> Tensor:
    z = functional.normalize(project(torch.cat(views)))
    likeness = (z @ z.T / temperature).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(likeness, torch.arange(len(z)).roll(len(z) // 2))


def _projection(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, width))


def _probe(z: Tensor, y: np.ndarray, graph: Graph, spec: Spec) -> float:
    train, validation, _ = split_for(graph, spec)
    return RidgeClassifier().fit(z[train], y[train]).score(z[validation], y[validation])


def grace_epoch(graph: Graph, spec: Spec, form: Form) -> Epoch:
    x, edges, nodes = form.features(graph, spec), edge_index_of(graph), graph.num_nodes
    net, project = Layers(spec, x.shape[1], spec.embedding_size, 1), _projection(spec.embedding_size)

    def view(edge_rate: float, column_rate: float) -> Tensor:
        return net(mask_feature(x, column_rate)[0], form.edges(dropout_edge(edges, edge_rate)[0], nodes))

    return _loop(
        nn.ModuleList([net, project]),
        spec,
        lambda: [_contrast(project, [view(0.2, 0.3), view(0.4, 0.4)], spec.temperature)],
        lambda: _probe(net(x, form.edges(edges, nodes)), graph.labels.values, graph, spec),
    )


def graph_epoch(graph: Graph, spec: Spec, form: Form) -> Epoch:
    if form.csr and spec.entry.pools:
        raise NotImplementedError("Stock pooling takes edge_index.")
    x, y, split = form.features(graph, spec), graph.members.labels.values, split_for(graph, spec)
    members = [
        Data(rows, edge_index_of(graph.member(index)), y=torch.tensor([y[index]]))
        for index, rows in enumerate(x.split(np.diff(graph.members.offsets).tolist()))
    ]
    loader = DataLoader([members[index] for index in split.train], spec.batch_size, shuffle=True)
    # Dense pooling pads every graph to the largest of its batch, so one batch of all would be slower.
    everything = (
        list(DataLoader(members, spec.batch_size)) if spec.model == "diffpool" else [Batch.from_data_list(members)]
    )
    whole = [(one.x, form.edges(one.edge_index, one.num_nodes), one.batch) for one in everything]
    net, classes, contrastive = graph_network(spec, x.shape[1]), int(y.max()) + 1, spec.model == "graphcl"
    sizes = [net.size, *[spec.hidden] * spec.entry.pools, classes]
    head = _projection(net.size) if contrastive else nn.Sequential(nn.Dropout(spec.dropout), pyg.MLP(sizes, norm=None))

    def view(batch: Batch) -> Tensor:
        edges, _, stays = dropout_node(batch.edge_index, 0.2, batch.num_nodes)
        return net(batch.x * stays[:, None], form.edges(edges, batch.num_nodes), batch.batch)[0]

    def loss(batch: Batch) -> Tensor:
        if contrastive:
            return _contrast(head, [view(batch), view(batch)], spec.temperature)
        z, penalty = net(batch.x, form.edges(batch.edge_index, batch.num_nodes), batch.batch)
        return functional.cross_entropy(head(z), batch.y) + penalty

    def score() -> Any:
        z, rows = torch.cat([net(*one)[0] for one in whole]), split.validation
        return _probe(z, y, graph, spec) if contrastive else _accuracy(head(z)[rows], torch.tensor(y[rows]))

    return _loop(nn.ModuleList([net, head]), spec, lambda: map(loss, loader), score)


def generator_epoch(graph: Graph, spec: Spec, form: Form) -> Epoch:
    """PyG has no GraphRNN, so this is gnnviz's module in a plain loop, with breadth-first orders from NetworkX."""
    if form != (False, False):
        raise NotImplementedError("It reads dense rows.")
    members, rng = [graph.member(index).adjacency for index in range(graph.num_graphs)], np.random.default_rng(0)
    networks, train = list(map(nx.from_scipy_sparse_array, members)), split_for(graph, spec).train

    def grown(index: int) -> np.ndarray:
        order = [
            start := rng.integers(len(networks[index])),
            *(node for _, node in nx.bfs_edges(networks[index], start)),
        ]
        later, earlier = np.tril(members[index].toarray()[order][:, order], -1).nonzero()
        rows = np.zeros((len(order), members[index].shape[0]), np.float32)
        rows[later - 1, later - earlier - 1] = 1
        return rows

    reach = 1 + max(int(grown(index).nonzero()[1].max()) for index in np.tile(train, 16))
    net = GraphRNN(reach, spec.hidden, spec.layers)

    def padded(chosen: Iterable[int]) -> tuple[Tensor, Tensor]:
        rows = [functional.pad(torch.tensor(one), (0, reach))[:, :reach] for one in map(grown, chosen)]
        real = [torch.ones(len(one), dtype=torch.bool) for one in rows]
        return nn.utils.rnn.pad_sequence(rows, True), nn.utils.rnn.pad_sequence(real, True)

    def loss(rows: Tensor, real: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(net.logits(net.states(rows)[real], rows[real]), rows[real])

    def losses() -> Iterator[Tensor]:
        for chosen in np.array_split(rng.permutation(train), -(-len(train) // spec.batch_size)):
            yield loss(*padded(chosen))

    whole = padded(range(graph.num_graphs))
    return _loop(net, spec, losses, lambda: loss(*whole))


def epoch_for(graph: Graph, spec: Spec, form: Form) -> Epoch:
    """It raises, here or when first called, if stock PyG cannot take this form."""
    by_model = {"label-propagation": propagation_epoch, "grace": grace_epoch}
    by_task = {"node": node_epoch, "link": link_epoch, "graph": graph_epoch, "generate": generator_epoch}
    return by_model.get(spec.model, by_task[spec.task])(graph, spec, form)
