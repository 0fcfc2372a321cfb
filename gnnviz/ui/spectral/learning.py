"""A spectral model in training: its predictions beside the response that it learns."""

from gnnviz.graphs.graph import Graph
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Update
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.spectral.response import response_panel, response_props
from gnnviz.ui.views.predictions import predictions_for
from gnnviz.ui.views.status import status_part


def show_learning(graph: Graph, member: int, live: WatchedRun, status: str) -> None:
    """`status` is the one that the page's buttons were drawn for."""
    run = live.run
    predictions = predictions_for(graph, run.spec, member)
    board = {"status": {"kind": "tiles"}, "graph": predictions.panel, "response": response_panel()}

    def feed(frame: int) -> Update:
        done, snapshot, parts = not live.busy, run.snapshot, {"status": status_part(run)}
        if snapshot:
            parts["model"] = Part(
                snapshot.epoch, lambda: {"graph": predictions.on(snapshot), "response": response_props(snapshot)}
            )
        return Update(parts, done, run.status)

    areas = ["status status", "graph response"]
    show_board("learning", board, areas=areas, columns="1fr 1fr", rows="auto 1fr", feed=feed, signal=status)
