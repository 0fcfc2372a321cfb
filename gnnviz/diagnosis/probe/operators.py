"""The matrix that a layer really applied, taken from one call and verified against that call's output."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric import nn as pyg

from gnnviz.diagnosis.probe.probed_run import LayerOperator
from gnnviz.formats.objects import read_sparse_entries
from gnnviz.graphs.graph import Graph
from gnnviz.models.limit import Limit
from gnnviz.models.undefined import Undefined

_VERIFIED_COLUMNS, _TOLERANCE, _POWER_ITERATIONS = 8, 1e-4, 100
# These return a constant state unchanged, as a mean does.
_AVERAGING_AGGREGATIONS = (pyg.MeanAggregation, pyg.MaxAggregation, pyg.MinAggregation, pyg.SoftmaxAggregation)
_SOFTMAX_LAYERS = (pyg.GATConv, pyg.GATv2Conv, pyg.TransformerConv, pyg.AGNNConv, pyg.SuperGATConv)
SEVERAL_OPERATORS = Undefined("each relation or branch has its own matrix, so no one Laplacian fits this layer")
NO_OPERATOR = Undefined("this layer aggregates in a way of its own: pass operator= to gnnviz.probe")


def to_array(tensor: Tensor) -> np.ndarray:
    """Copy to the CPU, in float64 only if the tensor is."""
    dtype = torch.float64 if tensor.dtype == torch.float64 else torch.float32
    return tensor.detach().to_dense().to("cpu", dtype, copy=True).numpy()


def is_same_operator(first: LayerOperator | Undefined, second: LayerOperator | Undefined) -> bool:
    if isinstance(first, Undefined) or isinstance(second, Undefined):
        return getattr(first, "reason", None) == getattr(second, "reason", None)
    return first.aggregation == second.aggregation and _is_equal(first.adjacency, second.adjacency)


def _is_equal(first: sp.csr_array, second: sp.csr_array) -> bool:
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in ("indptr", "indices", "data"))


class OperatorReader:
    """Remembers the latest matrix, since consecutive layers usually apply the same one."""

    def __init__(self, node_count: int) -> None:
        self._shape = node_count, node_count
        self._latest: tuple[sp.csr_array, LayerOperator | Undefined] | None = None

    def read_product(self, matrix: Any) -> LayerOperator | Undefined:
        """Read the left operand of a product with the node states."""
        indices, values = read_sparse_entries(matrix[0] if matrix.dim() == 3 else matrix)
        return self._classify(sp.csr_array((values.astype(float), tuple(indices)), self._shape))

    def read_propagation(
        self, layer: pyg.MessagePassing, edges: Any, kwargs: dict[str, Any], state: Tensor | None, output: Any
    ) -> LayerOperator | Undefined:
        """Read one `propagate(edges, **kwargs)`, which turned `state` into `output`."""
        if isinstance(edges, Tensor) and edges.layout == torch.strided:
            sources, targets = edges.cpu().numpy()[:: 1 if layer.flow == "source_to_target" else -1]
            edge_values = [one for one in kwargs.values() if isinstance(one, Tensor) and one.shape[:1] == sources.shape]
            edge_values = [one for one in edge_values if one is not state]
            candidates = [to_array(one).ravel() for one in edge_values if one.numel() == len(sources)]
        else:  # a sparse adjacency is transposed
            (targets, sources), values = read_sparse_entries(edges)
            edge_values, candidates = [], [values] if values.ndim == 1 else []
        if max(sources.max(initial=0), targets.max(initial=0)) >= self._shape[0]:
            return NO_OPERATOR

        def build_matrix(weights: np.ndarray) -> sp.csr_array:
            return sp.csr_array((weights.astype(float), (targets, sources)), self._shape)

        counts = build_matrix(np.ones(len(sources)))
        averaging = LayerOperator("mean", sp.csr_array(counts.T))
        if isinstance(layer, _SOFTMAX_LAYERS):
            return averaging
        is_mean = isinstance(layer.aggr_module, pyg.MeanAggregation)
        row_scale = sp.diags_array(1 / np.maximum(counts.sum(axis=1), 1) if is_mean else np.ones(self._shape[0]))
        for weights in (*map(build_matrix, candidates), counts):
            if _gives_output(matrix := sp.csr_array(row_scale @ weights), state, output):
                return averaging if is_mean and _is_equal(weights, counts) else self._classify(matrix)
        if isinstance(layer.aggr_module, _AVERAGING_AGGREGATIONS) and not edge_values:
            return averaging
        return Undefined(
            f"{type(layer).__name__}'s messages are not weighted copies of the states, so no Laplacian is known for it"
        )

    def _classify(self, matrix: sp.csr_array) -> LayerOperator | Undefined:
        if not (self._latest and _is_equal(self._latest[0], matrix)):
            self._latest = matrix, classify_matrix(matrix)
        return self._latest[1]


def _gives_output(matrix: sp.csr_array, state: Tensor | None, output: Any) -> bool:
    if state is None or not isinstance(output, Tensor) or state.shape != output.shape:
        return False
    # Nodes lie along the last dimension but one, unless they lie along the first.
    axis = 0 if len(state) == matrix.shape[0] else -2
    given, expected = (to_array(one.movedim(axis, 0).flatten(1)[:, :_VERIFIED_COLUMNS]) for one in (state, output))
    with np.errstate(all="ignore"):
        errors, bounds = abs(matrix @ given - expected), abs(matrix) @ abs(given)
    tolerance = max(_TOLERANCE, 8 * torch.finfo(output.dtype).eps)
    return not (errors > tolerance * bounds + torch.finfo(output.dtype).tiny).any()


def classify_matrix(matrix: sp.csr_array) -> LayerOperator | Undefined:
    """Undo the normalisation of `matrix`, whose row i holds the weights with which node i aggregates."""
    if not np.isfinite(matrix.data).all():
        return Undefined("the layer's edge weights are not finite")
    off_diagonal = sp.csr_array(matrix - sp.diags_array(matrix.diagonal()))
    if off_diagonal.nnz and (off_diagonal.data <= 0).all():  # a Laplacian, as in ChebConv
        matrix = -off_diagonal
    matrix = matrix.copy()
    matrix.eliminate_zeros()
    if (matrix.data < 0).any():
        return Undefined("the layer's weights have both signs, so there is no one collapsed state")
    counts, diagonal = np.diff(matrix.indptr), matrix.diagonal()
    is_symmetric = abs(matrix - matrix.T).sum() <= _TOLERANCE * matrix.sum()

    def is_fixed_point(vector: np.ndarray) -> bool:
        return np.allclose((matrix @ vector)[counts > 0], vector[counts > 0], _TOLERANCE, _TOLERANCE * 1e-4)

    # D^-½ A D^-½ has the fixed point √d, which the entry counts or the self-loops usually reveal.
    root_degrees = [np.sqrt(np.maximum(counts, 1)), 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))]
    profile = next(filter(is_fixed_point, root_degrees), None)
    if profile is None and is_fixed_point(np.ones(len(counts))):
        return LayerOperator("mean", sp.csr_array((matrix.T != 0).astype(float)))
    if profile is None and is_symmetric and matrix.max() <= 1 and (matrix.data != 1).any():
        graph = replace(Graph.from_edges(len(counts), []), adjacency=matrix.copy(), directed=True)
        profile = next(filter(is_fixed_point, [Limit.of(graph, "sum").profile]), None)
    if profile is None:
        return LayerOperator("sum", sp.csr_array(matrix.T))
    for _ in range(_POWER_ITERATIONS):  # to the fixed point of the rounded weights
        profile = np.where(counts > 0, (profile + matrix @ profile) / 2, profile)
    return LayerOperator("symmetric", sp.csr_array((sp.diags_array(profile) @ matrix @ sp.diags_array(profile)).T))
