"""Runs side by side. Those that differ only in seed or fold are one experiment, with a mean and a deviation."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.splits import FOLDS
from gnnviz.training.engine import Engine, finish
from gnnviz.training.naming import describe
from gnnviz.training.run import Run
from gnnviz.training.settings import TRAINING_SETTINGS
from gnnviz.training.spec import Spec


def experiment_of(spec: Spec) -> Spec:
    return replace(spec, seed=0, fold=0)


def by_experiment(runs: Iterable[Run]) -> dict[tuple[Graph, Spec], list[Run]]:
    """In the order of first appearance. A spec counts once, since it always gives the same run."""
    groups: dict[tuple[Graph, Spec], dict[Spec, Run]] = {}
    for run in runs:
        group = groups.setdefault((run.graph, experiment_of(run.spec)), {})
        if run.spec not in group or group[run.spec].status != "finished":
            group[run.spec] = run
    return {key: list(group.values()) for key, group in groups.items()}


def counted(group: list[Run]) -> list[Run]:
    """Those whose scores are averaged. A run that was stopped by hand counts only while none has ended by itself."""
    scored = [run for run in group if run.metrics]
    return [run for run in scored if run.status != "stopped"] or scored


def summary(group: list[Run]) -> dict[str, float]:
    """Means over the runs, and for each score its sample deviation, which is NaN for one run."""
    runs = counted(group)
    scores = pd.DataFrame([run.metrics for run in runs])
    row: dict[str, float] = {"runs": len(runs), "failed": sum(run.status == "failed" for run in group)}
    for name in sorted((name for name in scores if not name.endswith("_loss")), key=_test_first):
        row |= {name: scores[name].mean(), f"{name}_std": scores[name].std()}
    costs = pd.DataFrame([(run.parameters, run.epoch, run.seconds) for run in runs or group], dtype=float).mean()
    return row | dict(zip(("parameters", "epochs", "seconds"), costs, strict=True))


def _test_first(name: str) -> tuple[bool, bool]:
    return not name.startswith("test"), not name.startswith("validation")


def compare(runs: Iterable[Run]) -> pd.DataFrame:
    """A row an experiment: each score's mean and deviation over its seeds or folds, its parameters and its time.

    >>> import gnnviz
    >>> karate = gnnviz.load("karate")
    >>> runs = [gnnviz.train(karate, model, seed=seed, epochs=5) for model in ("gcn", "mlp") for seed in range(3)]
    >>> compare(runs)["runs"].tolist()
    [3, 3]
    """
    listed = list(runs) if isinstance(runs, Iterable) else []
    if not listed or not all(isinstance(run, Run) for run in listed):
        raise InputError("Expected a list of runs from gnnviz.train().")
    rows = [
        {"experiment": describe(graph, spec), "graph": graph.title, "model": spec.model, "task": spec.task}
        | summary(group)
        for (graph, spec), group in by_experiment(listed).items()
    ]
    return pd.DataFrame(rows)


def curve(group: list[Run], column: str) -> pd.DataFrame:
    """Mean and deviation by epoch, for as long as every counted run lasted."""
    histories = [run.rows for run in counted(group) or group[:1]]
    length = min(map(len, histories))
    values = pd.DataFrame(np.array([[row.get(column, np.nan) for row in rows[:length]] for rows in histories], float))
    return pd.DataFrame({"epoch": np.arange(1, length + 1), "mean": values.mean(), "std": values.std().fillna(0)})


def is_folded(spec: Spec) -> bool:
    return TRAINING_SETTINGS["fold"].applies(spec)


def repeats_of(spec: Spec, seeds: int) -> list[Spec]:
    """Every fold of a folded experiment, and otherwise the first seeds."""
    if is_folded(spec):
        return [replace(spec, fold=fold) for fold in range(FOLDS)]
    return [replace(spec, seed=seed) for seed in range(seeds)]


class Repeats:
    """Further seeds and folds. Only what a comparison reads is kept of them, so hundreds fit in memory."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.wanted, self.runs = graph, list[Spec](), dict[Spec, Run]()
        self.current: Run | None = None

    @property
    def left(self) -> list[Spec]:
        return [spec for spec in self.wanted if spec not in self.runs]

    def carry_out(self, engine: Engine, between_slices: Callable[[], None] = lambda: None) -> None:
        while left := self.left:
            run = self.current = Run(self.graph, left[0])
            try:
                finish(run, engine, between_slices)
            except BaseException:
                self.current = None
                raise
            run.milestones = {}
            if run.checkpoint:  # its shapes still say how many parameters there were
                shapes = [np.broadcast_to(np.float32(0), array.shape) for array in run.checkpoint.arrays]
                run.checkpoint = run.checkpoint._replace(arrays=shapes)
            if run.snapshot:
                run.snapshot = run.snapshot._replace(embedding=np.zeros(0), attention=[], extras={})
            self.runs, self.current = self.runs | {run.spec: run}, None
