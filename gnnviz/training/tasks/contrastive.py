"""Contrastive learning: two damaged views of a node (GRACE) or of a graph (GraphCL) must pick each other out."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.rewiring import among
from gnnviz.models.dropout import Dropout
from gnnviz.models.sparse import SparseMatrix
from gnnviz.models.stack import Batch, Output
from gnnviz.training.spec import Spec
from gnnviz.training.tasks.graphs import GraphClasses
from gnnviz.training.tasks.label_free import LabelFree
from gnnviz.training.tasks.nodes import NodeTask

# Each view's share of edges and of feature columns to drop (Zhu et al., 2020, for Cora).
NODE_VIEWS = (0.2, 0.3), (0.4, 0.4)
DROPPED_NODES = 0.2  # of each view of a graph (You et al., 2020)
MOST_CONTRASTED = 3000  # nodes a step, since the loss is quadratic in them
TILE = 384


class _InfoNCE(torch.autograd.Function):
    """By hand, so that each pair is computed once, in tiles that fit the cache, where autograd would keep squares."""

    @staticmethod
    def forward(ctx: Any, views: Tensor, temperature: float) -> Tensor:
        partners = views.roll(len(views) // 2, dims=0)
        totals, pulls, tiles = views.new_zeros(len(views), 1), torch.zeros_like(views), []
        blocks = [slice(start, start + TILE) for start in range(0, len(views), TILE)]
        for a, b in combinations_with_replacement(blocks, 2):
            likeness = (views[a] @ (views[b].T / temperature)).exp_()
            tiles.append((a, b, likeness.triu_(1) if a == b else likeness))
            totals[a, 0] += likeness.sum(dim=1)
            totals[b, 0] += likeness.sum(dim=0)
        for a, b, likeness in tiles:
            likeness *= 1 / totals[a] + 1 / totals[b].T
            pulls[a].addmm_(likeness, views[b])
            pulls[b].addmm_(likeness.T, views[a])
        ctx.gradient = (pulls - 2 * partners) / (temperature * len(views))
        return totals.log().mean() - (views * partners).sum() / (temperature * len(views))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None]:
        return outer[0] * ctx.gradient, None


def contrastive_loss(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The cross-entropy of finding, by cosine, each row's other view among all other rows of both views."""
    return _InfoNCE.apply(normalize(torch.cat([first, second])), temperature)


class Contrast(LabelFree):
    """The loss is taken after a projection, which is no part of the embedding."""

    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        super().__init__(graph, spec, device, dtype)
        width = self.count_outputs() if spec.embeds else self.model.embedding_size
        self._projection = nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, width))
        self.model.add_module("projection", self._projection.to(device))

    def contrast(self, views: list[Batch], dropout: Dropout, rows: Tensor | slice = slice(None)) -> Tensor:
        first, second = (self._projection(self.embedding(self.model(view, dropout))[rows]) for view in views)
        return contrastive_loss(first, second, self.spec.temperature)


class NodeContrast(Contrast, NodeTask):
    def embedding(self, output: Output) -> Tensor:
        """GRACE's encoder ends in its activation."""
        activation = self.model.activation if self.spec.embeds else None
        return activation(output.scores) if activation else super().embedding(output)

    def label_free_losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        views = [self._view(*shares, generator) for shares in NODE_VIEWS]
        rows = torch.randperm(views[0].graph.pattern.shape[0], generator=generator, device=self.device)
        yield self.contrast(views, dropout, rows[:MOST_CONTRASTED])

    def _view(self, edges: float, columns: float, generator: torch.Generator) -> Batch:
        batch = self.training_batch(generator, 1 - edges)
        kept, x = torch.rand(self.features.shape[1], generator=generator, device=self.device) >= columns, batch.x
        if isinstance(x, SparseMatrix):
            return batch._replace(x=SparseMatrix(x.pattern, x.values * kept.index_select(0, x.pattern.columns)))
        return batch._replace(x=x * kept)


class GraphContrast(Contrast, GraphClasses):
    def label_free_losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        rng = np.random.default_rng(self.draw_seed(generator))
        stays = rng.random((2, self.graph.num_nodes)) >= DROPPED_NODES
        operators = [self.operator_of(among(self.seen, np.flatnonzero(view)).adjacency) for view in stays]
        for chosen in self.batches(self.visible, generator):
            nodes = self.members.nodes_of(chosen)[0]
            views = [self.members_batch(chosen, operator) for operator in operators]
            yield self.contrast(list(map(self._without, views, stays[:, nodes], strict=True)), dropout)

    def _without(self, batch: Batch, stays: np.ndarray) -> Batch:
        """Dropped nodes have lost their edges already. Here they lose their features."""
        kept, x = self.tensor(stays), batch.x
        if isinstance(x, SparseMatrix):
            return batch._replace(x=SparseMatrix(x.pattern, x.values * kept[x.pattern.rows]))
        return batch._replace(x=x * kept[:, None])
