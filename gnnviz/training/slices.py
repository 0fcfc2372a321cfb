"""What passes between a run and whoever computes it. Plain data: reading it needs no torch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gnnviz.training.spec import Spec

WILL_NOT_FIT = "This run will not fit"


@dataclass
class Progress:
    """`batches_done` counts those of the next epoch, when a slice has ended within it.

    `metric` is the one in `kept_merit`. Empty means the spec's `score`.
    """

    epoch: int = 0
    first_loss: float = 0.0
    improved_at: int = 0
    lowest_loss: float = math.inf
    kept_epoch: int = 0
    kept_merit: tuple[float, float] = (-math.inf, -math.inf)
    seconds: float = 0.0
    batches_done: int = 0
    metric: str = ""


class Checkpoint(NamedTuple):
    """`arrays` are the weights, the kept weights, and Adam's state. After an ending both weights are the kept."""

    arrays: list[np.ndarray]
    random_state: np.ndarray
    progress: Progress


class Request(NamedTuple):
    """Continue from `checkpoint` for up to `epochs` epochs, returning early once `seconds` have passed."""

    spec: Spec
    checkpoint: Checkpoint | None
    epochs: int
    seconds: float = math.inf
    stop: bool = False


class Snapshot(NamedTuple):
    """The model's view of the data after `epoch` epochs.

    `predictions` are class probabilities for each node, edge or graph; or a probability for each pair of the link
    split; or for each graph its predicted number, or its surprise to a generator. `attention` has an array for each
    layer of an attention model. `extras` are what else the model or the task has to show, by name.
    """

    epoch: int
    predictions: np.ndarray
    embedding: np.ndarray
    attention: list[np.ndarray]
    extras: Mapping[str, np.ndarray] = {}


class Result(NamedTuple):
    """`ending` is None while the run can go on. Once it is set, snapshot and metrics are the kept epoch's.

    `milestones` are the weights after some of this slice's epochs. A slice that lay within one epoch has no snapshot.
    `batch` is a sampler's latest, as extras for the snapshot. `gpu_memory` is the bytes held, and those there are.
    """

    checkpoint: Checkpoint
    rows: list[dict[str, float]]
    snapshot: Snapshot | None
    device: str
    milestones: dict[int, np.ndarray]
    ending: str | None = None
    metrics: dict[str, float] | None = None
    batch: Mapping[str, np.ndarray] = {}
    gpu_memory: tuple[int, int] | None = None


class OutOfMemory(Exception):
    """Stands for the several ways in which torch and NumPy report it."""
