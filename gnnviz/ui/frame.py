"""The places that a page fills: the sidebar and the heading."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnviz.ui.boxes import Box, add
from gnnviz.ui.regions import region

_ROW = "heading_row"


@contextmanager
def framed() -> Iterator[None]:
    with ExitStack() as regions:
        with st.sidebar:
            regions.enter_context(region("sidebar").filling())
        row = st.session_state[_ROW] = st.container(key="row", horizontal=True, wrap=False, vertical_alignment="center")
        with row:
            regions.enter_context(region("heading").filling())
        yield


def sidebar() -> Box:
    """Below the choice of the graph. `st.sidebar` goes on beneath it."""
    return region("sidebar").box


def heading(title: str, sentence: str = "") -> Box:
    """Returns the row, so that a page can put its main controls at the right of it."""
    with region("heading").box as row:
        add("title", text=title, sentence=sentence)
    return row


def beside_heading() -> DeltaGenerator:
    """For a download."""
    return st.session_state[_ROW]
