import networkx as nx
import numpy as np
import pygsp
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.sparse.linalg import expm_multiply

import gnnviz
from gnnviz.spectral.chebyshev import series, truncations
from gnnviz.spectral.density import energy, estimated_energy
from gnnviz.spectral.derivation import averaging, fit, wavy_gains
from gnnviz.spectral.filters import FILTERS, apply_filter, drawn_response, laplacian_of, renormalised, roughness
from gnnviz.spectral.fourier import transform
from gnnviz.spectral.signals import impulse, make_signal
from tests.samples import awkward_network

NETWORK, SIGNAL = awkward_network(2, nodes=30), np.random.default_rng(0).normal(size=30)
GRAPH, LAPLACIAN = gnnviz.load(NETWORK), nx.normalized_laplacian_matrix(NETWORK).toarray()


def exactly(response, signal=SIGNAL):
    values, vectors = np.linalg.eigh(LAPLACIAN)
    return vectors @ (response(values) * (vectors.T @ signal))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("end", ["low", "default", "high"])
def test_filters_equal_the_exact_decomposition(name, end):
    response = FILTERS[name].response(*(getattr(knob, end) for knob in FILTERS[name].knobs))
    assert_allclose(apply_filter(GRAPH, response, SIGNAL), exactly(response), atol=1e-9)


@pytest.mark.parametrize("gains", [wavy_gains(), [1, -1] * 20 + [1], [1] * 20 + [0] * 21, [0] * 41])
def test_any_drawn_filter_equals_the_exact_decomposition(gains):
    assert_allclose(apply_filter(GRAPH, drawn_response(gains), SIGNAL), exactly(drawn_response(gains)), atol=1e-9)


def test_a_drawn_line_is_followed_to_its_ends():
    frequency = np.linspace(0, 2, 77)
    assert_allclose(drawn_response(np.linspace(1, -1, 41))(frequency), 1 - frequency, atol=1e-7)


def test_filters_equal_their_matrix_forms():
    def filtered(name, *settings, on=GRAPH):
        return apply_filter(on, FILTERS[name].response(*settings), SIGNAL)

    power, weights = np.linalg.matrix_power, (0.5, -2, 1, 3, -1)
    assert_allclose(filtered("low", 2.5), expm(-2.5 * LAPLACIAN) @ SIGNAL, atol=1e-10)
    polynomial = sum(weight * power(LAPLACIAN, k) for k, weight in enumerate(weights))
    assert_allclose(filtered("polynomial", *weights), polynomial @ SIGNAL, atol=1e-10)
    operator = gnnviz.matrix(GRAPH, "P").toarray()
    assert_allclose(filtered("gcn", 7, on=renormalised(GRAPH)), power(operator, 7) @ SIGNAL, atol=1e-10)


def test_heat_on_cora_equals_the_matrix_exponential(cora):
    signal = make_signal(cora, "class", 0)
    expected = expm_multiply(-20 * gnnviz.matrix(cora, "L_sym"), signal)
    assert_allclose(apply_filter(cora, FILTERS["low"].response(20), signal), expected, atol=1e-10)


def test_pagerank_equals_networkx_once_rescaled_by_degree(karate):
    network, root = nx.from_scipy_sparse_array(karate.adjacency), np.sqrt(karate.adjacency.sum(axis=1))
    expected = nx.pagerank(network, 0.85, {5: 1}, max_iter=1000, tol=1e-13)
    found = root * apply_filter(karate, FILTERS["pagerank"].response(0.15), impulse(karate, 5) / root)
    assert_allclose(found, list(expected.values()), atol=1e-10)


@pytest.fixture(scope="module")
def both():
    graph = gnnviz.load("les-miserables")
    theirs = pygsp.graphs.Graph(graph.adjacency.toarray(), lap_type="normalized")
    theirs.compute_fourier_basis()
    return graph, theirs, make_signal(graph, "noise", 0)


@pytest.mark.parametrize("name", FILTERS)
def test_filters_equal_pygsp(both, name):
    graph, theirs, signal = both
    expected = pygsp.filters.Filter(theirs, FILTERS[name].response()).filter(signal, method="exact")
    assert_allclose(apply_filter(graph, FILTERS[name].response(), signal), expected, atol=1e-9)


def test_heat_and_the_fourier_transform_equal_pygsps_own(both):
    graph, theirs, signal = both
    expected = pygsp.filters.Heat(theirs, scale=3 * theirs.lmax).filter(signal, method="chebyshev", order=40)
    assert_allclose(apply_filter(graph, FILTERS["low"].response(3), signal), expected, atol=1e-9)
    found = gnnviz.spectrum(graph)
    single = found.multiplicities() == 1
    assert_allclose(abs(transform(found, signal).coefficients)[single], abs(theirs.gft(signal))[single], atol=1e-9)


@pytest.mark.parametrize("k", [None, 10])
def test_rebuilding_loses_what_the_errors_say(k):
    found = transform(gnnviz.spectrum(GRAPH, k=k), SIGNAL)
    errors = [np.linalg.norm(SIGNAL - found.rebuilt(count)) for count in range(len(found.errors))]
    assert_allclose(found.errors * np.linalg.norm(SIGNAL), errors, atol=1e-10)
    assert (found.errors[-1] < 1e-12) == (k is None)


def test_estimated_energy_is_the_true_energy_blurred():
    estimate, truth = estimated_energy(laplacian_of(GRAPH), SIGNAL), energy(gnnviz.spectrum(GRAPH), SIGNAL)
    assert estimate.mass.sum() == pytest.approx(SIGNAL @ SIGNAL) and not estimate.exact
    for name in ("low", "band", "high"):
        response = FILTERS[name].response()
        expected, found = (one.scaled(response(one.frequencies)).mass.sum() for one in (truth, estimate))
        assert expected == pytest.approx(np.sum(exactly(response) ** 2)) and found == pytest.approx(expected, rel=0.02)


def test_the_chebyshev_error_falls_with_the_order_and_bounds_the_outputs():
    response = FILTERS["cutoff"].response()
    cut = truncations(laplacian_of(GRAPH), response, SIGNAL, 30)
    expected = [np.linalg.norm(exactly(series(response).cutdeg(order)) - exactly(response)) for order in range(31)]
    assert_allclose(cut.output_errors * np.linalg.norm(SIGNAL), expected, atol=1e-9)
    assert (cut.output_errors <= cut.gain_errors).all() and (np.diff(cut.gain_errors[::5]) < 0).all()


@pytest.mark.parametrize("network", [nx.path_graph(20), nx.grid_2d_graph(6, 7), NETWORK])
def test_order_k_reaches_exactly_k_hops(network):
    graph, hops = gnnviz.load(network), nx.single_source_shortest_path_length(network, list(network)[3])
    cut = truncations(laplacian_of(graph), FILTERS["cutoff"].response(), impulse(graph, 3), 12)
    for order, output in enumerate(cut.outputs):
        assert (output != 0).tolist() == [hops.get(node, np.inf) <= order for node in network]


def test_the_derivations_two_bases_give_one_filter():
    largest = np.linalg.eigvalsh(LAPLACIAN)[-1]
    fitted = fit(drawn_response(wavy_gains()), 5, largest)
    powers = sum(weight * np.linalg.matrix_power(LAPLACIAN, k) for k, weight in enumerate(fitted.powers.coef))
    assert_allclose(apply_filter(GRAPH, fitted.chebyshev, SIGNAL), powers @ SIGNAL, atol=1e-10)


def test_self_loops_shrink_the_spectrum():
    cycle = gnnviz.load("cycle", nodes=8)
    largest = [gnnviz.spectrum(renormalised(cycle, loop)).eigenvalues[-1] for loop in (0.0, 0.5, 1.0)]
    assert_allclose(largest, [4 / 2, 4 / 2.5, 4 / 3])


@pytest.mark.parametrize("node", [0, 7, 29])
def test_the_last_filter_is_neighbour_averaging(node):
    looped = nx.to_numpy_array(NETWORK)
    looped[np.diag_indices(30)] += np.diag(looped) == 0
    expected = looped[node] @ (SIGNAL / np.sqrt(looped.sum(axis=1) * looped[node].sum()))
    found = averaging(GRAPH, SIGNAL, node)
    assert (found.spatial, found.spectral) == pytest.approx((expected, expected))


def test_an_eigenvectors_mean_frequency_is_its_eigenvalue(karate):
    values, vectors = gnnviz.spectrum(karate)
    assert roughness(karate, 3 * vectors[:, 7]) == pytest.approx(values[7])
    assert roughness(karate, np.zeros(34)) is None


@pytest.mark.parametrize(
    ("response", "signal", "cause"),
    [
        (np.cos, [1, 2], "each of 30 nodes"),
        (np.cos, SIGNAL * np.nan, "finite number"),
        (np.cos, "x", "array of numbers"),
        ("heat", SIGNAL, "must be a function"),
        (lambda frequency: frequency + np.inf, SIGNAL, "finite gain"),
    ],
)
def test_bad_filters_and_signals_are_refused(response, signal, cause):
    with pytest.raises(gnnviz.InputError, match=cause):
        apply_filter(GRAPH, response, signal)
