"""Lee et al. (2019): a GCN layer, then a second GCN scores the nodes, and each graph keeps its best, gated by tanh."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.nn import GCNConv, SAGPooling

from gnnviz.models.gat import GATLayer
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.readout import Level, read_out
from gnnviz.models.sparse import Features, SparseMatrix, by_rows, rows_of


class Survivors(NamedTuple):
    """`kept` has, for each pooling so far, the original nodes that it left. `sizes` counts them by graph."""

    edges: sp.csr_array
    sizes: np.ndarray
    kept: tuple[np.ndarray, ...]


class SAGPoolLayer(SAGPooling):
    operator = staticmethod(GATLayer.operator)

    def __init__(self, place: Place) -> None:
        super().__init__(place.units, place.design.pool_ratio, GCNConv)
        self.conv, self.readout = GCNConv(place.inputs, place.units), place.design.readout
        # PyG multiplies the scores by the sign of a weight that has no gradient, and which decay would flip.
        del self.select.weight
        self.select.register_buffer("weight", torch.ones(1, 1))

    def step(self, x: Features, context: Context) -> Step:
        whole, nodes = context.graph, context.graph.pattern.shape[0]
        assert context.pool
        if context.memory:
            edges, sizes, kept = context.memory.coarser
            graph = _normalised(whole, edges)
        else:
            edges, sizes, kept = whole.pattern.matrix, np.diff(context.pool.pattern.matrix.indptr), ()
            graph = whole.derived(_normalised)
        h = (graph @ (x @ self.conv.lin.weight.T)).add_(self.conv.bias).relu_()
        score = (graph @ (h @ self.gnn.lin.weight.T) + self.gnn.bias).tanh()
        chosen, sizes = _best(score.detach().cpu().numpy()[:, 0], sizes, self.ratio)
        rows = whole.indices(np.flatnonzero(chosen))
        h = h.index_select(0, rows) * score.index_select(0, rows)
        kept = (*kept, kept[-1][chosen] if kept else np.flatnonzero(chosen))
        level = Level(
            read_out(whole.like(by_rows(sizes, np.arange(len(h)), len(h))), h, self.readout),
            Survivors(_among(edges, chosen), sizes, kept),
            lambda: h.new_zeros(nodes, h.shape[1]).index_copy(0, whole.indices(kept[-1]), h),
            {"kept": lambda: torch.tensor(np.bincount(np.concatenate(kept), minlength=nodes))},
        )
        return Step(h, memory=level)


def _normalised(whole: SparseMatrix, edges: sp.csr_array | None = None) -> SparseMatrix:
    """GCN's P, from edges that have their self-loops already."""
    edges = whole.pattern.matrix if edges is None else edges
    degree = np.diff(edges.indptr)
    values = np.repeat(degree**-0.5, degree) * (degree**-0.5)[edges.indices]
    return whole.like(sp.csr_array((values, edges.indices, edges.indptr), edges.shape))


def _best(score: np.ndarray, sizes: np.ndarray, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """Which nodes stay, and how many in each graph. Of equal scores the earlier node wins."""
    owner, quota = np.repeat(np.arange(len(sizes)), sizes), np.ceil(ratio * sizes - 1e-9).astype(int)
    order = np.argsort(4.0 * owner - np.nan_to_num(score), kind="stable")  # scores lie within ±1
    chosen = np.zeros(len(score), bool)
    chosen[order] = np.arange(len(score)) < (np.cumsum(sizes) - sizes + quota)[owner]
    return chosen, quota


def _among(edges: sp.csr_array, chosen: np.ndarray) -> sp.csr_array:
    rows, place = rows_of(edges), np.cumsum(chosen) - 1
    stays = chosen[rows] & chosen[edges.indices]
    return by_rows(np.bincount(place[rows[stays]]), place[edges.indices[stays]], place[-1] + 1)
