"""What one layer computes for one node: in symbols, in numbers, and as messages along its edges."""

from gnnviz.analysis.arithmetic import WORKINGS
from gnnviz.ui.choosing import choose_head, choose_layer, choose_node, choose_run, heads_at, why_no_run
from gnnviz.ui.frame import heading
from gnnviz.ui.inside.arithmetic import show_arithmetic
from gnnviz.ui.state import visit
from gnnviz.ui.views.overview import show_overview

state = visit()
graph = state.graph
row = heading("Arithmetic", "What a layer computes for one node.")
if chosen := choose_run("arithmetic", graph, list(WORKINGS), row):
    spec = chosen.live.run.spec
    with chosen.controls:
        node = choose_node()
        # The last layer says most when its units are the classes, but heads are at work in the first.
        opens_last = spec.task == "node" and not spec.entry.attends
        layer = choose_layer("arithmetic", range(spec.layers), spec.layers - 1 if opens_last else 0)
        head = choose_head("arithmetic", heads_at(spec, layer))
    show_arithmetic(graph, state.member, chosen.watch("arithmetic"), node=node, layer=layer, head=head or 0)
else:
    show_overview(graph, state.member, why_no_run("arithmetic", graph))
