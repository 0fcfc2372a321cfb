import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

import gnnviz
from gnnviz.graphs.layout import layout
from tests.samples import awkward_network


def class_agreement(graph):
    points, classes = layout(graph), graph.labels.values
    return np.mean(classes[KDTree(points).query(points, 11)[1][:, 1:]] == classes[:, None])


@pytest.mark.parametrize(
    "network",
    [
        nx.empty_graph(1),
        nx.empty_graph(70),
        nx.complete_graph(3),
        nx.star_graph(300),
        nx.path_graph(400),
        awkward_network(0, nodes=300),
    ],
)
def test_every_node_gets_its_own_finite_place(network):
    points = layout(gnnviz.load(network))
    assert points.shape == (len(network), 2) and np.isfinite(points).all()
    assert pdist(points).min(initial=1) > 1e-5


def test_a_small_graph_is_drawn_to_its_hop_distances():
    assert pdist(layout(gnnviz.load(nx.path_graph(4)))) == pytest.approx([1, 2, 3, 1, 2, 1], abs=0.05)


def test_communities_are_visible():
    assert class_agreement(gnnviz.load("block-model")) > 0.95
    assert class_agreement(gnnviz.load("digits")) > 0.95


def test_coras_topics_are_visible(cora):
    assert class_agreement(cora) > 0.68  # 0.18 by chance
