"""The board of the Embeddings page: pictures, the graph, lists, scores and the timeline."""

import math
from functools import partial

import numpy as np

from gnnviz.analysis.replay import Frame, Picture
from gnnviz.models.undefined import Undefined
from gnnviz.ui import panels
from gnnviz.ui.board import show_board
from gnnviz.ui.embeddings import lists
from gnnviz.ui.embeddings.choice import Choice
from gnnviz.ui.embeddings.following import Follower
from gnnviz.ui.embeddings.items import Items
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.inside.footer import SCORES_COLUMN, STEP_MS, footer_parts, footer_row

GLIDE_SECONDS = 0.2
_MARKS = [
    {"label": "Nearest in the embedding", "mark": "ring"},
    {"label": "Its edges", "mark": "line", "colour": "#6366e0"},
]


class EmbeddingView:
    """`item` is the chosen node, or of a set the member that is drawn."""

    def __init__(
        self, items: Items, follower: Follower, colouring: str, item: int, choice: Choice, layer: int | None
    ) -> None:
        self._items, self._follower, self._colouring = items, follower, colouring
        self._item, self._choice, self._replay = item, choice, follower.replay
        self._pictures = ["embedding", "second"][: len(self._replay.perplexities)]
        self._of_nodes = not items.graph.members
        self._subject = "What the model decides from"
        if layer is not None:
            self._subject = f"The states after layer {layer}" if layer else "The input features"
            self._subject += "" if self._of_nodes else ", summed over each graph"

    def show(self, run: str, signal: str = "") -> None:
        """`signal` is the status that the buttons were drawn for. A model trained elsewhere has no timeline."""
        stops, row = self._follower.stops(), " ".join(self._pictures)
        board = dict.fromkeys(self._pictures, self._picture_panel()) | {
            "scores": {"kind": "tiles", "tiles": [("Silhouette", "–")]},
            "graph": self._graph_panel(),
            "list": {"kind": "listing", "linked": self._of_nodes, "count": len(self._choice.lit)},
        }
        across = len(self._pictures) + 1
        areas = ["scores " * across, f"{row} graph", f"{row} list"]
        if stops.run:
            board |= {"timeline": {"kind": "epochs", "run": run, "stepMs": STEP_MS}, "status": {"kind": "tiles"}}
            areas.append(footer_row(across))
        show_board(
            "embeddings",
            board,
            areas=areas,
            columns=f"{'1.45fr' if across == 2 else '0.96fr 0.96fr'} {SCORES_COLUMN}",
            rows="auto 1.15fr 1fr" + " auto" * bool(stops.run),
            feed=self._feed,
            signal=signal,
            frame=stops.goal,
            frames=run,
            selected=self._item if self._of_nodes else None,
            on_event=partial(self._choice.receive, self._items),
        )

    def _picture_panel(self) -> Props:
        items, shown = self._items, self._replay.shown
        scene: Props = {"linked": self._of_nodes, "ids": shown}
        if self._of_nodes:
            scene |= {"degrees": items.degrees[shown], "longNames": panels.node_names(items.graph)["longNames"]}
        props = panels.embedding(items.graph.key, [items.names[item] for item in shown], "", GLIDE_SECONDS, **scene)
        return props | {"kind": "lasso", "lit": self._choice.lit, "empty": "Preparing…"}

    def _graph_panel(self) -> Props:
        graph = self._items.graph
        if graph.members:
            member = graph.member(self._item)
            return panels.network(member, f"Graph {self._item}", "Click a point to draw its graph.", linked=False)
        props = panels.network(graph, "Graph", "Drag around nodes to find them in the embedding.")
        return props | {"kind": "lasso", "lit": self._choice.lit, "legend": _MARKS}

    def _feed(self, place: int) -> Update:
        sight, parts = self._follower.look(place), dict[str, Part]()
        run, frame = sight.stops.run, sight.frame
        if run:
            is_behind = run.status != "running" and not (frame and frame.epoch == sight.epoch)
            parts |= footer_parts(run, list(sight.stops.reads), sight.epoch, "Drawing each in turn…" * is_behind)
        if frame:
            rounds = [picture.rounds_left for picture in sight.pictures]
            parts["pictures"] = Part((frame.epoch, rounds), partial(self._draw, frame, sight.pictures, bool(run)))
            parts["scores"] = Part((frame.key, frame.epoch, rounds), partial(self._scores, frame, sight.pictures))
            parts["items"] = Part(frame.epoch, partial(self._describe, frame))
        return Update(parts, sight.done, run.status if run else "")

    def _draw(self, frame: Frame, pictures: tuple[Picture, ...], dated: bool) -> dict[str, Props]:
        noun, shown, total = self._items.noun, len(self._replay.shown), len(self._items.names)
        drawn = {}
        for name, picture, perplexity in zip(self._pictures, pictures, self._replay.perplexities, strict=True):
            if picture.descent:
                title, note = f"t-SNE, perplexity {perplexity}", f"Near dots are {noun}s seen alike. Gaps mean little."
            else:
                title, note = "PCA", f"The flat view that keeps most: {picture.variance:.0%} of the variance."
            if not picture.points.any():
                note = f"Every {noun} has the same state here."
            note += f" A sample of {shown:,} of {total:,}." * (shown < total)
            drawn[name] = {"xy": picture.points, "title": title + f", epoch {frame.epoch}" * dated, "note": note}
            drawn[name] |= {"stamp": frame.epoch, "empty": "", "settled": not picture.rounds_left}
        return drawn

    def _scores(self, frame: Frame, pictures: tuple[Picture, ...]) -> dict[str, Props]:
        labelled = self._items.labels is not None
        scores = [("Silhouette", frame.silhouette, ".2f"), ("Neighbour accuracy", frame.accuracy, ".1%")] * labelled
        sides = [""] if len(pictures) == 1 else [", left", ", right"]
        scores += [
            (f"Trustworthiness{side}", one.trustworthiness, ".3f") for side, one in zip(sides, pictures, strict=True)
        ]
        tiles = [
            (name, "–" if math.isnan(value) else format(value, style).replace("-", "−"))
            for name, value, style in scores
        ]
        message = f"{self._subject}. Drag to lasso, scroll to zoom, Shift-drag to pan."
        if len(self._replay.shown) < len(self._items.names):
            message = f"Estimates, from a sample of up to {len(self._replay.shown):,}. {message}"
        for name, value, _ in scores:
            if isinstance(value, Undefined):
                message = f"{name} is undefined: {value.reason}."
                break
        return {"scores": {"tiles": tiles, "message": message, "stamp": frame.epoch}}

    def _describe(self, frame: Frame) -> dict[str, Props]:
        items, shown, choice = self._items, self._replay.shown, self._choice
        shades, legend = items.paint(self._colouring, frame)
        near, focus = lists.neighbours(items, frame, self._replay.embedding(frame), shades, self._item)
        near["sentence"] += " It is not in the sample that is drawn." * (self._item not in shown)
        group = lists.group(items, frame, shades, choice.lit, choice.searched)
        picture = {"colours": shades[shown], "legend": legend, "details": items.details(frame, shown), "focus": focus}
        described = dict.fromkeys(self._pictures, picture) | {
            "list": {"near": near, "group": group, "stamp": frame.epoch}
        }
        if self._of_nodes:
            details = items.details(frame, np.s_[:])
            described["graph"] = {"colours": shades, "details": details, "focus": focus, "stamp": frame.epoch}
        return described
