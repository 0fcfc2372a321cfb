import networkx as nx
import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import gnnviz
from gnnviz.analysis import frequencies
from gnnviz.analysis.projection import RelativeProjection
from gnnviz.analysis.spread import NEVER, CollapseOrder, compared_nodes, reach, similarities
from gnnviz.diagnosis.pictures import pictures
from gnnviz.diagnosis.smoothing import weight_free
from gnnviz.graphs.statistics import adjusted_homophily, edge_classes
from gnnviz.models.limit import Limit
from gnnviz.models.trace import propagation


def test_bands_equal_the_fourier_transform_and_their_estimate_is_close(monkeypatch):
    graph = gnnviz.load("block-model")
    state = gnnviz.matrix(graph, "P") @ graph.features.toarray()
    values, vectors = np.linalg.eigh(np.eye(300) - gnnviz.matrix(graph, "P").toarray())
    energy = np.histogram(abs(values), frequencies.BAND_EDGES, weights=np.sum((vectors.T @ state) ** 2, axis=1))[0]
    limit = Limit.of(graph, "symmetric")
    assert frequencies.Bands(limit).shares(state) == pytest.approx(energy / energy.sum())
    monkeypatch.setattr(frequencies, "EXACT_UP_TO", 0)
    for columns in (state, np.tile(state, 5)):
        # On average, energy is misplaced by well under half a band.
        assert abs(np.cumsum(frequencies.Bands(limit).shares(columns) - energy / energy.sum())).sum() < 0.4


def test_similarities_are_cosines_in_class_order():
    graph = gnnviz.load("digits")
    nodes = compared_nodes(graph)
    rows = graph.features[nodes].toarray()
    assert (np.diff(graph.labels.values[nodes]) >= 0).all() and len(set(graph.labels.values[nodes])) == 10
    assert similarities(rows) == pytest.approx(cosine_similarity(rows))
    assert np.isnan(similarities(np.array([[0.0, 0], [1, 1]]))[0]).all()


def test_a_clique_collapses_before_its_tail():
    order = CollapseOrder()
    list(pictures(propagation(gnnviz.load(nx.lollipop_graph(20, 10)), np.eye(30), weight_free(16)), order))
    assert (order.layers[:19] <= 2).all() and order.layers[-1] == NEVER


def test_reach_is_a_row_of_the_power_of_p(karate):
    p = gnnviz.matrix(karate, "P")
    row = np.linalg.matrix_power(p.toarray(), 2)[16]
    assert reach(p, 16, 2) == pytest.approx(row / row.sum())
    assert set(np.flatnonzero(reach(p, 16, 2))) == set(nx.ego_graph(nx.karate_club_graph(), 16, 2))


def test_the_relative_projection_shrinks_with_likeness_and_not_with_size(karate):
    trace = propagation(karate, np.random.default_rng(0).normal(size=(34, 6)), weight_free(128))
    first, *_, last = trace.states()
    projection = RelativeProjection(trace)
    turned = first @ np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0]
    assert projection.advance(first) == pytest.approx(projection.advance(1e-9 * turned), abs=1e-4)
    assert abs(projection.advance(last)).max() < 1e-3


def test_adjusted_homophily_is_newmans_assortativity(karate):
    expected = nx.attribute_assortativity_coefficient(nx.karate_club_graph(), "club")
    assert adjusted_homophily(edge_classes(karate, karate.labels.values)) == pytest.approx(expected)
