import io
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gnnviz
from gnnviz import Graph, InputError
from gnnviz.graphs.builtin import BUILT_IN
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.drawing import from_drawing
from gnnviz.graphs.features import node_features, scaled
from gnnviz.graphs.statistics import components, homophily, neighbour_counts
from tests.samples import awkward_network


def test_repeats_sum_explicit_weights_and_otherwise_stay_one():
    assert Graph.from_edges(2, [(0, 1), (0, 1)], [2, 3]).adjacency[1, 0] == 5
    assert Graph.from_edges(2, [(0, 1), (0, 1), (1, 0)]).adjacency[1, 0] == 1


@pytest.mark.parametrize(("there", "back", "kept"), [(2, 5, 5), (-4, 1, -4), (-1, -2, -2), (3, -3, 3), (-2, 0, -2)])
def test_symmetrising_keeps_the_stronger_direction(there, back, kept):
    graph = Graph.from_edges(2, [(0, 1), (1, 0)], [there, back], directed=True).undirected
    assert graph.adjacency.toarray().tolist() == [[0, kept], [kept, 0]]


def test_equality_is_by_content(karate):
    assert karate == replace(karate, title="Other", positions=np.zeros((34, 2)))
    assert karate != replace(karate, labels=None)
    assert karate != replace(karate, adjacency=karate.adjacency * 2)
    with pytest.raises(ValueError, match="read-only"):
        karate.adjacency.data[0] = 7


@pytest.mark.parametrize("seed", range(5))
def test_statistics_agree_with_networkx(seed):
    network = awkward_network(seed)
    graph = gnnviz.load(network)
    assert graph.num_edges == network.number_of_edges()
    assert {frozenset(nodes) for nodes in components(graph)} == set(map(frozenset, nx.connected_components(network)))
    assert neighbour_counts(graph).tolist() == [len(set(network[node]) - {node}) for node in network]


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("karate", 34, 78),
        ("Les Misérables", 77, 254),
        ("grid", 100, 180),
        ("barbell", 14, 33),
        ("tree", 31, 30),
        ("star", 9, 8),
    ],
)
def test_built_in_sizes(name, nodes, edges):
    graph = gnnviz.load(name)
    assert (graph.num_nodes, graph.num_edges, graph.directed) == (nodes, edges, False)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("end", ["low", "high"])
def test_every_slider_works_at_its_ends(name, end):
    graph = gnnviz.load(name, **{key: getattr(knob, end) for key, knob in BUILT_IN[name].knobs.items()})
    assert graph.num_edges > 0 and graph.title == BUILT_IN[name].title


@pytest.mark.parametrize("share", [0.0, 0.35, 1.0])
def test_the_block_model_has_the_homophily_and_density_asked_for(share):
    graph = gnnviz.load("block-model", homophily=share, degree=12)
    assert homophily(graph) == pytest.approx(share, abs=1e-3)
    assert neighbour_counts(graph).mean() == pytest.approx(12)


def test_each_generated_graph_holds_the_motif_of_its_class():
    motifs = gnnviz.load("motifs", graphs=30)
    for index, label in enumerate(motifs.members.labels.values):
        core = nx.k_core(nx.from_scipy_sparse_array(motifs.member(index).adjacency), 2)
        assert nx.is_isomorphic(core, [nx.house_graph(), nx.cycle_graph(6), nx.complete_graph(4)][label])


def test_communities_find_the_bells_and_always_give_two_classes():
    values = labelled_by_community(gnnviz.load("barbell", bell=5, bridge=0)).labels.values
    assert values.tolist() == [0] * 5 + [1] * 5
    assert len(labelled_by_community(gnnviz.load("cycle", nodes=3)).labels.classes) == 2


def test_a_drawing_keeps_its_places_and_names():
    graph = from_drawing({"nodes": [{"id": 4, "x": 1, "y": 2}, {"id": 9, "x": 3, "y": 4}], "edges": [[9, 4]]})
    assert (graph.names, graph.edges.tolist(), graph.positions.tolist()) == (("4", "9"), [[0, 1]], [[1, 2], [3, 4]])
    with pytest.raises(InputError, match="empty"):
        from_drawing({"nodes": [], "edges": []})


def test_stand_in_features_and_scaling():
    star = gnnviz.load("star", leaves=2)
    assert node_features(star, "degree").toarray().tolist() == [[0, 0, 1], [0, 1, 0], [0, 1, 0]]
    noise = node_features(gnnviz.load("grid"), "random")
    assert abs(scaled(noise, "rows")).sum(axis=1) == pytest.approx(1)
    fitted = scaled(noise, "standard", np.arange(40)).toarray()[:40]
    assert fitted.mean(axis=0) == pytest.approx(0, abs=1e-12) and fitted.std(axis=0) == pytest.approx(1)


def test_a_graph_can_be_sent_while_another_thread_fills_its_caches():
    graph = Graph.from_edges(3, [(0, 1), (1, 2)], directed=True)

    class Interrupted(pickle.Pickler):
        def reducer_override(self, part):
            if part is graph.adjacency:
                assert graph.undirected.num_edges == graph.num_edges
            return NotImplemented

    Interrupted(sent := io.BytesIO()).dump(graph)
    assert pickle.loads(sent.getvalue()).undirected == graph.undirected


def test_weights_cannot_be_changed_and_an_absent_member_is_refused(karate):
    with pytest.raises(ValueError, match="read-only"):
        karate.weights[0] = 2
    for index in (-1, 30, 1.5):
        with pytest.raises(gnnviz.InputError, match="from 0 to 29"):
            gnnviz.load("motifs", graphs=30).member(index)
