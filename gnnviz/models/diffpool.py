"""Ying et al. (2018): Z = GNN(A, X) and S = softmax GNN(A, X) give a smaller graph, X' = Sᵀ Z and A' = Sᵀ A S."""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseSAGEConv

from gnnviz.models.ggnn import GGNNLayer
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.readout import Level, read_out
from gnnviz.models.sparse import Features, Pattern, SparseMatrix, by_rows
from gnnviz.models.spatial import transforms

# At the paper's weight of 1, all nodes soon crowd into one or two clusters.
ENTROPY_WEIGHT = 0.1


class Clusters(NamedTuple):
    """Dense, with a first axis over the graphs. `assignments` has each pooling's S, the first with a row a node."""

    x: Tensor
    adjacency: Tensor
    assignments: tuple[Tensor, ...]


class DiffPoolLayer(nn.Module):
    """Two GraphSAGE layers embed and two more assign. The last layer only embeds.

    The first works on the sparse graphs as they are, where PyG's `dense_diff_pool` pads each to the largest.
    """

    operator = staticmethod(GGNNLayer.operator)

    def __init__(self, place: Place) -> None:
        super().__init__()
        design, units = place.design, place.units
        self.readout = design.readout
        self.embed = nn.ModuleList([DenseSAGEConv(place.inputs, units), DenseSAGEConv(units, units)])
        self.assign = nn.ModuleList()
        if place.depth < design.layers - 1:
            clusters = math.ceil(design.clusters * design.pool_ratio**place.depth)
            self.assign.extend([DenseSAGEConv(place.inputs, units), DenseSAGEConv(units, clusters)])

    def step(self, x: Features, context: Context) -> Step:
        pool, before = context.pool, context.memory
        assert pool
        if before:
            x, graph, assignments = before.coarser
            degree = graph.sum(dim=2, keepdim=True).clamp(min=1)
        else:
            graph, assignments, degree = (
                context.graph,
                (),
                context.graph.pattern.row_starts.diff().clamp(min=1)[:, None],
            )
        degree = degree.to(pool.values.dtype)
        z = _block(self.embed, x, graph, degree).relu_()
        summary = read_out(pool.derived(_even, z.shape[1]) if before else pool, z.flatten(0, -2), self.readout)
        level = Level(summary, None, lambda: _by_node(pool, assignments, z), before.extras if before else {})
        if self.assign:
            s = _block(self.assign, x, graph, degree).softmax(dim=-1)
            coarser, penalty = _coarsen(z, s, graph, pool)
            extras = level.extras or {"clusters": lambda: s.argmax(dim=1)}
            level = level._replace(coarser=Clusters(*coarser, (*assignments, s)), penalty=penalty, extras=extras)
        return Step(z, memory=level)


def _block(convs: Any, x: Any, graph: Any, degree: Tensor) -> Tensor:
    for place, conv in enumerate(convs):
        sent, own = transforms(x.relu_() if place else x, conv.lin_rel.weight, conv.lin_root.weight)
        x = own.addcdiv(graph @ sent, degree).add_(conv.lin_root.bias)
    return x


def _coarsen(z: Tensor, s: Tensor, graph: Any, pool: SparseMatrix) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """X' and A', and the two auxiliary losses: ‖A − S Sᵀ‖ and the entropy of S's rows."""
    clusters, joined = s.shape[-1], torch.cat([z, graph @ s, s], dim=-1)
    if isinstance(graph, SparseMatrix):
        pattern, order = pool.derived(_by_cluster, clusters)
        pooled = (SparseMatrix(pattern, s.flatten().index_select(0, order)) @ joined).view(
            -1, clusters, joined.shape[1]
        )
        size = pool.pattern.row_starts.diff()
        squares = graph.pattern.row_starts[pool.pattern.row_starts].diff()
    else:
        pooled, squares = s.mT @ joined, graph.square().sum(dim=(1, 2))
        size = squares.detach().sqrt().clamp(min=s.shape[1])  # a pooled edge stands for many
    x, adjacency, overlap = pooled.split([z.shape[-1], clusters, clusters], dim=2)
    # The norm is expanded, so that no node × node matrix is formed.
    miss = squares - 2 * adjacency.diagonal(dim1=1, dim2=2).sum(dim=1) + overlap.square().sum(dim=(1, 2))
    entropy = -(s * (s + 1e-15).log()).sum() / (s.numel() // clusters)
    return (x, adjacency), (miss.clamp(min=1e-12).sqrt() / size).mean() + ENTROPY_WEIGHT * entropy


def _by_cluster(pool: SparseMatrix, clusters: int) -> tuple[Pattern, Tensor]:
    """A row for each cluster of each graph, over that graph's nodes, and where in S its values lie."""
    rows = pool.pattern.matrix[np.repeat(np.arange(pool.pattern.shape[0]), clusters)]
    cluster = np.repeat(np.arange(rows.shape[0]) % clusters, np.diff(rows.indptr))
    return Pattern(rows, pool.values.device), pool.indices(rows.indices * clusters + cluster)


def _even(pool: SparseMatrix, size: int) -> SparseMatrix:
    graphs = pool.pattern.shape[0]
    return pool.like(by_rows(np.full(graphs, size), np.arange(graphs * size), graphs * size))


def _by_node(pool: SparseMatrix, assignments: tuple[Tensor, ...], z: Tensor) -> Tensor:
    """Each node takes the mix of its clusters' states."""
    if not assignments:
        return z
    z, owner = reduce(lambda state, s: s @ state, assignments[:0:-1], z), pool.pattern.rows
    return torch.stack([share[:, None] * z[owner, cluster] for cluster, share in enumerate(assignments[0].T)]).sum(
        dim=0
    )
