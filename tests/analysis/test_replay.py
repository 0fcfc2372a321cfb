import pickle
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn import manifold
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from gnnviz.analysis import neighbours, replay
from gnnviz.analysis.replay import Replay
from gnnviz.analysis.tsne import offered_perplexities
from gnnviz.models.undefined import Undefined


def blobs(count, seed=0):
    return make_blobs(count, 12, centers=4, cluster_std=5, random_state=seed)


def played(embeddings, classes, perplexities, seed=0, settle_each=False):
    film = Replay(classes, perplexities, seed)
    for epoch, rows in enumerate(embeddings):
        film.add(epoch, partial(tuple, (rows, None)), epoch - 1 if epoch else None)
        while (settle_each or epoch == len(embeddings) - 1) and not film.is_settled(film.frames[epoch]):
            film.settle(film.frames[epoch])
    return film, [film.pictures[frame.key][0] for frame in film.frames.values()]


def learning(rows, shares):
    noise = np.random.default_rng(0).normal(0, rows.std(), rows.shape)
    return [share * rows + (1 - share) * noise for share in shares]


@pytest.mark.parametrize(("count", "voters"), [(12, 2), (24, 5), (130, 5), (300, 5)])
def test_scores_and_neighbours_equal_scikit_learns(count, voters):
    rows, classes = blobs(count, count)
    assert neighbours.trustworthiness(rows, rows[:, :2]) == pytest.approx(manifold.trustworthiness(rows, rows[:, :2]))
    assert neighbours.neighbour_accuracy(rows, classes) == KNeighborsClassifier(voters).fit(rows, classes).score(
        None, classes
    )
    distances, nearest = NearestNeighbors(n_neighbors=4).fit(rows).kneighbors()
    ours = neighbours.nearest_to(rows, 7, 4)
    assert ours[0].tolist() == nearest[7].tolist() and ours[1] == pytest.approx(distances[7])


@pytest.mark.parametrize("size", [2, 3, 4])
def test_small_classes_that_lie_apart_are_not_outvoted(size):
    rows, classes = make_blobs([size] * 2, 12, cluster_std=0.01, random_state=0)
    assert neighbours.neighbour_accuracy(rows, classes) == 1


def test_scores_use_only_labelled_items_and_survive_vanished_states():
    rows, classes = blobs(60)
    frame = played([1e-200 * rows], np.where(np.arange(60) < 40, classes, -1), (None,))[0].frames[0]
    assert frame.silhouette == pytest.approx(silhouette_score(rows[:40], classes[:40]))


def test_pca_is_scikit_learns_and_does_not_flip():
    rows, classes = blobs(80)
    _, (first, second) = played([rows, -rows], classes, (None,))
    theirs = PCA(2).fit(rows)
    assert first.variance == pytest.approx(theirs.explained_variance_ratio_.sum())
    assert np.corrcoef(pdist(first.points), pdist(theirs.transform(rows)))[0, 1] == pytest.approx(1)
    assert second.points == pytest.approx(first.points, abs=1e-4)


def test_tsne_moves_as_little_as_the_embedding_and_settles_as_faithful_as_a_fresh_one():
    rows, classes = blobs(520)
    _, pictures = played(learning(rows, [0, 0.3, 0.6, 0.9, 0.95, 0.97, 1]), classes, (20,))
    # Unrelated pictures of unit spread lie about 1.8 apart.
    assert np.linalg.norm(pictures[-2].points - pictures[-3].points, axis=1).mean() < 0.2
    fresh = manifold.TSNE(perplexity=20, random_state=0, max_iter=500).fit_transform(rows)
    assert pictures[-1].trustworthiness == pytest.approx(manifold.trustworthiness(rows, pictures[-1].points), abs=1e-4)
    assert pictures[-1].trustworthiness > manifold.trustworthiness(rows, fresh) - 0.01


def test_a_picture_depends_on_its_seed_and_not_on_what_was_looked_at():
    rows, classes = blobs(20)
    last = [played(learning(rows, [0.5, 1]), classes, (4,), *how)[1][-1].points for how in ([1], [1, True], [2])]
    assert np.array_equal(last[0], last[1]) and not np.allclose(last[0], last[2], atol=0.1)


def test_perplexities_adapt_to_few_points():
    assert [offered_perplexities(count) for count in (5, 34, 2708)] == [[1], [2, 5, 8], [2, 5, 10, 20, 30, 50]]


@pytest.mark.parametrize("rows", [np.ones((1, 4)), np.eye(3), np.full((40, 2), 0.1), np.eye(5)[:, :1]])
def test_degenerate_embeddings_give_finite_pictures_and_say_what_is_undefined(rows):
    film, pictures = played([rows, 2 * rows], np.zeros(len(rows), int), (1, None))
    assert np.isfinite(pictures[-1].points).all() and isinstance(film.frames[1].silhouette, Undefined)
    assert isinstance(pictures[-1].trustworthiness, Undefined) == (np.ptp(rows) == 0)


def test_a_replay_holds_a_bounded_share_of_its_embeddings(monkeypatch):
    def read(epoch):
        return np.random.default_rng(epoch).normal(size=(50, 400)), None

    monkeypatch.setattr(replay, "HELD_BYTES", 2 * read(0)[0].nbytes)
    film = Replay(np.arange(50) % 2, (None,), 0)
    for epoch in range(20):
        film.add(epoch, partial(read, epoch), None)
    assert len(pickle.dumps((film.pictures, film._held))) < 1.1 * replay.HELD_BYTES
    assert np.array_equal(film.embedding(film.frames[0]), read(0)[0])
