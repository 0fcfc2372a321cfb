"""Predicting a node that a run has never seen, with no more training."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import ArrayLike

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.engine import Engine, InProcess
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec


def why_no_newcomer(spec: Spec) -> str | None:
    if spec.task != "node" or not spec.learns:
        return "A new node can be predicted only by a model that has learnt to classify nodes."
    if spec.model == "spectral":
        return "A spectral CNN's weights belong to this graph's eigenvectors, and a new node would change them."
    if spec.entry.relational:
        return f"{spec.entry.title} would need to know the relation of each new edge."
    return None


def with_newcomer(graph: Graph, neighbours: np.ndarray, features: ArrayLike | None = None) -> Graph:
    """The last node is new, joined both ways to `neighbours`. Its features are by default the mean of theirs."""
    joins = sp.csr_array(np.isin(np.arange(graph.num_nodes), neighbours)[None].astype(float))
    adjacency = sp.block_array([[graph.adjacency, joins.T], [joins, None]], format="csr")
    grown = Graph(adjacency, (*graph.names, "New node"), graph.directed)
    if graph.features is None:
        if features is not None:
            raise InputError("This graph has no features of its own, so a new node takes none.")
        return grown
    width = graph.features.shape[1]
    try:
        row = (
            joins @ graph.features / max(joins.nnz, 1)
            if features is None
            else np.array(features, float).reshape(1, width)
        )
    except TypeError, ValueError:
        raise InputError(f"features must be {width:,} numbers, as the graph's own nodes have.") from None
    return replace(grown, features=sp.vstack([graph.features, sp.csr_array(row)], format="csr"))


def predict(
    run: Run, neighbours: Iterable[object], features: ArrayLike | None = None, *, engine: Engine | None = None
) -> pd.Series:
    """The probability of each class for a new node that is joined to the nodes with these names.

    >>> import gnnviz
    >>> run = gnnviz.train(gnnviz.load("karate"), "gcn")
    >>> predict(run, ["0", "1", "2"]).idxmax()
    'Mr. Hi'
    """
    if not isinstance(run, Run):
        raise InputError(f"Expected a run from gnnviz.train(), not {type(run).__name__}.")
    if reason := why_no_newcomer(run.spec):
        raise InputError(reason)
    graph, names = run.graph, [neighbours] if isinstance(neighbours, str | int) else list(neighbours)
    places = {name: place for place, name in enumerate(graph.names)}
    if strangers := [name for name in names if str(name) not in places]:
        raise InputError(f"The graph has no node called {strangers[0]!r}.")
    grown = with_newcomer(graph, np.array([places[str(name)] for name in names], int), features)
    asked = "answer", "gnnviz.training.questions.newcomer:last_node", grown
    assert graph.labels  # the run has checked
    return pd.Series((engine or InProcess()).inspect(graph, run.spec, run.weights_at(), *asked), graph.labels.classes)
