import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness

from gnnviz.analysis.attention import unevenness
from gnnviz.analysis.projection import collapse_path, principal_axes
from gnnviz.analysis.tsne import MovingTSNE
from gnnviz.diagnosis.smoothing import weight_free
from gnnviz.models.trace import propagation


def settle(tsne, embedding):
    while not tsne.is_settled_on(embedding):
        points = tsne.advance(embedding)
    return points


@pytest.mark.parametrize("count", [34, 600])
def test_tsne_that_followed_a_change_is_as_faithful_as_a_fresh_one(count):
    rows = make_blobs(count, 16, centers=5, cluster_std=3, random_state=0)[0]
    noise, tsne = np.random.default_rng(0).normal(0, rows.std(), rows.shape), MovingTSNE(count)
    for share in np.linspace(0, 1, 12):
        tsne.advance(share * rows + (1 - share) * noise)
    fresh = TSNE(perplexity=min(20, count / 4), random_state=0).fit_transform(rows)
    assert trustworthiness(rows, settle(tsne, rows)) > trustworthiness(rows, fresh) - 0.02


@pytest.mark.parametrize(
    "rows", [np.ones((1, 4)), np.eye(3), np.zeros((40, 2)), np.eye(5)[:, :1], np.repeat(np.eye(2), 300, 0)]
)
def test_tsne_of_degenerate_embeddings_is_finite(rows):
    points = settle(MovingTSNE(len(rows)), rows)
    assert points.shape == (len(rows), 2) and np.isfinite(points).all()


def test_principal_axes_equal_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(200, 40)) * 0.7 ** np.arange(40) + 5
    assert abs(PCA(3).fit(rows).components_ @ principal_axes(rows, 3)) == pytest.approx(np.eye(3), abs=1e-6)


def test_the_smoothing_picture_collapses_to_a_point(karate):
    spread = collapse_path(propagation(karate, np.eye(34), weight_free(200))).std(axis=1).max(axis=1)
    assert spread[200] < 1e-6 * spread[0]


def test_unevenness():
    edges = np.array([[0, 0], [1, 0], [1, 1]])  # node 1 hears only itself
    assert unevenness(edges, np.array([[0.5, 1], [0.5, 0], [1, 1]])).tolist() == [0, 0.5]
