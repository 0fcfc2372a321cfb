"""What one visitor has: the current graph, the selected node, settings, a drawing, an upload and runs."""

import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.formats.assemble import Reading
from gnnviz.graphs.drawing import from_drawing
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.ui.canvas import Canvas
from gnnviz.ui.desk import Desk, browsers_desk
from gnnviz.ui.draft import Draft
from gnnviz.ui.feeds import Feed
from gnnviz.ui.jobs import Job
from gnnviz.ui.runs import Runs
from gnnviz.ui.settings import Settings

# A superseded rerun may still be running. If it saw a drawing half received, it would send the canvas back in time.
_DRAWING = threading.Lock()


@dataclass
class Visit:
    """`current` is the graph, or the reason why the chosen source has none."""

    current: Graph | InputError = field(default_factory=lambda: InputError("No graph is chosen."))
    about: str = ""
    page: str = ""
    member: int = 0
    drawing: dict[str, Any] = field(default_factory=lambda: {"nodes": [], "edges": []})
    canvas: Canvas = field(default_factory=Canvas)
    upload: Reading | None = None
    # The files behind `upload`, and those whose preview is open.
    accepted: Draft | None = None
    draft: Draft | None = None
    workspace: Graph | None = None
    settings: Settings = field(default_factory=Settings)
    desk: Desk = field(default_factory=browsers_desk)
    # The drawing, upload and workspace as they last were on the desk. Empty until the visit has begun.
    shared: dict[str, Any] = field(default_factory=dict)
    # The browser may still be polling the feeds of the last few reruns.
    feeds: deque[Feed] = field(default_factory=lambda: deque(maxlen=8))
    # The query of the address, as this rerun has it so far. An empty value is left out.
    address: dict[str, str] = field(default_factory=dict)
    # What a lesson asks of the board: see static/cue.js.
    cue: dict[str, Any] | None = None
    # What a page has started by itself on the current graph.
    unasked: Job[Any] | None = None
    _drawn: tuple[str, Graph] | None = None
    _selection: tuple[tuple[str, ...], int] | None = None

    @property
    def runs(self) -> Runs:
        return self.desk.runs

    @property
    def graph(self) -> Graph:
        if isinstance(self.current, InputError):
            raise self.current
        return self.current

    @property
    def shown(self) -> Graph:
        """The graph to draw: of a set, the current member."""
        return self.graph.member(self.member)

    @property
    def selected(self) -> int | None:
        if self._selection and isinstance(self.current, Graph) and self._selection[0] == self.shown.names:
            return self._selection[1]
        return None

    @property
    def focus(self) -> int:
        """The selected node, or else one with a neighbourhood that is worth a look and easy to read."""
        return int(abs(neighbour_counts(self.shown) - 9).argmin()) if self.selected is None else self.selected

    def turn_to(self, current: Graph | InputError) -> None:
        """Work that nobody asked for must not slow down the next graph."""
        if self.unasked and current != self.current:
            self.unasked.set_aside()
            self.unasked = None
        self.current = current

    def draw(self, reported: object) -> None:
        with _DRAWING:
            self.drawing = self.canvas.receive(reported, self.drawing)

    def drawn_graph(self) -> Graph:
        """Built again only when the drawing has changed."""
        drawing = self.drawing
        if (drawn := self._drawn) is None or drawn[0] != repr(drawing):
            drawn = self._drawn = repr(drawing), from_drawing(drawing)
        return drawn[1]

    def canvas_props(self) -> dict[str, Any]:
        with _DRAWING:
            return self.canvas.props(self.drawing)

    def select(self, node: object) -> None:
        names = self.shown.names if isinstance(self.current, Graph) else ()
        self._selection = (names, node) if isinstance(node, int) and 0 <= node < len(names) else None


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state.visit = Visit()
    (state := st.session_state.visit).runs.attend()
    return state
