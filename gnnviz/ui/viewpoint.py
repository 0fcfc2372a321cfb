"""How a board is being looked at, which only the browser knows, and which a link or a lesson can set."""

import secrets
from typing import Any, NamedTuple
from urllib.parse import urlencode

import streamlit as st

from gnnviz.ui.board import STATIC
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.state import visit

LAST_FRAME, MOST_TABS = 100_000, 8
_SCRIPT, _KEY = (STATIC / "viewpoint.js").read_text(encoding="utf-8"), "viewpoint"


class Viewpoint(NamedTuple):
    """Where the timeline stands, the labels of the chosen tabs, and the number of the selected node."""

    frame: int | None
    tabs: list[str]
    node: int | None = None

    def show(self) -> None:
        """On the current page, once: see static/cue.js."""
        state = visit()
        state.cue = {"id": secrets.token_hex(4), "page": state.page, **self._asdict()}

    def as_query(self) -> str:
        named = [("frame", self.frame), *(("tab", tab) for tab in self.tabs), ("node", self.node)]
        return urlencode([(name, value) for name, value in named if value is not None])


def follow_viewpoint_url() -> None:
    """On arrival. It does not stay in the URL, where it would soon be out of date."""
    tabs = st.query_params.get_all("tab")[:MOST_TABS]
    frame, node = (st.query_params.get(name, "")[:7] for name in ("frame", "node"))
    if frame.isdecimal() or node.isdecimal() or tabs:
        place = min(int(frame), LAST_FRAME) if frame.isdecimal() else None
        Viewpoint(place, tabs, int(node) if node.isdecimal() else None).show()


def ask_for_viewpoint() -> None:
    """The browser answers with a rerun, after which `current_viewpoint` knows."""
    st.components.v2.component("gnnviz_viewpoint", js=_SCRIPT)(key=_KEY, on_seen_change=lambda: None)


def current_viewpoint() -> Viewpoint:
    seen: Any = st.session_state.get(_KEY, {}).get("seen")
    frame, *tabs = seen if isinstance(seen, list) and seen else [None]
    labels = [tab for tab in tabs[:MOST_TABS] if isinstance(tab, str)]
    return Viewpoint(frame if is_whole(frame, LAST_FRAME + 1) else None, labels, visit().selected)
