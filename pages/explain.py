"""Why a model predicts what it does for one node or graph, and what would change its mind."""

from gnnviz.analysis.explanation import METHODS, offered_methods
from gnnviz.models.catalogue import MODELS
from gnnviz.ui.boxes import fold
from gnnviz.ui.choosing import choose_node, choose_run
from gnnviz.ui.frame import heading
from gnnviz.ui.inside.explain import is_explained, opening_node, show_explanation, what_is_missing
from gnnviz.ui.inside.reasons import feature_name, features_of
from gnnviz.ui.state import visit
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.widgets import select

MOST_LISTED_FEATURES = 5000
# Cutting an edge would change the eigenvectors that a spectral layer's weights belong to.
UNEXPLAINED = ("spectral", "gae", "vgae", "grace", "graphcl", "label-propagation", "graphrnn")

state = visit()
graph = state.graph
row = heading("Explain", "What a prediction rests on.")
chosen = choose_run("explain", graph, [name for name in MODELS if name not in UNEXPLAINED], row, fits=is_explained)
if chosen and is_explained(spec := chosen.live.run.spec):
    columns = range(-1, min(features_of(graph, spec).shape[1], MOST_LISTED_FEATURES))
    with chosen.controls:
        node = choose_node(opening_node(chosen.live.run, state.shown) if state.selected is None else None)
        method = select("explain:method", "Explainer", offered_methods(spec), METHODS.__getitem__)
        with fold("More features"):
            feature = select(
                "explain:feature",
                "Another feature to change",
                columns,
                lambda column: "None" if column < 0 else feature_name(graph, spec.features, column),
            )
    extra, watch = feature if feature >= 0 else None, chosen.watch("explain")
    show_explanation(graph, state.member, watch, node=node, method=method, feature=extra, waits=chosen.hurried)
else:
    cure = "The last run learnt something else. Press Start to learn the classes." if chosen else what_is_missing(graph)
    show_overview(graph, state.member, cure)
