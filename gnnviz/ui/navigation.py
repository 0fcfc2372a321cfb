"""The pages, how the top bar groups them, and where the root address leads."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from streamlit.navigation.page import StreamlitPage
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gnnviz.ui import opening
from gnnviz.ui.boxes import add_control, menu
from gnnviz.ui.state import visit

HOME, _HEADING = "home", "heading_for"
# Each page's title and icon. The group without a name is not folded.
GROUPS = {
    "": {HOME: ("Home", "school"), "graph": ("Graph", "hub"), "train": ("Train", "model_training")},
    "Theory": {
        "matrices": ("Matrices", "grid_on"),
        "spectrum": ("Spectrum", "graphic_eq"),
        "smoothing": ("Over-smoothing", "blur_on"),
        "power": ("Expressive power", "compare"),
    },
    "Inside a model": {
        "arithmetic": ("Arithmetic", "calculate"),
        "attention": ("Attention", "visibility"),
        "embeddings": ("Embeddings", "scatter_plot"),
        "explain": ("Explain", "help"),
    },
    "Evaluate": {
        "compare": ("Compare", "leaderboard"),
        "diagnose": ("Diagnose", "stethoscope"),
        "time": ("Over time", "schedule"),
    },
}
TITLES = {name: title for group in GROUPS.values() for name, (title, _) in group.items()}


def is_retracing() -> bool:
    """Whether Back or Forward has asked for this rerun."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


def navigate(folder: Path) -> StreamlitPage:
    """Note in the visit which page is open. The address decides only on arrival, and for Back and Forward."""
    state, context = visit(), get_script_run_ctx()
    is_arriving = not state.page
    if context and not (is_arriving or is_retracing()):
        # Unlike st.switch_page, this needs no second rerun, and a request that crossed the turn cannot undo it.
        wanted = st.session_state.get(_HEADING, state.page)
        context.pages_manager.set_script_intent("", "" if wanted == HOME else wanted)
    pages = [st.Page(folder / f"{name}.py", title=title, default=name == HOME) for name, title in TITLES.items()]
    page = st.navigation(pages, position="hidden")
    state.page = page.url_path or HOME
    st.session_state.pop(_HEADING, None)
    if is_arriving and state.page == HOME and _root_names_a_graph(st.query_params) and HOME not in st.query_params:
        head_for("graph")
    return page


def page_links() -> None:
    """For the top bar."""
    state = visit()
    graph = {name: value for name, value in state.address.items() if name == "graph" and value}
    for title, pages in GROUPS.items():
        with menu(title, is_current=state.page in pages) if title else nullcontext():
            for name, (label, icon) in pages.items():
                path, query = (".", graph | {HOME: "1"}) if name == HOME else (name, graph)
                href = f"{path}?{urlencode(query)}".removesuffix("?")
                add_control(
                    "link", name, label, partial(_follow, name), href=href, icon=icon, isCurrent=name == state.page
                )


def _follow(page: str, _: object) -> None:
    head_for(page)


def _root_names_a_graph(query: Mapping[str, str]) -> bool:
    return bool(any(query.values()) or opening.graph)


def mark_home() -> None:
    """Where the root address would lead to the Graph page, keep a reload on the home page."""
    if (state := visit()).page == HOME and _root_names_a_graph(state.address):
        state.address[HOME] = "1"


def head_for(page: str) -> None:
    """From a callback it takes effect at once, and from the page itself at `follow_heading`."""
    st.session_state[_HEADING] = page


def follow_heading() -> None:
    if st.session_state.get(_HEADING, visit().page) != visit().page:
        st.rerun()
    st.session_state.pop(_HEADING, None)
