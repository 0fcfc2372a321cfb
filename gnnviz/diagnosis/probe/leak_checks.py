"""Direct checks for held-out items that a user's training data contains."""

from collections import defaultdict
from typing import Any

import numpy as np
from torch import Tensor

from gnnviz.diagnosis.findings import Finding, build_bar_chart
from gnnviz.diagnosis.probe.inputs import Inputs
from gnnviz.diagnosis.probe.operators import to_array
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.formats.objects import read_sparse_entries

# Repeated edges and identical molecules make smaller shares in data that was split correctly.
_MIN_LEAKED_LINK_SHARE, _MIN_REPEATED_GRAPH_SHARE = 0.05, 0.25
_UNDIRECTED_RECIPROCITY, _FEW_DISTINCT_SHARE = 0.75, 0.8
# Features within this share of their own spread are a jittered copy. It is looked for among so many earlier graphs.
_COPY_DISTANCE, _MAX_COMPARISONS = 0.1, 200
_CODE_BASE = 1 << 31


def _build_finding(sentences: list[str], counts: dict[str, tuple[int, int]], repair: dict[str, bool]) -> Finding:
    shares = {part.capitalize(): leaked / max(total, 1) for part, (leaked, total) in counts.items()}
    note = "The share of each held-out part that training can see. It should be 0."
    return Finding("data-leak", sentences, build_bar_chart("Leaked items", note, "Share", shares, "percent"), repair)


def _hash_tensors(data: Any, *names: str) -> int:
    tensors = [tensor for store in data.stores for name in names if isinstance(tensor := store.get(name), Tensor)]
    return hash(tuple(to_array(tensor).tobytes() for tensor in tensors))


def _identify_graphs(graphs: list[Any]) -> np.ndarray:
    """Return a number for each graph. Those with equal edges and labels, and nearly equal features, share one."""
    identities = np.array([_hash_tensors(graph, "x", "edge_index", "edge_attr", "pos", "y") for graph in graphs])
    groups = defaultdict[int, list[tuple[int, np.ndarray]]](list)
    for index, graph in enumerate(graphs):
        if isinstance(x := graph.stores[0].get("x"), Tensor):
            group, values = (
                groups[hash((_hash_tensors(graph, "edge_index", "edge_attr", "pos", "y"), x.shape))],
                to_array(x),
            )
            tolerance = _COPY_DISTANCE * np.linalg.norm(values - values.mean(axis=0))
            copies = (other for other, known in group[-_MAX_COMPARISONS:] if np.linalg.norm(values - known) < tolerance)
            identities[index] = identities[next(copies, index)]
            group.append((index, values))
    return identities


def find_repeated_items(inputs: Inputs, targets: Targets) -> np.ndarray:
    """Return whether each training item is also held out, or for a set of graphs has a held-out copy."""
    identities = get_item_identities(inputs, targets)
    return np.isin(identities[targets.split.train], identities[np.concatenate(targets.split[1:])])


def get_item_identities(inputs: Inputs, targets: Targets) -> np.ndarray:
    return _identify_graphs(inputs.examples) if inputs.examples else np.arange(len(targets.values))


def check_split_overlap(inputs: Inputs, targets: Targets) -> Finding | None:
    identities, split = get_item_identities(inputs, targets), targets.split
    # A set with very few distinct graphs cannot help repeating them.
    natural_share = 1 - len(np.unique(identities[split.train])) / max(len(split.train), 1)
    threshold = (1 if natural_share > _FEW_DISTINCT_SHARE else _MIN_REPEATED_GRAPH_SHARE) if inputs.examples else 0
    counts = {
        part: (int(np.isin(identities[items], identities[split.train]).sum()), len(items))
        for part, items in (("validation", split.validation), ("test", split.test))
    }
    sentences = [
        f"{leaked:,} of the {total:,} {part} {targets.task}s are also training {targets.task}s."
        for part, (leaked, total) in counts.items()
        if leaked > threshold * total
    ]
    if not sentences:
        return None
    return _build_finding([*sentences, "Their score measures memory, not skill."], counts, {"disjoint_split": True})


def encode_pairs(pairs: np.ndarray) -> np.ndarray:
    """Return one integer for each column of (2, pairs)."""
    return pairs[0].astype(np.int64) * _CODE_BASE + pairs[1]


def list_message_edges(data: Any, store_key: Any) -> list[tuple[Any, np.ndarray]]:
    """Return each store that joins the two node types of the predicted links, and its edges in their direction."""
    found = []
    for store in data.edge_stores:
        if "edge_index" in store or "adj_t" in store:
            edges = (
                store.edge_index.cpu().numpy() if "edge_index" in store else read_sparse_entries(store.adj_t)[0][::-1]
            )
            if store_key is None or store._key == store_key:
                found.append((store, edges))
            elif store._key[::2] == store_key[::-2] and store._key[1].startswith("rev_"):
                found.append((store, edges[::-1]))
    return found


def _get_held_out_links(inputs: Inputs) -> dict[str, np.ndarray]:
    """Return the (2, links) positive pairs of the validation and test graphs."""
    stores = dict(zip(inputs.parts, map(inputs.get_store, inputs.graphs), strict=True))
    return {
        part: store.edge_label_index[:, store.edge_label.flatten() > 0].cpu().numpy()
        for part, store in stores.items()
        if part != "train"
    }


def encode_held_out_links(inputs: Inputs) -> np.ndarray:
    """Return the codes of all held-out links, in both directions if their ends are of one type."""
    key, links = inputs.store_key, np.hstack(list(_get_held_out_links(inputs).values()))
    return encode_pairs(np.hstack([links, links[::-1]]) if key is None or key[0] == key[2] else links)


def check_link_leak(inputs: Inputs) -> Finding | None:
    """A held-out link must be in neither the training graph nor the graph from which it is predicted."""
    graphs, key, links = (
        dict(zip(inputs.parts, inputs.graphs, strict=True)),
        inputs.store_key,
        _get_held_out_links(inputs),
    )
    counts, is_one_type = {}, key is None or key[0] == key[2]
    for part, pairs in links.items():
        seen_graphs = [graphs[name] for name in {"train", part} & graphs.keys()]
        seen = np.hstack(
            [pairs[:, :0], *(edges for graph in seen_graphs for _, edges in list_message_edges(graph, key))]
        )
        if "train" in graphs:
            store = inputs.get_store(graphs["train"])
            seen = np.hstack([seen, store.edge_label_index[:, store.edge_label.flatten() > 0].cpu().numpy()])
        known = np.hstack([seen, *links.values()])
        is_leaked = np.isin(encode_pairs(pairs), encode_pairs(seen))
        if is_one_type and np.isin(encode_pairs(known[::-1]), encode_pairs(known)).mean() > _UNDIRECTED_RECIPROCITY:
            is_leaked |= np.isin(encode_pairs(pairs[::-1]), encode_pairs(seen))
        counts[part] = int(is_leaked.sum()), pairs.shape[1]
    sentences = [
        f"{leaked:,} of the {total:,} {part} links carry messages or are trained on, in one direction or the other."
        for part, (leaked, total) in counts.items()
        if leaked > _MIN_LEAKED_LINK_SHARE * total
    ]
    if not sentences:
        return None
    if "train" not in graphs:
        sentences.append('One Data is read as the validation part. If it is not, pass {"train": …, "validation": …}.')
    return _build_finding(sentences, counts, {"remove_held_out_links": True})
