"""What message passing can and cannot tell apart."""

from gnnviz.analysis.refinement import STARTS
from gnnviz.errors import InputError
from gnnviz.graphs.pairs import PAIRS
from gnnviz.ui.buttons import button
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.pairing import OWN, choose_pair, draw_a_pair, own_pair
from gnnviz.ui.picker import DRAWING, SOURCE
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, formula
from gnnviz.ui.views.editor import editor_panel
from gnnviz.ui.views.power import show_lone_editor, show_pair
from gnnviz.ui.widgets import select, switch

state = visit()
is_drawing = state.settings.values[SOURCE] == DRAWING
with heading("Expressive power", "Which graphs can a network tell apart?"):
    aggregation = switch("Aggregation", ["Sum", "Mean", "Max"], "gather").lower()
with sidebar():
    name = choose_pair()
    editor, pair, start, problem = editor_panel() if name == OWN and is_drawing else None, None, "classes", ""
    if name == OWN:
        try:
            pair = own_pair(is_drawing)
        except InputError as refusal:
            problem = str(refusal)
        starts = ["classes", "same", "features"] if is_drawing else list(STARTS)
        start = select(f"power:start:{starts[0]}", "Nodes start from", starts, STARTS.__getitem__)
    else:
        pair = PAIRS[name].first, PAIRS[name].second
        aside(f"{PAIRS[name].about} Choose a graph above to test that instead.")
    if not editor:
        button("Draw two graphs", draw_a_pair, name, icon="draw")
    aside(
        "This is the Weisfeiler–Lehman (WL) test. In each round, nodes keep sharing a colour only if their neighbours "
        "look the same. If the graphs' colour counts ever differ, so do the graphs. A round is the most that one "
        "layer can do, whatever its weights."
    )
    formula(r"c'_i = \mathrm{hash}\big(c_i,\ \{\!\{c_j : j \sim i\}\!\}\big)")
    if pair and any(graph.weighted or graph.directed for graph in pair):
        aside("The test ignores the weights and directions of edges.")

if pair:
    show_pair(*pair, aggregation, start, editor)
elif editor:
    show_lone_editor(editor, problem if state.drawing["nodes"] else "Draw two graphs side by side.")
else:
    raise InputError(problem)
