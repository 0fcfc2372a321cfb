"""Choose, upload, paste or draw the graph that every other page works on."""

import streamlit as st

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.ui.choosing import choose_node
from gnnviz.ui.drawing_controls import drawing_controls
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.onward import onward_button
from gnnviz.ui.picker import DRAWING, SOURCE, UPLOAD
from gnnviz.ui.preview import show_preview
from gnnviz.ui.state import visit
from gnnviz.ui.text import notice
from gnnviz.ui.upload import upload_control
from gnnviz.ui.views.editor import advice, show_editor
from gnnviz.ui.views.overview import show_overview

state, source = visit(), visit().settings.values[SOURCE]
graph = state.current if isinstance(state.current, Graph) else None
draft = state.draft if state.draft and (state.draft.problem or source == UPLOAD) else None
with sidebar():
    if graph and is_large(state.shown):
        choose_node()
    drawing_controls()
    upload_control()

with heading("Draw a graph", advice(graph)) if source == DRAWING else heading("Graph", state.about if graph else ""):
    if graph and not draft:
        onward_button("graph")
row = st.container(horizontal=True, wrap=False, gap="xsmall")
with row, st.container():
    if source == DRAWING:
        show_editor(graph)
    elif graph:
        show_overview(graph, state.member, narrow=bool(draft))
    else:
        notice(str(state.current))
if draft:
    with row:
        show_preview(draft)
