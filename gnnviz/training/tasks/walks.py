"""GraphSAGE's unsupervised loss (Hamilton et al., 2017): nodes that meet on short walks get similar embeddings."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gnnviz.graphs.walks import random_walks
from gnnviz.models.dropout import Dropout
from gnnviz.training.tasks.label_free import LabelFree
from gnnviz.training.tasks.links import pair_logits, pair_loss
from gnnviz.training.tasks.nodes import NodeTask

STEPS = 3
DISTORTION = 0.75  # of the degrees by which strangers are drawn, as in word2vec


class WalkTask(LabelFree, NodeTask):
    def label_free_losses(self, dropout: Dropout, generator: torch.Generator) -> Iterator[Tensor]:
        nodes, adjacency, seed = (self.visible, self.taught.adjacency, self.draw_seed(generator))
        met = np.searchsorted(nodes, random_walks(adjacency, nodes, STEPS, seed)[:, 1:]).ravel()
        chance = np.maximum(np.diff(adjacency.indptr)[nodes], 1) ** DISTORTION
        strangers = np.random.default_rng(seed + 1).choice(len(nodes), len(met), p=chance / chance.sum())
        starts = np.repeat(np.arange(len(nodes)), STEPS)
        pairs = self.tensor(np.column_stack([np.r_[starts, starts], np.r_[met, strangers]]))
        z = self.model(self.training_batch(generator), dropout).scores
        yield pair_loss(pair_logits(z, pairs), len(met))
