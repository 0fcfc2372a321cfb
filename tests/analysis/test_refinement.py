"""Colour refinement against NetworkX's hashes and stock PyG layers."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch_geometric import nn as pyg

import gnnviz
from gnnviz.analysis.refinement import AGGREGATIONS, MOST_ROUNDS, are_isomorphic, refine
from gnnviz.graphs.drawing import from_drawing, to_drawing
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.graphs.pairs import PAIRS, side_by_side, sides

# The round at which sum, mean and max separate each pair, and whether it is one graph.
EXPECTED = {
    "chains": (2, None, None, False),
    "star": (1, None, None, False),
    "doubled": (1, None, None, False),
    "mix": (1, 1, None, False),
    "rings": (None, None, None, False),
    "molecules": (None, None, None, False),
    "petersen": (None, None, None, True),
}


def as_network(graph):
    network = nx.from_scipy_sparse_array(graph.undirected.adjacency)
    nx.set_node_attributes(network, dict(enumerate(graph.labels.words())) if graph.labels else "A", "mark")
    return network


def random_pair(seed):
    """With the same degrees and classes, so that most take several rounds to separate."""
    rng = np.random.default_rng(seed)
    first = nx.gnm_random_graph(count := int(rng.integers(7, 12)), count, seed)
    if seed % 4 == 0:
        first.add_edge(0, 0)
    second = nx.double_edge_swap(first.copy(), seed % 3, 1000, seed=seed)
    labels = Labels.encode(rng.choice(["A", "B"], count)) if seed % 2 else None
    return [Graph.from_edges(count, list(network.edges), labels=labels) for network in (first, second)]


def groups(marks):
    return np.equal.outer(marks, marks)


@pytest.mark.parametrize("pair", [*map(random_pair, range(60)), *(pair[2:] for pair in PAIRS.values())])
def test_every_round_agrees_with_networkx(pair):
    networks, refinement = [as_network(graph) for graph in pair], refine(*pair, start="classes")
    depth = len(refinement.rounds) + 2  # and nothing changes after the last
    hashes = [nx.weisfeiler_lehman_subgraph_hashes(one, node_attr="mark", iterations=depth) for one in networks]
    by_node = np.array([side[node] for side in hashes for node in range(len(side))], dtype=object)
    for number in range(1, depth + 1):
        mine = refinement.rounds[min(number, len(refinement.rounds) - 1)]
        assert (groups(mine.colours) == groups(by_node[:, number - 1])).all()
        whole = {nx.weisfeiler_lehman_graph_hash(one, node_attr="mark", iterations=number) for one in networks}
        assert mine.differs == (len(whole) == 2)
    assert are_isomorphic(*pair, "classes") == nx.is_isomorphic(*networks, node_match=dict.__eq__)


def stock_outputs(pair, aggregation, depth):
    """Of a network with random weights and a sum readout, after each layer."""
    torch.manual_seed(0)
    union = side_by_side(*pair)
    edges = torch.tensor(np.array(union.adjacency.nonzero()), dtype=torch.long)
    marks = union.labels.values if union.labels else np.zeros(union.num_nodes, int)
    states = torch.randn(2, 64, dtype=torch.double)[marks.tolist()]
    for _ in range(depth):
        dense = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.Tanh())
        layer = pyg.GINConv(dense, eps=0.37) if aggregation == "sum" else pyg.SAGEConv(64, 64, aggregation)
        states = torch.sin(3 * layer.double()(states, edges)).detach()
        yield [side.sum(0) for side in states.split([graph.num_nodes for graph in pair])]


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_real_networks_separate_graphs_exactly_when_the_colours_do(aggregation):
    for pair in [*map(random_pair, range(12)), *(pair[2:] for pair in PAIRS.values())]:
        at = refine(*pair, aggregation, "classes").separated_at
        for layer, (left, right) in enumerate(stock_outputs(pair, aggregation, 5), 1):
            assert bool((left - right).abs().max() > 1e-9) == (at is not None and layer >= at)


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_shows_what_it_is_for_and_survives_the_canvas(name):
    pair = PAIRS[name][2:]
    for graphs in (pair, sides(from_drawing(to_drawing(side_by_side(*pair))))):
        rounds = [refine(*graphs, aggregation, "classes").separated_at for aggregation in AGGREGATIONS]
        assert (*rounds, are_isomorphic(*graphs, "classes")) == EXPECTED[name]


def test_a_round_says_what_each_colour_stands_for():
    first = refine(*PAIRS["star"][2:]).rounds[1]
    rows = zip(first.seen.toarray().ravel().tolist(), first.counts.T.tolist(), strict=True)
    assert dict(rows) == {1: [4, 2], 2: [0, 3], 4: [1, 0]} and not first.parents.any()


def test_features_match_by_value_and_lone_nodes_are_coloured():
    def lone(rows):
        return replace(gnnviz.load(nx.empty_graph(len(rows))), features=sp.csr_array(np.array(rows)))

    for aggregation in AGGREGATIONS:
        assert refine(lone([[1, 0], [0, 2]]), lone([[0, 2.0], [1, 0]]), aggregation, "features").separated_at is None
        assert refine(lone([[1, 0], [0, 2]]), lone([[1, 0], [2, 0]]), aggregation, "features").separated_at == 0


def test_work_is_bounded():
    long = refine(path := gnnviz.load("path", nodes=200), path)
    assert len(long.rounds) == MOST_ROUNDS + 1 and not long.stable and are_isomorphic(path, path)
    assert are_isomorphic(*(gnnviz.load(nx.random_regular_graph(3, 200, seed)) for seed in (0, 1))) is None
    with pytest.raises(gnnviz.InputError, match="too large to colour"):
        refine(gnnviz.load(nx.empty_graph(5001)), path)
    with pytest.raises(gnnviz.InputError, match="side by side"):
        sides(path)
