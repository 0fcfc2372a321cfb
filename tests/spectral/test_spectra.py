import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gnnviz
from gnnviz.spectral.cuts import cut_after, fiedler_cut, toggled
from gnnviz.spectral.density import PROBES, counted, estimated_density, largest_eigenvalue
from tests.samples import awkward_network


@pytest.mark.parametrize(("kind", "gap", "largest"), [("L", 0.468525, 18.136696), ("L_sym", 0.132272, 1.714611)])
def test_karate(karate, kind, gap, largest):
    assert gnnviz.spectrum(karate, kind).eigenvalues[[0, 1, -1]] == pytest.approx([0, gap, largest], abs=1e-6)


@pytest.mark.parametrize("k", [None, 100])
def test_cora(cora, k):
    values = gnnviz.spectrum(cora, k=k).eigenvalues
    assert (values == 0).sum() == 78 and values[78] == pytest.approx(0.004784, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["A", "L", "L_sym", "L_rw", "P"])
def test_eigenpairs_satisfy_their_equation(seed, kind):
    graph = gnnviz.load(awkward_network(seed, directed=bool(seed % 2)))
    operator = gnnviz.matrix(graph.undirected, kind).toarray()
    values, vectors = gnnviz.spectrum(graph, kind)
    assert_allclose(values, np.sort(np.linalg.eigvals(operator).real), atol=1e-9)
    assert_allclose(operator @ vectors, vectors * values, atol=1e-9)
    assert_allclose(np.linalg.norm(vectors, axis=0), 1)


def test_zeros_count_components():
    network = awkward_network(1, nodes=40)
    assert (gnnviz.spectrum(gnnviz.load(network)).eigenvalues == 0).sum() == nx.number_connected_components(network)
    assert gnnviz.spectrum(gnnviz.load(nx.empty_graph(1))).eigenvalues.tolist() == [0]


@pytest.mark.parametrize(
    "network",
    [
        nx.cycle_graph(3000),
        nx.grid_2d_graph(35, 35),
        nx.star_graph(1200),
        nx.balanced_tree(3, 6),
        nx.windmill_graph(300, 5),
        nx.hypercube_graph(11),
    ],
)
def test_the_lowest_of_a_large_graph_include_repeats(network):
    expected = np.linalg.eigvalsh(nx.laplacian_matrix(network).toarray())[:12]
    assert_allclose(gnnviz.spectrum(gnnviz.load(network), "L", k=12).eigenvalues, expected, atol=1e-8)


def test_a_full_spectrum_of_a_large_graph_is_refused():
    with pytest.raises(gnnviz.InputError, match="Pass k"):
        gnnviz.spectrum(gnnviz.load(nx.empty_graph(5001)))


ANGLES = np.pi * np.arange(9)


@pytest.mark.parametrize(
    ("network", "of_l", "of_l_sym"),
    [
        (nx.path_graph(9), 2 - 2 * np.cos(ANGLES / 9), 1 - np.cos(ANGLES / 8)),
        (nx.cycle_graph(9), 2 - 2 * np.cos(2 * ANGLES / 9), 1 - np.cos(2 * ANGLES / 9)),
        (nx.complete_graph(9), [0] + [9] * 8, [0] + [9 / 8] * 8),
        (nx.star_graph(8), [0] + [1] * 7 + [9], [0] + [1] * 7 + [2]),
        (nx.empty_graph(1), [0], [0]),
        (nx.Graph([(0, 0)]), [0], [0]),
    ],
)
def test_closed_forms(network, of_l, of_l_sym):
    for kind, expected in (("L", of_l), ("L_sym", of_l_sym), ("L_rw", of_l_sym)):
        found = gnnviz.spectrum(gnnviz.load(network), kind)
        assert_allclose(found.eigenvalues, expected := np.sort(expected), atol=1e-12)
        assert found.multiplicities().tolist() == np.isclose(expected[:, None], expected).sum(axis=1).tolist()


@pytest.mark.parametrize("seed", range(6))
def test_spectra_equal_networkx(seed):
    graph = gnnviz.load(network := awkward_network(seed))
    assert_allclose(gnnviz.spectrum(graph, "L").eigenvalues, nx.laplacian_spectrum(network), atol=1e-10)
    assert_allclose(gnnviz.spectrum(graph).eigenvalues, nx.normalized_laplacian_spectrum(network), atol=1e-10)
    assert (gnnviz.spectrum(graph).eigenvalues == 0).sum() == nx.number_connected_components(network)


def test_signs_do_not_depend_on_the_order_of_the_nodes(karate):
    order = np.random.default_rng(0).permutation(34)
    shuffled = gnnviz.spectrum(karate.subgraph(order)).eigenvectors
    assert_allclose(shuffled[:, :8], gnnviz.spectrum(karate).eigenvectors[order, :8], atol=1e-9)


@pytest.mark.parametrize("kind", ["A", "L", "L_sym", "L_rw", "P"])
@pytest.mark.parametrize("network", [awkward_network(3), nx.barabasi_albert_graph(1100, 2, seed=0)])
def test_the_highest_eigenpairs(network, kind):
    graph = gnnviz.load(network)
    values, vectors = gnnviz.spectrum(graph, kind, k=5, highest=True)
    symmetric = gnnviz.matrix(graph, "L_sym" if kind == "L_rw" else kind)
    assert_allclose(values, np.linalg.eigvalsh(symmetric.toarray())[-5:], atol=1e-8)
    assert_allclose(gnnviz.matrix(graph, kind) @ vectors, vectors * values, atol=1e-7)


def test_the_estimated_density_follows_the_true_one():
    laplacian = gnnviz.matrix(gnnviz.load(nx.gnp_random_graph(1200, 0.005, seed=0)), "L_sym")
    values = np.linalg.eigvalsh(laplacian.toarray())
    (_, estimate), (_, truth) = estimated_density(laplacian).in_bands(), counted(values).in_bands()
    deviation = np.sqrt(1200 / 2 / PROBES)  # of a count by random signs, at its worst
    assert estimate.sum() == pytest.approx(1200) and abs(np.cumsum(estimate - truth)).max() < 3 * deviation
    assert largest_eigenvalue(laplacian) == pytest.approx(values[-1], abs=1e-3)


@pytest.mark.parametrize("kind", ["L", "L_sym"])
def test_the_fiedler_cut_equals_networkx(kind):
    network = nx.karate_club_graph()  # with its weights
    cut, options = fiedler_cut(gnnviz.load(network), kind), {"normalized": kind == "L_sym", "seed": 0, "tol": 1e-12}
    side = set(np.flatnonzero(cut.vector > 0).tolist())
    assert cut.gap == pytest.approx(nx.algebraic_connectivity(network, **options))
    assert side in nx.spectral_bisection(network, **options)
    assert len(cut.edges) == nx.cut_size(network, side)
    assert cut.conductance == pytest.approx(nx.conductance(network, side, weight="weight"))


def test_edits_move_the_gap_as_theory_says():
    path = gnnviz.load("path", nodes=8)
    closed, broken = (cut_after(path, toggled(path, [pair]), "L") for pair in ((0, 7), (2, 3)))
    assert fiedler_cut(path, "L").gap == pytest.approx(2 - 2 * np.cos(np.pi / 8))
    assert closed.gap == pytest.approx(2 - 2 * np.cos(2 * np.pi / 8)) and len(closed.edges) == 2
    assert broken.gap == 0 and (broken.vector > 0).tolist() == [False] * 3 + [True] * 5


def test_a_cut_is_of_the_largest_component_and_what_is_joined_to_it():
    graph = gnnviz.load(nx.disjoint_union_all([nx.path_graph(2), nx.path_graph(4), nx.path_graph(2)]))
    assert fiedler_cut(graph).edges.tolist() == [[3, 4]]
    assert cut_after(graph, toggled(graph, [(1, 2)]), "L").edges.tolist() == [[2, 3]]
