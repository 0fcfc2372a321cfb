"""The parts of the screen that hold controls. Each is one lasting component.

Streamlit's own controls take the browser longer to build than the pictures do, so they serve only in dialogs and
for files.
"""

import secrets
import threading
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from gnnviz.ui.board import STATIC
from gnnviz.ui.boxes import Box, Handler
from gnnviz.ui.wire import to_json

_KATEX = next(Path(st.__file__).parent.glob("static/static/js/katex.*.js")).name
_SCRIPT = f'const KATEX = "static/js/{_KATEX}";\n' + (STATIC / "mount_region.js").read_text(encoding="utf-8")


class Region:
    """The browser numbers its reports, and repeats each until it is told that it was heard.

    So none is lost when Streamlit merges two requests, and none is acted on twice.
    """

    def __init__(self, name: str) -> None:
        self.name, self.box = name, Box()
        self._handlers: Mapping[str, Handler] = {}
        # A tab that outlives its server repeats reports which the old one has acted on.
        self._listener, self._heard, self._hearing = secrets.token_hex(4), 0, threading.Lock()

    @property
    def key(self) -> str:
        return f"controls:{self.name}"

    def hear(self) -> None:
        reports = st.session_state.get(self.key, {}).get("reports")
        for report in reports if isinstance(reports, list) else ():
            match report:
                case [self._listener, int(number), str(key), value] if self._is_news(number) and key in self._handlers:
                    self._handlers[key](value)

    def _is_news(self, number: int) -> bool:
        with self._hearing:  # a superseded rerun may still be running
            before, self._heard = self._heard, max(self._heard, number)
        return number > before

    @contextmanager
    def filling(self) -> Iterator[Box]:
        """It is drawn at the end, in the place that it took at the start, even if the page has failed."""
        place, box, heard = st.container(key=self.name), Box(), self._heard
        # If this rerun is cut short, the next report is for the controls as far as it got.
        self.box, self._handlers = box, ChainMap(box.handlers, dict(self._handlers))
        try:
            yield box
        except Exception:  # which Streamlit's own interruptions are not
            self._draw(place, box, heard)
            raise
        self._draw(place, box, heard)

    def _draw(self, place: Any, box: Box, heard: int) -> None:
        component = st.components.v2.component(
            "gnnviz_controls", html='<div class="controls"></div>', js=_SCRIPT, isolate_styles=False
        )
        data = to_json({"listener": self._listener, "heard": heard, "children": box.children})
        with place:
            component(key=self.key, data=data.encode(), on_reports_change=lambda: None)
        self._handlers = box.handlers


def _regions() -> dict[str, Region]:
    return st.session_state.setdefault("regions", {})


def region(name: str) -> Region:
    if name not in (regions := _regions()):
        regions[name] = Region(name)
    return regions[name]


def hear_reports() -> None:
    """First in a rerun, as Streamlit calls its callbacks."""
    for one in list(_regions().values()):
        one.hear()


@contextmanager
def drawn(name: str) -> Iterator[None]:
    """A region that is filled in one go."""
    with region(name).filling() as box, box:
        yield
