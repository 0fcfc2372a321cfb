"""Jobs that write each of their runs to the visitor's store as it ends, and begin with what is there."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gnnviz.diagnosis.comparison import Repeats
from gnnviz.diagnosis.sweep import Sweep
from gnnviz.graphs.graph import Graph
from gnnviz.training.run import Run
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.jobs import Checkpoint, Job
from gnnviz.workspace.file import SavedRun, attached, detached
from gnnviz.workspace.store import Store


def sweep_job(sweep: Sweep, store: Store | None) -> Job[Sweep]:
    kind = f"sweep of {sweep.over} {sweep.cells}"
    sweep.rows = next(iter(store.results(sweep.graph, kind, list)), []) if store else []
    kept = len(sweep.rows)

    def keep() -> None:
        nonlocal kept
        if store and len(rows := sweep.rows[:]) > kept:
            kept = len(rows)
            store.put_result(sweep.graph, kind, "rows", sweep.rows)

    job = Job(sweep, partial(_carry_out, sweep, keep))
    if kept:
        job.status = "finished" if kept == len(sweep.cells) else "stopped"
    return job


def kept_repeats(graph: Graph, store: Store | None) -> Repeats:
    repeats = Repeats(graph)
    repeats.runs = {run.spec: run for run in (store.results(graph, "repeat", partial(_run, graph)) if store else ())}
    return repeats


def repeats_job(repeats: Repeats, store: Store | None) -> Job[Repeats]:
    kept = set(repeats.runs)

    def keep() -> None:
        for spec in repeats.runs.keys() - kept:
            kept.add(spec)
            if store and repeats.runs[spec].status != "failed":  # a failure may have been the server's
                store.put_result(repeats.graph, "repeat", repr(spec), _outline(repeats.runs[spec]))

    return Job(repeats, partial(_carry_out, repeats, keep))


def _carry_out(plan: Sweep | Repeats, keep: Callable[[], None], checkpoint: Checkpoint) -> None:
    def between_slices() -> None:
        keep()
        checkpoint()

    try:
        plan.carry_out(shared_pool(), between_slices)
    finally:
        keep()


def _outline(run: Run) -> SavedRun:
    """Of a repeat's weights only the shapes are left, and written out they would take the room of the real ones."""
    saved: Any = detached(run)
    return saved._replace(checkpoint=saved.checkpoint._replace(arrays=[one.shape for one in saved.checkpoint.arrays]))


def _run(graph: Graph, saved: Any) -> Any:
    weights = [np.broadcast_to(np.float32(0), shape) for shape in saved.checkpoint.arrays]
    rows = np.zeros((graph.num_graphs if graph.members else graph.num_nodes, 0))
    checkpoint, snapshot = saved.checkpoint._replace(arrays=weights), saved.snapshot._replace(embedding=rows)
    return attached(saved._replace(checkpoint=checkpoint, snapshot=snapshot), graph)
