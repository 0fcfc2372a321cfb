"""The Attention page: a layer's weights on the edges, live, and what they amount to."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gnnviz.analysis.attention import by_relation, by_source, is_shared_out
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.models.trace import attention_edges, attention_relations
from gnnviz.training.data import seen_graph
from gnnviz.training.slices import Snapshot
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import chart
from gnnviz.ui.inside.footer import SCORES_COLUMN, show_watched
from gnnviz.ui.inside.listening import Audience, Listening
from gnnviz.ui.inside.pictures import first_node, held_out_remark
from gnnviz.ui.watching import Moment, Watch

QUESTION = "gnnviz.training.questions.attention:attention"
VIEWS = ON_EDGES, HEADS, AGAINST_GCN, ENTROPY, SHARES, RANKING = (
    "On the edges",
    "Heads",
    "Against GCN",
    "Entropy",
    "Who is heard",
    "Static or dynamic",
)
MOST_HEADS = 8  # side by side
_HALVES = "The half of an edge next to a node is how much that node listens along it: wider is more."
# A panel as it waits, and what the weights make of it.
Plan = dict[str, tuple[Props, Callable[[Listening], Props]]]


class Looking(NamedTuple):
    """`head` None is the mean of the layer's `heads`."""

    view: str
    layer: int
    heads: int
    head: int | None
    focus: int


def show_run_attention(graph: Graph, member: int, watch: Watch, looking: Looking) -> None:
    run, shown, first = watch.live.run, graph.member(member), first_node(graph, member)
    seen = seen_graph(graph, run.spec)
    edges = attention_edges(seen, run.spec) - first
    rows = np.flatnonzero((edges[:, 1] >= 0) & (edges[:, 1] < shown.num_nodes))
    if relations := attention_relations(seen, run.spec):  # the first is that of a node to itself
        relations = Labels(relations.values[rows] - 1, relations.classes[1:])
    relations = relations or by_relation(shown, edges[rows])
    audience = Audience(shown, seen.member(member), edges[rows], relations, looking.head, looking.focus)
    plan, grid = arrange(audience, looking, held_out_remark(run.spec))

    def build(moment: Moment, snapshot: Snapshot | None) -> dict[str, Props]:
        at_hand = snapshot and snapshot.epoch == moment.epoch and snapshot.attention
        weights = at_hand[looking.layer] if at_hand else moment.ask(QUESTION, looking.layer)
        built = _filled(plan, Listening(audience, weights[rows]), moment.epoch)
        built["verdict"]["headline"] = f"Epoch {moment.epoch}. {built['verdict']['headline']}"
        return built

    def look() -> tuple[dict[str, Part], bool]:
        # A snapshot costs the workers nothing, so the picture can follow every one.
        snapshot = run.snapshot
        moment = watch.now(0) if snapshot and snapshot.attention else watch.now()
        return {"weights": Part(moment.epoch, partial(build, moment, snapshot))} if moment else {}, True

    show_watched("attention", watch, _waiting(plan), look, selected=looking.focus, **grid)


def show_probed_attention(run: ProbedRun, looking: Looking) -> None:
    edges, weights = run.attentions[looking.layer]
    audience = Audience(run.graph, run.graph, edges, by_relation(run.graph, edges), looking.head, looking.focus)
    plan, grid = arrange(audience, looking, "")
    tiles = {"tiles": [("Your model", run.title)], "message": "As gnnviz.probe saw it, in evaluation mode."}
    parts = {"weights": Part(0, lambda: _filled(plan, Listening(audience, weights), 0))}
    show_board(
        "attention",
        _waiting(plan) | {"status": {"kind": "tiles", **tiles}},
        areas=[*grid["areas"], "status " * len(grid["areas"][0].split())],
        columns=grid["columns"],
        rows=f"{grid['rows']} auto",
        feed=lambda frame: Update(parts, True),
        selected=looking.focus,
    )


def _waiting(plan: Plan) -> dict[str, Props]:
    return {name: waiting for name, (waiting, _) in plan.items()}


def _filled(plan: Plan, listening: Listening, stamp: int) -> dict[str, Props]:
    return {name: fill(listening) | {"stamp": stamp} for name, (_, fill) in plan.items()}


def _chart(title: str, note: str = "", **more: str) -> Props:
    return chart(title, note, empty="Preparing…", **more)


def _on_graph(
    shown: Graph, title: str, note: str, weights: Callable[[Listening], np.ndarray]
) -> tuple[Props, Callable[[Listening], Props]]:
    network = panels.network(shown, title, note)
    network["scene"]["dotSize"] = 0.85
    if shown.num_nodes > panels.CROWD:  # among many dots, class colours would hide the edges' own
        network["scene"]["dotSize"] = 0.4
        network |= {"colours": colours.grey(shown.num_nodes), "legend": []}
    return network, lambda now: now.on_edges(weights(now)) | {"legend": now.legend() + network["legend"]}


def _if_shares(fill: Callable[[Listening], Props]) -> Callable[[Listening], Props]:
    return lambda now: fill(now) if is_shared_out(now.edges, now.weights) else {"empty": "These are not shares."}


def arrange(audience: Audience, looking: Looking, remark: str) -> tuple[Plan, Props]:
    """The view's panels under a verdict, and their grid."""
    plan, areas, columns = _view(audience, looking, remark)
    plan["verdict"] = {"kind": "report", "caption": True}, Listening.verdict
    rows = "auto 1.6fr 1fr" if looking.view == ON_EDGES else "auto 1fr 1fr"
    return plan, {"areas": ["verdict " * len(areas[0].split()), *areas], "columns": columns, "rows": rows}


def _view(audience: Audience, looking: Looking, remark: str) -> tuple[Plan, list[str], str]:
    shown, view = audience.shown, looking.view
    title = f"Layer {looking.layer + 1}, " + ("mean of heads" if looking.head is None else f"head {looking.head}")
    plan: Plan = {"graph": _on_graph(shown, title, _HALVES + remark, lambda now: now.chosen)}
    table = _chart(f"Whom {shown.names[audience.focus]} listens to", "Click a node to choose another."), Listening.table
    if view == HEADS:
        start = (looking.head or 0) // MOST_HEADS * MOST_HEADS
        heads = range(start, min(looking.heads, start + MOST_HEADS))
        plan["graph"][0]["note"] = f"Click a node. Each head's view of {shown.names[audience.focus]} is at the right."
        alone = panels.network(shown.subgraph(np.array([audience.focus])), "", linked=False)
        for head in heads:
            plan[f"head{head}"] = (
                alone | {"title": f"Head {head}", "legend": []},
                partial(Listening.neighbourhood, head=head),
            )
        names, across = [f"head{head}" for head in heads], -(-len(heads) // 2)
        rows = names[:across], [*names[across:], names[across - 1]][:across]
        return plan, [f"graph {' '.join(row)}" for row in rows], "1.7fr" + " 1fr" * across
    if view == AGAINST_GCN:
        plan["graph"][0]["note"] = "Learnt from the features."
        plan["gcn"] = _on_graph(shown, "GCN", "Fixed by the degrees, and here scaled to sum to 1.", lambda now: now.gcn)
        plan |= {"scatter": (_chart("Edge by edge"), Listening.against_gcn), "node": table}
        return plan, ["graph gcn scatter", "graph gcn node"], f"0.87fr 0.87fr {SCORES_COLUMN}"
    if view == ENTROPY:
        network = panels.network(
            shown, title, "The redder a node, the less evenly it listens. The legend has the range."
        )
        plan["graph"] = network, _if_shares(Listening.entropy_on_nodes)
        note = "A dot a node. On the line it listens to all alike; below it, it chooses."
        plan["entropy"] = _chart("Entropy", note), _if_shares(Listening.entropy_by_degree)
        plan["entropies"] = (
            _chart("How many nodes choose", "At 100% a node listens to all alike."),
            _if_shares(Listening.entropy_counts),
        )
        return plan, ["graph entropy", "graph entropies"], f"1.4fr {SCORES_COLUMN}"
    if view == SHARES:
        plan["same"] = _chart("On a node's own class"), _if_shares(Listening.same_class)
        of_nodes = {"node type": shown.node_types, "class": shown.labels}
        kinds = {"relation": audience.relations} | {
            name: labels and by_source(audience.edges, labels) for name, labels in of_nodes.items()
        }
        note = "Where the bars differ, attention favours a kind or shuns it. Loops are left out."
        for name, kind in (offered := {name: kind for name, kind in kinds.items() if kind}).items():
            waiting = _chart(f"By {name}" * (len(offered) == 1), note, area="kinds", tab=f"By {name}")
            plan[name.split()[-1]] = waiting, _if_shares(partial(Listening.by_kind, kinds=kind))
        return plan, ["graph same", "graph kinds" if offered else "graph same"], f"1.4fr {SCORES_COLUMN}"
    note = "The share of attention that departs from an even split."
    plan |= {"node": table, "heads": (_chart("How choosy each head is", note), Listening.choosiness)}
    return plan, ["graph node", "graph heads"], f"1.5fr {SCORES_COLUMN}"
