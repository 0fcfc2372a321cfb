"""Telling a visitor that their runs have reached a limit, before any is lost."""

import streamlit as st

from gnnviz.graphs.graph import Graph
from gnnviz.ui.boxes import menu
from gnnviz.ui.buttons import button
from gnnviz.ui.frame import sidebar
from gnnviz.ui.runs import KEPT_RUNS
from gnnviz.ui.state import visit
from gnnviz.ui.text import notice

_MOST = f"{KEPT_RUNS} runs are kept, so your next replaces the oldest. Save a workspace to keep them."
_TOLD = "told_of_room"


def show_room() -> None:
    state = visit()
    runs, store = state.runs, state.desk.store
    runs.make_room()
    has_most = len(runs.trained) >= KEPT_RUNS
    problem, most = store.problem if store else "", _MOST * has_most
    # The foot of the sidebar may be out of sight. A toast is Markdown, so it gets no text of the visitor's.
    if (news := (problem, most, runs.forgotten)) != st.session_state.get(_TOLD) and (problem or most):
        st.toast("Some of your work could not be kept. The sidebar says why." if problem else most, duration="long")
    st.session_state[_TOLD] = news
    with sidebar():
        if problem:
            notice(problem)
        if most:
            notice(f"{most} The last to go was {runs.forgotten}." if runs.forgotten else most)
        if has_most or (store and store.is_full):
            graph = state.current if isinstance(state.current, Graph) else None
            with menu("Make room"):
                button("Delete my runs on other graphs", runs.forget_all_but, graph)
                button("Delete all my runs", runs.forget_all_but, None)
