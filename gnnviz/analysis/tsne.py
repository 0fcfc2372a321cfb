"""t-SNE pictures that follow a changing embedding, each frame resuming from the last."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from gnnviz.analysis.neighbours import nearest
from gnnviz.analysis.projection import principal_axes
from gnnviz.late import late

FEWEST_POINTS, MOST_POINTS = 5, 3000
PERPLEXITY = 20
SETTLING_FRAMES = 20
_LARGE = 500  # points


def sample(count: int) -> np.ndarray:
    """The rows that are drawn: all of them, or a fixed random MOST_POINTS."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_POINTS])


def offered_perplexities(count: int) -> list[int]:
    """Ascending. Past a quarter of the points, every point is everyone's neighbour and the picture is a ball."""
    return sorted({min(usual, max(1, (count - 1) // 4)) for usual in (2, 5, 10, PERPLEXITY, 30, 50)})


def normalised(rows: np.ndarray) -> np.ndarray:
    """Centred, with entries of at most 1, so that the squares of vanished or exploded states stay in range."""
    rows = rows.astype(np.float64) - rows[:1]  # exactly 0 where all are equal, which the mean would not give
    rows -= rows.sum(axis=0) / max(1, len(rows))
    return rows / (abs(rows).max(initial=0) or 1)


def has_neighbourhoods(rows: np.ndarray) -> bool:
    """Of normalised rows. Without any, there is nothing for t-SNE to preserve."""
    return len(rows) >= FEWEST_POINTS and bool(rows.any())


def unit_spread(points: np.ndarray) -> np.ndarray:
    return (points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).mean()) or 1)


def flattened(rows: np.ndarray) -> np.ndarray:
    """The first two principal components, which is where a t-SNE starts."""
    rows = normalised(rows)
    return unit_spread(rows @ principal_axes(rows, 2))


class Descent(NamedTuple):
    """Where an optimisation stands. It is never changed, so several can go on from one."""

    points: np.ndarray
    optimiser: object = None

    @classmethod
    def start(cls, rows: np.ndarray, seed: int = 0) -> Descent:
        """Seed 0 starts from the principal components, and any other from random points."""
        noise = np.random.default_rng(seed).normal(0, 0.01, (len(rows), 2))
        return cls(noise if seed else noise + (start := rows @ principal_axes(rows, 2)) / start.std())

    def onward(self, affinities: object, age: int, effort: int) -> Descent:
        """`age` counts the frames that these affinities have had. Time is in proportion to `effort`."""
        count = len(self.points)
        large = count > _LARGE
        # Exaggeration lets a point cross the picture to new neighbours. It fades once the embedding rests.
        exaggeration = 1 + (2 if large else 0.5) * 0.6**age
        optimiser = deepcopy(self.optimiser)
        picture = late("openTSNE").TSNEEmbedding(
            self.points.copy(), affinities, optimizer=optimiser, negative_gradient_method="bh", n_jobs=1
        )
        picture.optimize(
            int(np.clip(22_000 / count, 8, 40)) * effort,
            exaggeration=exaggeration,
            learning_rate=count / (exaggeration if large else 4),
            momentum=0.8,
            theta=0.9 if large else 0.5,
            inplace=True,
        )
        return Descent(np.array(picture), picture.optimizer)


class MovingTSNE:
    """One picture of whatever embedding it was last given. `shown` lists the rows that are drawn."""

    def __init__(self, count: int) -> None:
        self.shown = sample(count)
        self._embedding: np.ndarray | None = None
        self._affinities: object = None
        self._descent: Descent | None = None
        self._frames_unchanged = 0

    def is_settled_on(self, embedding: np.ndarray) -> bool:
        return embedding is self._embedding and self._frames_unchanged >= SETTLING_FRAMES

    def advance(self, embedding: np.ndarray) -> np.ndarray:
        """The next frame, centred and scaled to unit spread."""
        rows, changed = normalised(embedding[self.shown]), embedding is not self._embedding
        self._embedding = embedding
        self._frames_unchanged = 0 if changed else self._frames_unchanged + 1
        if not has_neighbourhoods(rows):
            self._frames_unchanged = SETTLING_FRAMES
            return flattened(rows)
        if changed:
            self._affinities = affinities(rows, min(PERPLEXITY, (len(rows) - 1) / 4))
        descent = self._descent or Descent.start(rows)
        self._descent = descent.onward(self._affinities, self._frames_unchanged, 1 if changed else 2)
        return unit_spread(self._descent.points)


def affinities(rows: np.ndarray, perplexity: float) -> object:
    places, distances = nearest(rows.astype(np.float32), int(np.ceil(2.5 * perplexity)))
    distances /= distances.mean() or 1
    index = late("openTSNE.nearest_neighbors").PrecomputedNeighbors(places, distances)
    return late("openTSNE.affinity").PerplexityBasedNN(knn_index=index, perplexity=perplexity)
