"""What autograd says about a forward pass, be it the stack's or that of a user's own model."""

import math

import numpy as np
import torch
from torch import Tensor

_CHUNK = 1 << 18  # numbers, so that no copy is as large as the tensor


def length(tensor: Tensor) -> float:
    """The Frobenius norm, also of a tensor whose squares would underflow. MPS has no float64, so the CPU sums."""
    numbers = tensor.detach().flatten()
    largest = float(numbers.max().maximum(-numbers.min())) if len(numbers) else 0.0
    parts = (float((part.cpu().double() / largest).norm()) for part in numbers.split(_CHUNK))
    return largest and largest * math.hypot(*parts)


def influence(scores: Tensor, features: Tensor, targets: np.ndarray) -> np.ndarray:
    """A row a target: each node's share of the gradient of that target's scores, along a random direction."""
    direction = torch.randn(scores.shape[1], generator=torch.Generator().manual_seed(0)).to(scores)
    shares = np.zeros((len(targets), len(features)))
    for row, target in enumerate(targets):
        (gradient,) = torch.autograd.grad(scores[target] @ direction, features, retain_graph=True, allow_unused=True)
        if gradient is None:
            continue
        gradient = gradient.reshape(len(features), -1)
        reached = ((gradient.amax(dim=1) != 0) | (gradient.amin(dim=1) != 0)).nonzero()[:, 0]  # often a few nodes
        if 0 < (total := length(gradient := gradient[reached])) < np.inf:
            sizes = (gradient.cpu().double() / total).norm(dim=1).numpy()
            shares[row, reached.cpu().numpy()] = sizes / sizes.sum()
    return shares
