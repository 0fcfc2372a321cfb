"""The Graph page: the graph and the numbers that describe it."""

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components, homophily, neighbour_counts
from gnnviz.graphs.timeline import has_times
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import LOG_SCALE, axis, bars, chart, figure, named_axis, whole_ticks
from gnnviz.ui.formulas import numeral

_HOW = "Hover a node to see its neighbours. Scroll to zoom, drag to pan."


def show_overview(graph: Graph, member: int, message: str = "", *, narrow: bool = False) -> None:
    """`narrow` leaves out the charts, to make room for a preview."""
    title = graph.title
    if graph.members:
        title = f"Graph {member}: {graph.members.labels.words()[member] or 'no label'}"
    board = {
        "facts": {"kind": "tiles", "tiles": _facts(graph)[: 6 if narrow else None], "message": message},
        "graph": panels.network(graph.member(member), title, _HOW),
    }
    if narrow:
        show_board("overview", board, areas=["facts", "graph"], columns="1fr", rows="auto 1fr")
        return
    board |= {"degrees": degree_chart(graph), "classes": _classes(graph)}
    areas = ["facts facts", "graph degrees", "graph classes"]
    show_board("overview", board, areas=areas, columns="2.6fr 1fr", rows="auto 1fr 1fr")


def _facts(graph: Graph) -> list[tuple[str, str]]:
    kind = "Directed edges" if graph.directed else "Edges"
    facts = [("Nodes", f"{graph.num_nodes:,}"), (kind, f"{graph.num_edges:,}")]
    if graph.members:
        facts.insert(0, ("Graphs", f"{graph.num_graphs:,}"))
    else:
        facts.append(("Components", f"{len(components(graph)):,}"))
    facts.append(("Mean degree", f"{neighbour_counts(graph).mean():.1f}"))
    if graph.weighted:
        facts.append(("Weights", f"{numeral(graph.weights.min(), 3)} to {numeral(graph.weights.max(), 3)}"))
    facts.append(("Features", "none" if graph.features is None else f"{graph.features.shape[1]:,}"))
    if (share := homophily(graph)) is not None and not graph.members:
        facts.append(("Homophily", f"{share:.0%}"))
    if graph.records and graph.records.relations:
        facts.append(("Kinds of edge", f"{len(graph.records.relations.classes):,}"))
    if graph.records and has_times(graph):
        facts.append(("Events in time", f"{len(graph.records.ends):,}"))
    return facts


def degree_chart(graph: Graph) -> Props:
    counts = {"Nodes": (neighbour_counts(graph), colours.GREY)}
    if graph.directed:
        ends = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]].T
        leaving, entering = (np.bincount(end, minlength=graph.num_nodes) for end in ends)
        counts = {"Out": (leaving, colours.BLUE), "In": (entering, colours.ORANGE)}
    traces = []
    for name, (degree, colour) in counts.items():
        degrees, nodes = np.unique(degree, return_counts=True)
        traces.append(bars(name, degrees, nodes, colour, width=0.85 / len(counts)))
    tallest, widest = (max(trace[side].max() for trace in traces) for side in "yx")
    x = axis("Neighbours", range=[-0.7, 1.02 * widest + 0.7], **whole_ticks(widest))
    y = axis("Nodes", **LOG_SCALE if tallest > 300 and widest > 20 else whole_ticks(tallest))
    return chart("Degrees", "How many neighbours nodes have.") | figure(traces, x, y, graph.key)


def _classes(graph: Graph) -> Props:
    labels, items = graph.target_labels, "Graphs" if graph.members else "Nodes"
    if labels is None or not labels.classes:
        advice = " Switch on “Label by community” to give it some."
        return chart("Classes", empty="This graph has no labels." + advice * (not graph.members))
    index, count = np.unique(labels.values[labels.values >= 0], return_counts=True)
    names = [labels.classes[place] for place in index]
    shades = [colours.CLASSES[place % len(colours.CLASSES)] for place in index]
    trace = bars(items, count, index, shades, orientation="h", hovertemplate="%{x}<extra></extra>")
    y = named_axis("", index.tolist(), names)
    x = axis(items, **whole_ticks(count.max(initial=0)))
    return chart("Classes", "What a model can learn to predict.") | figure([trace], x, y, graph.key, hovermode="y")
