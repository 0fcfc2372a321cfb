"""Everything that can be exported, by name."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
import safetensors.numpy

from gnnviz.diagnosis.diagnose import Diagnosis, diagnose
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.diagnosis.smoothing import measure_run
from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import Graph
from gnnviz.spectral.matrices import KINDS
from gnnviz.training.engine import Engine, InProcess
from gnnviz.training.run import Run
from gnnviz.workspace.file import as_path, replacing
from gnnviz.workspace.graphml import graph_as_graphml
from gnnviz.workspace.page import graph_as_page
from gnnviz.workspace.report import evidence_bundle
from gnnviz.workspace.script import script_bundle
from gnnviz.workspace.tables import csv, embedding_table, graph_as_csv, matrix_table


class Export(NamedTuple):
    """`make` takes a graph, or for those of a run that and an engine."""

    title: str
    file_name: str
    make: Callable[..., bytes]


def _matrix(kind: str) -> Export:
    return Export(f"Matrix {kind} (CSV)", f"{kind}.csv", lambda graph: csv(matrix_table(graph, kind)))


def _weights(run: Run, engine: Engine) -> bytes:
    if not run.spec.learns:
        raise InputError(f"{run.spec.entry.title} has no weights.")
    return safetensors.numpy.save(engine.inspect(run.graph, run.spec, run.weights_at(), "named_weights"))


def _by_layer(run: AnyRun, engine: Engine) -> bytes:
    if isinstance(run, Run) and run.spec.task == "generate":
        raise InputError(f"{run.spec.entry.title} passes no messages along edges, so it has no metrics by layer.")
    return csv(measure_run(run, engine))


OF_A_GRAPH = {
    "graphml": Export("GraphML", "graph.graphml", graph_as_graphml),
    "csv": Export("Edge and node tables (CSV)", "graph.zip", graph_as_csv),
    "html": Export("Interactive page (HTML)", "graph.html", graph_as_page),
} | {kind: _matrix(kind) for kind in KINDS}
OF_ANY_RUN = {
    "metrics": Export("Scores (CSV)", "metrics.csv", lambda run, _: csv(pd.DataFrame([run.metrics]))),
    "smoothing": Export("Metrics by layer (CSV)", "smoothing.csv", _by_layer),
    "embedding": Export("Embedding (CSV)", "embedding.csv", lambda run, _: csv(embedding_table(run))),
}
OF_A_TRAINED_RUN = {
    "script": Export(
        "Plain PyG script, with its data", "script.zip", lambda run, engine: script_bundle(run.graph, run.spec, engine)
    ),
    "weights": Export("Weights (safetensors)", "weights.safetensors", _weights),
    "history": Export("History by epoch (CSV)", "history.csv", lambda run, _: csv(run.history)),
} | OF_ANY_RUN


def run_exports(run: AnyRun) -> dict[str, Export]:
    return OF_ANY_RUN if isinstance(run, ProbedRun) else OF_A_TRAINED_RUN


def export(subject: Any, what: str, path: str | os.PathLike[str]) -> None:
    """Write one of a graph's or a run's exports, such as "graphml", "L", "script" or "weights".

    "evidence" takes a run or its diagnosis, or a list of them to set side by side.
    """
    destination = as_path(path)
    content = _evidence(subject) if what == "evidence" else _content(subject, what)
    with replacing(destination) as target:
        target.write(content)


def _evidence(subject: Any) -> bytes:
    listed = subject if isinstance(subject, list | tuple) and subject else [subject]
    return evidence_bundle([one if isinstance(one, Diagnosis) else diagnose(one) for one in listed])


def _content(subject: Any, what: str) -> bytes:
    if not isinstance(subject, Graph | AnyRun):
        raise InputError(f"Expected a graph or a run, not {type(subject).__name__}.")
    graph, of_run = (subject, {}) if isinstance(subject, Graph) else (subject.graph, run_exports(subject))
    require_choice("what", what, [*OF_A_GRAPH, *of_run, *["evidence"] * bool(of_run)])
    if graph.members and what in OF_A_GRAPH:
        raise InputError("This is a set of graphs. Export one, with graph.member(i), or save a workspace.")
    return of_run[what].make(subject, InProcess()) if what in of_run else OF_A_GRAPH[what].make(graph)
