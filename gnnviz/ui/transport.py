"""Controls that drive a run, shared by the pages that train."""

from contextlib import nullcontext

from gnnviz.graphs.graph import Graph
from gnnviz.training.pacing import WATCH_SECONDS
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec
from gnnviz.ui.boxes import Box
from gnnviz.ui.buttons import button
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.state import visit
from gnnviz.ui.widgets import switch

# Nodes. Rather than open empty, a page starts a run unless the graph `is_large`, and up to here a whole experiment.
STARTS_UNASKED_UP_TO = 1000
PACE = "pace"
PACES = {"Slow": 4 * WATCH_SECONDS, "Watch": WATCH_SECONDS, "Full speed": None}


def is_small(graph: Graph) -> bool:
    """A set may have more nodes, since few of them are drawn."""
    return graph.num_nodes <= STARTS_UNASKED_UP_TO * (5 if graph.members else 1)


def run_for(graph: Graph, spec: Spec) -> WatchedRun:
    """The model's current run. One that has not begun follows the controls; one that has is left alone."""
    live = visit().runs.get(graph, spec.model)
    if live is None or (live.run.status == "ready" and live.run.spec != spec):
        live = visit().runs.open(Run(graph, spec))
    return live


def transport(graph: Graph, spec: Spec, live: WatchedRun, pace_in: Box | None = None, hurried: bool = False) -> str:
    """Draw start, pause, step, stop and pace. Returns the status that they were drawn for."""
    run, status = live.run, live.run.status
    changed = run.spec != spec

    def start_again() -> None:
        live.pause()
        fresh = visit().runs.open(Run(graph, spec))
        fresh.pacer.duration = live.pacer.duration
        fresh.start()

    if status == "running":
        label, icon, action = "Pause", "pause", live.pause
    elif run.ended and changed:
        label, icon, action = "Start", "play_arrow", start_again
    elif run.ended:
        label, icon, action = "Train again", "replay", start_again
    else:
        label, icon, action = "Start" if status == "ready" else "Resume", "play_arrow", live.start
    if changed and not run.ended:
        button("Restart with new settings", start_again)
    button(label, action, icon=icon, look="primary steady")
    button("Step", live.step, icon="skip_next", disabled=run.ended or status == "running")
    button("Stop", live.stop, icon="stop", disabled=run.ended or status == "ready")
    with pace_in or nullcontext():
        pace = switch("Pace", list(PACES), PACE, default=1, overruled_by="Full speed" * hurried)
    live.pacer.duration = PACES[pace]
    return status
