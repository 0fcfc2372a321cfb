"""The `Graph` of a probed model's data, and its predictions and embedding in that graph's order."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, HeteroData

from gnnviz.diagnosis.probe.inputs import Inputs
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.formats.arrays import NAMES
from gnnviz.formats.load import load
from gnnviz.graphs.graph import PARTS, UNLABELLED, Graph, Labels, Members, Split


def get_node_offset(data: Any, node_type: str | None) -> int:
    """Return the index of the first node of `node_type` in the graph that `load` makes of `data`."""
    if node_type is None:
        return 0
    return sum(data[other].num_nodes for other in data.node_types[: data.node_types.index(node_type)])


def locate_targets(inputs: Inputs, targets: Targets) -> Targets:
    """Number the nodes as the graph does, and give pair items their ends."""
    data, key = inputs.traced, inputs.store_key
    if inputs.task in ("link", "edge"):
        name = "edge_label_index" if inputs.task == "link" else "edge_index"
        pairs = torch.cat([inputs.get_store(graph)[name] for graph in inputs.graphs], dim=1).T.cpu().numpy()
        return targets._replace(pairs=pairs + [get_node_offset(data, end) for end in (key[::2] if key else [None] * 2)])
    if inputs.task != "node" or key is None:
        return targets
    blank = UNLABELLED if targets.values.ndim == 1 else np.nan
    split = Split(*(part + get_node_offset(data, key) for part in targets.split))
    return targets._replace(values=pad_to_all_nodes(inputs, targets.values, blank), split=split)


def pad_to_all_nodes(inputs: Inputs, rows: np.ndarray, blank: float) -> np.ndarray:
    """Give the nodes of a HeteroData's other types rows of `blank`."""
    if inputs.task != "node" or inputs.store_key is None:
        return rows
    offset = get_node_offset(inputs.traced, inputs.store_key)
    padded = np.full((inputs.traced.num_nodes, *rows.shape[1:]), blank, rows.dtype)
    padded[offset : offset + len(rows)] = rows
    return padded


def build_graph(inputs: Inputs, targets: Targets | None, title: str) -> Graph:
    """`targets` are numbered as the model's rows. Training nodes that are also held out count as held out."""
    data = copy.copy(inputs.traced)
    for store in data.stores:
        dropped = [name for part in PARTS for name in NAMES[part]] + ["node_names"] * isinstance(data, Batch)
        for name in dropped + ["y"] * bool(inputs.task in ("graph", "edge") or (targets and targets.task == "node")):
            store.pop(name, None)
        for name, blank in (("x", np.nan), ("edge_weight", 1.0)):
            if isinstance(values := store.get(name), Tensor) and values.layout == torch.strided:
                store[name] = values.nan_to_num(blank, blank, blank) if values.is_floating_point() else values
    if isinstance(data, Batch) and "class_names" in data:
        data.class_names = data.class_names[0]
    if targets and targets.task == "node" and targets.values.ndim == 1:
        inputs.get_store(data).y = torch.from_numpy(targets.values)
    graph = replace(load(data), title=title)
    if inputs.task == "graph" and not isinstance(data, HeteroData):
        labels, numbers = Labels.unknown(data.num_graphs), None
        if targets and targets.values.ndim == 1:
            labels = Labels.encode(targets.values, targets.values != UNLABELLED)
        elif targets:
            numbers = targets.values[:, 0].copy()
        return replace(graph, members=Members(data.ptr.cpu().numpy().copy(), labels, numbers))
    if inputs.task != "node" or not inputs.split:
        return graph
    train, validation, test = (part + get_node_offset(data, inputs.store_key) for part in inputs.split)
    split = Split(np.setdiff1d(train, np.r_[validation, test]), np.sort(validation), np.setdiff1d(test, validation))
    return replace(graph, split=split if len(split.train) else None)


def order_predictions(graph: Graph, targets: Targets, predictions: np.ndarray) -> np.ndarray:
    """Return a column for each of the graph's classes, whose order is that of their names and may not be that of y."""
    if targets.task == "link":
        return predictions[:, 1].astype(np.float32)
    labels = graph.target_labels
    if targets.task == "edge" or targets.values.ndim > 1 or not labels or len(labels.values) != len(predictions):
        return predictions.astype(np.float32)
    classes, examples = np.unique(labels.values, return_index=True)
    return predictions[:, targets.values[examples[classes != UNLABELLED]]].astype(np.float32)
