"""The Train page's choice of a model: the usual ones at hand, and all of them by family."""

import streamlit as st

from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import offered_tasks
from gnnviz.ui.boxes import group, menu
from gnnviz.ui.buttons import button, open_dialog
from gnnviz.ui.controls import model_setting
from gnnviz.ui.guide import show_guide
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, formula
from gnnviz.ui.widgets import pills, want

_AT_HAND = {
    "model": ("gcn", "gat", "sage", "gin", "gae", "mlp"),
    "model:set": ("gin", "gcn", "gat", "diffpool", "graphrnn", "mlp"),
}


def pick_model(graph: Graph) -> str:
    name = model_setting(graph)
    options, chosen = list(_AT_HAND[name]), visit().settings.values.get(name)
    # The last one picked from the menu keeps its pill.
    if chosen in list(MODELS) and chosen not in options and offered_tasks(graph, chosen):
        st.session_state[f"{name}:guest"] = chosen
    options += filter(None, [st.session_state.get(f"{name}:guest")])
    model = pills(name, "Model", options, options[0], lambda model: MODELS[model].title)
    with group("pairs"):
        with menu("All models", "families"):
            _families(graph, model)
        button("Guide me", open_dialog, show_guide, graph)
    entry = MODELS[model]
    aside(entry.about, hint=f"Use it: {entry.when[:1].lower()}{entry.when[1:]}")
    formula(entry.formula)
    return model


def _families(graph: Graph, current: str) -> None:
    lacks = "It needs a single graph, such as Cora." if graph.members else "It needs a set of graphs, such as Motifs."
    families = sorted(dict.fromkeys(one.family for one in MODELS.values()), key=lambda name: "Baseline" in name)
    rows = {family: group("family", family) for family in families}
    for model, entry in MODELS.items():
        fits, look = bool(offered_tasks(graph, model)), "primary" * (model == current)
        hint = entry.when if fits else lacks
        with rows[entry.family]:
            button(entry.title, want, model_setting(graph), model, look=look, disabled=not fits, hint=hint)
