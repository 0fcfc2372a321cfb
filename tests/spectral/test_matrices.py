import tracemalloc

import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_dense_adj

import gnnviz
from gnnviz.graphs.statistics import component_of, hops_from, node_homophily
from gnnviz.spectral import walks
from gnnviz.spectral.normalisation import largest_difference, our_steps, pygs_steps
from gnnviz.spectral.orders import offered_orders, row_order
from gnnviz.ui.matrices.cells import work_out
from tests.samples import awkward_network


def dense(graph, kind):
    return gnnviz.matrix(graph, kind).toarray()


@pytest.mark.parametrize("seed", range(6))
def test_matrices_equal_networkx(seed):
    network = awkward_network(seed)
    graph, adjacency = gnnviz.load(network), nx.to_numpy_array(network)
    laplacian = nx.laplacian_matrix(network).toarray()
    assert_allclose(dense(graph, "A"), adjacency)
    assert_allclose(dense(graph, "D"), np.diag(adjacency.sum(axis=1)))
    assert_allclose(dense(graph, "L"), laplacian, atol=1e-12)
    assert_allclose(dense(graph, "L_sym"), nx.normalized_laplacian_matrix(network).toarray(), atol=1e-12)
    assert_allclose(dense(graph, "L_rw"), np.linalg.pinv(np.diag(adjacency.sum(axis=1))) @ laplacian, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("directed", [False, True])
def test_p_equals_pygs_normalisation(seed, directed):
    graph = gnnviz.load(awkward_network(seed, directed))
    listed = graph.adjacency.tocoo()
    edges, weights = gcn_norm(torch.tensor(np.vstack(listed.coords)).long(), torch.tensor(listed.data), graph.num_nodes)
    assert_allclose(dense(graph, "P"), to_dense_adj(edges, edge_attr=weights)[0], atol=1e-12)


def test_a_directed_laplacian_uses_out_degree():
    assert dense(gnnviz.load(nx.DiGraph([(0, 1, {"weight": 2})])), "L").tolist() == [[2, -2], [0, 0]]


def test_negative_weights_count_by_magnitude():
    graph = gnnviz.load(nx.Graph([(0, 1, {"weight": -3})]))
    assert dense(graph, "L").tolist() == [[3, 3], [3, 3]]
    assert_allclose(dense(graph, "P"), [[0.25, -0.75], [-0.75, 0.25]])


def test_in_and_out_degrees():
    graph = gnnviz.load(network := awkward_network(0, directed=True))
    for kind, degree in (("D", network.out_degree), ("D_in", network.in_degree)):
        assert_allclose(dense(graph, kind), np.diag([value for _, value in degree(weight="weight")]))


@pytest.mark.parametrize("network", [awkward_network(0), awkward_network(1, directed=True), nx.empty_graph(1)])
def test_each_step_to_p_equals_pygs(network):
    adjacency = gnnviz.load(network).adjacency
    for ours, theirs in zip(our_steps(adjacency), pygs_steps(adjacency), strict=True):
        assert_allclose(ours.toarray(), theirs.toarray(), atol=1e-14)
        assert largest_difference(ours, theirs) < 1e-14


def test_the_check_notices_that_pyg_treats_negative_weights_differently():
    adjacency = gnnviz.load(nx.Graph([(0, 1, {"weight": -3})])).adjacency
    differences = list(map(largest_difference, our_steps(adjacency), pygs_steps(adjacency), strict=True))
    assert_allclose(differences, [0, 0, 1.5, np.nan, np.nan])


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_powers_count_walks(steps):
    adjacency, group = gnnviz.load(awkward_network(2, directed=True)).adjacency, np.arange(14) % 3
    expected, members = np.linalg.matrix_power(adjacency.toarray(), steps), np.eye(3)[group]
    assert_allclose(walks.power(adjacency, steps).toarray(), expected)
    assert_allclose(walks.pooled_power(adjacency, steps, group), members.T @ expected @ members)


def test_a_full_power_is_given_up_before_it_fills_memory():
    star = gnnviz.load(nx.star_graph(30_000)).adjacency
    tracemalloc.start()
    assert walks.power(star, 2) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # all of it is 10 GB


@pytest.mark.parametrize("kind", ["A", "D", "D_in", "L", "L_sym", "L_rw", "P", "A^k"])
@pytest.mark.parametrize("directed", [False, True])
def test_a_cell_worked_out_is_the_cell_of_the_matrix(kind, directed):
    network = awkward_network(4, directed, nodes=7)
    network.add_edge(1, 2, weight=-1.5)
    graph = gnnviz.load(network)
    expected = np.linalg.matrix_power(dense(graph, "A"), 3) if kind == "A^k" else dense(graph, kind)
    assert_allclose([[work_out(graph, kind, i, j, 3).value for j in range(7)] for i in range(7)], expected, atol=1e-12)


def test_orders():
    network = nx.Graph()
    network.add_nodes_from(range(8))
    network.add_edges_from([(4, 0), (0, 6), (6, 2), (2, 5), (1, 7)])
    graph = gnnviz.load(network)
    assert all(sorted(row_order(graph, order)) == list(range(8)) for order in offered_orders(graph))
    assert row_order(graph, "Degree").tolist() == [0, 2, 6, 1, 4, 5, 7, 3]
    assert row_order(graph, "Component").tolist() == [0, 2, 4, 5, 6, 1, 7, 3]
    assert row_order(graph, "Fiedler vector")[:5].tolist() in ([4, 0, 6, 2, 5], [5, 2, 6, 0, 4])
    assert component_of(graph).tolist() == [0, 1, 0, 2, 0, 0, 0, 1]


@pytest.mark.parametrize("directed", [False, True])
def test_hops_equal_networkx(directed):
    network = awkward_network(3, directed)
    expected = nx.single_source_shortest_path_length(network, 1)
    assert hops_from(gnnviz.load(network), 1).tolist() == [expected.get(node, np.inf) for node in network]


def test_a_nodes_homophily_counts_its_labelled_neighbours():
    shares = node_homophily(gnnviz.load("path", nodes=5), np.array([0, 0, 1, -1, 1]))
    assert_allclose(shares, [1, 0.5, 0, np.nan, np.nan])
