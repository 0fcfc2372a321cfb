"""The shape of a network: its model, its size, and the remedies for depth that are built into it."""

from dataclasses import dataclass
from typing import Any

import scipy.sparse as sp

from gnnviz.errors import require_choice
from gnnviz.models.catalogue import MODELS, Model
from gnnviz.models.settings import SETTINGS, validate
from gnnviz.spectral.matrices import averager, propagator

CHOICES = {name: setting.choices for name, setting in SETTINGS.items() if setting.choices}


@dataclass(frozen=True, kw_only=True)
class Design:
    model: str
    layers: int
    hidden: int
    aggregation: str
    heads: int = 1
    self_loops: bool = True
    skip: str = "none"
    alpha: float = 0.1
    norm: str = "none"
    jumping: str = "none"
    merge_heads: str = "concat"
    output_heads: int = 1
    order: int = 2
    frequencies: int = 64
    neighbours: int | None = None
    learn_eps: bool = False
    bases: int | None = None
    clusters: int = 6
    pool_ratio: float = 0.5
    readout: str = "sum"
    dropout_at: str = "before"

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        # Propagation without weights may have no layers, or more than a network can.
        validate(self, {name: one for name, one in SETTINGS.items() if name != "layers" or type(self) is not Design})

    @property
    def entry(self) -> Model:
        return MODELS[self.model]

    @property
    def width(self) -> int:
        """The columns of a hidden state."""
        return self.hidden * self.heads if self.merge_heads == "concat" else self.hidden

    @property
    def samples(self) -> bool:
        """Whether each training epoch draws its own neighbours, or their order."""
        return self.neighbours is not None or self.aggregation == "lstm"

    @property
    def reach(self) -> int | None:
        """How many hops away one layer looks. None is the whole graph."""
        return self.order if self.model == "cheb" else self.entry.hops

    def gathering(self, adjacency: sp.csr_array) -> sp.csr_array:
        """For the models that average: row i holds the weights with which node i gathers along its incoming edges."""
        if self.aggregation == "mean":
            return averager(adjacency.T, self.self_loops)
        return propagator(adjacency, self.self_loops).T.tocsr()

    def skipped(self, state: Any, previous: Any, first: Any) -> Any:
        """A layer's output joined with its skip connection, for arrays and tensors alike."""
        if self.skip == "residual":  # without weights to hold it back, a plain sum would double with each layer
            return (state + previous) / 2 if self.entry.weight_free else state + previous
        if self.skip == "initial":
            return (1 - self.alpha) * state + self.alpha * first
        return state


def offered(entry: Model, setting: str) -> list[str]:
    """The values of one of the `CHOICES` that fit this model."""
    if setting == "aggregation":
        return list(entry.aggregations)
    return list(entry.allows.get(setting, CHOICES[setting]))
