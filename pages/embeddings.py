"""Any layer's states as points, through the epochs of training."""

from functools import partial

from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.diagnosis.tracing import require_room
from gnnviz.models.catalogue import MODELS
from gnnviz.training.data import input_features, split_for
from gnnviz.ui.boxes import fold
from gnnviz.ui.choosing import choose_node, choose_own, choose_run, why_no_run
from gnnviz.ui.embeddings import controls
from gnnviz.ui.embeddings.following import probed_stops, run_stops
from gnnviz.ui.embeddings.items import Items
from gnnviz.ui.embeddings.view import EmbeddingView
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.state import visit
from gnnviz.ui.text import prose
from gnnviz.ui.views.overview import show_overview

state = visit()
graph = state.graph
row = heading("Embeddings", "What the model sees as alike.")
count = graph.num_graphs if graph.members else graph.num_nodes
with sidebar():
    projection = controls.view_control(count)
own = choose_own("embeddings", "A model trained here")
chosen = None if own else choose_run("embeddings", graph, list(MODELS), row)


def build_probed_items(run: ProbedRun) -> Items:
    is_numeric = graph.members is not None and graph.members.targets is not None
    predicts = run.predicts_classes or is_numeric
    return Items(graph, run.targets.split if run.targets and predicts else graph.split, predicts, is_numeric)


def view_of(items: Items, run: object, layers: int, stops_at: partial) -> EmbeddingView:
    item = state.member if graph.members else choose_node()
    layer = controls.layer_control(layers) if layers else None
    if layer == 0 and chosen:
        require_room(input_features(graph, chosen.live.run.spec))
    colouring = controls.colour_control(items)
    with fold("Picture and scores"):
        pictures = controls.projection_controls(projection, count)
        prose(controls.SCORES)
    follower = controls.follower_for((run, layer), items, partial(stops_at, layer), *pictures)
    return EmbeddingView(items, follower, colouring, item, controls.choice_for(items), layer)


if own:
    with sidebar():
        view = view_of(build_probed_items(own), own, own.layers, partial(probed_stops, own))
    view.show(str(id(own)))
elif chosen:
    live, spec = chosen.live, chosen.live.run.spec
    split = None if spec.task in ("link", "edge") else split_for(graph, spec)
    with chosen.controls:
        items = Items(graph, split, spec.task in ("node", "graph"), spec.target == "number")
        view = view_of(items, live, 0 if spec.task == "generate" else spec.layers, partial(run_stops, live))
    view.show(str(id(live)), chosen.status)
else:
    show_overview(graph, state.member, why_no_run("embeddings", graph))
