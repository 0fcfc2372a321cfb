"""Link prediction: a pair's score is the dot product of its two embeddings."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.splits import NonLinks, near_misses
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output
from gnnviz.training.data import links_for
from gnnviz.training.ranking import ranking_scores
from gnnviz.training.spec import Spec
from gnnviz.training.tasks.task import Task

LARGEST_LOG_SPREAD = 10


class LinkTask(Task):
    def __init__(self, graph: Graph, spec: Spec, device: torch.device, dtype: type = np.float32) -> None:
        super().__init__(graph, spec, device, dtype)
        self._links = links = links_for(graph, spec)
        self.pairs = self.tensor(links.pairs)
        self._non_links = NonLinks(graph.num_nodes, links.avoided, links.present)
        train, nodes = links.pairs[self.split.train], self._non_links.nodes
        # GAE reconstructs A + I: each link in both directions, and each node with itself.
        self._targets = np.vstack([train, train, np.column_stack([nodes, nodes])])
        # Each part lists its links, then its non-links.
        self.parts = {
            name: (self.tensor(links.pairs[rows]), len(rows) // 2) for name, rows in self.split._asdict().items()
        }
        self.parts["train"] = self.tensor(np.vstack([train, self._random_non_links(len(train), spec.seed)])), len(train)

    def count_outputs(self) -> int:
        return self.spec.embedding_size

    def _random_non_links(self, count: int, seed: int) -> np.ndarray:
        available = self._non_links.count
        ranks = np.random.default_rng(seed).integers(available or 1, size=count if available else 0)
        return self._non_links.pairs(np.sort(ranks))

    def non_links(self, seed: int) -> np.ndarray:
        """An epoch's."""
        count = self.spec.negative_ratio * len(self._targets)
        if self.spec.negatives == "random":
            return self._random_non_links(count, seed)
        hard = near_misses(self._links.visible, self._links.avoided, count, seed + 1)[: count // 2]
        return np.vstack([hard, self._random_non_links(count - len(hard), seed)])

    def sample(self, scores: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor | float]:
        """The embedding to train on, and what it adds to the loss."""
        return scores, 0.0

    def losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        pairs = self.tensor(np.vstack([self._targets, self.non_links(self.draw_seed(generator))]))
        z, penalty = self.sample(self.model(self.training_batch(generator), dropout).scores, generator)
        yield pair_loss(pair_logits(z, pairs), len(self._targets)) + penalty

    def training_loss(self, output: Output) -> Tensor:
        pairs, links = self.parts["train"]
        return pair_loss(pair_logits(self.decide(output).scores, pairs), links)

    def measure(self, output: Output, part: str) -> dict[str, float]:
        pairs, links = self.parts[part]
        if not links:
            return dict.fromkeys(("loss", "auc", "ap"), math.nan)
        logits = pair_logits(output.scores, pairs).cpu()
        return {"loss": float(pair_loss(logits, links)), **ranking_scores(*np.split(logits.numpy(), [links]))}

    def read(self, output: Output) -> tuple[Tensor, Tensor]:
        return pair_logits(output.scores, self.pairs).sigmoid(), output.scores


class VariationalLinkTask(LinkTask):
    """Kipf and Welling (2016). The last layer gives each node a mean and then the logarithm of a spread."""

    def count_outputs(self) -> int:
        return 2 * self.spec.embedding_size

    def sample(self, scores: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor | float]:
        mean, log_spread = scores.chunk(2, dim=1)
        log_spread = log_spread.clamp(max=LARGEST_LOG_SPREAD)
        spread, nodes = log_spread.exp(), len(mean)
        noise = torch.randn(mean.shape, generator=generator, device=self.device, dtype=mean.dtype)
        divergence = 0.5 * (mean.square() + spread.square() - 1 - 2 * log_spread).sum() / nodes
        return mean + noise * spread, divergence / nodes

    def decide(self, output: Output) -> Output:
        return output._replace(scores=output.scores[:, : self.spec.embedding_size].contiguous())


def pair_logits(z: Tensor, pairs: Tensor) -> Tensor:
    return (z.index_select(0, pairs[:, 0]) * z.index_select(0, pairs[:, 1])).sum(dim=1)


def pair_loss(logits: Tensor, links: int) -> Tensor:
    """Cross-entropy of the first `links` being links and the rest not. Each side weighs half, whatever its size."""
    joined, apart = logits.split([links, len(logits) - links])
    return (softplus(-joined).mean() + softplus(apart).sum() / max(len(apart), 1)) / 2
