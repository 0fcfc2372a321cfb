"""The entry point: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from gnnviz.ui import server
from gnnviz.ui.crowd import page_in_turn
from gnnviz.ui.shell import show_app


def main() -> None:
    with page_in_turn():
        show_app(Path(__file__).parent / "pages")


app = st.App(
    main,
    routes=server.routes(),
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=server.on_script_error,
)
