"""What the catalogue says of a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Model:
    """`tasks` starts with the default. `recipe` overrides the task's recipe for that default task.

    `encoder` counts the dense layers before the first graph layer, and `head` puts one after the last.
    `allows` narrows the design's choices, the default first. `when` says when to use it. `shared` layers are steps
    of one cell. `relational` layers tell kinds of edge apart, and always keep their direction. Layers that `pools`
    coarsen each graph of a set, and their readouts are joined end to end unless the model `sums_readouts`.
    `hops` is how far one layer looks, None for any distance. An added model has `make`, which gives its PyG layer.
    """

    title: str
    about: str
    formula: str
    layer: str
    aggregation: str = "mean"
    activation: str | None = "relu"
    tasks: tuple[str, ...] = ("node", "link", "graph")
    recipe: dict[str, Any] = field(default_factory=dict)
    attends: bool = False
    decays_first_layer_only: bool = False
    encoder: int = 0
    head: bool = False
    weight_free: bool = False
    allows: dict[str, tuple[str, ...]] = field(default_factory=dict)
    family: str = "Convolution"
    when: str = ""
    weighs_edges: bool = False
    shared: bool = False
    relational: bool = False
    pools: bool = False
    sums_readouts: bool = False
    hops: int | None = 1
    make: Callable[[int, int], Any] | None = None

    @property
    def averages(self) -> bool:
        """Whether it gathers with fixed weights, taken from the edges' own. Those can be normalised either way."""
        return self.aggregation == "symmetric"

    @property
    def aggregations(self) -> tuple[str, ...]:
        """The default first."""
        return self.allows.get("aggregation", ("symmetric", "mean") if self.averages else (self.aggregation,))

    @property
    def uses_edges(self) -> bool:
        return self.hops != 0

    @property
    def uses_weights(self) -> bool:
        return self.averages or self.weighs_edges

    @property
    def uses_direction(self) -> bool:
        """Whether it can follow the edges' direction. A spectrum needs a symmetric matrix."""
        return self.uses_edges and self.aggregation != "spectral"

    @property
    def only_propagates(self) -> bool:
        """Whether its states come from the features and the graph alone, with nothing learnt."""
        return self.weight_free and not self.encoder
