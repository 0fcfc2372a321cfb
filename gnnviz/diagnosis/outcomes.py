"""What a run says of each item, beside the truth: confusion matrices, and where two runs disagree."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split
from gnnviz.training.data import labels_for, links_for, split_for
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec

ITEMS = {"node": "node", "link": "pair", "edge": "edge", "graph": "graph"}
MOST_CLASSES = 2000
_LINK_CLASSES = ("No link", "Link")


class Truth(NamedTuple):
    """`values` index `classes`, or are numbers if there are none. `pairs` are the ends of items that have two."""

    values: np.ndarray
    classes: tuple[str, ...]
    split: Split
    pairs: np.ndarray | None = None

    def decide(self, predictions: np.ndarray) -> np.ndarray:
        """A snapshot's predictions in the form of `values`. A pair is called a link above a probability of a half."""
        if not self.classes:
            return predictions
        return predictions.argmax(axis=1) if predictions.ndim == 2 else (predictions > 0.5).astype(int)

    @property
    def labels(self) -> Labels:
        return Labels(self.values, self.classes)


def truth_for(graph: Graph, spec: Spec) -> Truth:
    if spec.task == "link":
        links = links_for(graph, spec)
        return Truth(links.is_link.astype(int), _LINK_CLASSES, links.parts, links.pairs)
    if spec.task == "generate":
        raise InputError("A generator makes no predictions to hold against a truth.")
    if labels := labels_for(graph, spec):
        pairs = edge_split(graph, spec.fold, spec.seed).pairs if spec.task == "edge" else None
        return Truth(*labels, split_for(graph, spec), pairs)
    assert graph.members and graph.members.targets is not None  # the spec has checked
    return Truth(graph.members.targets, (), split_for(graph, spec))


def outcome(run: Run) -> tuple[Truth, np.ndarray]:
    """The truth, and the run's answer for each item."""
    if not isinstance(run, Run):
        raise InputError(f"Expected a run from gnnviz.train(), not {type(run).__name__}.")
    if not run.ended or run.snapshot is None:
        raise InputError("This run has no final predictions. Finish or stop it first.")
    truth = truth_for(run.graph, run.spec)
    return truth, truth.decide(run.snapshot.predictions)


def count_confusions(truth: Truth, answers: np.ndarray, items: np.ndarray) -> np.ndarray:
    count = len(truth.classes)
    if count > MOST_CLASSES:
        raise InputError(f"A confusion matrix can have up to {MOST_CLASSES:,} classes, and there are {count:,}.")
    return np.bincount(truth.values[items] * count + answers[items], minlength=count**2).reshape(count, count)


def confusion(runs: Run | Iterable[Run]) -> pd.DataFrame:
    """Counts of test items, with a row for each true class and a column for each predicted one. Runs are summed.

    >>> import gnnviz
    >>> confusion(gnnviz.train(gnnviz.load("karate"), epochs=5)).shape
    (2, 2)
    """
    outcomes = [outcome(run) for run in (runs if isinstance(runs, Iterable) else [runs])]
    kinds = {truth.classes for truth, _ in outcomes}
    if len(kinds) != 1 or not (classes := kinds.pop()):
        raise InputError("A confusion matrix needs runs that predict the same classes.")
    counts = sum(count_confusions(truth, answers, truth.split.test) for truth, answers in outcomes)
    return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))


def disagreements(first: Run, second: Run) -> pd.DataFrame:
    """The items that two runs put in different classes, indexed by their place. Links are the held-out pairs."""
    (truth, one), (other_truth, other) = outcome(first), outcome(second)
    graph, task = first.graph, first.spec.task
    if (graph, task) != (second.graph, second.spec.task) or not truth.classes:
        raise InputError("Two runs can disagree only about the same classes on the same graph.")
    if not np.array_equal(truth.pairs, other_truth.pairs):
        raise InputError("These runs scored different pairs. Give them the same seed.")
    differs = one != other
    if task == "link":
        differs[truth.split.train] = False
    items, words = np.flatnonzero(differs), np.array([*truth.classes, ""], dtype=object)
    if truth.pairs is not None:
        names = [" – ".join(graph.names[end] for end in ends) for ends in truth.pairs[items]]
    else:
        names = [f"Graph {item}" if graph.members else graph.names[item] for item in items]
    columns = {"first": words[one[items]], "second": words[other[items]], "true": words[truth.values[items]]}
    return pd.DataFrame({ITEMS[task]: names} | columns, index=items)


def who_is_right(truth: Truth, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each item: 0 if they agree, 1 or 2 if only that one is right, 3 if neither is, and 4 if nobody knows."""
    cases = [one == other, truth.values == UNLABELLED, one == truth.values, other == truth.values]
    return np.select(cases, [0, 4, 1, 2], 3)
