"""Small graphs with every awkward part, and networks on them in double precision."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch.testing import assert_close

import gnnviz
from gnnviz.graphs.graph import Graph, Labels, Members, Records
from gnnviz.models.catalogue import ADDED, MODELS
from gnnviz.models.catalogue.layered import LAYERED
from gnnviz.models.dropout import Dropout
from gnnviz.training.network import Network, seeded
from gnnviz.training.recipes import from_recipe
from tests.samples import awkward_network

VARIANTS = [(name, {}) for name in LAYERED | ADDED] + [
    ("sage", {"aggregation": "max"}),
    ("sage", {"aggregation": "lstm"}),
    ("gin", {"aggregation": "mean"}),
    ("gin", {"aggregation": "max", "learn_eps": True}),
    ("rgcn", {"bases": 2}),
]


def awkward(seed, columns=6, relations=0, directed=True, nodes=14):
    """With over 64 columns the features stay sparse. With relations, some pairs are joined by two."""
    rng = np.random.default_rng(seed)
    graph = gnnviz.load(awkward_network(seed, directed, nodes))
    features = sp.random_array((nodes, columns), density=0.2 if columns > 64 else 0.9, format="csr", rng=seed)
    features.data -= 0.4
    graph = replace(graph, features=features, labels=Labels.encode(np.arange(nodes) % 3))
    if not relations:
        return graph
    ends = np.vstack([graph.edges, graph.edges[::3]])
    kinds = Labels(rng.integers(relations, size=len(ends)), tuple(f"r{index}" for index in range(relations)))
    return replace(graph, records=Records(ends, relations=kinds))


def awkward_set(seed, columns=6, sizes=(9, 1, 14, 5)):
    parts = [
        gnnviz.load(awkward_network(seed + size, False, size)).adjacency if size > 1 else [[0.0]] for size in sizes
    ]
    features = sp.random_array((sum(sizes), columns), density=0.2 if columns > 64 else 1, format="csr", rng=seed)
    members = Members(np.cumsum([0, *sizes]), Labels.encode(np.arange(len(sizes)) % 2))
    adjacency = sp.csr_array(sp.block_diag([sp.csr_array(part) for part in parts]))
    return Graph(adjacency, tuple(map(str, range(sum(sizes)))), features=features, members=members)


def network_on(graph, model, **settings):
    """Random biases too, which start at zero and would hide a misplaced one."""
    follows = graph.directed and MODELS[model].uses_direction and not MODELS[model].relational
    usual = {"task": "graph" if graph.members else "node", "layers": 2, "scaling": "none"}
    usual |= {"hidden": 5} | ({"directed": True} if follows else {})
    with seeded(0):
        network = Network(graph, from_recipe(graph, model, **usual | settings), torch.device("cpu"), np.float64)
        for parameter in network.model.double().eval().parameters():
            torch.nn.init.normal_(parameter, std=0.5)
    return network


def scores_of(network, batch=None):
    return network.model(batch or network.whole, Dropout()).scores


def dense_features(network):
    return torch.tensor(network.features.toarray())


def edges_of(adjacency):
    listed = adjacency.tocoo()
    return torch.tensor(np.vstack(listed.coords)).long(), torch.tensor(listed.data).double()


def agree(ours, theirs, module):
    """In value, and in the gradient of every weight."""
    assert_close(ours, theirs, atol=1e-6, rtol=1e-6)
    outer, weights = torch.randn(ours.shape, generator=torch.Generator().manual_seed(0)), list(module.parameters())
    gradients = (torch.autograd.grad(one, weights, outer.double(), materialize_grads=True) for one in (ours, theirs))
    assert_close(*gradients, atol=1e-6, rtol=1e-5)
