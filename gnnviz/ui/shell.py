"""What surrounds every page: navigation, the graph picker, a lesson, and turning a refusal into a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.training.run import Run
from gnnviz.ui.address import settings_in_address, write_address
from gnnviz.ui.board import STATIC, style_boards
from gnnviz.ui.boxes import group
from gnnviz.ui.buttons import show_dialog
from gnnviz.ui.frame import framed, sidebar
from gnnviz.ui.keeping import begin_visit, follow_link, keep_settings, share_with_desk
from gnnviz.ui.lessons import walking
from gnnviz.ui.lessons.card import show_card
from gnnviz.ui.navigation import HOME, follow_heading, head_for, is_retracing, mark_home, navigate, page_links
from gnnviz.ui.picker import DRAWING, SOURCE, load_graph, pick_source
from gnnviz.ui.presenting import follow_presenting_url, is_presenting, leaving_button, presenting_button
from gnnviz.ui.regions import drawn, hear_reports
from gnnviz.ui.room import show_room
from gnnviz.ui.sharing import sharing_button, show_sharing
from gnnviz.ui.state import visit
from gnnviz.ui.text import notice
from gnnviz.ui.warming import first_page

_SHEETS = STATIC / "shell"
_WITHOUT_A_GRAPH = (HOME, "graph", "power")


def show_app(folder: Path) -> None:
    # A Material page icon would be fetched from another host.
    st.set_page_config("gnnviz", STATIC / "icon.svg", layout="wide", initial_sidebar_state=272)
    st.logo(STATIC / "logo.svg", icon_image=STATIC / "icon.svg", size="large")
    st.html(_SHEETS / "shell.css")
    style_boards()
    state = visit()
    state.settings.shown.clear()
    state.address = {}
    for feed in list(state.feeds):
        feed.give_way()
    # Always there, so that a notice or a lesson's card never moves the page's own elements.
    top, above = st.container(key="top"), st.container(key="above")
    with above, _refusals_as_notices():
        hear_reports()
    page, is_arriving = navigate(folder), not state.shared
    follow_heading()
    if (run := begin_visit()) and state.page == "graph":
        head_for("train" if isinstance(run, Run) else "smoothing")
    share_with_desk()
    if is_retracing():
        for name, value in settings_in_address().items():
            state.settings.want(name, value)
    if is_arriving:
        with above, _refusals_as_notices():
            follow_link()
            follow_presenting_url()
            walking.follow_url()
    share_with_desk()
    follow_heading()
    walking.before_graph()
    with st.sidebar, drawn("source"):
        pick_source()
    with top, drawn("bar"):
        page_links()
        with group("end"):
            presenting_button()
            sharing_button()
    with framed():
        with sidebar():
            load_graph(settings_open=state.page == "graph", progress_in=above)
        walking.before_page()
        if lesson := walking.place():
            st.html(_SHEETS / "lesson.css")
            with above:
                show_card(lesson)
        if is_presenting():
            st.html(_SHEETS / "presenting.css")
        with _refusals_as_notices():
            page.run()
        if state.feeds:
            state.feeds[-1].prepare()
        show_room()
    if state.settings.values[SOURCE] == DRAWING and not state.drawing["nodes"] and state.page not in _WITHOUT_A_GRAPH:
        st.button("Draw on the Graph page", icon=":material/draw:", type="primary", on_click=head_for, args=("graph",))
    if problem := walking.after_page():
        with above:
            notice(problem)
    if not lesson:
        keep_settings()
    leaving_button()
    if not show_dialog():
        show_sharing()
    mark_home()
    write_address()
    first_page.set()


@contextmanager
def _refusals_as_notices() -> Iterator[None]:
    try:
        yield
    except InputError as problem:
        notice(str(problem))
