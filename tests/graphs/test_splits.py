import networkx as nx
import numpy as np
import pytest

import gnnviz
from gnnviz.graphs.splits import NonLinks, graph_split, link_split, node_split
from tests.samples import awkward_network


def as_set(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


@pytest.mark.parametrize("seed", range(8))
def test_non_links_are_exactly_the_complement(seed):
    network = awkward_network(seed)
    non_links = NonLinks(len(network), gnnviz.load(network).edges)
    assert non_links.count == len(list(nx.non_edges(network)))
    assert as_set(non_links.pairs(np.arange(non_links.count))) == as_set(list(nx.non_edges(network)))


@pytest.mark.parametrize("seed", range(8))
def test_a_link_split_leaks_nothing(seed):
    graph = gnnviz.load(awkward_network(seed, directed=bool(seed % 2), nodes=60))
    split, links = link_split(graph, seed), as_set(graph.edges)
    assert len(as_set(split.pairs)) == len(split.pairs)
    assert [frozenset(pair) in links for pair in split.pairs.tolist()] == split.is_link.tolist()
    assert sorted(np.concatenate(split.parts)) == list(range(len(split.pairs)))
    for rows in split.parts[1:]:
        assert split.is_link[rows].tolist() == [True] * (len(rows) // 2) + [False] * (len(rows) // 2)
        assert not split.visible.adjacency[*split.pairs[rows].T].sum()
        assert not split.visible.adjacency.T.tocsr()[*split.pairs[rows].T].sum()


def test_a_node_split_partitions_the_nodes_and_trains_every_class(karate):
    split = node_split(karate, 3)
    assert sorted(np.concatenate(split)) == list(range(34))
    assert np.bincount(karate.labels.values[split.train]).tolist() == [3, 3]


def test_ten_folds_test_each_graph_once():
    motifs = gnnviz.load("motifs")
    splits = [graph_split(motifs, fold, 0) for fold in range(10)]
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(240))
    for split in splits:
        assert sorted(np.concatenate(split)) == list(range(240))
        assert np.bincount(motifs.members.labels.values[split.test]).tolist() == [8, 8, 8]
