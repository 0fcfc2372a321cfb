"""What the stack expects of a layer."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gnnviz.models.design import Design
from gnnviz.models.dropout import Dropout
from gnnviz.models.sparse import Features, SparseMatrix


class Step(NamedTuple):
    """A layer's output. Attention has a row for each of the `attention_edges` and a column a head.

    `memory` is what else the next layer needs: an LSTM's cells, or the `Level` that a pooling leaves.
    """

    state: Tensor
    attention: Tensor | None = None
    memory: Any = None


class Ground(NamedTuple):
    """What a layer's weights depend on in the graph for which they are made.

    `relations` counts the inverses too. With one-hot identities for features, `senders` lists, ascending,
    relation × nodes + node for each node that sends along a relation. `largest_frequency` is λmax of L_sym.
    """

    relations: int = 1
    senders: np.ndarray | None = None
    largest_frequency: float = 2.0


ANY_GROUND = Ground()


class Place(NamedTuple):
    """Where a layer stands. It gives `design.width` columns, or as the `last` layer `units` raw scores."""

    design: Design
    depth: int
    inputs: int
    units: int
    last: bool
    ground: Ground = ANY_GROUND


class Context(NamedTuple):
    """`graph` is the layer's `operator`. `first` is the first hidden state, once there is one.

    `memory` is the previous step's. For a set, `pool` sums nodes into their graphs.
    """

    graph: SparseMatrix
    dropout: Dropout
    first: Tensor | None = None
    memory: Any = None
    pool: SparseMatrix | None = None


class Layer(Protocol):
    def __init__(self, place: Place) -> None: ...

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        """Row i holds what node i gathers from. All that depends on the graph alone is done here, once.

        A relational layer is given `relations.typed_adjacency`.
        """

    def step(self, x: Features, context: Context) -> Step: ...
