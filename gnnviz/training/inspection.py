"""Questions about a network with given weights. They are answered on the CPU and in double precision, where states
that underflow in training still have their values."""

from functools import partial
from itertools import islice
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.models.gradients import influence, length
from gnnviz.models.layer import Step
from gnnviz.models.sparse import SparseMatrix
from gnnviz.models.undefined import Undefined
from gnnviz.training.data import split_for
from gnnviz.training.network import Network, seeded
from gnnviz.training.spec import Spec
from gnnviz.training.tasks import Task, task_type
from gnnviz.training.weights import FlatWeights

CHUNK_NUMBERS = 4_000_000
# A backward pass holds every state at once.
MOST_HELD_NUMBERS = 50_000_000


class Inspection:
    """`weights` None is the untrained network, which needs no labels."""

    def __init__(self, graph: Graph, spec: Spec, weights: np.ndarray | None) -> None:
        try:
            split_for(graph, spec)
            kind: type[Network] = task_type(spec)
        except InputError:
            kind = Network
        with seeded(spec.seed):
            self.network = kind(graph, spec, torch.device("cpu"), np.float64)
        self.model, self.batch = self.network.model, self.network.whole
        if weights is not None:
            FlatWeights(self.model, {}).vector.copy_(torch.tensor(weights))
        self.model.zero_grad()
        self.model.double().eval().requires_grad_(False)
        self._too_large = graph.num_nodes * spec.hidden * spec.heads * spec.layers > MOST_HELD_NUMBERS

    def answer(self, question: str, *details: Any) -> Any:
        """`question` is "module:function", named so that the asker needs no torch. It gets this and the details.

        Inspections are shared between questions, so it must leave the model as it found it.
        """
        return resolve_name(question)(self, *details)

    def states(self, start: int) -> list[np.ndarray]:
        """A few states, from that of layer `start` + 1. The first chunk is small, so that it is there at once."""
        chunk: list[np.ndarray] = []
        for step in islice(self.model.trace(self.batch, Dropout()), start, None):
            chunk.append(step.state.numpy())
            if len(chunk) * step.state.numel() >= CHUNK_NUMBERS or (not start and len(chunk) == 2):
                break
        return chunk

    def named_weights(self) -> dict[str, np.ndarray]:
        """The state dictionary, which stock PyG layers in the same places can load."""
        named = self.model.state_dict().items()
        return {name: (one.float() if one.is_floating_point() else one).contiguous().numpy() for name, one in named}

    def gains(self) -> np.ndarray:
        layers = self.model.layers
        return np.array([(torch.linalg.matrix_norm(one.lin.weight, 2), one.bias.norm()) for one in layers])

    def compute_dead_shares(self) -> list[float]:
        """Return for each hidden layer the share of its units that are 0 for every node."""
        steps = islice(self.model.trace(self.batch, Dropout()), len(self.model.layers) - (not self.model.classifier))
        return [float((step.state == 0).all(dim=0).double().mean()) for step in steps]

    def gradient_norms(self) -> list[float] | Undefined:
        if not isinstance(self.network, Task):
            return Undefined("without labels there is no loss")
        if self._too_large:
            return Undefined(f"all states together hold over {MOST_HELD_NUMBERS:,} numbers")
        norms = [0.0] * (len(self.model.layers) + 1)

        def note(layer: int, gradient: Tensor) -> None:
            norms[layer] = length(gradient)

        features, steps = self._traced_from_input()
        for layer, state in enumerate([features, *(step.state for step in steps)]):
            state.register_hook(partial(note, layer))
        self.network.training_loss(self.model.read(iter(steps), self.batch, Dropout())).backward()
        return norms

    def influence(self, targets: np.ndarray) -> np.ndarray | Undefined:
        if self._too_large:
            return Undefined(f"all states together hold over {MOST_HELD_NUMBERS:,} numbers")
        features, steps = self._traced_from_input()
        return influence(self.model.read(iter(steps), self.batch, Dropout()).scores, features, targets)

    def _traced_from_input(self) -> tuple[Tensor, list[Step]]:
        x = self.batch.x
        features = (x.to_dense() if isinstance(x, SparseMatrix) else x.detach()).requires_grad_()
        return features, list(self.model.trace(self.batch._replace(x=features), Dropout()))
