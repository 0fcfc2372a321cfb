"""Many runs: depth, width or density × remedy × seed."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from gnnviz.diagnosis.remedies import REMEDIES
from gnnviz.errors import InputError, require_choice, require_number, require_whole
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.rewiring import thinned
from gnnviz.training.engine import Engine, default_engine, finish
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec

MOST_RUNS = 2000
AXES: dict[str, tuple[str, tuple[float, ...]]] = {
    "layers": ("Layers", (2, 4, 8, 16, 32)),
    "hidden": ("Hidden units", (4, 8, 16, 32, 64)),
    "density": ("Share of edges kept", (0.1, 0.25, 0.5, 0.75, 1.0)),
}


class Cell(NamedTuple):
    value: float
    remedy: str
    spec: Spec


class Sweep:
    """Every run is checked before the first begins. `rows` grows as runs end, a whole seed before the next."""

    def __init__(
        self,
        graph: Graph,
        model: str,
        over: str,
        values: Iterable[float] | None,
        remedies: Sequence[str],
        seeds: int,
        settings: dict[str, Any],
    ) -> None:
        require_choice("over", over, AXES)
        require_whole("seeds", seeds, 1, 100)
        if clash := settings.keys() & {over, "seed"}:
            raise InputError(f"The sweep sets {min(clash)} itself. Use values and seeds.")
        if not isinstance(values, Iterable | None):
            raise InputError(f"values must be a list of numbers, not {values!r}.")
        self.graph, self.over, self.rows = graph, over, list[dict[str, Any]]()
        self.values = list(dict.fromkeys(AXES[over][1] if values is None else values))
        self.remedies = list(dict.fromkeys([remedies] if isinstance(remedies, str) else remedies))
        if not 0 < (count := seeds * len(self.values) * len(self.remedies)) <= MOST_RUNS:
            raise InputError(f"A sweep can have from 1 to {MOST_RUNS:,} runs, and this one has {count:,}.")
        specs = {}
        for value, remedy in product(self.values, self.remedies):
            require_choice("A remedy", remedy, REMEDIES)
            if over == "density":
                require_number("density", value, 0, 1)
            varied = {} if over == "density" else {over: value}
            specs[value, remedy] = make_spec(graph, model, **settings | REMEDIES[remedy][1] | varied)
        if over == "density" and any(spec.task in ("edge", "generate") for spec in specs.values()):
            raise InputError(
                "In this task the edges are the data, so thinning them changes the question. Vary another."
            )
        self.cells = [Cell(*key, replace(spec, seed=seed)) for seed in range(seeds) for key, spec in specs.items()]

    def carry_out(self, engine: Engine, between_slices: Callable[[], None] = lambda: None) -> None:
        """Goes on from where an earlier call gave up."""
        done = {(row[self.over], row["remedy"], row["seed"]) for row in self.rows}
        left = [cell for cell in self.cells if (cell.value, cell.remedy, cell.spec.seed) not in done]

        def train(cell: Cell) -> None:
            graph, spec = self.graph, cell.spec
            if self.over == "density":
                graph = replace(graph, adjacency=thinned(graph, cell.value, spec.seed))
            run = finish(Run(graph, spec), engine, between_slices)
            key = {self.over: cell.value, "remedy": cell.remedy, "seed": spec.seed}
            self.rows.append(key | {"status": run.status, "epochs": run.epoch} | run.metrics)

        # One at a time stays on the caller's thread, where Ctrl-C reaches it.
        with ThreadPoolExecutor(engine.size) as threads:
            list(threads.map(train, left) if engine.size > 1 else map(train, left))

    @property
    def table(self) -> pd.DataFrame:
        order = [self.over, "remedy", "seed"]
        table = pd.DataFrame(self.rows[:] or None, columns=None if self.rows else order)
        return table.sort_values(order, ignore_index=True)


def sweep(
    graph: Graph,
    model: str = "gcn",
    *,
    over: str = "layers",
    values: Iterable[float] | None = None,
    remedies: Sequence[str] = ("none",),
    seeds: int = 3,
    **settings: Any,
) -> pd.DataFrame:
    """Train once for each value, remedy and seed. A row a run, with its metrics.

    >>> import gnnviz
    >>> len(sweep(gnnviz.load("karate"), values=[2, 4], remedies=["none", "residual"], seeds=2, epochs=5))
    8
    """
    plan = Sweep(graph, model, over, values, remedies, seeds, settings)
    plan.carry_out(default_engine())
    return plan.table
