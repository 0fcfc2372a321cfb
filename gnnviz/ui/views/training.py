"""The Train page: a run's status, predictions, embedding and curves, all live."""

from functools import partial

from gnnviz.diagnosis.outcomes import truth_for
from gnnviz.graphs.graph import Graph
from gnnviz.training.newcomer import why_no_newcomer
from gnnviz.training.recipes import from_scratch
from gnnviz.training.run import Run
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.repeats import train_more
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.spectral.response import response_panel, response_props
from gnnviz.ui.tasks.batches import batch_view
from gnnviz.ui.tasks.confusion import confusion_view, scatter_view
from gnnviz.ui.tasks.curves import curve_panels, curves
from gnnviz.ui.tasks.embedding import embedding_panel, embedding_part
from gnnviz.ui.tasks.growing import growing_views
from gnnviz.ui.tasks.links import adjacency_view, top_links_view
from gnnviz.ui.tasks.newcomer import newcomer_view, toggle_neighbour
from gnnviz.ui.tasks.versus import Versus
from gnnviz.ui.tasks.view import View
from gnnviz.ui.views.predictions import predictions_for
from gnnviz.ui.views.status import status_part


def show_training(graph: Graph, member: int, live: WatchedRun, status: str) -> None:
    """`status` is the one that the page's buttons were drawn for."""
    run, spec = live.run, live.run.spec
    views = growing_views(graph, spec) if spec.task == "generate" else _views(run, member)
    board: dict[str, Props] = {"status": {"kind": "tiles"}}
    for view in views:
        board |= view.panels
    if spec.task != "generate":
        board["embedding"] = embedding_panel(live)
    board |= curve_panels(spec)
    twin, known = from_scratch(spec) if spec.pretrain_epochs else None, None
    if versus := Versus(run) if spec.sampler != "none" else None:
        board["versus"], twin, known = versus.panel, versus.twin, versus.known
    job = train_more(graph, [twin]) if twin and status != "ready" else None

    def feed(frame: int) -> Update:
        awaits_twin = job is not None and job.status == "running"
        baseline = job.subject.runs.get(twin) if job and twin else known
        resting, snapshot, rows = not live.busy, run.snapshot, run.rows
        done = resting and (baseline is not None or not awaits_twin)
        parts = {
            "status": status_part(run, baseline),
            "curves": Part((len(rows), run.ended, baseline is None), lambda: curves(run, rows, baseline)),
        }
        if versus:
            parts["versus"] = versus.part(baseline)
        if snapshot:
            parts |= {next(iter(view.panels)): view.part(snapshot, resting) for view in views}
        if snapshot and "embedding" in board:
            parts["embedding"], settled = embedding_part(live, snapshot)
            done &= settled
        return Update(parts, done, run.status)

    has_side = any(panel.get("area") == "side" for panel in board.values())
    show_board(
        "training",
        board,
        areas=["status status status", f"graph {'side' if has_side else 'embedding'} embedding", "graph loss score"],
        columns="1.7fr 1fr 1fr" if has_side else "2.05fr 1fr 1fr",
        rows="auto 1.5fr 1fr",
        feed=feed,
        signal=status,
        on_event=partial(toggle_neighbour, graph),
    )


def _views(run: Run, member: int) -> list[View]:
    """The predictions on the graph, and what else this model and task have to show."""
    graph, spec, others = run.graph, run.spec, list[View]()
    batches = [batch_view(graph, spec)] if spec.sampler != "none" else []
    if spec.task == "link":
        others = [top_links_view(graph, spec), adjacency_view(graph)]
    elif spec.task == "edge":
        others = [confusion_view(truth_for(graph, spec))]
    elif spec.target == "number":
        others = [scatter_view(truth_for(graph, spec))]
    elif (spec.model == "sage" or spec.inductive) and not why_no_newcomer(spec):
        others = [newcomer_view(run)]
    if spec.aggregation == "spectral":
        beside = batches or any(panel["area"] == "side" for view in others for panel in view.panels.values())
        place = {"area": "graph", "tab": "Learnt response", "title": ""} if beside else {"area": "side"}
        others.append(View({"response": response_panel() | place}, lambda one: {"response": response_props(one)}, 0.15))
    predictions = predictions_for(graph, spec, member)
    has_tabs = batches or any(panel["area"] == "graph" for view in others for panel in view.panels.values())
    tab = {"tab": "Hidden links" if spec.task == "link" else "Predictions", "title": ""} if has_tabs else {}
    return [
        *batches,
        View({"graph": predictions.panel | tab}, lambda one: {"graph": predictions.on(one) | tab}),
        *others,
    ]
