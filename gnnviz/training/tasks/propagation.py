"""Label propagation (Zhou et al., 2004). The input is the training labels, and epoch k shows them after k steps."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.tasks.nodes import NodeTask

FLOOR = 1e-4  # added to each class's share, so that the loss is finite
MOST_HELD_NUMBERS = 4_000_000


class LabelPropagation(NodeTask):
    """One step is quicker than scoring it, so steps are taken in blocks, and each block is scored at once."""

    _block: Mapping[int, Tensor] = {}  # the latest block's states, by step

    @cached_property
    def _start(self) -> Tensor:
        return self.whole.x.to_dense()

    @cached_property
    def _room(self) -> Tensor:
        """For a block's states."""
        steps = min(self.spec.layers, 1 + MOST_HELD_NUMBERS // self._start.numel())
        return self._start.new_empty(steps, *self._start.shape)

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        return iter(())

    def _step(self, state: Tensor, out: Tensor | None = None) -> Tensor:
        return torch.lerp(self.whole.graph @ state, self._start, self.spec.alpha, out=out)

    def _after(self, steps: int) -> Tensor:
        known = max((step for step in self._block if step <= steps), default=0)
        state = self._block.get(known, self._start)
        for _ in range(steps - known):
            state = self._step(state)
        return state

    def evaluate(self) -> Output:
        state = self._after(self.epoch)
        return self.decide(Output(state, state, []))

    def decide(self, output: Output) -> Output:
        """A class's probability is its share of what has arrived. Where nothing has, all classes are alike."""
        shares = _shares(output.scores.T.contiguous()).T.contiguous()
        return Output((shares + FLOOR).log(), shares, [])

    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        return _shares(output.embedding.T.contiguous() + FLOOR).T.contiguous(), output.embedding

    def spread(self, done: int, most: int) -> list[dict[str, float]]:
        """The measures of the next step, or of up to `most`, as `decide` would have them."""
        state, states = self._after(done), self._room[: max(most, 1)]
        self._block = {step: (state := self._step(state, room)) for step, room in enumerate(states, done + 1)}
        columns: dict[str, list[float]] = {}
        for part in ("train", "validation"):
            nodes, true = self.parts[part]
            arrived, size = states.index_select(1, nodes).clamp_(min=0).cpu().numpy(), len(true) or math.nan
            total, own = np.einsum("snc->sn", arrived), arrived[:, np.arange(len(true)), true]
            scale = np.maximum(total, np.finfo(total.dtype).tiny)
            losses = np.log((total / scale + arrived.shape[2] * FLOOR) / (own / scale + FLOOR), order="C")
            columns[f"{part}_loss"] = (losses.sum(axis=1, dtype=float) / size).tolist()
            columns[f"{part}_accuracy"] = ((arrived.argmax(axis=2) == true).sum(axis=1) / size).tolist()
            if (metric := self.selection_metric) != "accuracy":
                logits = np.log(arrived / scale[:, :, None] + FLOOR)
                columns[f"{part}_{metric}"] = [self.measure_epoch(step, true)[metric] for step in logits]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _shares(arrived: Tensor) -> Tensor:
    """With the classes along the first axis, because sums along a short last axis are slow."""
    arrived = arrived.clamp(min=0)
    return arrived / arrived.sum(dim=0).clamp(min=torch.finfo(arrived.dtype).tiny)
