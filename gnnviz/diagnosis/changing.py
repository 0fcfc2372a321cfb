"""As edges arrive: keep the embeddings, update those that are affected, or train again?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gnnviz.errors import InputError, require_number, require_whole
from gnnviz.graphs.forecasts import forecast_pairs
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.graphs.timeline import timeline, until
from gnnviz.models.locality import why_not_local
from gnnviz.training.data import split_for
from gnnviz.training.engine import Engine, default_engine, finish
from gnnviz.training.ranking import ranking_scores
from gnnviz.training.recipes import from_recipe
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec

QUESTION = "gnnviz.training.questions.arrivals:follow"
WAYS = {"stale": "Not updated", "updated": "Updated", "retrained": "Retrained"}
MODEL, PAST, PERIODS, STEPS = "sage", 0.6, 6, 180
PAST_LIMITS, MOST_PERIODS, MOST_STEPS = (0.1, 0.9), 50, 10_000


def updatable_spec(graph: Graph, model: str, **settings: Any) -> Spec:
    if fixed := settings.keys() & {"task", "split"}:
        raise InputError(f"This comparison predicts links and splits them by time. Leave {min(fixed)} out.")
    spec = from_recipe(graph, model, task="link", split="time", **settings)
    if spec.hops != 1:
        raise InputError("Updates follow the graph's own edges, which other hops would replace. Leave hops out.")
    if reason := why_not_local(spec):
        raise InputError(reason)
    return spec


class OverTime:
    """The comparison, which fills in as it is carried out.

    `moments` start with the end of the past, and each later one ends an update. Period i runs from moment
    `starts[i]` to moment `starts[i + 1]`. `embedding` is the updated one after the latest period.
    """

    def __init__(self, graph: Graph, spec: Spec, past: float, periods: int, steps: int) -> None:
        require_number("past", past, *PAST_LIMITS)
        require_whole("periods", periods, 2, MOST_PERIODS)
        require_whole("steps", steps, periods, MOST_STEPS)
        self.graph, self.spec, line = graph, spec, timeline(graph)
        self.moments = np.unique([line.cut(share) for share in np.linspace(past, 1, steps + 1)])
        if len(self.moments) < 3:
            raise InputError("The later links come at fewer than two different times, so there is nothing to follow.")
        self.moments[-1] = line.times[-1]
        self.starts = np.unique(np.linspace(0, len(self.moments) - 1, periods + 1).round().astype(int))
        self.links = np.searchsorted(line.met, self.moments, "right")
        self._past = until(graph, self.moments[0])
        split_for(self._past, spec)
        self.first: Run | None = None
        self.embedding = np.zeros((graph.num_nodes, 0))
        self.done: list[dict[str, float]] = []
        self._updates: list[tuple[np.ndarray, int, float]] = []

    def carry_out(self, engine: Engine, checkpoint: Callable[..., None] = lambda step=None: None) -> None:
        """`checkpoint` may raise, and a later call goes on from the last whole period."""
        if not self.first:
            checkpoint("Choosing how long to train, within the past")
            chosen = _trained(self._past, self.spec, engine, checkpoint).snapshot
            assert chosen
            checkpoint("Training on the past")
            spec = replace(self.spec, split="none", epochs=max(1, chosen.epoch), patience=None, keep="last")
            self.first = _trained(self._past, spec, engine, checkpoint)
        for period in range(len(self.done), len(self.starts) - 1):
            checkpoint(f"Period {period + 1} of {len(self.starts) - 1}: retraining, and updating")
            self._follow(period, self.first, engine, checkpoint)

    def _follow(self, period: int, first: Run, engine: Engine, checkpoint: Callable[[], None]) -> None:
        moments = self.moments[self.starts[period] : self.starts[period + 1] + 1]
        again = _trained(until(self.graph, moments[0]), first.spec, engine, checkpoint) if period else first
        assert first.snapshot and again.snapshot
        stale = first.snapshot.embedding
        embeddings = stale, self.embedding if period else stale, again.snapshot.embedding
        pairs = forecast_pairs(self.graph, again.graph, moments[0], moments[-1], self.spec.seed)
        row = {"start": moments[0], "end": moments[-1], "scored_links": len(pairs[0])}
        for way, z in zip(WAYS, embeddings, strict=True):
            scores = ranking_scores(*(np.prod(z[ends], axis=1, dtype=float).sum(axis=1) for ends in pairs))
            row |= {f"{way}_{name}": score for name, score in scores.items()}
        asked = first.graph, first.spec, first.weights_at(), "answer", QUESTION, self.graph, moments
        updates, self.embedding, check = engine.inspect(*asked)
        self._updates = self._updates + updates
        self.done = [*self.done, row | {"retrain_seconds": again.seconds} | check]

    def recomputed(self, update: int) -> np.ndarray | None:
        """The nodes that this update, from 0, recomputed. None if it has not been made yet."""
        return np.flatnonzero(np.unpackbits(self._updates[update][0])) if update < len(self._updates) else None

    @property
    def updates(self) -> pd.DataFrame:
        """A row an update: its time, the links made by then, the nodes that it recomputed, and its seconds."""
        table = pd.DataFrame([update[1:] for update in self._updates], columns=["nodes", "seconds"])
        made = slice(1, len(table) + 1)
        return pd.DataFrame({"time": self.moments[made], "links": self.links[made]}).join(table)

    @property
    def periods(self) -> pd.DataFrame:
        """A row a period: how well each way's embeddings at its start foretell its new links, and what they cost.

        `difference` is the largest between the updated embeddings at its end and a full recomputation.
        """
        return pd.DataFrame(self.done)

    @property
    def summary(self) -> pd.DataFrame:
        """A row a way, with its mean scores, and its median and total seconds.

        The first period is left out of the scores, since all three start it with the same model.
        """
        later, seconds = self.periods.iloc[1:], self.updates["seconds"]
        costs = pd.Series([], dtype=float), seconds, later["retrain_seconds"]
        rows = [
            {name: later[f"{way}_{name}"].mean() for name in ("auc", "ap")}
            | {"refreshes": len(cost), "seconds_each": cost.median() if len(cost) else 0.0, "seconds": cost.sum()}
            for way, cost in zip(WAYS, costs, strict=True)
        ]
        return pd.DataFrame(rows, index=list(WAYS))

    def __repr__(self) -> str:
        return repr(self.summary) if self.done else f"<OverTime {self.spec.model} on {self.graph.title!r}: not begun>"


def _trained(graph: Graph, spec: Spec, engine: Engine, checkpoint: Callable[[], None]) -> Run:
    run = finish(Run(graph, spec), engine, checkpoint)
    if run.status == "failed":
        raise InputError(run.message)
    return run


def over_time(
    graph: Graph, model: str = MODEL, *, past: float = PAST, periods: int = PERIODS, steps: int = STEPS, **settings: Any
) -> OverTime:
    """Train on the share `past` of the links, and let the rest arrive in up to `steps` updates.

    At the start of each of the `periods`, the first embeddings, the updated ones and those of a retrained model are
    asked which nodes will meet in it. `settings` are those of `train`.

    >>> import gnnviz
    >>> study = over_time(gnnviz.load("campus", students=60), epochs=10, periods=2, steps=10)
    >>> study.summary["refreshes"].to_dict(), bool(study.periods["difference"].max() < 1e-9)
    ({'stale': 0, 'updated': 10, 'retrained': 1}, True)
    """
    require_graph(graph)
    timeline(graph)
    study = OverTime(graph, updatable_spec(graph, model, **settings), past, periods, steps)
    study.carry_out(default_engine())
    return study
