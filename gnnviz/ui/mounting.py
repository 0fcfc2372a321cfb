"""Placing a browser component so that what it reports is never lost, and never costs another control its click."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from gnnviz.ui.state import visit


def mount(component: Callable[..., Any], key: str, data: Any, **handlers: Callable[[Any], None]) -> None:
    """Each handler gets, unchecked, the value that the browser last set under its name.

    An ordinary rerun stops the one before it, even halfway through a callback, which is then not called again.
    A fragment's rerun waits its turn. So the component is a fragment, which reruns the page once it has been heard.
    """
    page = visit().page

    def hear(name: str) -> None:
        reports = st.session_state.get(key) or {}
        # Streamlit also calls when the browser forgets a value. And a rerun must not lead back to a page just left.
        if reports.get(name) is not None and visit().page == page:
            handlers[name](reports[name])
            st.rerun()

    @st.fragment
    def place() -> None:
        component(key=key, data=data, **{f"on_{name}_change": partial(hear, name) for name in handlers})

    place()
