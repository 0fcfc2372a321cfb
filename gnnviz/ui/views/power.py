"""Colour refinement on two graphs, round by round, with what each aggregation makes of them."""

import colorsys
from functools import lru_cache
from string import ascii_uppercase

import numpy as np

from gnnviz.analysis.refinement import AGGREGATIONS, MOST_ROUNDS, Refinement, Round, are_isomorphic, refine
from gnnviz.graphs.graph import Graph
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update

TITLES = {"sum": "Sum (WL, GIN)", "mean": "Mean (GraphSAGE)", "max": "Max"}
MOST_CARDS, MOST_CHIPS = 36, 6
_SIDES = ("first", "second")
_SEES = {
    "sum": "how many of its neighbours have each colour",
    "mean": "the proportions of its neighbours' colours, but not how many there are",
    "max": "which colours its neighbours have, but not how often",
}


@lru_cache(maxsize=16)
def _examined(first: Graph, second: Graph, start: str) -> tuple[dict[str, Refinement], bool | None]:
    return {way: refine(first, second, way, start) for way in AGGREGATIONS}, are_isomorphic(first, second, start)


def show_pair(first: Graph, second: Graph, aggregation: str, start: str, editor: Props | None = None) -> None:
    refinements, same = _examined(first, second, start)
    refinement = refinements[aggregation]
    last, key = len(refinement.rounds) - 1, f"{first.key}:{second.key}:{aggregation}:{start}"
    board = {name: _picture(graph) for name, graph in zip(_SIDES, (first, second), strict=True)}
    board["verdicts"] = _verdicts(refinements, same)
    board["timeline"] = {"kind": "timeline", "name": "Round", "last": last, "stepMs": 1100}
    areas, columns, rows = ["first second", "timeline timeline", "tally tally"], "1fr 1fr", "1fr auto auto"
    if editor:
        board["editor"] = editor
        areas, columns, rows = ["editor first", "editor second", "timeline timeline"], "2fr 1fr", "1fr 1fr auto"
    else:
        board["tally"] = {"kind": "tally", "title": "Colours"}

    def at_round(number: int) -> dict[str, Props]:
        updates = _colourings(refinement.rounds[number], first.num_nodes)
        updates["timeline"] = {"readout": _readout(refinement, number)}
        if not editor:
            updates["tally"] = _tally(refinement.rounds[number], aggregation)
        return {name: props | {"stamp": number} for name, props in updates.items()}

    def feed(frame: int) -> Update:
        return Update({"round": Part(number := min(frame, last), lambda: at_round(number))}, True)

    show_board(
        "power",
        board,
        areas=["verdicts verdicts", *areas],
        columns=columns,
        rows=f"auto {rows}",
        feed=feed,
        frame=last if refinement.separated_at is None else min(last, refinement.separated_at or 1),
        frames=key,
    )


def show_lone_editor(editor: Props, message: str) -> None:
    """Laid out as `show_pair` does it, so that the canvas stays still when a second graph appears."""
    board = {"verdicts": {"kind": "tiles", "tiles": [(title, "–") for title in TITLES.values()]}, "editor": editor}
    board |= {name: {"kind": "chart", "empty": message * (name == "first")} for name in _SIDES}
    board["timeline"] = {"kind": "timeline", "name": "Round", "last": 0, "stepMs": 1100}
    areas = ["verdicts verdicts", "editor first", "editor second", "timeline timeline"]
    show_board("power", board, areas=areas, columns="2fr 1fr", rows="auto 1fr 1fr auto")


def _picture(graph: Graph) -> Props:
    nodes, edges = graph.num_nodes, graph.num_edges
    note = f"{nodes:,} node{'s' * (nodes != 1)}, {edges:,} edge{'s' * (edges != 1)}"
    props = panels.network(graph.undirected, graph.title, note, linked=False)
    props["scene"] = {name: part for name, part in props["scene"].items() if name not in ("widths", "negative")}
    props["scene"]["longNames"] = False
    return props | {"kind": "colouring", "legend": [], "details": []}


def _verdicts(refinements: dict[str, Refinement], same: bool | None) -> Props:
    tiles = [(TITLES[way], _verdict(refinement)) for way, refinement in refinements.items()]
    tiles.append(("In truth", {True: "The same graph", False: "Different graphs", None: "Undecided"}[same]))
    at = {way: refinement.separated_at for way, refinement in refinements.items()}
    confused = [way for way, one in refinements.items() if at[way] is None and one.stable]
    if at["sum"] == 0:
        message = "Counting the nodes of each starting colour tells them apart."
    elif at["sum"] is not None:
        message = f"Whatever its weights, no network of {' or '.join(confused)} layers can separate them."
        message = message if confused else "With enough layers and the right weights, a network can separate them."
    elif same:
        message = "One is the other with its nodes renamed, so no network should separate them."
    elif "sum" not in confused:
        message = f"The colours are still changing after {MOST_ROUNDS} rounds, which is the limit."
    elif same is None:
        message = "No GIN can separate them. They are too large to search for an exact match."
    else:
        message = "This pair defeats GIN too: no amount of passing messages separates them."
    return {"kind": "tiles", "tiles": tiles, "message": message}


def _verdict(refinement: Refinement) -> str:
    if (number := refinement.separated_at) is not None:
        return f"Apart at round {number}"
    return "Never apart" if refinement.stable else "Not apart yet"


def _readout(refinement: Refinement, number: int) -> str:
    now, ends = refinement.rounds[number], refinement.stable and number == len(refinement.rounds) - 1
    count = now.counts.shape[1]
    words = f"{count:,} colour{'s' * (count > 1)}, counts {'differ' if now.differs else 'agree'}"
    return words + " · nothing changes any more" * ends


def _letter(colour: int) -> str:
    """A to Z, then AA."""
    return (_letter(colour // 26 - 1) if colour >= 26 else "") + ascii_uppercase[colour % 26]


def _palette(count: int) -> np.ndarray:
    """The class colours, then hues a golden angle apart."""
    more = [colorsys.hls_to_rgb(0.618 * at % 1, 0.4 + 0.15 * (at % 3), 0.55) for at in range(count)]
    return np.vstack([colours.to_rgb(colours.CLASSES), 255 * np.array(more)])[:count].astype(np.uint8)


def _colourings(now: Round, size: int) -> dict[str, Props]:
    count = now.counts.shape[1]
    palette, letters = _palette(count), [_letter(colour) for colour in range(count)]
    return {
        name: {"colours": palette[side], "groups": side, "letters": letters}
        for name, side in zip(_SIDES, np.split(now.colours, [size]), strict=True)
    }


def _tally(now: Round, aggregation: str) -> Props:
    """A card for each colour. When there are too many, those whose counts differ come first."""
    count = now.counts.shape[1]
    chosen = np.sort(np.argsort(now.counts[0] == now.counts[1], kind="stable")[:MOST_CARDS]).tolist()
    cards = [{"colour": colour, "counts": now.counts[:, colour].tolist()} for colour in chosen]
    note = "Where it starts. Each card counts one colour's nodes in the left and the right graph."
    if now.seen is not None and now.parents is not None:
        note = f"A node's new colour stands for its last one and for {_SEES[aggregation]}."
        for card, colour in zip(cards, chosen, strict=True):
            row = now.seen[[colour]]
            seen = np.repeat(row.indices, row.data).tolist()
            card |= {"was": now.parents[colour], "saw": seen[:MOST_CHIPS], "more": max(0, len(seen) - MOST_CHIPS)}
    note += f" {MOST_CARDS} of {count:,} are shown." * (count > MOST_CARDS)
    return {"cards": cards, "note": note, "palette": _palette(count), "letters": [*map(_letter, range(count))]}
