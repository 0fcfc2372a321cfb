"""The six pictures of one layer."""

import numpy as np

from gnnviz.analysis.frequencies import BAND_EDGES, EXACT_UP_TO
from gnnviz.analysis.spread import COLLAPSED, MOST_COMPARED, NEVER, compared_nodes, reach
from gnnviz.diagnosis.pictures import Picture
from gnnviz.graphs.graph import Graph
from gnnviz.models.undefined import Undefined
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, bars, chart, figure, named_axis
from gnnviz.ui.lab.study import Study

STEP_SECONDS = 0.28
TABS = {
    "graph": "Features",
    "order": "Collapse",
    "reach": "Reach",
    "embedding": "Embedding",
    "similarity": "Similarity",
    "bands": "Frequencies",
}
_DECADES, _MANY_DOTS = 3, 200
_WAITING = "Computing this layer…"


def scene_panels(shown: Graph, seen: Graph | None, key: str) -> dict[str, Props]:
    """They are filled in from the feed. `seen` is what the layers pass messages on, if that is not all of `shown`."""
    legend = [panels.left_out("Links held out for scoring are left out")] * bool(seen)
    network = panels.network(seen or shown, "") | {"legend": legend, "colours": colours.grey(shown.num_nodes)}
    sample = f" A sample of {MOST_COMPARED}." * (shown.num_nodes > MOST_COMPARED)
    estimate = " An estimate." * (shown.num_nodes > EXACT_UP_TO)
    board = {
        "graph": network | {"note": "Colour shows a node's features: one colour means all alike."},
        "order": network,
        "reach": network,
        "embedding": _points(shown, key) | {"empty": _WAITING},
        "similarity": chart("", f"Cosines between nodes. Blocks are classes; one colour is collapse.{sample}"),
        "bands": chart("", f"Smoothing leaves only the lowest graph frequencies.{estimate}"),
    }
    return {name: props | {"tab": TABS[name]} for name, props in board.items()}


def _points(shown: Graph, key: str, **scene: object) -> Props:
    axes = ["Principal direction 1", "Principal direction 2"]
    return panels.embedding(key, shown.names, "", STEP_SECONDS, **scene) | {"kind": "plane", "axes": axes}


def embedding_frame(study: Study, shown: Graph, key: str) -> Props:
    """The part of the plane that is shown, which is the same at every layer."""
    if study.path is None:
        bounds, stretch = np.array([[-2.5, -2.5], [2.5, 2.5]]), 1.3
        note = "A dot is a node's features ÷ their typical length: only growing alike shrinks it."
    else:
        # Layer 1 can be far wider than the rest, so of many dots a few may lie outside.
        trims = {1: 0.04 * (shown.num_nodes > _MANY_DOTS), 2: 0.001 * (shown.num_nodes > panels.CROWD)}
        layers = study.path[:, :, :2]
        ends = [np.quantile(layers[min(at, len(layers) - 1)], [trim, 1 - trim], axis=0) for at, trim in trims.items()]
        bounds, stretch = np.concatenate(ends), 2.2
        note = "A dot is a node's features. The scale never changes, so the shrinking is real."
    return {"scene": _points(shown, key, bounds=bounds, stretch=stretch)["scene"], "note": note}


def _shaded(graph: Graph, shade: np.ndarray, lit: np.ndarray) -> np.ndarray:
    """`shade` runs from 0 to 1 on the nodes that are `lit`."""
    return np.where(lit[:, None], colours.diverging(2 * shade - 1, colours.SEQUENTIAL), colours.grey(graph.num_nodes))


def at_layer(study: Study, layer: int, picture: Picture | Undefined | None) -> dict[str, Props]:
    """`picture` is None until the layer has been computed."""
    picture = study.trace.no_input if study.trace.no_input and not layer else picture
    graph, drawn = study.trace.graph, isinstance(picture, Picture)
    lack = "" if drawn else _WAITING if picture is None else f"Undefined: {picture.reason}."  # type: ignore[union-attr]
    updates: dict[str, Props] = {
        name: {"figure": None, "legend": [], "empty": lack} for name in ("similarity", "bands")
    }
    points = None if study.path is None else study.path[layer]
    if isinstance(picture, Picture):
        updates = {"similarity": _similarity(graph, picture.similarity), "bands": _bands(picture.bands)}
        points = picture.points if points is None else points
    if points is None:
        return updates | {
            "graph": {"colours": colours.grey(graph.num_nodes)},
            "embedding": {"empty": lack, "colours": None},
        }
    updates["graph"] = {"colours": colours.coordinate_colours(points)}
    updates["embedding"] = {"xy": points[:, :2], "empty": ""} | panels.by_class(graph.labels, graph.num_nodes)
    return {
        name: props | {"stamp": layer} if drawn or name in ("graph", "embedding") else props
        for name, props in updates.items()
    }


def _similarity(graph: Graph, similarity: np.ndarray) -> Props:
    nodes = compared_nodes(graph)
    table = {
        "type": "heatmap",
        "z": list(similarity),
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[place / 4, colour] for place, colour in enumerate(colours.DIVERGING)],
        "showscale": False,
        "hovertemplate": "%{z:.3f}<extra></extra>",
    }
    places = list(range(0, len(nodes), 1 + len(nodes) // 12))
    words = [graph.names[nodes[place]] for place in places]
    if graph.labels:
        index, first, count = np.unique(graph.labels.values[nodes], return_index=True, return_counts=True)
        places, words = (first + (count - 1) / 2).tolist(), [(*graph.labels.classes, "No label")[one] for one in index]
    x = axis(showticklabels=False, ticks="")
    margin = {"l": 8, "r": 12, "t": 4, "b": 4}
    props = figure([table], x, named_axis("", places, words), graph.key, hovermode="closest", margin=margin)
    return props | {"legend": colours.ramp_legend("Cosine", "−1", "1")}


def _bands(shares: np.ndarray) -> Props:
    trace = bars("Share of energy", (BAND_EDGES[1:] + BAND_EDGES[:-1]) / 2, shares, colours.BLUE, width=0.09)
    y = axis("Share of energy", tickformat=".0%", hoverformat=".1%", range=[0, 1.02])
    return figure([trace], axis("Frequency: 0 is smooth", range=[0, 2]), y, "bands")


def collapse_order(study: Study, layer: int, known: bool) -> Props:
    graph, last = study.trace.graph, max(study.trace.layers, 2)
    if not graph.num_edges:
        return {"note": "Without edges, nothing is smoothed."}
    if graph.signed:
        return {"note": "Undefined: with negative weights there is no one collapsed state."}
    if lack := study.trace.limit.unmatched or study.trace.no_input:
        return {"note": f"Undefined: {lack.reason}."}
    if not known:
        return {"note": "Measuring every layer…"}
    layers = study.order.layers
    gone, main = (
        (layers != NEVER) & (layers <= layer),
        study.trace.limit.component == np.bincount(study.trace.limit.component).argmax(),
    )
    first = [
        graph.names[node][:16]
        for node in np.flatnonzero(gone & main)[np.argsort(layers[gone & main], kind="stable")[:3]]
    ]
    note = f"{gone.sum():,} of {len(gone):,} nodes have come {1 - COLLAPSED:.0%} of the way to collapse."
    note += f" First{' in its main part' * (not main.all())}: {', '.join(first)}." * bool(first)
    return {
        "colours": _shaded(graph, np.log(np.maximum(layers, 1)) / np.log(last), gone),
        "note": note,
        "legend": [
            *colours.ramp_legend("At layer", "1", str(last), colours.SEQUENTIAL),
            {"label": "Not yet", "colour": colours.GREY},
        ],
        "details": [panels.detail("Collapses at layer", layers, tuple(map(str, range(last + 1))))],
        "stamp": layer,
    }


def receptive_field(study: Study, layer: int, node: int) -> Props:
    if study.trace.hops is None:
        return {"note": "These layers are not local: a node can draw on others at any distance.", "stamp": layer}
    graph, shares = study.trace.graph, reach(study.trace.gathering, node, layer * study.trace.hops)
    most, inside, name = shares.max() or 1, shares > 0, graph.names[node][:24]
    shade = 1 + np.log10(np.maximum(shares / most, 10.0**-_DECADES)) / _DECADES
    ramp = colours.ramp_legend(
        "Share under plain averaging", f"≤ {most / 10**_DECADES:.0e}", f"{most:.2g}", colours.SEQUENTIAL
    )
    return {
        "colours": _shaded(graph, shade, inside),
        "note": f"Receptive field of {name}: {inside.sum():,} of {len(inside):,} nodes. Click another.",
        "legend": [*ramp, {"label": "Out of reach", "colour": colours.GREY}],
        "details": [panels.detail("Share", shares)],
        "stamp": layer,
    }
