"""One subject, or two side by side, under one slider."""

from concurrent.futures import wait

import numpy as np

from gnnviz.diagnosis.smoothing import Row
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import BLUE, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.lab import scenes
from gnnviz.ui.lab.curves import CHARTS, curve_panels, curves
from gnnviz.ui.lab.study import Study, study_of
from gnnviz.ui.lab.subjects import Subject
from gnnviz.ui.progress import progress_part

_ON_THE_GRAPH = ("graph", "order", "reach")
# A small graph is ready by then, and so is never drawn grey first.
_PATIENCE_SECONDS = 0.015


def show_subjects(shown: Graph, subjects: list[Subject], focus: int) -> None:
    coming, pair = [study_of(subject) for subject in subjects], len(subjects) > 1
    last, key = max(subject.layers for subject in subjects), str(hash(tuple(subjects)))
    board = {"timeline": {"kind": "timeline", "name": "Layer", "last": last, "stepMs": 1000 * scenes.STEP_SECONDS}}
    board |= curve_panels()
    for side, subject in enumerate(subjects):
        for name, props in scenes.scene_panels(shown, subject.seen, f"{key}:{side}").items():
            board[name + "B" * side] = props | {"area": "ab"[side if pair else name not in _ON_THE_GRAPH]}
        if pair:
            board[f"title{side}"] = {
                "kind": "report",
                "caption": True,
                "headline": f"{'AB'[side]}: {subject.title}",
                "colour": (BLUE, ORANGE)[side],
            }
    lives = [subject.training for subject in subjects if subject.training]

    def training() -> str:
        running = (live.run for live in lives if live.run.status == "running")
        return " · ".join(f"Training: epoch {run.epoch} of {run.spec.epochs}" for run in running)

    def feed(frame: int) -> Update:
        signal = str(sum(live.run.status == "running" for live in lives))
        if not all(study.done() for study in coming):
            return Update({}, False, signal)
        studies = [study.result() for study in coming]
        layer, parts, done, tables = min(frame, last), dict[str, Part](), not training(), list[list[Row]]()
        for side, study in enumerate(studies):
            pictured, drawn = _scene_parts(study, shown, key, side, layer, focus)
            rows, measured = study.measured()
            parts, done, tables = parts | pictured, done and drawn and measured, [*tables, rows]
        readout = training() or _readout(studies, tables, layer)
        parts["readout"] = Part(readout, lambda: {"timeline": {"readout": readout}})
        parts["cursor"] = Part(layer, lambda: {name: {"cursor": layer} for name in CHARTS})
        if is_large(shown):
            share = float(np.mean([study.progress() for study in studies]))
            parts["progress"] = progress_part("Measuring every layer" * (share < 1), share)
        if any(tables):
            # In a few steps, because every one redraws the charts.
            filled = [
                (len(rows) // 4, rows[-1]["layer"] == study.trace.layers and len(rows))
                for study, rows in zip(studies, tables, strict=True)
                if rows
            ]
            parts["curves"] = Part(filled, lambda: curves(studies, tables, key))
        return Update(parts, done, signal)

    wait(coming, _PATIENCE_SECONDS)
    titles = ["title0 " * 3 + "title1 " * 3] * pair
    show_board(
        "smoothing",
        board,
        areas=[*titles, "a a a b b b", "timeline " * 6, "left left middle middle right right"],
        columns="repeat(6, 1fr)",
        rows="auto " * pair + "minmax(0, 1.5fr) auto minmax(190px, 1fr)",
        feed=feed,
        signal=str(len(lives)),
        frame=last if pair else 1,
        frames=f"{shown.key}:{pair}",
    )


def _scene_parts(
    study: Study, shown: Graph, key: str, side: int, layer: int, focus: int
) -> tuple[dict[str, Part], bool]:
    """Also whether every layer has been drawn. The shallower of two sides stays at its last layer."""
    (pictures, drawn), at, end = study.pictures.poll(), min(layer, study.trace.layers), "B" * side
    picture = pictures[at] if at < len(pictures) else None

    def scene() -> dict[str, Props]:
        return {name + end: props for name, props in scenes.at_layer(study, at, picture).items()}

    return {
        f"frame{end}": Part(0, lambda: {f"embedding{end}": scenes.embedding_frame(study, shown, f"{key}:{side}")}),
        f"scene{end}": Part((at, picture is None), scene),
        f"order{end}": Part((at, drawn), lambda: {f"order{end}": scenes.collapse_order(study, at, drawn)}),
        f"reach{end}": Part(at, lambda: {f"reach{end}": scenes.receptive_field(study, at, focus)}),
    }, drawn


def _readout(studies: list[Study], tables: list[list[Row]], layer: int) -> str:
    rows = [
        table[at]
        for study, table in zip(studies, tables, strict=True)
        if (at := min(layer, study.trace.layers)) < len(table)
    ]
    if len(rows) < len(tables):
        return ""

    def values(column: str, style: str) -> str:
        return " and ".join("undefined" if np.isnan(row[column]) else format(row[column], style) for row in rows)

    rows[0] = next((row | rows[0] for row in tables[0] if row["layer"] == layer and "mad" in row), rows[0])
    rank = len(rows) == 1 and "numerical_rank" in rows[0]
    return f"Rayleigh quotient {values('rayleigh', '.3g')}" + (
        f" · numerical rank {values('numerical_rank', '.2f')}" if rank else ""
    )
