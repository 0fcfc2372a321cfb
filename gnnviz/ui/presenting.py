"""Presentation mode. A style sheet does the work."""

import streamlit as st

from gnnviz.ui.buttons import button
from gnnviz.ui.state import visit
from gnnviz.ui.widgets import choose

PRESENT, _ON = "present", "is_presenting"


def follow_presenting_url() -> None:
    st.session_state[_ON] = PRESENT in st.query_params


def is_presenting() -> bool:
    return st.session_state.get(_ON, False)


def presenting_button() -> None:
    button("Present", choose, _ON, True, icon="present_to_all")


def leaving_button() -> None:
    """Streamlit's own, for its shortcut."""
    if is_presenting():
        visit().address[PRESENT] = "1"
        st.button(
            "Stop presenting",
            icon=":material/close_fullscreen:",
            key="presenting_off",
            type="tertiary",
            shortcut="Esc",
            on_click=choose,
            args=(_ON, False),
        )
