"""What all tasks share: a network, a split, and the edges that each training step sees."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.rewiring import among, thinned, within_hops
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Batch, Output
from gnnviz.training.data import get_selection_metric, known_graph, split_for, unlabelled_pool
from gnnviz.training.network import Network
from gnnviz.training.readings import Reading
from gnnviz.training.spec import Spec


class Task(Network, ABC):
    """`epoch` is the one that the weights are from, or are being trained in.

    A task whose epochs can be broken off goes on from `batches_done`, and keeps it up to date. It is 0 between epochs.
    """

    batches_done = 0

    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        self.split, self.epoch = split_for(graph, spec), spec.epochs
        super().__init__(graph, spec, device, dtype)

    @cached_property
    def selection_metric(self) -> str:
        return get_selection_metric(self.graph, self.spec)

    @cached_property
    def visible(self) -> np.ndarray:
        """The nodes, or a set's members, that training may look at."""
        return unlabelled_pool(self.graph, self.spec)

    @cached_property
    def taught(self) -> Graph:
        """The graph along which training passes messages."""
        if not self.spec.inductive:
            return self.seen
        known = among(known_graph(self.graph, self.spec), self.visible)
        return within_hops(known, self.spec.hops)

    @cached_property
    def taught_operator(self) -> sp.csr_array:
        return self.operator if self.taught is self.seen else self.operator_of(self.taught.adjacency)

    def draw_seed(self, generator: torch.Generator) -> int:
        return int(torch.randint(2**62, (), generator=generator, device=self.device))

    def training_operator(self, generator: torch.Generator, share: float = 1.0) -> sp.csr_array:
        """DropEdge (Rong et al., 2020) draws the edges afresh for each epoch, and normalises what is left."""
        if share == 1 and not self.spec.drop_edge and not self.spec.samples:
            return self.taught_operator
        seed, share = self.draw_seed(generator), share * (1 - self.spec.drop_edge)
        if share == 1:
            return self.sampled(self.taught_operator, seed)
        return self.operator_of(thinned(self.taught, share, seed), seed + 1)

    def training_batch(self, generator: torch.Generator, share: float = 1.0) -> Batch:
        """All nodes that training may see, with this epoch's edges."""
        operator = self.training_operator(generator, share)
        if self.spec.inductive:
            nodes = self.visible
            return self.batch(nodes, operator[nodes][:, nodes])
        return self.whole if operator is self.operator else self.whole._replace(graph=self.sparse(operator))

    def batches(self, items: np.ndarray, generator: torch.Generator) -> list[np.ndarray]:
        """Shuffled, and of nearly equal size: a last batch of one graph would upset batch normalisation."""
        order = items[torch.randperm(len(items), generator=generator, device=self.device).cpu().numpy()]
        return np.array_split(order, -(-len(order) // self.spec.batch_size))

    def decide(self, output: Output) -> Output:
        """The task's scores and embedding, from the stack's for the whole graph."""
        return output

    def evaluate(self) -> Output:
        return self.decide(self.model(self.whole, Dropout()))

    def final_metrics(self, output: Output) -> dict[str, float]:
        """Those that are too slow to measure in every epoch."""
        return {}

    def extras(self, output: Output) -> Mapping[str, Tensor]:
        return output.extras

    def latest_batch(self, epoch: int, batches_done: int) -> dict[str, np.ndarray]:
        """What there is to draw of it, after this much training."""
        return {}

    def measured(self, output: Output, *parts: str) -> dict[str, float]:
        return {f"{part}_{name}": value for part in parts for name, value in self.measure(output, part).items()}

    def reading(self, output: Output) -> Reading:
        """An epoch's measures. A task that can leaves what they need on the device, to be read later."""
        row = self.measured(output, "train", "validation")
        return Reading([], lambda: row)

    @abstractmethod
    def count_outputs(self) -> int: ...

    @abstractmethod
    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        """One epoch: a training loss for each optimiser step."""

    @abstractmethod
    def training_loss(self, output: Output) -> Tensor:
        """The loss on all training data, from the stack's output for the whole graph."""

    @abstractmethod
    def measure(self, output: Output, part: str) -> dict[str, float]:
        """Of what `decide` gave, the loss and scores on "train", "validation" or "test". NaN for an empty part."""

    @abstractmethod
    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        """Of what `decide` gave, the predictions and the embedding to show."""
