"""What the matrices say about a graph's shape: k-hop neighbourhoods, degrees, components and homophily."""

import numpy as np

from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.graphs.statistics import (
    adjusted_homophily,
    component_of,
    edge_classes,
    homophily,
    hops_from,
    neighbour_counts,
    node_homophily,
)
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import LOG_SCALE, axis, bars, chart, figure, named_axis, whole_ticks
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.spectral.common import stage, telling_hops
from gnnviz.ui.views.overview import degree_chart

HOPS, MOST_HOPS, MOST_BARS = "hops", 20, 12
_FADED = "#d3d7de"


def offered_colourings(graph: Graph) -> list[str]:
    return ["Hops", "Degree", "Component", *["Homophily"] * bool(graph.labels)]


def show_structure(graph: Graph, colouring: str, focus: int) -> None:
    inputs, hops, component = Inputs(graph), hops_from(graph, focus), component_of(graph)
    knob = inputs.knob(HOPS, Knob("Hops k", 0, telling_hops(graph), MOST_HOPS))
    charts = {"mixing": _homophily(graph), "degrees": degree_chart(graph), "pieces": _components(graph, component)}
    tabs = {name: one | {"title": "", "tab": one["title"], "area": "lower"} for name, one in charts.items()}
    board = {
        "facts": {"kind": "tiles", "tiles": _facts(graph, component)},
        "graph": stage(graph, graph.title) | _coloured(graph, colouring, component),
        "knobs": {"kind": "knobs", "knobs": [knob]},
        "reach": chart("Neighbourhood", "How many nodes lie within k hops.", picks=HOPS),
        **dict(sorted(tabs.items(), key=lambda tab: "figure" not in tab[1])),
    }

    def within(count: int) -> dict[str, Props]:
        last = int(min(MOST_HOPS, max(count, hops[np.isfinite(hops)].max())))
        sizes = [int((hops <= step).sum()) for step in range(last + 1)]
        trace = bars("Nodes", range(last + 1), sizes, [ORANGE if step == count else GREY for step in range(last + 1)])
        x, y = axis("Hops k", **whole_ticks(last)), axis("Nodes", **whole_ticks(sizes[-1]))
        changed = {
            "reach": figure([trace], x, y, graph.key),
            "knobs": {"readout": f"{sizes[count]:,} of {graph.num_nodes:,} nodes", "stamp": count},
        }
        return changed | ({"graph": _by_hops(graph, hops, count, focus)} if colouring == "Hops" else {})

    def feed(frame: int) -> Update:
        count = int(inputs[HOPS])
        return Update({"hops": Part(count, lambda: within(count))}, True)

    show_board(
        "structure",
        board,
        areas=["facts facts", "graph reach", "graph lower", "knobs lower"],
        columns="1.6fr 1fr",
        rows="auto 1fr 1fr auto",
        feed=feed,
        inputs=inputs,
        selected=focus,
    )


def _facts(graph: Graph, component: np.ndarray) -> list[tuple[str, str]]:
    degree, count = neighbour_counts(graph), graph.num_nodes
    facts = [
        ("Nodes", f"{count:,}"),
        ("Entries of A in use", f"{100 * graph.adjacency.nnz / count**2:.3g}%"),
        ("Mean degree", f"{degree.mean():.1f}"),
        ("Largest degree", f"{degree.max():,}"),
        ("Components", f"{component.max() + 1:,}"),
    ]
    if graph.labels and (share := homophily(graph)) is not None:
        facts.append(("Homophily", f"{share:.0%}"))
        if (adjusted := adjusted_homophily(edge_classes(graph, graph.labels.values))) is not None:
            facts.append(("Adjusted homophily (0 is chance)", f"{adjusted:.2f}".replace("-", "−")))
    return facts


def _shaded(share: np.ndarray, known: np.ndarray) -> np.ndarray:
    shades = colours.diverging(2 * np.where(known, share, 0) - 1, colours.SEQUENTIAL)
    return np.where(known[:, None], shades, colours.to_rgb([_FADED]))


def _by_hops(graph: Graph, hops: np.ndarray, count: int, focus: int) -> Props:
    reached, steps = hops <= count, np.where(np.isfinite(hops), hops, -1).astype(int)
    way = "along the arrows " * graph.directed
    return {
        "title": f"Within {count} hop{'s' * (count != 1)}",
        "note": f"The nodes reached {way}from node {graph.names[focus]}. Click another.",
        "colours": _shaded(hops / max(count, 1), reached),
        "faint": ~reached,
        "legend": [
            *colours.ramp_legend("Hops", "0", str(count), colours.SEQUENTIAL),
            {"label": "Farther", "colour": _FADED},
        ],
        "details": [panels.detail("Hops", steps, tuple(map(str, range(steps.max() + 1))))],
    }


def _coloured(graph: Graph, colouring: str, component: np.ndarray) -> Props:
    if colouring == "Component":
        names = tuple(f"Component {place + 1}" for place in range(component.max() + 1))
        props = panels.by_class(Labels(component, names), graph.num_nodes)
        props |= {"legend": props["legend"][:4], "details": [panels.detail("Component", component + 1)]}
        return props | {"title": "Components", "note": "No message ever passes from one to another."}
    if colouring == "Homophily" and graph.labels:
        share = node_homophily(graph, graph.labels.values)
        words = tuple(f"{percent}%" for percent in range(101))
        return {
            "title": "Homophily",
            "note": "The share of each node's neighbours that are in its class.",
            "colours": _shaded(share, ~np.isnan(share)),
            "legend": colours.ramp_legend("Alike", "0%", "100%", colours.SEQUENTIAL),
            "details": [panels.detail("Alike", np.nan_to_num(100 * share, nan=-1).round().astype(int), words)],
        }
    degree = neighbour_counts(graph)
    return {
        "title": "Degree",
        "note": "Hubs are dark. The scale is logarithmic.",
        "colours": _shaded(np.log1p(degree) / np.log1p(max(1, degree.max())), degree >= 0),
        "legend": colours.ramp_legend("Neighbours", "0", str(degree.max()), colours.SEQUENTIAL),
    }


def _components(graph: Graph, component: np.ndarray) -> Props:
    sizes = np.bincount(component)
    note = f"The sizes of the largest {MOST_BARS}." if len(sizes) > MOST_BARS else "The size of each connected piece."
    places = np.arange(min(MOST_BARS, len(sizes)))
    trace = bars(
        "Nodes", places + 1, sizes[places], [colours.CLASSES[place % len(colours.CLASSES)] for place in places]
    )
    x = axis("Component", range=[0.4, max(4, len(places)) + 0.6], tickvals=(places + 1).tolist())
    y = axis("Nodes", **LOG_SCALE if sizes[0] > 100 * sizes[places[-1]] else whole_ticks(sizes[0]))
    return chart("Components", note) | figure([trace], x, y, graph.key)


def _homophily(graph: Graph) -> Props:
    if graph.labels is None or not len(ends := edge_classes(graph, graph.labels.values)):
        return chart("Homophily", empty="This needs edges between nodes that have classes.")
    total = np.bincount(ends.ravel())
    inside = 2 * np.bincount(ends[ends[:, 0] == ends[:, 1], 0], minlength=len(total))
    shown = np.sort(np.argsort(-total, kind="stable")[: min(MOST_BARS, np.count_nonzero(total))])
    shades, places = [colours.CLASSES[one % len(colours.CLASSES)] for one in shown], list(range(len(shown)))
    trace = bars("Inside", inside[shown] / total[shown], places, shades, orientation="h")
    x = axis("Share of the class's edges", range=[0, 1.05], tickformat=".0%")
    y = named_axis("", places, [graph.labels.classes[one] for one in shown])
    trace |= {"hovertemplate": "%{x}<extra></extra>"}
    return chart("Homophily", "The longer the bar, the more of a class's edges stay inside it.") | figure(
        [trace], x, y, graph.key, hovermode="y"
    )
