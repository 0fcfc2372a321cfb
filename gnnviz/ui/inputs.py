"""Settings that are changed inside a board. They reach Python with each poll of the feed, so nothing reruns."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph
from gnnviz.ui.feeds import Props
from gnnviz.ui.state import visit

_RESETS = "input_resets"


def is_whole(value: Any, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def is_number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def is_pair(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(is_whole(node, count) for node in value)


class Inputs:
    """Declare each with `add` or `knob`, pass the whole to `show_board`, and read `inputs[name]` in the feed.

    A panel changes one with `board.steer(name, value)`. A value is taken only if it fits.
    """

    def __init__(self, graph: Graph) -> None:
        self.values: dict[str, Any] = {}
        self._graph, self._settings = graph.key[:12], visit().settings
        self._kept = self._settings.values
        self._fits: dict[str, Callable[[Any], bool]] = {}

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def add(self, name: str, default: Any, fits: Callable[[Any], bool], *, of_graph: bool = False) -> None:
        """A value `of_graph`, such as a node, goes back to its default on another graph."""
        settings, names, owner = self._settings, {name}, f"{name}:graph"
        usable = name in self._kept and fits(self._kept[name])
        if of_graph:
            set_on_purpose = name in settings.wanted and owner not in settings.wanted
            usable &= set_on_purpose or self._kept.get(owner, self._graph) == self._graph
            self._kept[owner] = self._graph
            names.add(owner)
        if name in settings.wanted:
            st.session_state[_RESETS] = st.session_state.get(_RESETS, 0) + 1
        settings.wanted -= names
        settings.shown |= names
        self._fits[name] = fits
        self.values[name] = self._kept[name] = self._kept[name] if usable else default

    def knob(self, name: str, knob: Knob) -> Props:
        """Returns a slider for a panel of kind "knobs"."""
        whole = isinstance(knob.default, int)
        self.add(name, knob.default, lambda value: is_number(value, knob.low, knob.high) and not (whole and value % 1))
        step = 1 if whole else 0.01 if knob.high - knob.low <= 2 else 0.05
        return {"name": name, "label": knob.label, "low": knob.low, "high": knob.high, "step": step}

    def receive(self, reported: dict[str, Any]) -> bool:
        """Returns whether anything changed."""
        taken = {name: value for name, value in reported.items() if name in self._fits and self._fits[name](value)}
        # A new dict, so that a part being built keeps one consistent set.
        before, self.values = self.values, self.values | taken
        self._kept.update(taken)
        return self.values != before

    def describe(self) -> Props:
        """The browser's own changes outrank `values` until `key` changes."""
        key = self._graph, self._settings.generation, st.session_state.get(_RESETS, 0)
        return {"values": self.values, "key": str(key)}
