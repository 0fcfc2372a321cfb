"""The experiment of Brody et al. (2022) on the dictionaries: one layer with one head must find the right key."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.puzzles import WORDS
from gnnviz.models.trace import attention_edges
from gnnviz.training.data import split_for
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec


def lookup_spec(graph: Graph, model: str, seed: int = 0) -> Spec:
    """The same for both models. Jumping knowledge puts a linear classifier after the layer."""
    shape = {"layers": 1, "heads": 1, "hidden": 32, "jumping": "concat", "scaling": "none"}
    schedule = {"dropout": 0.0, "weight_decay": 0.0, "lr": 0.02, "epochs": 200, "patience": None}
    return make_spec(graph, model, seed=seed, **shape, **schedule)


def lookup_tables(run: Run) -> np.ndarray:
    """The attention in each validation dictionary, as queries × keys. What a query keeps for itself is left out."""
    assert run.snapshot
    sources, targets = attention_edges(run.graph).T
    weights = sp.csr_array((run.snapshot.attention[0][:, 0], (targets, sources)))
    queries = split_for(run.graph, run.spec).validation.reshape(-1, len(WORDS))
    return np.array([weights[own][:, own + len(WORDS)].toarray() for own in queries])
