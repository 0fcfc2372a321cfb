"""After You et al. (2018): a GRU over a graph's `growth_rows`, and within a row one edge after another."""

from typing import NoReturn

import torch
from torch import Tensor, nn

from gnnviz.errors import InputError

EDGE_UNITS = 32


class GraphRNN(nn.Module):
    """A new node may join any of the `reach` nodes before it.

    Where the paper has a second RNN for the edges of a row, each edge here sees the sum of the earlier ones' vectors,
    so that training needs no loop over them.
    """

    def __init__(self, reach: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.reach = reach
        self.layers = nn.GRU(reach, hidden, layers, batch_first=True)
        self.context = nn.Linear(hidden, EDGE_UNITS)
        self.joined, self.asking, self.slot = (nn.Parameter(0.2 * torch.randn(reach, EDGE_UNITS)) for _ in range(3))
        self.bias = nn.Parameter(torch.full((reach,), -2.0))

    def states(self, rows: Tensor) -> Tensor:
        """For graphs × rows × reach: the state from which each row is predicted, which has seen only earlier rows."""
        return self.layers(torch.cat([torch.ones_like(rows[:, :1]), rows[:, :-1]], dim=1))[0]

    def logits(self, states: Tensor, rows: Tensor) -> Tensor:
        """Of each entry of these rows, given their states and the entries before it."""
        earlier = torch.ones(self.reach, self.reach, dtype=rows.dtype, device=rows.device).triu(1)
        so_far = rows @ (earlier[:, :, None] * self.joined[:, None]).flatten(1)
        units = so_far.view(len(rows), self.reach, -1) + self.context(states)[:, None] + self.slot
        return (units.relu_() * self.asking).sum(dim=2) + self.bias

    def grow(self, chance: Tensor) -> Tensor:
        """Rows drawn with these uniform numbers, of graphs × rows × reach. A graph ends at its first empty row."""
        rows, thresholds = torch.zeros_like(chance), chance.logit() - self.bias
        previous, memory = torch.ones_like(chance[:, :1]), None
        for place in range(chance.shape[1]):
            state, memory = self.layers(previous, memory)
            units, row = self.context(state[:, 0]), rows[:, place]
            for back in range(min(place + 1, self.reach)):
                row[:, back] = (units + self.slot[back]).relu_() @ self.asking[back] > thresholds[:, place, back]
                units = units.addr(row[:, back], self.joined[back])
            previous = row.mul_(previous.any(dim=2))[:, None]
            if not row.any():
                break
        return rows

    def trace(self, *_: object) -> NoReturn:
        raise InputError("GraphRNN passes no messages along edges, so it has no layers to look into.")
