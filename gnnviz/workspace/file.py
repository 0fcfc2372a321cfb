"""The workspace file: a graph, its runs, and the app's settings."""

import os
import reprlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from gnnviz.diagnosis.diagnose import portable
from gnnviz.diagnosis.findings import Chart, Finding, Trial
from gnnviz.diagnosis.probe.probed_run import (
    AnyRun,
    Attention,
    LayerOperator,
    ModelFacts,
    ProbedRun,
    Targets,
    TrainingFacts,
)
from gnnviz.errors import InputError
from gnnviz.graphs.drawing import Drawing, require_drawing
from gnnviz.graphs.graph import Graph, Labels, Members, Records, Split
from gnnviz.models.catalogue import MODELS
from gnnviz.training.run import Run
from gnnviz.training.slices import Checkpoint, Progress, Snapshot
from gnnviz.training.spec import Spec
from gnnviz.workspace import archive
from gnnviz.workspace.checks import check_probed, check_run, checked_graph, need
from gnnviz.workspace.migrations import add_targets, build_probed_run

SUFFIX = ".gnnviz"


@dataclass(frozen=True)
class Workspace:
    """All `runs` are on `graph`. `settings` are the app's controls by name. A drawn graph has its `drawing`."""

    graph: Graph
    runs: list[AnyRun] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    drawing: Drawing | None = None


class SavedRun(NamedTuple):
    """A trained run without its graph. `history` has an array a column."""

    spec: Spec
    status: str
    message: str
    device: str
    metrics: dict[str, float]
    history: dict[str, np.ndarray]
    snapshot: Snapshot | None
    checkpoint: Checkpoint | None
    milestones: dict[int, np.ndarray]


def _checked_spec(**settings: Any) -> Spec:
    if (model := settings["model"]) not in MODELS:
        raise InputError(
            f"This work has a run of the model {reprlib.repr(model)}, which is not installed here. "
            "Copy its file into gnnviz/models/catalogue/added/, or upgrade gnnviz."
        )
    return Spec(**settings)


# The names and their fields are the format. docs/saving.md lists them.
_PLAIN = {"labels": Labels, "split": Split, "members": Members, "records": Records, "run": SavedRun}
_PLAIN |= {"snapshot": Snapshot, "checkpoint": Checkpoint, "progress": Progress}
_PLAIN |= {"attention": Attention, "score": Trial, "operator": LayerOperator, "targets": Targets, "finding": Finding}
_PLAIN |= {"chart": Chart, "model_facts": ModelFacts, "training_facts": TrainingFacts}
_CHECKED = {"graph": (Graph, checked_graph), "spec": (Spec, _checked_spec), "probed": (ProbedRun, build_probed_run)}
KINDS: archive.Kinds = {**{name: (kind, kind) for name, kind in _PLAIN.items()}, **_CHECKED}


def detached(run: AnyRun) -> SavedRun | ProbedRun:
    """Without its graph, which several runs share."""
    if isinstance(run, ProbedRun):
        return replace(portable(run), graph=None)  # type: ignore[type-var, return-value]
    history = {name: column.to_numpy() for name, column in run.history.items()}
    status = "paused" if run.status == "running" else run.status
    return SavedRun(
        run.spec, status, run.message, run.device, run.metrics, history, run.snapshot, run.checkpoint, run.milestones
    )


def attached(saved: SavedRun | ProbedRun, graph: Graph) -> AnyRun:
    if isinstance(saved, ProbedRun):
        check_probed(probed := replace(saved, graph=graph))
        return add_targets(probed)
    run, columns = Run(graph, saved.spec), saved.history
    vars(run).update({name: value for name, value in saved._asdict().items() if name != "history"})
    run.rows = [
        dict(zip(columns, row, strict=True)) for row in zip(*(one.tolist() for one in columns.values()), strict=True)
    ]
    check_run(run)
    return run


def write_workspace(target: IO[bytes], workspace: Workspace) -> None:
    parts = {part.name: getattr(workspace, part.name) for part in fields(workspace)}
    archive.write(target, parts | {"runs": [detached(run) for run in workspace.runs]}, KINDS)


def read_workspace(source: IO[bytes]) -> Workspace:
    def build(parts: dict[str, Any]) -> Workspace:
        need(isinstance(parts["graph"], Graph) and isinstance(parts["settings"], dict), "the graph and settings")
        if parts["drawing"] is not None:
            require_drawing(parts["drawing"])
        parts["runs"] = [attached(saved, parts["graph"]) for saved in parts["runs"]]
        return Workspace(**parts)

    return archive.read(source, KINDS, build)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file is replaced whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            with (draft := Path(folder, "draft")).open("wb") as target:
                yield target
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a path, not {type(path).__name__}.")
    return Path(path).expanduser()


def as_workspace(subject: Any) -> Workspace:
    if isinstance(subject, Workspace | Graph):
        return subject if isinstance(subject, Workspace) else Workspace(subject)
    runs = list(subject) if isinstance(subject, list | tuple) else [subject]
    if not runs or not all(isinstance(run, AnyRun) for run in runs):
        raise InputError(f"Expected a graph, a run or a list of runs, not {type(subject).__name__}.")
    if any(run.graph != runs[0].graph for run in runs):
        raise InputError("A workspace holds one graph, and these runs are on several. Save them apart.")
    return Workspace(runs[0].graph, runs)


def save(subject: Graph | AnyRun | list[AnyRun] | Workspace, path: str | os.PathLike[str]) -> None:
    """Write a graph, a run, or several runs on one graph. Name the file *.gnnviz for the app to open it."""
    workspace = as_workspace(subject)
    with replacing(as_path(path)) as target:
        write_workspace(target, workspace)


def restore(path: str | os.PathLike[str]) -> Workspace:
    """The `graph`, `runs` and `settings` of a saved workspace."""
    try:
        with as_path(path).open("rb") as source:
            return read_workspace(source)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
