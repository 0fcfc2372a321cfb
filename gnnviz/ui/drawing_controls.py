"""The ways to begin a drawing: on the canvas as it is, from the current graph, or from a typed matrix."""

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.formats.options import Options
from gnnviz.formats.reading import read_files
from gnnviz.graphs.drawing import LIMITS, is_drawable, left_behind, to_drawing
from gnnviz.graphs.graph import Graph
from gnnviz.ui.buttons import button, open_dialog
from gnnviz.ui.picker import DRAWING, SOURCE
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.widgets import want


def drawing_controls() -> None:
    state = visit()
    if state.settings.values[SOURCE] != DRAWING:
        button("Draw your own", want, SOURCE, DRAWING, icon="draw")
        small = isinstance(state.current, Graph) and is_drawable(state.shown)
        hint = None if small else f"For graphs of up to {LIMITS['nodes']} nodes and {LIMITS['edges']:,} edges."
        button("Edit a copy", _copy_current, icon="edit", disabled=not small, hint=hint)
        if problem := st.session_state.pop("copy_problem", None):
            notice(problem)
    else:
        button("Type a matrix", open_dialog, _matrix_dialog, icon="grid_on")


def _start_from(graph: Graph) -> None:
    state = visit()
    state.drawing, lost = to_drawing(graph), left_behind(graph)
    state.canvas.message = f"A drawing has no room for this graph's {' or '.join(lost)}." * bool(lost)


def _copy_current() -> None:
    try:
        _start_from(visit().shown)
    except InputError as problem:
        st.session_state.copy_problem = str(problem)
    else:
        want(SOURCE, DRAWING)


@st.dialog("Type an adjacency matrix")
def _matrix_dialog() -> None:
    aside("One row a line, with or without names. It replaces the drawing; Undo brings that back.")
    with st.form("matrix", border=False):
        text = st.text_area("Rows", height=200, placeholder="0 1 1\n1 0 0\n1 0 0")
        if st.form_submit_button("Draw it", type="primary"):
            try:
                _start_from(read_files([File("The matrix", text.encode())], options=Options(layout="adjacency")).graph)
            except InputError as problem:
                notice(str(problem))
            else:
                st.rerun()
