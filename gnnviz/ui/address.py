"""The query in the address bar: the graph, a page's view, and a lesson's step."""

import streamlit as st

from gnnviz.ui.state import visit

SETTINGS = ("graph", "view", "show", "matrix", "lab", "gather", "pace")


def settings_in_address() -> dict[str, str]:
    """For arrival, Back and Forward. At other times the browser's copy may be a click behind."""
    return {name: st.query_params[name] for name in SETTINGS if name in st.query_params}


def write_address() -> None:
    """From what this rerun has put in the visit's `address`. Streamlit keeps its own embedding options."""
    wanted = {name: value for name, value in visit().address.items() if value}
    if wanted != st.query_params.to_dict() or wanted != st.session_state.get("address", {}):
        st.query_params.from_dict(wanted)
    st.session_state.address = wanted
