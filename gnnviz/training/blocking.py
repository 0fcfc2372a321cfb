"""Training from Python, which returns when it is done."""

import warnings
from typing import Any

from gnnviz.graphs.graph import Graph
from gnnviz.training.engine import InProcess, default_engine, finish
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run


def train(graph: Graph, model: str = "gcn", **settings: Any) -> Run:
    """Train to the end, by the paper's recipe unless `settings` say otherwise.

    A run that will not fit in memory is refused, with the settings of a sampler under which it would. One that
    diverges, or runs out of memory after all, is returned with its history, status "failed" and a warning.

    >>> import gnnviz
    >>> len(train(gnnviz.load("karate"), "gcn", epochs=20).history)
    20
    """
    spec, engine = make_spec(graph, model, **settings), default_engine()
    if isinstance(engine, InProcess):
        from gnnviz.training.runtime import device_with_room  # which imports torch

        device_with_room(graph, spec)
    run = finish(Run(graph, spec), engine)
    if run.status == "failed":
        warnings.warn(run.message, RuntimeWarning, stacklevel=2)
    return run
