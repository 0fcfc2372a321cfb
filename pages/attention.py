"""Attention on the edges, by layer, head and epoch, and what it amounts to."""

from gnnviz.models.catalogue import MODELS
from gnnviz.ui.choosing import choose_head, choose_layer, choose_node, choose_own, choose_run, heads_at, why_no_run
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.inside.attention import RANKING, VIEWS, Looking, show_probed_attention, show_run_attention
from gnnviz.ui.inside.ranking import show_ranking
from gnnviz.ui.state import visit
from gnnviz.ui.text import formula
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.widgets import select

state = visit()
graph = state.graph
row = heading("Attention", "Whom each node listens to.")
with sidebar():
    view = select("attention:view", "View", VIEWS)


def looking(heads_by_layer: dict[int, int]) -> Looking:
    node = choose_node()
    layer = choose_layer("attention", list(heads_by_layer), min(heads_by_layer))
    heads = heads_by_layer[layer]
    return Looking(view, layer, heads, choose_head("attention", heads, mean=True), node)


if view == RANKING:
    with sidebar():
        formula(r"\small \text{GAT:} \\ \mathrm{LeakyReLU}(a_1^\top W h_i + a_2^\top W h_j)")
        formula(r"\small \text{GATv2:} \\ a^\top \mathrm{LeakyReLU}(V h_i + W h_j)")
    show_ranking()
elif own := choose_own("attention", "A GAT trained here", lambda run: run.attentions):
    with sidebar():
        wanted = looking({layer: one.weights.shape[1] for layer, one in own.attentions.items()})
    show_probed_attention(own, wanted)
elif chosen := choose_run("attention", graph, [name for name, entry in MODELS.items() if entry.attends], row):
    spec = chosen.live.run.spec
    with chosen.controls:
        wanted = looking({layer: heads_at(spec, layer) for layer in range(spec.layers)})
    show_run_attention(graph, state.member, chosen.watch("attention"), wanted)
else:
    show_overview(graph, state.member, why_no_run("attention", graph))
