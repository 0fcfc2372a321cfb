"""Each model learns something that its baseline cannot. Labels follow a planted rule, and the test nodes are unseen."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import gnnviz
from gnnviz.graphs.graph import Graph, Labels, Members, Records, Split
from gnnviz.models.catalogue import MODELS

NODES = 600


def planted(edges, features, labels, judged=None, directed=True, **parts):
    judged = np.random.default_rng(0).permutation(len(labels) if judged is None else judged)
    split = Split(*map(np.sort, np.split(judged, [len(judged) // 2, 2 * len(judged) // 3])))
    features, labels = sp.csr_array(np.reshape(features, (len(labels), -1)).astype(float)), Labels.encode(labels)
    return Graph.from_edges(
        len(labels.values), edges, directed=directed, features=features, labels=labels, split=split, **parts
    )


def senders(rng, count):
    """Each node hears from `count` others."""
    sources = (np.arange(NODES)[:, None] + rng.random((NODES, NODES - 1)).argsort()[:, :count] + 1) % NODES
    return sources, np.column_stack([sources.ravel(), np.arange(NODES).repeat(count)])


def above_its_neighbours(rng):
    x, (sources, edges) = rng.normal(size=NODES), senders(rng, 2)
    return planted(edges, x, x > 1.5 * x[sources].mean(axis=1))


def neighbours_majority(rng):
    x, (sources, edges) = rng.choice([-1, 1], NODES), senders(rng, 3)
    return planted(edges, x, x[sources].sum(axis=1) > 0)


def an_outlier_among_neighbours(rng):
    x, (sources, edges) = rng.normal(size=NODES), senders(rng, 4)
    return planted(edges, x, abs(x[sources]).max(axis=1) > 1.4)


def two_hops_away(rng):
    x, nodes = rng.normal(size=NODES), np.arange(NODES)
    return planted(np.column_stack([nodes, np.roll(nodes, 1)]), x, np.roll(x, 2) + np.roll(x, -2) > 0, directed=False)


def a_slow_wave_in_noise(rng):
    wave, nodes = np.sin(np.arange(NODES) * 2 * np.pi / NODES), np.arange(NODES)
    edges = np.column_stack([nodes, np.roll(nodes, 1)])
    return planted(edges, wave + 2.5 * rng.normal(size=NODES), wave > 0, directed=False)


def many_neighbours(rng):
    _, edges = senders(rng, 4)
    many = rng.random(NODES) < 0.5
    return planted(edges[many.repeat(4) | (np.arange(4 * NODES) % 2 == 0)], np.ones(NODES), many)


def stars(features, labels, leaves):
    """Node 0 of each star is judged, and hears from the leaves."""
    nodes = np.arange(features.shape[0] * (leaves + 1)).reshape(-1, leaves + 1)
    edges = np.column_stack([nodes[:, 1:].ravel(), nodes[:, 0].repeat(leaves)])
    return planted(edges, features, labels.repeat(leaves + 1), nodes[:, 0])


def the_marked_neighbour(rng):
    bits, marks = rng.choice([-1, 1], (300, 7)), np.tile(np.arange(7) == 1, (300, 1))
    return stars(np.stack([bits, marks], axis=2), bits[:, 1] > 0, 6)


def the_neighbour_with_my_key(rng):
    keys, bits = np.tile(np.arange(-1, 6), (600, 1)), rng.choice([-1, 1], (600, 7)) * (np.arange(7) > 0)
    keys[:, 0] = rng.integers(6, size=600)
    return stars(np.dstack([np.eye(6)[keys], bits]), bits[np.arange(600), keys[:, 0] + 1] > 0, 6)


def four_steps_back(rng):
    x, nodes = rng.choice([-1, 1], NODES), np.arange(NODES)
    return planted(np.column_stack([np.roll(nodes, 1), nodes]), np.column_stack([x, -x]), np.roll(x, 4) > 0)


def the_head_of_a_chain(rng):
    nodes, bits = np.arange(NODES).reshape(-1, 5), rng.choice([-1, 1], NODES // 5)
    x = np.outer(bits, np.arange(5) == 0).ravel()
    edges = np.column_stack([nodes[:, :-1].ravel(), nodes[:, 1:].ravel()])
    return planted(edges, np.column_stack([x, -x]), bits.repeat(5) > 0, nodes[:, 3:].ravel())


def the_parent_among_friends(rng):
    x, (sources, edges) = rng.choice([-1, 1], NODES), senders(rng, 4)
    kinds = Labels.encode(np.tile(["parent", "friend", "friend", "friend"], NODES))
    return planted(edges, x, x[sources[:, 0]] > 0, records=Records(edges, relations=kinds))


def rings_in_halves_or_stripes(rng):
    """Both classes have as many nodes of each colour."""
    sizes, striped = 2 * rng.integers(3, 7, size=120), np.arange(120) % 2
    colours = np.concatenate(
        [
            np.arange(size) % 2 if one else np.arange(size) // (size // 2)
            for size, one in zip(sizes, striped, strict=True)
        ]
    )
    edges, members = (
        list(nx.disjoint_union_all(map(nx.cycle_graph, sizes)).edges),
        Members(np.cumsum([0, *sizes]), Labels.encode(striped)),
    )
    return Graph.from_edges(len(colours), edges, features=sp.csr_array(np.eye(2)[colours]), members=members)


def case(problem, model, baseline, both=(), **own):
    return pytest.param(
        problem, {"model": model} | own, baseline, dict(both), id=f"{model} {own or ''} {problem.__name__}"
    )


ONE_LAYER, GCN, MLP = {"layers": 1}, {"model": "gcn"}, {"model": "mlp"}
CASES = [
    case(neighbours_majority, "gcn", MLP, ONE_LAYER, self_loops=False),
    case(neighbours_majority, "sgc", MLP, ONE_LAYER, self_loops=False),
    case(a_slow_wave_in_noise, "appnp", MLP, layers=256, alpha=0.0, epochs=10),
    case(neighbours_majority, "gcnii", MLP, ONE_LAYER, self_loops=False),
    case(above_its_neighbours, "spatial", GCN, ONE_LAYER),
    case(above_its_neighbours, "sage", GCN, ONE_LAYER),
    case(an_outlier_among_neighbours, "sage", {"model": "sage"}, ONE_LAYER, aggregation="max"),
    case(an_outlier_among_neighbours, "sage", {"model": "sage"}, ONE_LAYER, aggregation="lstm"),
    case(two_hops_away, "cheb", {"model": "cheb", "order": 1}, ONE_LAYER),
    case(a_slow_wave_in_noise, "spectral", GCN, ONE_LAYER, frequencies=5),
    case(many_neighbours, "gin", {"model": "gin", "aggregation": "mean"}, ONE_LAYER, learn_eps=True),
    case(the_marked_neighbour, "gat", GCN, ONE_LAYER, output_heads=4),
    case(
        the_neighbour_with_my_key,
        "gatv2",
        {"model": "gat"},
        ONE_LAYER | {"epochs": 100, "jumping": "max", "heads": 1, "hidden": 32},
    ),
    case(four_steps_back, "ggnn", GCN, {"layers": 4, "hidden": 16}),
    case(the_head_of_a_chain, "graph-lstm", GCN, layers=4, hidden=16),
    case(the_parent_among_friends, "rgcn", GCN, ONE_LAYER),
    case(the_parent_among_friends, "rgcn", GCN, ONE_LAYER, bases=2),
    case(the_parent_among_friends, "rgat", {"model": "gat"}, ONE_LAYER | {"output_heads": 2}),
    case(rings_in_halves_or_stripes, "diffpool", MLP, {"epochs": 12, "lr": 0.01}),
    case(rings_in_halves_or_stripes, "sagpool", MLP, {"epochs": 12, "lr": 0.01, "hidden": 32, "batch_size": 32}),
]


@pytest.mark.parametrize(("problem", "model", "baseline", "both"), CASES)
def test_a_model_learns_what_its_baseline_cannot(problem, model, baseline, both):
    graph = problem(np.random.default_rng(0))

    def accuracy(settings):
        entry = MODELS[settings["model"]]
        usual = {"epochs": 60, "lr": 0.05, "dropout": 0.0, "weight_decay": 0.0, "scaling": "none"}
        usual |= {"task": "graph" if graph.members else "node"}
        usual |= {"directed": True} if graph.directed and entry.uses_direction and not entry.relational else {}
        return gnnviz.train(graph, **usual | both | settings).metrics["test_accuracy"]

    ours, theirs = accuracy(model), accuracy(baseline)
    assert ours >= 0.9 and theirs <= 0.8
