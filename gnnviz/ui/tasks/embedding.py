"""A run's embedding as points: at once by PCA, and by t-SNE once the model has learnt something."""

import numpy as np

from gnnviz.analysis.tsne import FEWEST_POINTS, flattened
from gnnviz.diagnosis.outcomes import truth_for
from gnnviz.training.slices import Snapshot
from gnnviz.ui import panels
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.runs import TSNE_FRAME_SECONDS, WatchedRun
from gnnviz.ui.tasks.view import by_number


def embedding_panel(live: WatchedRun) -> Props:
    graph, spec, shown = live.run.graph, live.run.spec, live.tsne.shown
    item, total = ("graph", graph.num_graphs) if graph.members else ("node", graph.num_nodes)
    labels = graph.target_labels
    colouring = panels.by_class(labels and labels.take(shown), len(shown))
    if spec.target == "number":
        targets = truth_for(graph, spec).values
        colouring = by_number(targets[shown], targets, "True")
    names = [f"Graph {index}" if graph.members else graph.names[index] for index in shown.tolist()]
    note = f"Each dot is a {item} as the model sees it{', in its true colour' * bool(labels)}."
    if len(shown) < total:
        note += f" A sample of {len(shown):,} of {total:,}."
    props = panels.embedding(graph.key, names, "Embedding", TSNE_FRAME_SECONDS, ids=shown, linked=not graph.members)
    return props | colouring | {"note": note, "empty": "Preparing…"}


def embedding_part(live: WatchedRun, snapshot: Snapshot) -> tuple[Part, bool]:
    """And whether it is final for this snapshot. Each change of a setting makes an untrained model, and a t-SNE of
    that would keep the server busy for seconds."""
    shown = live.tsne.shown
    picture, settled = live.picture(snapshot) if snapshot.epoch and len(shown) >= FEWEST_POINTS else (None, True)

    def drawn(method: str, epoch: int, points: np.ndarray) -> dict[str, Props]:
        xy = points.astype(np.float32)
        return {"embedding": {"title": f"Embedding ({method})", "xy": xy, "stamp": epoch, "empty": ""}}

    if picture:
        return Part(picture[0], lambda: drawn("t-SNE", *picture[1:])), settled
    epoch = snapshot.epoch
    return Part(("PCA", epoch), lambda: drawn("PCA", epoch, flattened(snapshot.embedding[shown]))), settled
