"""A drawn graph: the plain dictionary that the editor works on, to and from a Graph.

    {"directed": False, "classes": ["A", "B"], "features": ["age"],
     "nodes": [{"id": 0, "x": 0, "y": 0, "name": "Ada", "label": "A", "split": "train", "type": "", "features": [36]}],
     "edges": [[0, 0, 2.5]]}

Only `nodes`, `edges` and each node's `id`, `x` and `y` are required. An edge is two ids and optionally a weight.
Places are pixels from the centre of the canvas, with y upward.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError, require_number, require_whole
from gnnviz.graphs.graph import PARTS, UNLABELLED, Graph, Labels, Split
from gnnviz.graphs.layout import layout

Drawing = dict[str, Any]
MOST_DRAWN_NODES = 200
LIMITS = {"nodes": MOST_DRAWN_NODES, "edges": 3000, "classes": 50, "features": 64, "characters": 200}
LARGEST_NUMBER = 1e15
HALF_CANVAS = (270, 215)


def require_drawing(drawing: Any) -> None:
    """Drawings arrive from browsers and links, so nothing about one is assumed. An empty one is valid."""
    _require_keys(drawing, "drawing", {"nodes", "edges"}, {"directed", "classes", "features"})
    if not isinstance(drawing.get("directed", False), bool):
        raise InputError("A drawing's “directed” must be true or false.")
    for part in ("nodes", "edges", "classes", "features"):
        if not isinstance(items := drawing.get(part, []), list):
            raise InputError(f"A drawing's {part} must be a list.")
        if len(items) > LIMITS[part]:
            raise InputError(f"A drawing can have {LIMITS[part]:,} {part}. Upload a file for more.")
    for part in ("classes", "features"):
        _require_names(drawing.get(part, []), part)
    for node in drawing["nodes"]:
        _require_node(node, drawing)
    ids = {node["id"] for node in drawing["nodes"]}
    if len(ids) < len(drawing["nodes"]):
        raise InputError("Two nodes of the drawing have the same id.")
    _require_names([_name(node) for node in drawing["nodes"]], "nodes")
    pairs = {_checked_pair(edge, ids, drawing.get("directed", False)) for edge in drawing["edges"]}
    if len(pairs) < len(drawing["edges"]):
        raise InputError("The drawing has the same edge twice.")


def _require_keys(value: Any, what: str, needed: set[str], optional: set[str]) -> None:
    if not isinstance(value, dict) or not needed <= value.keys() <= needed | optional:
        raise InputError(f"A {what} has {', '.join(sorted(needed))}, and may have {', '.join(sorted(optional))}.")


def _require_text(text: Any) -> None:
    if not isinstance(text, str) or len(text) > LIMITS["characters"]:
        raise InputError(f"A name in a drawing is text of up to {LIMITS['characters']} characters.")
    if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text):
        raise InputError("A name in a drawing cannot hold line breaks or control characters.")


def _require_names(names: list[Any], what: str) -> None:
    for place, name in enumerate(names):
        _require_text(name)
        if not name or name in names[:place]:
            raise InputError(f"Two {what} cannot both be called “{name}”." if name else f"All {what} need a name.")


def _require_node(node: Any, drawing: Drawing) -> None:
    _require_keys(node, "node", {"id", "x", "y"}, {"name", "label", "split", "type", "features"})
    require_whole("A node's id", node["id"], 0, 10**9)
    for axis in "xy":
        _require_number(f"A node's {axis}", node[axis])
    for key in ("name", "label", "split", "type"):
        _require_text(node.get(key, ""))
    for key, choices in (("label", drawing.get("classes", [])), ("split", PARTS)):
        if node.get(key) and node[key] not in choices:
            raise InputError(f"The {key} “{node[key]}” is not one of: {', '.join(choices)}.")
    count = len(drawing.get("features", []))
    if not isinstance(values := node.get("features", [0] * count), list) or len(values) != count:
        raise InputError(f"Each node of this drawing needs a list of {count} features.")
    for value in values:
        _require_number("A feature", value)


def _require_number(name: str, value: Any) -> None:
    require_number(name, value, -LARGEST_NUMBER, LARGEST_NUMBER)


def _checked_pair(edge: Any, ids: set[int], directed: bool) -> tuple[int, ...]:
    if not isinstance(edge, list) or len(edge) not in (2, 3):
        raise InputError("An edge of a drawing is two node ids, and optionally a weight.")
    if not all(type(end) is int and end in ids for end in edge[:2]):
        raise InputError("An edge of the drawing names a node that is not there.")
    _require_number("A weight", _weight(edge))
    if not _weight(edge):
        raise InputError("An edge cannot weigh 0. Delete it instead.")
    return tuple(edge[:2] if directed else sorted(edge[:2]))


def _name(node: dict[str, Any]) -> str:
    return node.get("name") or str(node["id"])


def _weight(edge: list[Any]) -> Any:
    return edge[2] if len(edge) > 2 else 1


def from_drawing(drawing: Any) -> Graph:
    """Nodes stay where they were put.

    >>> from_drawing({"nodes": [{"id": 4, "x": 0, "y": 0}, {"id": 9, "x": 50, "y": 0}], "edges": [[9, 4]]})
    <Graph 'Your drawing': 2 nodes, 1 edges>
    """
    require_drawing(drawing)
    nodes, columns = drawing["nodes"], drawing.get("features", [])
    if not nodes:
        raise InputError("Your drawing is empty. Add some nodes on the Graph page.")
    index = {node["id"]: place for place, node in enumerate(nodes)}
    values = np.array([node.get("features", [0] * len(columns)) for node in nodes], dtype=float)
    types = np.array([node.get("type", "") for node in nodes])
    return Graph.from_edges(
        [_name(node) for node in nodes],
        [(index[edge[0]], index[edge[1]]) for edge in drawing["edges"]],
        [_weight(edge) for edge in drawing["edges"]],
        directed=drawing.get("directed", False),
        features=sp.csr_array(values) if columns else None,
        feature_names=tuple(columns),
        labels=_labels(nodes, drawing.get("classes", [])),
        split=Split.from_words([node.get("split", "") for node in nodes]),
        node_types=Labels.encode(types, types != "") if (types != "").any() else None,
        title="Your drawing",
        positions=np.array([(node["x"], node["y"]) for node in nodes], dtype=float),
    )


def _labels(nodes: list[dict[str, Any]], classes: list[str]) -> Labels | None:
    """A class keeps its place, and so its colour, even when one before it is unused."""
    values = np.array([classes.index(node["label"]) if node.get("label") else UNLABELLED for node in nodes])
    return None if values.max() == UNLABELLED else Labels(values, tuple(classes[: values.max() + 1]))


def is_drawable(graph: Graph) -> bool:
    return graph.num_nodes <= LIMITS["nodes"] and graph.num_edges <= LIMITS["edges"]


def left_behind(graph: Graph) -> list[str]:
    """The parts of a graph that a drawing has no room for."""
    too_much = {
        "features": graph.features is not None and graph.features.shape[1] > LIMITS["features"],
        "classes": graph.labels is not None and len(graph.labels.classes) > LIMITS["classes"],
        "relations and times": graph.records is not None,
    }
    return [part for part, excess in too_much.items() if excess]


def to_drawing(graph: Graph) -> Drawing:
    """A copy to edit, without what `left_behind` lists."""
    if not is_drawable(graph):
        raise InputError(f"A drawing can have {LIMITS['nodes']} nodes and {LIMITS['edges']:,} edges.")
    points, lost = layout(graph).astype(float), left_behind(graph)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    fits = np.array(HALF_CANVAS) / np.maximum(abs(points).max(axis=0), 1e-9)
    points *= np.minimum(fits, fits.min() * (1.5 if graph.positions is None else 1))
    drawing: Drawing = {"directed": graph.directed, "classes": [], "features": []}
    columns: dict[str, Any] = {"x": points[:, 0].round(1), "y": points[:, 1].round(1), "name": np.array(graph.names)}
    if graph.labels and "classes" not in lost:
        drawing["classes"], columns["label"] = list(graph.labels.classes), graph.labels.words()
    if graph.features is not None and "features" not in lost:
        numbered = [f"f{place + 1}" for place in range(graph.features.shape[1])]
        drawing["features"], columns["features"] = list(graph.feature_names or numbered), graph.features.toarray()
    if graph.split:
        columns["split"] = graph.split.words(graph.num_nodes)
    if graph.node_types:
        columns["type"] = graph.node_types.words()
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    drawing["nodes"] = [{"id": place, **dict(zip(columns, row, strict=True))} for place, row in enumerate(rows)]
    listed = zip(graph.edges.tolist(), graph.weights.tolist(), strict=True)
    drawing["edges"] = [ends + [weight] * (weight != 1) for ends, weight in listed]
    require_drawing(drawing)
    return drawing
