"""The browser component that every page draws with: a grid of lasting panels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.ui.feeds import Feed, Props, Source
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.mounting import mount
from gnnviz.ui.state import visit
from gnnviz.ui.thinning import Thinning
from gnnviz.ui.wire import to_json

STATIC = Path(__file__).parent / "static"
_SHEETS = sorted(set(STATIC.glob("*.css")) - {STATIC / "preview.css"}, key=lambda path: (path.stem != "board", path))
_MOUNT, *_STYLES = (path.read_text(encoding="utf-8") for path in (STATIC / "mount.js", *_SHEETS))
_OWN = [f"gnnviz/static/{path.name}" for path in sorted(STATIC.glob("*.js"))]
_SCRIPT = f"const OWN = {to_json(_OWN)};\n{_MOUNT}"


def style_boards() -> None:
    """Apart from the board, so that the browser reads the styles once and not at every rerun."""
    st.html(f"<style>{''.join(_STYLES)}</style>")


def show_board(
    key: str,
    panels: dict[str, Props],
    *,
    areas: list[str],
    columns: str,
    rows: str = "1fr",
    feed: Source | None = None,
    signal: str = "",
    frame: int = 0,
    frames: str = "",
    selected: int | None = None,
    inputs: Inputs | None = None,
    on_event: Callable[[Any], None] = lambda value: None,
) -> None:
    """`areas`, `columns` and `rows` are a CSS grid over the panels' names.

    The timeline opens on `frame`, and goes back there whenever `frames`, which names what it runs over, changes.
    `selected` is a node to ring in place of the visitor's own choice. `on_event` gets, unchecked, what a panel
    passes to `board.report("event", value)`. `inputs` are settings that panels change through the feed.
    """
    state, key = visit(), f"board:{key}"
    current = state.shown if isinstance(state.current, Graph) and is_large(state.shown) else None
    thinning = Thinning(panels, current, state.focus if current and selected is None else selected)
    grid = {
        "gridTemplateAreas": " ".join(f'"{row}"' for row in areas),
        "gridTemplateColumns": columns,
        "gridTemplateRows": rows,
    }
    spec = {
        "panels": thinning.panels(panels),
        "large": bool(thinning),
        "grid": grid,
        "selected": state.selected if selected is None else selected,
        "signal": signal,
        "frame": frame,
        "frames": frames,
        "cue": state.cue,
        "inputs": inputs and inputs.describe(),
    }
    if feed:
        if state.feeds and state.feeds[-1].timeline == (key, frames):
            frame = state.feeds[-1].frame
        source = thinning.feed(feed) if thinning else feed
        state.feeds.append(Feed(source, inputs.receive if inputs else None, (key, frames), frame))
        spec["feed"] = f"gnnviz/feed/{state.feeds[-1].token}"
    component = st.components.v2.component(
        "gnnviz_board", html='<div class="board"></div>', js=_SCRIPT, isolate_styles=False
    )
    mount(
        component,
        key,
        to_json(spec).encode(),  # Streamlit would encode a string twice more
        selected=lambda report: state.select(report["value"]),
        drawing=lambda report: state.draw(report["value"]),
        event=lambda report: on_event(report["value"]),
        signal=lambda report: None,
    )
