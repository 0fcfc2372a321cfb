"""The row under each view of a model: a timeline of its kept epochs, and its scores at the one that is shown."""

import math
from collections.abc import Callable
from typing import Any

from gnnviz.training.run import Run
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.views.status import MEASURES, PARTS, number_text
from gnnviz.ui.watching import LATEST, Watch, present_epoch, weights_by_epoch

STEP_MS = 700
# The width of a board's last column, in which the scores must fit.
SCORES_COLUMN = "minmax(350px, 1fr)"


def footer_row(columns: int) -> str:
    """The scores take the last column, or of many narrow ones the last two."""
    taken = 1 if columns < 4 else 2
    return "timeline " * (columns - taken) + "status " * taken


def footer_parts(run: Run, epochs: list[int], epoch: int, remark: str = "") -> dict[str, Part]:
    """`epochs` are the timeline's stops, and `epoch` the one that it is on."""
    goal, readout = epochs.index(present_epoch(run)), remark or _readout(run, epoch)
    timeline = {"epochs": epochs, "last": len(epochs) - 1, "goal": goal, "readout": readout}
    progress = 0 if run.ended else run.epoch / run.spec.epochs
    status = {"tiles": _scores(run, epoch), "progress": progress, "stamp": run.status}
    return {"footer": Part((timeline, epoch, run.status), lambda: {"timeline": timeline, "status": status})}


def _readout(run: Run, epoch: int) -> str:
    if epoch != present_epoch(run) or (run.ended and not epoch):
        return "" if epoch else "Untrained"
    if not run.metrics:
        return {"ready": "Untrained: press Start", "running": "Training now"}.get(run.status, run.status.capitalize())
    return "The last" if run.spec.keep == "last" or math.isnan(run.metrics["validation_loss"]) else "Best on validation"


def _scores(run: Run, epoch: int) -> list[tuple[str, str]]:
    """Test data is scored at the kept epoch alone, so that it can never choose one."""
    scores = run.rows[epoch - 1] if epoch else {}
    if run.metrics and epoch == present_epoch(run):
        scores = run.metrics
    measure = "loss" if run.spec.task == "generate" else run.spec.score
    return [
        (f"{name} {MEASURES.get(measure, measure)}", number_text(measure, scores.get(f"{part}_{measure}")))
        for name, part in PARTS.items()
    ]


def show_watched(
    key: str,
    watch: Watch,
    board: dict[str, Props],
    look: Callable[[], tuple[dict[str, Part], bool]],
    *,
    areas: list[str],
    rows: str,
    **more: Any,
) -> None:
    """A board with the footer below it. `look` gives its own parts, and whether they have caught up."""
    live = watch.live

    def feed(frame: int) -> Update:
        resting, run, chosen = not live.busy, live.copy(), watch.inputs[watch.setting]
        (parts, caught_up), epochs = look(), list(weights_by_epoch(run))
        footer = footer_parts(run, epochs, chosen if chosen in epochs else present_epoch(run))
        return Update(parts | footer, resting and caught_up, run.status)

    timeline = {"kind": "rewind", "input": watch.setting, "latest": LATEST, "stepMs": STEP_MS}
    show_board(
        key,
        board | {"timeline": timeline, "status": {"kind": "tiles"}},
        areas=[*areas, footer_row(len(areas[0].split()))],
        rows=f"{rows} auto",
        feed=feed,
        signal=watch.signal,
        inputs=watch.inputs,
        **more,
    )
