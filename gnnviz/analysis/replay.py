"""An embedding through the epochs of training: for each, its scores, and pictures that go on from an earlier one's."""

import hashlib
import threading
from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from gnnviz.analysis.neighbours import neighbour_accuracy, silhouette, trustworthiness
from gnnviz.analysis.projection import principal_axes
from gnnviz.analysis.tsne import Descent, affinities, has_neighbourhoods, normalised, sample, unit_spread
from gnnviz.graphs.graph import UNLABELLED

# The ages of t-SNE's steps in each round of settling. A picture is shown after each round.
SETTLING = (range(1, 4), range(4, 8), range(8, 13))
HELD_BYTES = 64_000_000  # of embeddings. Others are read again when they are needed.
Read = Callable[[], tuple[np.ndarray, np.ndarray | None]]


class Picture(NamedTuple):
    """`descent` is None for principal components, which keep the share `variance`.

    Later epochs go on from `draft` and not from the settled `descent`, so no picture depends on what was looked at.
    """

    points: np.ndarray
    trustworthiness: float
    variance: float = 0.0
    draft: Descent | None = None
    descent: Descent | None = None
    rounds_left: int = 0


class Frame(NamedTuple):
    """Epochs with equal embeddings have the same `key`. `predicted` is a class or a number for each item."""

    epoch: int
    key: str
    read: Read
    predicted: np.ndarray | None
    confidence: np.ndarray | None
    silhouette: float
    accuracy: float


class Replay:
    """A picture for each of `perplexities`, in which None stands for PCA. Scores use the items that have `classes`.

    One thread adds and settles. `frames` and `pictures` are replaced whole, so others may read them.
    """

    def __init__(self, classes: np.ndarray, perplexities: tuple[int | None, ...], seed: int) -> None:
        self.shown, self.perplexities, self._seed = sample(len(classes)), perplexities, seed
        known = np.flatnonzero(classes != UNLABELLED)
        self._scored = known[sample(len(known))]
        self._classes = classes[self._scored]
        self.frames: dict[int, Frame] = {}
        self.pictures: dict[str, tuple[Picture, ...]] = {}
        self._held: dict[str, np.ndarray] = {}
        self._holding = threading.Lock()

    def add(self, epoch: int, read: Read, after: int | None) -> None:
        """`read` gives the embedding, and predictions if there are any. `after` is the epoch to go on from."""
        embedding, predictions = read()
        key = hashlib.sha256(embedding.tobytes()).hexdigest()[:16]
        self._hold(key, embedding)
        if twin := next((frame for frame in self.frames.values() if frame.key == key), None):
            scores = twin.silhouette, twin.accuracy
        else:
            rows, scored = (normalised(embedding[items]) for items in (self.shown, self._scored))
            scores = silhouette(scored, self._classes), neighbour_accuracy(scored, self._classes)
            earlier = [None] * len(self.perplexities) if after is None else self.pictures[self.frames[after].key]
            drawn = [self._draw(rows, *pair) for pair in zip(self.perplexities, earlier, strict=True)]
            self.pictures = self.pictures | {key: tuple(drawn)}
        self.frames = self.frames | {epoch: Frame(epoch, key, read, *_verdicts(predictions), *scores)}

    def keep(self, epochs: Container[int]) -> None:
        self.frames = frames = {epoch: frame for epoch, frame in self.frames.items() if epoch in epochs}
        self.pictures = {frame.key: self.pictures[frame.key] for frame in frames.values()}
        with self._holding:
            self._held = {key: embedding for key, embedding in self._held.items() if key in self.pictures}

    def is_settled(self, frame: Frame) -> bool:
        return not any(picture.rounds_left for picture in self.pictures.get(frame.key, ()))

    def settle(self, frame: Frame) -> None:
        """One round."""
        rows = normalised(self.embedding(frame)[self.shown])
        pairs = zip(self.pictures[frame.key], self.perplexities, strict=True)
        self.pictures = self.pictures | {frame.key: tuple(_settled_further(rows, *pair) for pair in pairs)}

    def embedding(self, frame: Frame) -> np.ndarray:
        if (embedding := self._held.get(frame.key)) is None:
            embedding = frame.read()[0]
        self._hold(frame.key, embedding)
        return embedding

    def _hold(self, key: str, embedding: np.ndarray) -> None:
        with self._holding:
            self._held.pop(key, None)
            while self._held and sum(one.nbytes for one in (embedding, *self._held.values())) > HELD_BYTES:
                del self._held[next(iter(self._held))]
            self._held[key] = embedding

    def _draw(self, rows: np.ndarray, perplexity: int | None, earlier: Picture | None) -> Picture:
        draft = earlier.draft if earlier else None
        if perplexity is None or not has_neighbourhoods(rows):
            return _principal(rows, earlier)._replace(draft=draft)
        # A first picture has further to go.
        draft = (draft or Descent.start(rows, self._seed)).onward(affinities(rows, perplexity), 0, 2 if draft else 5)
        return Picture(*_shown(rows, draft.points), draft=draft, descent=draft, rounds_left=len(SETTLING))


def _shown(rows: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
    return unit_spread(points).astype(np.float32), trustworthiness(rows, points)


def _principal(rows: np.ndarray, earlier: Picture | None) -> Picture:
    """Turned within their plane to match the earlier picture, since components flip and swap as training goes on."""
    points = rows @ principal_axes(rows, 2)
    if earlier and earlier.points.any():
        points = points @ orthogonal_procrustes(points, earlier.points)[0]
    return Picture(*_shown(rows, points), variance=float(np.vdot(points, points) / (np.vdot(rows, rows) or 1)))


def _settled_further(rows: np.ndarray, picture: Picture, perplexity: int | None) -> Picture:
    if not (picture.rounds_left and perplexity and (descent := picture.descent)):
        return picture
    attraction = affinities(rows, perplexity)
    for age in SETTLING[-picture.rounds_left]:
        descent = descent.onward(attraction, age, 2)
    points, trust = _shown(rows, descent.points)
    return picture._replace(points=points, trustworthiness=trust, descent=descent, rounds_left=picture.rounds_left - 1)


def _verdicts(predictions: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray | None]:
    """From class probabilities, the class and its probability. Numbers stay as they are."""
    if predictions is None or predictions.ndim == 1:
        return predictions, None
    return predictions.argmax(axis=1), predictions.max(axis=1)
