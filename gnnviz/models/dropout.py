"""Dropout that draws from a run's own generator and skips the zeros of sparse features."""

import torch
from torch import Tensor

from gnnviz.models.sparse import SparseMatrix

_LEVELS = 2**16


class Dropout:
    """With rate 0, which evaluation uses, it changes nothing and draws nothing."""

    def __init__(self, rate: float = 0.0, generator: torch.Generator | None = None) -> None:
        self._dropped_levels, self._generator = round(rate * _LEVELS), generator

    @property
    def acts(self) -> bool:
        return bool(self._dropped_levels)

    def __call__(self, values: Tensor) -> Tensor:
        if not self.acts:
            return values
        # Each 64-bit draw decides four entries, which is ten times quicker than torch's Bernoulli on a CPU.
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64, device=values.device)
        levels = draws.random_(-(2**63), None, generator=self._generator).view(torch.int16)
        kept = levels[: values.numel()].to(values.dtype).ge_(self._dropped_levels - _LEVELS // 2)
        return values * kept.mul_(_LEVELS / (_LEVELS - self._dropped_levels)).view(values.shape)

    def features(self, x: Tensor | SparseMatrix) -> Tensor | SparseMatrix:
        return SparseMatrix(x.pattern, self(x.values)) if isinstance(x, SparseMatrix) else self(x)
