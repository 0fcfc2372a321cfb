"""Predictions for the graphs of a set, in a gallery: the current member, then validation graphs."""

import numpy as np

from gnnviz.diagnosis.outcomes import Truth
from gnnviz.graphs.graph import UNLABELLED, Graph
from gnnviz.training.slices import Snapshot
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.tasks.gallery import MOST_SHOWN, Gallery
from gnnviz.ui.tasks.view import by_number, classified

MOST_POOLED = 9  # fewer and larger, since single nodes matter
_SURVIVAL = ["#b4bac6", "#f6c546", "#f37819", "#bc1f44"]


class SetPredictions:
    def __init__(self, graph: Graph, truth: Truth, member: int, pooling_count: int = 0) -> None:
        self._truth, self._layers = truth, pooling_count
        others = np.random.default_rng(0).permutation(np.setdiff1d(self._truth.split.validation, member))
        chosen = np.r_[member, others][: MOST_POOLED if pooling_count else MOST_SHOWN]
        self._gallery = Gallery(graph, chosen, "True classes" if self._truth.classes else "Graphs")
        self.panel, self._shown = self._gallery.panel, f"Graph {member}, then validation graphs"

    def on(self, snapshot: Snapshot) -> Props:
        props = self._classes(snapshot) if self._truth.classes else self._numbers(snapshot)
        if "clusters" in snapshot.extras:
            return props | self._clusters(snapshot.extras["clusters"][self._gallery.nodes].astype(int))
        if "kept" in snapshot.extras:
            return props | self._kept(snapshot.extras["kept"][self._gallery.nodes].astype(int))
        return props

    def _classes(self, snapshot: Snapshot) -> Props:
        gallery, labels = self._gallery, self._truth.labels
        props = classified(snapshot.predictions[gallery.owner], labels.take(gallery.owner))
        props["marks"] = (panels.BADGE * (props["marks"] > 0) * gallery.is_corner).astype(np.uint8)
        said, true = snapshot.predictions[gallery.members].argmax(axis=1), labels.values[gallery.members]
        captions = [
            labels.classes[one][:14] + (f", not {labels.classes[other][:14]}" if other not in (one, UNLABELLED) else "")
            for one, other in zip(said, true, strict=True)
        ]
        return props | {
            "captions": captions,
            "title": "Predictions",
            "note": f"{self._shown}, coloured by predicted class.",
        }

    def _numbers(self, snapshot: Snapshot) -> Props:
        gallery, true = self._gallery, self._truth.values
        said = snapshot.predictions.reshape(len(true), -1)[:, 0]
        captions = [
            f"{said[index]:.3g}" + f" ({true[index]:.3g})" * bool(np.isfinite(true[index])) for index in gallery.members
        ]
        note = f"{self._shown}, with the true number in brackets."
        return by_number(said[gallery.owner], true, "Predicted") | {
            "captions": captions,
            "title": "Predictions",
            "note": note,
        }

    def _clusters(self, clusters: np.ndarray) -> Props:
        used = np.unique(clusters)[: colours.LEGEND_ENTRIES]
        return {
            "title": "Learnt clusters",
            "note": "Each node has the colour of its likeliest cluster. Below is the prediction.",
            "colours": colours.class_colours(clusters),
            "legend": [
                {"label": f"Cluster {one + 1}", "colour": colours.CLASSES[one % len(colours.CLASSES)]} for one in used
            ],
            "details": [panels.detail("Cluster", clusters + 1)],
        }

    def _kept(self, survived: np.ndarray) -> Props:
        shades = colours.diverging(2 * survived / self._layers - 1, _SURVIVAL)
        return {
            "title": "Kept nodes",
            "note": "Ringed nodes survive every pooling. Below is the prediction.",
            "colours": shades,
            "marks": (panels.RING * (survived == self._layers)).astype(np.uint8),
            "legend": colours.ramp_legend("Poolings survived", "0", str(self._layers), _SURVIVAL),
            "details": [panels.detail("Poolings survived", survived)],
        }
