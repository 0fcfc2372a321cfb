"""The dialog that saves, opens, shares and exports."""

import io
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.slices import OutOfMemory
from gnnviz.ui.buttons import button
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.keeping import current_workspace, link_to_here, open_workspace
from gnnviz.ui.lessons.staging import as_lesson
from gnnviz.ui.navigation import HOME
from gnnviz.ui.runs import KEPT_RUNS
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.viewpoint import ask_for_viewpoint, current_viewpoint
from gnnviz.ui.widgets import choose
from gnnviz.workspace.export import OF_A_GRAPH, run_exports
from gnnviz.workspace.file import SUFFIX, write_workspace
from gnnviz.workspace.store import KEPT_DAYS

LARGEST_UPLOAD_MB = 1000
_OPEN = "is_sharing"


def sharing_button() -> None:
    # Remembered, so that the dialog outlasts the rerun that a run's ending causes.
    button("Save and share", choose, _OPEN, True, icon="ios_share")


def show_sharing() -> None:
    if st.session_state.get(_OPEN):
        _dialog()


@st.dialog("Save and share", width="medium", on_dismiss=partial(choose, _OPEN, False))
def _dialog() -> None:
    has_graph = isinstance(visit().current, Graph)
    workspace, link, export, lesson = st.tabs(["Workspace", "Link", "Export", "Lesson"])
    with workspace:
        _workspace(has_graph)
    with link:
        _link()
    with export:
        _export() if has_graph else notice("There is no graph to export.")
    with lesson:
        if visit().page == HOME:
            aside("Set up another page, and this tab gives it to you as the first step of a lesson.")
        else:
            aside("This page as the first step of a lesson. Add your words in a text editor, and open it from Home.")
            text = as_lesson(current_viewpoint())
            st.download_button("Download lesson.toml", text, "lesson.toml", type="primary", on_click="ignore")
    ask_for_viewpoint()


def _link() -> None:
    place = st.container()
    presenting = st.toggle("Open it in presentation mode", key="link:presenting")
    try:
        link = link_to_here(current_viewpoint(), presenting)
    except InputError as problem:
        with place:
            notice(str(problem))
        return
    with place:
        aside("It opens this page as you see it now. It holds no runs, and none of your other work.")
        st.code(link, language=None, wrap_lines=True, height=130)
    if urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"):
        aside("This address works only where gnnviz itself is running. To serve a class, see docs/serving.md.")


def _workspace(has_graph: bool) -> None:
    if visit().desk.store:
        aside(
            f"Your drawing, last upload, settings and latest {KEPT_RUNS} runs are kept for this browser, on the "
            f"server, until {KEPT_DAYS} days after your last visit. A workspace file keeps this graph, its runs and "
            "the settings for good, and opens on another computer."
        )
    else:
        notice(
            "This browser refuses cookies, so your work lasts only as long as this tab. Save a workspace to keep it."
        )
    if has_graph:
        workspace = current_workspace()

        def content() -> bytes:
            write_workspace(target := io.BytesIO(), workspace)
            return target.getvalue()

        label = f"Save this graph and its {len(workspace.runs)} run{'s' * (len(workspace.runs) != 1)}"
        st.download_button(label, content, f"work{SUFFIX}", icon=":material/save:", type="primary", on_click="ignore")
    if file := st.file_uploader(
        "Open a workspace", max_upload_size=LARGEST_UPLOAD_MB, key=f"open:{visit().settings.generation}"
    ):
        try:
            open_workspace(file.getvalue())
        except InputError as problem:
            notice(str(problem))
        else:
            st.session_state[_OPEN] = False
            st.rerun()


def _export() -> None:
    state = visit()
    runs = state.runs.begun(state.graph)
    subject = st.selectbox("Of", ["The graph shown", *runs])
    makers: dict[str, tuple[str, Callable[[], bytes]]] = {}
    if chosen := runs.get(subject):
        run = chosen if isinstance(chosen, ProbedRun) else chosen.copy()
        makers = {
            one.title: (one.file_name, partial(one.make, run, shared_pool())) for one in run_exports(run).values()
        }
    else:
        makers = {one.title: (one.file_name, partial(one.make, state.shown)) for one in OF_A_GRAPH.values()}
    # Made on request and not at the download, so that a refusal can be shown.
    title = st.pills("As", list(makers), key=f"export:{list(makers)}")
    aside("To save a picture or a chart as PNG or SVG, point at it on the page and use the buttons in its corner.")
    if chosen:
        aside("The evidence of a diagnosis is downloaded on the Diagnose page.")
    if title:
        name, make = makers[title]
        try:
            with st.spinner("Preparing…"):
                content = make()
        except InputError as problem:
            notice(str(problem))
        except OutOfMemory:
            notice("There is not enough memory for this export.")
        else:
            st.download_button(
                f"Download {name}", content, name, icon=":material/download:", type="primary", on_click="ignore"
            )
