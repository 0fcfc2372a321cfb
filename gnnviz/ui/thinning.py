"""Cuts pictures of a large graph down to the nodes that are drawn, on their way to the browser.

Views describe the whole graph, with a value for every node. Panels of one graph keep the same nodes, and a scene's
`ids` give their numbers in the whole graph, so that hovering and selecting work across panels and pages.
"""

import threading
import zlib
from functools import partial

import numpy as np

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import drawn_nodes
from gnnviz.ui.feeds import Part, Props, Source, Update

BY_NODE = ("colours", "marks", "faint", "stressed", "groups", "xy", "names", "degrees", "types", "states")
STROKES = ("strokes", "added", "removed")
# When a view picks out no more nodes than this, they are drawn even if the sample lacks them.
MOST_PICKED_OUT = 500


class Thinned:
    """One panel. `props` is the whole graph's, as the feed has left it."""

    def __init__(self, props: Props, nodes: np.ndarray, about: str) -> None:
        self._props, self._nodes, self._about = dict(props), nodes, about
        self._count = len(props["scene"]["names"])
        self._varies, self._lock = False, threading.Lock()

    def update(self, changes: Props) -> Props:
        with self._lock:
            self._props |= changes
            props = dict(self._props)
            if len(props["scene"]["names"]) != self._count:  # the feed has put another graph in the panel
                if "whole" not in props["scene"]:
                    return changes
                self._count, (self._nodes, self._about) = (
                    len(props["scene"]["names"]),
                    _portion(props["scene"]["whole"]),
                )
            nodes = np.union1d(self._nodes, _picked_out(props))
            # A browser may have missed any one update, so once the nodes vary, each update stands alone.
            self._varies |= len(nodes) > len(self._nodes)
        place = np.full(len(props["scene"]["names"]), -1, np.int32)
        place[nodes] = np.arange(len(nodes))
        thin = _of_nodes(props if self._varies else changes, nodes, place)
        if scene := thin.get("scene"):
            thin["scene"] = _of_edges(_of_nodes(scene, nodes, place), place, ("widths", "negative", "births")) | {
                "ids": nodes,
                "portion": zlib.crc32(nodes.tobytes()),
                "leftOut": f"Drawn: {len(nodes):,} of {len(place):,} nodes, {self._about}",
            }
            if "xy" in scene:
                thin["scene"]["bounds"] = np.array([scene["xy"].min(axis=0), scene["xy"].max(axis=0)])
            if "starts" in scene:  # of the graphs in a gallery
                thin["scene"]["starts"] = np.searchsorted(nodes, scene["starts"])
            thin["scene"].pop("whole", None)
        return thin


class Thinning:
    """The panels of one board. `focus` is a node of the `current` graph."""

    def __init__(self, panels: dict[str, Props], current: Graph | None, focus: int | None) -> None:
        scenes = {name: props["scene"] for name, props in panels.items() if "scene" in props}
        portions: dict[int, tuple[np.ndarray, str]] = {}
        for graph in (scene["whole"] for scene in scenes.values() if "whole" in scene):
            if graph.num_nodes not in portions:
                # A view may have cut edges or added nodes. The sample is still that of the other pages.
                is_current = current is not None and graph.names[: current.num_nodes] == current.names
                portions[graph.num_nodes] = _portion(current, focus) if current and is_current else _portion(graph)
        self._thinned = {
            name: Thinned(panels[name], *portions[len(scene["names"])])
            for name, scene in scenes.items()
            if "ids" not in scene and len(scene["names"]) in portions
        }

    def __bool__(self) -> bool:
        return bool(self._thinned)

    def panels(self, changes: dict[str, Props]) -> dict[str, Props]:
        return changes | {name: one.update(changes[name]) for name, one in self._thinned.items() if name in changes}

    def feed(self, source: Source) -> Source:
        def build(part: Part) -> dict[str, Props]:
            return self.panels(part.build())

        def thinned(frame: int) -> Update:
            update = source(frame)
            parts = {name: part._replace(build=partial(build, part)) for name, part in update.parts.items()}
            return update._replace(parts=parts)

        return thinned


def _portion(graph: Graph, focus: int | None = None) -> tuple[np.ndarray, str]:
    around = "" if focus is None else f" and those near {graph.names[focus][:16]}"
    return drawn_nodes(graph, focus), f"a sample{around}"


def _picked_out(props: Props) -> np.ndarray:
    """The nodes that a few strokes, a search or clicks point at."""
    groups = [props[name]["edges"] for name in STROKES if props.get(name)]
    groups += [props.get("lit", ()), (props.get("focus") or {}).get("near", ())]
    if "chosen" in props:  # the neighbours of a new node, which is the last
        groups.append(np.r_[props["chosen"], len(props["scene"]["names"]) - 1])
    return np.concatenate([[], *(np.ravel(nodes) for nodes in groups if np.size(nodes) <= MOST_PICKED_OUT)]).astype(int)


def _of_nodes(props: Props, nodes: np.ndarray, place: np.ndarray) -> Props:
    thin = dict(props)
    for name, value in props.items():
        if value is None:
            continue
        if name in BY_NODE:
            thin[name] = value[nodes] if isinstance(value, np.ndarray) else [value[node] for node in nodes.tolist()]
        elif name in STROKES:
            thin[name] = _of_edges(value, place, ("colours", "widths", "values"))
        elif name == "details":
            thin[name] = [line | {"values": line["values"][nodes]} for line in value]
        elif name == "crossed":
            thin[name] = _of_edges({"edges": value}, place, ())["edges"]
        elif name == "chosen":
            thin[name] = place[value]
        elif name == "lit":
            thin[name] = np.intersect1d(value, nodes)
    return thin


def _of_edges(props: Props, place: np.ndarray, by_edge: tuple[str, ...]) -> Props:
    if "edges" not in props:
        return props
    edges, is_drawn = props["edges"], place >= 0
    kept = np.flatnonzero(is_drawn[edges[:, 0]] & is_drawn[edges[:, 1]])
    return props | {"edges": place[edges[kept]]} | {name: props[name][kept] for name in by_edge if name in props}
