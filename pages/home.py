"""Where a newcomer begins: something moving, the lessons, and the map of the field."""

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.ui.buttons import button
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.lessons import walking
from gnnviz.ui.lessons.reading import built_in_lessons
from gnnviz.ui.navigation import follow_heading, head_for
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.views.home import show_home

with heading("Graph neural networks, at work", "Nodes learn by passing messages to their neighbours."):
    if to_do := [name for name in built_in_lessons() if name not in walking.finished()]:
        label = "Next lesson" if walking.finished() else "Start learning"
        button(label, walking.begin, to_do[0], icon="play_arrow", look="primary")
with sidebar():
    aside("The other pages all work on the graph chosen here.")
    button("Draw or upload a graph", head_for, "graph", icon="draw")
with st.sidebar.expander("For teachers"):
    aside("Set up any page, and Save and share gives a link to it. Present enlarges it for a projector.")
    aside("A lesson is a text file. To start one, set a page up and choose Save and share, then Lesson.")
    if file := st.file_uploader("Open a lesson file", max_upload_size=1):
        try:
            walking.open_file(File(file.name, file.getvalue()))
        except InputError as problem:
            notice(str(problem))
        follow_heading()
show_home(visit().current)
