"""The Arithmetic page: the messages that reach one node, and what its layer makes of them."""

from functools import partial

import numpy as np

from gnnviz.analysis.excerpt import Excerpt
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.inside.footer import SCORES_COLUMN, show_watched
from gnnviz.ui.inside.pictures import first_node, held_out_remark, star
from gnnviz.ui.inside.worksheet import Worksheet, cell
from gnnviz.ui.strokes import strokes
from gnnviz.ui.watching import Moment, Watch

QUESTION, UNIT, STRONGEST = "gnnviz.training.questions.arithmetic:calculate", "arithmetic:unit", -1
_NOTE = "Point at a symbol to light its numbers."


def show_arithmetic(graph: Graph, member: int, watch: Watch, *, node: int, layer: int, head: int) -> None:
    spec, inputs, shown, first = watch.live.run.spec, watch.inputs, graph.member(member), first_node(graph, member)
    if spec.aggregation == "lstm":
        raise InputError(
            "An LSTM reads its neighbours one by one, which is no sum to write out. Choose another aggregation."
        )
    inputs.add(UNIT, STRONGEST, lambda unit: unit == STRONGEST or is_whole(unit, 4096))
    title = f"Node {shown.names[node][:30]}, layer {layer + 1}"
    board = {
        "messages": _messages(shown, node, np.zeros(0, int))[0],
        "sheet": {"kind": "worksheet", "title": title, "note": _NOTE, "input": UNIT, "empty": "Preparing…"},
        "graph": panels.network(shown, "Graph", "Click a node to work it out."),
    }

    def build(moment: Moment, unit: int) -> dict[str, Props]:
        found: Excerpt = moment.ask(QUESTION, first + node, layer, head, None if unit == STRONGEST else unit)
        sources = found.worked.sources - first
        names = ["itself" if source == node else shown.names[source] for source in sources]
        scores = found.state is None and not (spec.embeds or spec.pretrains(moment.epoch)) and graph.labels
        sheet = Worksheet(found, spec, names, scores.classes if scores else ())
        picture, places = _messages(shown, node, sources)
        left_out = f" The strongest {len(sources)} of {found.senders:,}." * (found.senders > len(sources))
        note = f"Each is a vector. This is column {found.worked.columns.start + sheet.followed}.{left_out}"
        picture |= _packets(places, found.messages[:, sheet.followed])
        picture["note"] = (note if found.senders else "No edge leads to this node.") + held_out_remark(spec)
        stamp = {"stamp": moment.epoch}
        return {
            "messages": picture | stamp,
            "sheet": sheet.props(sources) | stamp | {"note": f"Epoch {moment.epoch}. {_NOTE}"},
        }

    def look() -> tuple[dict[str, Part], bool]:
        moment, unit = watch.now(), inputs[UNIT]
        return {"sheet": Part((moment.epoch, unit), partial(build, moment, unit))} if moment else {}, True

    areas, columns = ["messages sheet sheet", "graph sheet sheet"], f"1fr 0.95fr {SCORES_COLUMN}"
    show_watched("arithmetic", watch, board, look, areas=areas, columns=columns, rows="1.45fr 1fr", selected=node)


def _messages(shown: Graph, node: int, sources: np.ndarray) -> tuple[Props, np.ndarray]:
    picture, places = star(shown, node, sources, "Messages")
    return picture | {"kind": "messages", "legend": []}, places


def _packets(places: np.ndarray, values: np.ndarray) -> Props:
    share = values / (abs(values).max(initial=0) or 1)
    shades = colours.diverging(0.85 * share)
    return {
        "strokes": strokes((np.column_stack([places, 0 * places]), shades, 0.08 + 0.3 * abs(share))),
        "packets": {"from": places, "texts": [cell(value) for value in values], "colours": shades},
    }
