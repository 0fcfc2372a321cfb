"""Graphs for property tests, and the PyG habits of a user with a model of their own."""

import networkx as nx
import numpy as np
import torch
from torch_geometric.data import Data

from gnnviz.graphs.splits import node_split


def awkward_network(seed, directed=False, nodes=14):
    """Weighted, with a self-loop, an isolated node and usually several components."""
    rng = np.random.default_rng(seed)
    network = nx.gnp_random_graph(nodes - 1, 2.2 / nodes, seed=seed, directed=directed)
    network.add_edge(0, 0)
    network.add_node(nodes - 1)
    for *_, attributes in network.edges(data=True):
        attributes["weight"] = rng.uniform(0.2, 3)
    return network


def as_data(graph):
    masks = [torch.tensor(np.isin(np.arange(graph.num_nodes), nodes)) for nodes in node_split(graph, 0)]
    return Data(
        torch.tensor(graph.features.toarray()).float(),
        torch.tensor(np.vstack(graph.adjacency.nonzero())).long(),
        y=torch.tensor(graph.labels.values),
        **dict(zip(("train_mask", "val_mask", "test_mask"), masks, strict=True)),
    )


def fit(model, data, epochs=60):
    """A training loop as a user would write it."""
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02, weight_decay=5e-3)
    for _ in range(epochs):
        optimiser.zero_grad()
        scores = model(data.x, data.edge_index)
        torch.nn.functional.cross_entropy(scores[data.train_mask], data.y[data.train_mask]).backward()
        optimiser.step()
