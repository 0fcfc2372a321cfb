"""The lists beside the pictures: one item's neighbours, and the items that a lasso or a search has lit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gnnviz.analysis.neighbours import nearest_to
from gnnviz.analysis.replay import Frame
from gnnviz.ui.embeddings.items import Items
from gnnviz.ui.feeds import Props

NEAREST, MOST_ROWS = 8, 200


def _list(items: Items, heading: str, chosen: np.ndarray, shades: np.ndarray, remarks: Sequence[str]) -> Props:
    names = [items.names[item] for item in chosen]
    return {"heading": heading, "items": chosen.tolist(), "names": names, "colours": shades[chosen], "remarks": remarks}


def neighbours(items: Items, frame: Frame, embedding: np.ndarray, shades: np.ndarray, item: int) -> tuple[Props, Props]:
    """The listing's view, and the marks for the pictures. Distances are among all items, sampled or not."""
    order, distances = nearest_to(embedding, item, len(embedding))
    near, name = order[:NEAREST], items.names[item]
    if items.graph.members:
        remarks = [f"{items.remark(frame, one)} · {far:.3g}" for one, far in zip(near, distances, strict=False)]
        lists = [_list(items, "Nearest in the embedding", near, shades, remarks)]
        return {"sentence": f"{name}: {items.remark(frame, item)}.", "lists": lists}, {"item": item, "near": near}
    is_adjacent = np.isin(order, items.graph.undirected.adjacency[[item]].indices)
    ranks = np.flatnonzero(is_adjacent)
    adjacent = order[ranks]
    remarks = [f"{'edge · ' * bool(is_adjacent[rank])}{distances[rank]:.3g}" for rank in range(len(near))]
    lists = [
        _list(items, "Nearest in the embedding", near, shades, remarks),
        _list(items, "Joined in the graph", adjacent[:MOST_ROWS], shades, [f"rank {n + 1}" for n in ranks[:MOST_ROWS]]),
    ]
    sentence = f"Node {name} has an edge to {is_adjacent[:NEAREST].sum()} of its {len(near)} nearest."
    if not len(adjacent):
        sentence = f"Node {name} has no neighbours in the graph."
    return {"sentence": sentence, "lists": lists}, {"item": item, "near": near, "adjacent": adjacent}


def group(items: Items, frame: Frame, shades: np.ndarray, lit: np.ndarray, searched: bool) -> Props:
    if not len(lit):
        return {"sentence": "No name contains that." if searched else "Drag around some points, or search by name."}
    sentence = f"{len(lit):,} {items.noun}{'s' * (len(lit) > 1)}"
    if items.labels:
        counts = Counter(items.labels.take(lit).words())
        common = [f"{count:,} {name or 'with no label'}" for name, count in counts.most_common(3)]
        sentence += f": {', '.join(common)}{' and others' * (len(counts) > 3)}"
    listed = lit[:MOST_ROWS]
    return {
        "sentence": f"{sentence}." + f" The first {MOST_ROWS} are listed." * (len(lit) > MOST_ROWS),
        "lists": [_list(items, "", listed, shades, [items.remark(frame, item) for item in listed])],
    }
