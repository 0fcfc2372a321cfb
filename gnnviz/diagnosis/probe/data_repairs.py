"""Changes to a user's data, applied to copies of every graph and batch."""

import copy
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.transforms import ToUndirected

from gnnviz.diagnosis.findings import Changes
from gnnviz.diagnosis.probe.inputs import AnyData, Inputs, Transform
from gnnviz.diagnosis.probe.leak_checks import encode_held_out_links, encode_pairs, list_message_edges
from gnnviz.errors import InputError

EDGE_LAYOUTS: dict[str, tuple[str, Callable[[Tensor, int], Tensor]]] = {
    "transposed": ("read as pairs and transposed", lambda edges, _: edges.reshape(-1, 2).T.contiguous()),
    "decremented": ("lowered by 1", lambda edges, node_count: (edges - 1) % node_count),
    "incremented": ("raised by 1", lambda edges, node_count: (edges + 1) % node_count),
}
_SPARSE_COLUMN_SHARE = 0.25


def build_repair(inputs: Inputs, changes: Changes) -> Transform | None:
    """Return the function that repairs a shallow copy of a graph or batch, or None if no change is to the data."""
    steps: list[Transform] = []

    def repair(data: Any) -> Any:
        return reduce(lambda repaired, step: step(repaired), steps, data)

    if changes.get("fill_non_finite"):
        steps.append(_fill_non_finite)
    if changes.get("absolute_weights"):
        steps.append(_take_absolute_weights)
    if "drop_columns" in changes:
        steps.append(partial(_zero_columns, list(changes["drop_columns"])))
    if changes.get("disjoint_split") and has_train_mask(inputs):
        assert inputs.split
        steps.append(partial(_clear_mask, inputs, np.concatenate(inputs.split[1:])))
    if "edge_layout" in changes:
        steps.append(partial(_convert_edges, EDGE_LAYOUTS[changes["edge_layout"]][1]))
    if changes.get("directed") is False:
        steps.append(_make_undirected)
    if changes.get("remove_held_out_links"):
        steps.append(partial(_remove_links, inputs.store_key, encode_held_out_links(inputs)))
    if "scaling" in changes:
        steps.append(_build_standardiser(repair(copy.copy(inputs.graphs[0]))))
    return repair if steps else None


def _iterate_floats(stores: list[Any], *names: str) -> Iterator[tuple[Any, str]]:
    for store in stores:
        for name in names:
            if isinstance(value := store.get(name), Tensor) and value.is_floating_point() and not value.is_sparse:
                yield store, name


def _fill_non_finite(data: Any) -> Any:
    for store, name in _iterate_floats(data.stores, "x", "edge_weight", "edge_attr", "pos"):
        values = store[name].nan_to_num(np.nan, np.nan, np.nan)
        store[name] = values.where(values.isfinite(), values.nanmean(dim=0).nan_to_num())
    return data


def _take_absolute_weights(data: Any) -> Any:
    for store, name in _iterate_floats(data.stores, "edge_weight"):
        store[name] = store[name].abs()
    return data


def _zero_columns(columns: list[int], data: Any) -> Any:
    """`columns` count through the features of all node types. Zeroing keeps the model's input width."""
    offset = 0
    for store in data.node_stores:
        if "x" in store:
            width = store.x[0].numel()
            is_kept = torch.from_numpy(~np.isin(offset + np.arange(width), columns)).to(store.x.device)
            store.x, offset = store.x * is_kept.view(store.x.shape[1:]), offset + width
    return data


def has_train_mask(inputs: Inputs) -> bool:
    """Return whether the data is one graph whose training items a boolean train_mask selects."""
    mask = inputs.get_store(inputs.source).get("train_mask") if isinstance(inputs.source, AnyData) else None
    return isinstance(mask, Tensor) and mask.dtype == torch.bool and not inputs.examples


def _clear_mask(inputs: Inputs, items: np.ndarray, data: Any) -> Any:
    store = inputs.get_store(data)
    store.train_mask = store.train_mask.clone()
    store.train_mask[items] = False
    return data


def _convert_edges(convert: Callable[[Tensor, int], Tensor], data: Any) -> Any:
    data.edge_index = convert(data.edge_index, data.num_nodes)
    return data


def _make_undirected(data: Any) -> Any:
    if "edge_index" not in data or hasattr(data, "node_types"):
        raise InputError("Only the edge_index of a homogeneous graph can be made undirected.")
    pairs = {name: data.pop(name) for name in list(data.keys()) if "label" in name}  # no attributes of the edges
    return ToUndirected("max")(data).update(pairs)


def _remove_links(key: Any, codes: np.ndarray, data: Any) -> Any:
    for store, edges in list_message_edges(data, key):
        if "edge_index" not in store:
            raise InputError("Links can be removed from an edge_index, and this data has adj_t.")
        is_kept = torch.from_numpy(~np.isin(encode_pairs(edges), codes))
        for name in {"edge_weight", "edge_attr", "edge_type"} & set(store.keys()):
            store[name] = store[name][is_kept]
        store.edge_index = store.edge_index[:, is_kept]
    return data


def _build_standardiser(reference: Any) -> Transform:
    """Give each column of x mean 0 and variance 1 in `reference`. A sparse column is divided by its largest value."""
    statistics = {}
    for store, _ in _iterate_floats(reference.node_stores, "x"):
        x = store.x.float()
        is_sparse, deviation = (x != 0).float().mean(dim=0) < _SPARSE_COLUMN_SHARE, x.std(dim=0, correction=0)
        scale = torch.where(is_sparse | (deviation == 0), x.abs().amax(dim=0), deviation)
        statistics[store._key] = x.mean(dim=0) * (~is_sparse & (deviation > 0)), scale.where(scale > 0, 1)

    def standardise(data: Any) -> Any:
        for store, _ in _iterate_floats(data.node_stores, "x"):
            centre, scale = statistics[store._key]
            store.x = (store.x - centre.to(store.x)) / scale.to(store.x)
        return data

    return standardise
