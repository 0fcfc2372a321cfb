"""The panels of the Explain page."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.analysis.explanation import MOST_RANKED, Explanation
from gnnviz.graphs.graph import Graph
from gnnviz.training.data import input_features, seen_graph
from gnnviz.training.spec import Spec
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, figure, line
from gnnviz.ui.inside.pictures import first_node, part_of

CUTS, CHANGES, SIZE = "explain:cuts", "explain:changes", "explain:size"
DRAWN_WHOLE, MOST_NEAR, MOST_CLASSES, MOST_FEATURES = 80, 30, 4, 5
_HEAT = ["#c6cad2", "#de77ae", "#b3126b"]
features_of = lru_cache(2)(input_features)


def feature_name(graph: Graph, kind: str, column: int) -> str:
    if kind == "given" and graph.feature_names:
        return graph.feature_names[column]
    if kind == "identity":
        return f"is {graph.names[column]}"
    return f"degree {column}" if kind == "degree" else f"feature {column}"


class Reasons:
    """`inputs` are the features of `node` as the model receives them."""

    def __init__(self, graph: Graph, spec: Spec, member: int, node: int, extra: int | None = None) -> None:
        self._graph, self._spec, self._node, self._extra = graph, spec, node, extra
        self.shown, self.first = seen_graph(graph, spec).member(member), first_node(graph, member)
        self._features = features_of(graph, spec)
        self.inputs = self._features[[self.first + node]].toarray()[0]
        assert graph.target_labels
        self._labels = graph.target_labels.take(np.array([member if graph.members else node]))
        self._subject = f"Graph {member}" if graph.members else f"Node {self.shown.names[node]}"

    def _pictured(self, wanted: np.ndarray) -> np.ndarray:
        """The nearest nodes, and the way to each of the `wanted`."""
        shown = self.shown
        if shown.num_nodes <= DRAWN_WHOLE or (self._graph.members and shown.num_nodes <= panels.CROWD * 2):
            return np.arange(shown.num_nodes)
        distance, previous = sp.csgraph.dijkstra(abs(shown.adjacency), False, self._node, True, True)
        nearest = np.argsort(distance, kind="stable")[:MOST_NEAR]
        nodes = set(nearest[np.isfinite(distance[nearest])].tolist())
        for node in wanted.tolist():
            while node >= 0 and node not in nodes:
                nodes.add(node)
                node = int(previous[node])
        return np.array(sorted(nodes))

    def picture(self, found: Explanation | None, size: int) -> Props:
        edges = found.edges - self.first if found else np.zeros((0, 2), int)
        nodes = self._pictured(edges[:MOST_RANKED].ravel())
        if is_whole := len(nodes) == self.shown.num_nodes:
            props = panels.network(self.shown, self._subject)
        else:
            props = part_of(self.shown, nodes, f"{self._subject} and its surroundings")
        importance = (found.importance if found else np.zeros(0)).clip(min=0)
        is_top, drawn = np.arange(len(edges)) < size, np.isin(edges, nodes).all(axis=1)
        share = importance / (importance.max(initial=0) or 1)
        strokes = {
            "edges": edges if is_whole else np.searchsorted(nodes, edges),
            "colours": colours.diverging(np.where(is_top, 0.2 + 0.8 * share, share - 1), _HEAT),
            "widths": np.where(is_top, 0.25 + 0.35 * share, 0.06 + 0.12 * share),
            "values": found.importance if found else importance,
        }
        legend = colours.ramp_legend("Importance", "low", "high", _HEAT) + props["legend"]
        strokes = {name: values[drawn][::-1] for name, values in strokes.items()}
        return props | {"kind": "scissors", "input": CUTS, "strokes": strokes, "legend": legend}

    def panels(self, found: Explanation | None, refusal: str, epoch: int, values: dict[str, Any]) -> dict[str, Props]:
        """Without an explanation, edges can still be cut and features changed."""
        size = min(int(values[SIZE]), len(found.edges)) if found else 0
        top = (found.edges[:size] - self.first).tolist() if found else []
        note = "Thick edges matter most. " * bool(size) + "Click any edge to cut or mend it."
        buttons = [
            {"label": "Cut them", "name": CUTS, "value": top, "disabled": not top},
            {"label": "Mend all", "name": CUTS, "value": [], "disabled": not values[CUTS]},
            {"label": "Reset features", "name": CHANGES, "value": [], "disabled": not values[CHANGES]},
        ]
        return {
            "graph": self.picture(found, size) | {"note": note, "stamp": epoch},
            "edits": {"buttons": buttons},
            "features": self._feature_rows(found, values[CHANGES]) | {"stamp": epoch},
            "fidelity": (self._fidelity(found, size) if found else {"empty": refusal}) | {"stamp": epoch},
        }

    def odds(self, before: np.ndarray, after: np.ndarray, cuts: int, changes: int, epoch: int) -> Props:
        classes, true = self._labels.classes, self._labels.words()[0]
        shown = np.sort(np.argsort(-np.maximum(before, after), kind="stable")[:MOST_CLASSES])
        rows = [
            {
                "name": classes[kind],
                "colour": colours.CLASSES[kind % len(colours.CLASSES)],
                "text": f"{after[kind]:.1%}",
            }
            | {"now": float(after[kind]), "before": float(before[kind])}
            for kind in shown
        ]
        was, now = int(before.argmax()), int(after.argmax())
        note = f"Epoch {epoch}." + f" Its true class is {true}." * bool(true)
        if cuts or changes:
            edits = [
                f"{count} {word}{'s' * (count > 1)}" for count, word in ((cuts, "cut"), (changes, "change")) if count
            ]
            note = f"After {' and '.join(edits)}. It was {classes[was]}, at {before[was]:.1%}."
        title = f"{'Now' if now != was else 'Predicts'} {classes[now]}"
        return {"title": title, "note": note, "rows": rows, "empty": "", "stamp": f"{epoch}:{cuts}:{changes}"}

    def _feature_rows(self, found: Explanation | None, changes: list[list[Any]]) -> Props:
        importance = found.features if found else abs(self.inputs)
        ranked = np.argsort(-importance, kind="stable")[:MOST_FEATURES].tolist()
        others = [column for _, column, _ in changes] + [self._extra] * (self._extra is not None)
        rows = []
        columns = [*sorted(set(others) - set(ranked))[:MOST_RANKED], *ranked]
        for column, values in zip(columns, self._features[:, columns].toarray().T, strict=True):
            low, high = float(values.min(initial=0)), float(values.max(initial=0))
            share = float(importance[column] / (importance.max() or 1)) if found and importance[column] > 0 else 0
            row = {"column": column, "name": feature_name(self._graph, self._spec.features, column), "share": share}
            rows.append(row | {"value": float(self.inputs[column]), "low": low, "high": high if high > low else 1.0})
        note = f"Slide node {self.shown.names[self._node][:16]}'s value, or untick to zero it everywhere."
        return {"rows": rows, "node": self._node, "note": note, "empty": ""}

    def _fidelity(self, found: Explanation, size: int) -> Props:
        if not size:
            return {"empty": "No edge carries a message to this prediction.", "figure": None}
        sizes = np.arange(len(found.without))
        traces = [
            line("Without random ones", sizes, found.at_random, colours.GREY),
            line("Without them", sizes, found.without, _HEAT[2], dots=True),
            line("With them alone", sizes, found.only, colours.BLUE, dots=True),
        ]
        y = axis("Probability", range=[-0.04, 1.04], tickformat=".0%", hoverformat=".1%")
        needed, enough = (f"{score:z.2f}".replace("-", "−") for score in found.fidelity(size))
        whole, without = found.without[[0, size]]
        note = f"Cut the thick edges, and {whole:.0%} becomes {without:.0%} (fidelity+ = {needed}). "
        note += f"With them alone it is {found.only[size]:.0%} (fidelity− = {enough})."
        return figure(traces, axis("Most important edges", dtick=1), y, "fidelity") | {"note": note, "cursor": size}
