"""Numbers that wait on the device. Each read makes the host wait for a GPU, so many are read at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

HOST = torch.device("cpu")


class Reading(NamedTuple):
    """`finish` takes the `tensors` as arrays, and gives an epoch's scores."""

    tensors: list[Tensor]
    finish: Callable[..., dict[str, float]]


def read_together(readings: Sequence[Reading], device: torch.device) -> list[dict[str, float]]:
    tensors = [tensor for reading in readings for tensor in reading.tensors]
    if device != HOST and tensors:
        pieces = torch.cat([tensor.flatten() for tensor in tensors]).cpu().split([one.numel() for one in tensors])
        tensors = [piece.view(tensor.shape) for piece, tensor in zip(pieces, tensors, strict=True)]
    arrays: list[np.ndarray] = [tensor.numpy() for tensor in reversed(tensors)]
    return [reading.finish(*(arrays.pop() for _ in reading.tensors)) for reading in readings]
