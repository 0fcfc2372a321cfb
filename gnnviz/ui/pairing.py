"""The Expressive power page's choice of two graphs to compare."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from gnnviz.analysis.refinement import MOST_EDGES, MOST_NODES
from gnnviz.errors import InputError
from gnnviz.graphs.builtin import BUILT_IN, built_in
from gnnviz.graphs.drawing import from_drawing, to_drawing
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.pairs import PAIRS, side_by_side, sides
from gnnviz.graphs.portion import surroundings
from gnnviz.ui.choosing import choose_node
from gnnviz.ui.picker import DRAWING, SOURCE
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import knob_slider, number, select, want

OWN, HALVES, MEMBER, DRAWN = "own", "sides", "member", "drawing"
_PAIR = "power:pair"
_TITLES = {name: pair.title for name, pair in PAIRS.items()} | {OWN: "The graph above and another"}
_OTHERS = {HALVES: "Its own other side", MEMBER: "Another graph of the set", DRAWN: DRAWING}
_OTHERS |= {name: entry.title for name, entry in BUILT_IN.items() if name != "large"}


def choose_pair() -> str:
    """One of `PAIRS`, or `OWN`, which choosing a graph leads to. A link or a lesson names its own pair."""
    settings = visit().settings
    now = settings.generation, settings.values[SOURCE]
    generation, source = st.session_state.get("power_source", now)
    if generation == now[0] and source != now[1]:
        want(_PAIR, OWN)
    st.session_state.power_source = now
    return select(_PAIR, "Pair", list(_TITLES), _TITLES.__getitem__)


def draw_a_pair(name: str) -> None:
    """An empty canvas starts from the pair on show. A drawing is left as it is."""
    if not (state := visit()).drawing["nodes"]:
        pair = PAIRS.get(name, PAIRS["rings"])
        state.drawing = to_drawing(side_by_side(pair.first, pair.second))
    for setting, value in ((SOURCE, DRAWING), (_PAIR, OWN), (f"power:other:{HALVES}", HALVES)):
        want(setting, value)


def own_pair(is_drawing: bool) -> tuple[Graph, Graph]:
    """The current graph and one of the visitor's choice, each small enough to colour."""
    first, second = _choose_other(is_drawing)
    return _colourable(first, first is visit().shown), _colourable(second)


def _choose_other(is_drawing: bool) -> tuple[Graph, Graph]:
    state = visit()
    has = {MEMBER: isinstance(state.current, Graph) and bool(state.graph.members), HALVES: is_drawing}
    has[DRAWN] = bool(state.drawing["nodes"]) and not is_drawing
    if not is_drawing and state.shown.positions is not None:
        with suppress(InputError):
            has[HALVES] = bool(sides(state.shown))
    options = [name for name in _OTHERS if has.get(name, True)]
    options.sort(key=lambda name: name in BUILT_IN and name != "cycle")
    other = select(f"power:other:{options[0]}", "Against", options, _OTHERS.__getitem__)
    if other == HALVES:
        aside("The drawing is cut in two at its widest gap.")
        return sides(state.shown)
    if other == MEMBER:
        last = state.graph.num_graphs - 1
        members = state.member, number("power:member", f"Other graph (0 to {last})", 0, last, min(1, last))
        first, second = (replace(state.graph.member(member), title=f"Graph {member}") for member in members)
        return first, second
    if other == DRAWN:
        return state.shown, from_drawing(state.drawing)
    knobs = {key: knob_slider(knob, f"power:{other}:{key}") for key, knob in BUILT_IN[other].knobs.items()}
    return state.shown, built_in(other, **knobs).member(0)


def _colourable(graph: Graph, is_current: bool = False) -> Graph:
    if graph.num_nodes <= MOST_NODES and graph.num_edges <= MOST_EDGES:
        return graph
    node = choose_node() if is_current else 0
    part = graph.subgraph(surroundings(graph, node))
    aside(f"Too large to colour whole: the test is on {part.num_nodes:,} of its {graph.num_nodes:,} nodes.")
    return replace(part, title=f"{graph.title}, around {graph.names[node][:16]}")
