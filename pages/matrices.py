"""A, D, L and the normalised forms beside the graph, what they say of its shape, and a check against PyG."""

from gnnviz.graphs.portion import is_large
from gnnviz.spectral.orders import offered_orders
from gnnviz.ui.boxes import group
from gnnviz.ui.choosing import choose_node
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.matrices.check import show_check
from gnnviz.ui.matrices.structure import offered_colourings, show_structure
from gnnviz.ui.matrices.view import MATRICES, explain, show_matrix
from gnnviz.ui.onward import onward_button
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, formula
from gnnviz.ui.widgets import pills, select, slider, switch, toggle

with heading("Matrices", "The same graph, written as numbers."):
    onward = group()
    view = switch("Show", ["Matrix", "Structure", "PyG check"], "show")
state = visit()
graph = state.shown
with sidebar():
    with (chooser := group()):
        kind = switch("Matrix", list(MATRICES), "matrix", as_pills=True) if view == "Matrix" else ""
    if graph.directed and toggle("ignore_direction", "Ignore direction"):
        graph = graph.undirected
    if view == "Structure":
        colouring = pills("structure:colour", "Colour by", offered_colourings(graph), "Hops")
        focus = choose_node()
        aside("After k layers, a node's message has reached the nodes within k hops, and no others.")
    else:
        orders = offered_orders(graph)
        order = orders[0] if kind == "edge_index" else select(f"order:{orders[0]}", "Order rows by", orders)
        if is_large(graph):
            choose_node()
            if order == "Fiedler vector":
                aside("On a graph this large, the vector is a rough estimate.")

if view == "Structure":
    show_structure(graph, colouring, focus)
elif view == "PyG check":
    with sidebar():
        formula(MATRICES["P"].formula)
        aside("Both sides are computed now, from this graph. PyG's last step is gcn_norm, which GCNConv calls.")
    show_check(graph, order, state.focus)
else:
    with chooser:
        with onward:
            onward_button(kind)
        if kind == "D" and graph.directed and pills("degree", "Count edges", ["Out", "In"], "Out") == "In":
            kind = "D_in"
        steps = slider("power", "Power k", 1, 8, 2) if kind == "A^k" else 1
        formula(explain(graph, kind).formula)
    with sidebar():
        if graph.directed:
            aside("The Laplacians count outgoing edges. In P, as in PyG, degrees count incoming ones.")
        if graph.signed:
            aside("Some weights are negative, so degrees add up their magnitudes.")
    show_matrix(graph, kind, order, state.focus, steps)
