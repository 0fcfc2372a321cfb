"""A user's Data, HeteroData, data sets or loaders, as the graphs to evaluate and the items of each part."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data, HeteroData

from gnnviz.errors import InputError, require_whole
from gnnviz.formats.objects import read_mask
from gnnviz.graphs.graph import PARTS, Split
from gnnviz.graphs.splits import NonLinks

AnyData = Data | HeteroData
Transform = Callable[[Any], Any]
_PART_NAMES = {"train": ("train",), "validation": ("validation", "val", "valid"), "test": ("test",)}
_PAIR_KEYS = ("edge_label_index", "pos_edge_label_index")
MAX_MERGED_NODES = 3_000_000


@dataclass(frozen=True)
class Inputs:
    """The model runs once on each of `graphs`, and its outputs are concatenated. `split` indexes those rows.

    `source` is what train= receives. `traced_index` selects the graph that is traced. `store_key` is the node or
    edge type of a HeteroData that has the labels. `examples` are the graphs of a set.
    """

    source: Any
    graphs: list[Any]
    task: str
    labels: Tensor | None
    split: Split | None
    store_key: Any = None
    traced_index: int = 0
    examples: list[Any] | None = None
    parts: tuple[str, ...] = ()

    @property
    def traced(self) -> Any:
        return self.graphs[self.traced_index]

    @property
    def loaders(self) -> list[Any]:
        values = self.source.values() if isinstance(self.source, dict) else [self.source]
        return [value for value in values if isinstance(value, torch.utils.data.DataLoader)]

    def get_store(self, data: Any) -> Any:
        return data if self.store_key is None else data[self.store_key]

    def count_items(self, data: Any) -> int:
        store = self.get_store(data)
        if self.task == "graph":
            return data.num_graphs
        if self.task == "link":
            return store.edge_label_index.shape[1]
        return store.num_edges if self.task == "edge" else store.num_nodes

    def clone_source(self) -> Any:
        """Return `source` with tensors of its own, which train= may change in place. A loader's batches are copies."""

        def clone(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [data.clone() for data in value]
            return value.clone() if isinstance(value, AnyData) else value

        source = self.source
        return {name: clone(value) for name, value in source.items()} if isinstance(source, dict) else clone(source)

    def transform(self, function: Transform) -> Inputs:
        """Apply `function` to a shallow copy of every graph and batch."""
        graphs = [function(copy.copy(graph)) for graph in self.graphs]
        return replace(self, source=map_source(self.source, lambda data, _: function(data)), graphs=graphs)


class MappedIterable:
    """A loader or data set whose items pass through a function. All else is delegated to it."""

    def __init__(self, items: Any, function: Transform) -> None:
        self._items, self._function = items, function

    def __iter__(self) -> Iterator[Any]:
        return (self._function(copy.copy(item)) for item in self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        item = self._items[index]
        return self._function(copy.copy(item)) if isinstance(item, AnyData) else MappedIterable(item, self._function)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._items, name)


def map_source(source: Any, function: Callable[[Any, str | None], Any], part: str | None = None) -> Any:
    """Apply `function(data, part)` to shallow copies of all Data in `source`, lazily within loaders."""
    if isinstance(source, AnyData):
        return function(copy.copy(source), part)
    if isinstance(source, dict):
        return {name: map_source(value, function, _get_part(name)) for name, value in source.items()}
    if isinstance(source, list | tuple):
        return [map_source(data, function, part) for data in source]
    return MappedIterable(source, lambda data: function(data, part))


def read_inputs(data: Any, split_index: int | None) -> Inputs:
    if isinstance(data, AnyData):
        source = copy.copy(data)
        if _find_store_key(source, _PAIR_KEYS)[0]:
            return _read_links(source, {"validation": source})
        inputs = _read_items(source, source)
        masks = [_read_indices(inputs, source, part, split_index) for part in PARTS]
        return inputs if masks[0] is None else replace(inputs, split=_build_split(masks))
    named = dict(data) if isinstance(data, Mapping) else {"train": data}
    source = map_source(named, lambda one, _: one) | {
        name: value for name, value in named.items() if not isinstance(value, AnyData)
    }
    graphs = {_get_part(name): _list_graphs(name, value) for name, value in source.items()}
    graphs = {part: graphs[part] for part in PARTS if part in graphs}
    if not graphs:
        raise InputError('data is an empty dict. Give it "train", "validation" and "test".')
    source = source if isinstance(data, Mapping) else data
    if _find_store_key(next(iter(graphs.values()))[0], _PAIR_KEYS)[0]:
        return _read_links(source, {part: _merge(listed) for part, listed in graphs.items()})
    return _read_parts(source, graphs, split_index)


def _get_part(name: object) -> str:
    if part := next((part for part, names in _PART_NAMES.items() if name in names), None):
        return part
    raise InputError(f'data has the key {name!r}. Its keys must be "train", "validation" and "test".')


def _list_graphs(name: str, value: Any) -> list[Any]:
    """A loader that samples from one graph gives that graph, with its input nodes as the part's mask."""
    if isinstance(value, AnyData):
        return value.to_data_list() if isinstance(value, Batch) else [value]
    sampled = vars(value).get("data") if isinstance(value, torch.utils.data.DataLoader) else None
    seeds = getattr(value, "input_data", None)
    if isinstance(sampled, AnyData) and not hasattr(seeds, "row"):
        graph = copy.copy(sampled)
        store = graph if getattr(seeds, "input_type", None) is None else graph[seeds.input_type]  # type: ignore[union-attr]
        if seeds is not None and len(seeds.node) < store.num_nodes:
            store[f"{_get_part(name)}_seed_index"] = seeds.node
        return [graph]
    graphs, node_count = list[Any](), 0
    for item in value if isinstance(value, Iterable) or hasattr(value, "__getitem__") else [value]:
        if not isinstance(item, AnyData):
            raise InputError(f"Expected PyG Data, a loader, or a dict of them by part, not {type(item).__name__}.")
        graphs += item.to_data_list() if isinstance(item, Batch) else [item]
        if (node_count := node_count + (item.num_nodes or 0)) > MAX_MERGED_NODES:
            raise InputError(f"data[{name!r}] has over {MAX_MERGED_NODES:,} nodes. Probe a subset.")
    if not graphs:
        raise InputError(f"data[{name!r}] holds no graph.")
    return graphs


def _merge(graphs: list[Any]) -> Any:
    if len(graphs) == 1:
        return graphs[0]
    shared_keys = set.intersection(*(set(graph.keys()) for graph in graphs))
    try:
        excluded = [key for graph in graphs for key in graph.keys() if key not in shared_keys]  # noqa: SIM118
        return Batch.from_data_list(graphs, exclude_keys=list(set(excluded)))
    except (RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The graphs in data cannot be batched together: {error}") from error


def _find_store_key(data: Any, names: tuple[str, ...]) -> tuple[bool, Any]:
    """Return whether a store has one of the attributes `names`, and its type. A store with a mask is preferred."""
    stores = data.stores if isinstance(data, HeteroData) else [data]
    found = [store for store in stores if any(name in store for name in names)]
    if not found or not isinstance(data, HeteroData):
        return bool(found), None
    return True, max(found, key=lambda store: "train_mask" in store)._key


def _read_items(source: Any, data: Any, examples: list[Any] | None = None) -> Inputs:
    has_labels, key = _find_store_key(data, ("y",))
    store = data if key is None else data[key]
    try:
        labels = torch.as_tensor(store.y).detach().cpu() if has_labels else None
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold numbers: {error}.") from error
    task = "node"
    if labels is not None and labels.shape[:1] != (store.num_nodes,):
        graph_count = data.num_graphs if isinstance(data, Batch) else 0
        if graph_count and labels.numel() % graph_count == 0:
            task, labels = "graph", labels.reshape(graph_count, -1)
        elif labels.shape[:1] == (getattr(store, "num_edges", None),):
            task = "edge"
        else:
            labels = None
    if task == "graph" and examples is None:
        examples = data.to_data_list()
    return Inputs(source, [data], task, labels, None, key, examples=examples if task == "graph" else None)


def _read_indices(inputs: Inputs, data: Any, part: str, split_index: int | None) -> np.ndarray | None:
    """Return the items that the mask or index attribute of `part` selects, or None without one."""
    store, suffixes = inputs.get_store(data), ("seed_index", "mask", "idx", "index")
    names = [f"{prefix}_{suffix}" for suffix in suffixes for prefix in _PART_NAMES[part]]
    if (name := next((name for name in names if name in store), None)) is None:
        return None
    item_count = inputs.count_items(data)
    mask = read_mask(store[name], item_count)
    if item_count not in mask.shape:
        raise InputError(f"{name} has shape {mask.shape}, and must have a value for each of the {item_count:,} items.")
    columns = (mask if len(mask) == item_count else mask.T).reshape(item_count, -1)
    if (column_count := columns.shape[1]) == 1:
        return np.flatnonzero(columns)
    if split_index is None:
        raise InputError(f"{name} has shape {mask.shape}; pass split_index=0..{column_count - 1} to select a column.")
    require_whole("split_index", split_index, 0, column_count - 1)
    return np.flatnonzero(columns[:, split_index])


def _build_split(indices: list[np.ndarray | None]) -> Split:
    return Split(*(np.zeros(0, int) if part is None else part for part in indices))


def _is_same_graph(first: Any, second: Any) -> bool:
    pairs = [
        (one.get(name), other.get(name))
        for one, other in zip(first.stores, second.stores, strict=False)
        for name in ("x", "edge_index")
    ]
    return all(a is b or (a is not None and b is not None and torch.equal(a, b)) for a, b in pairs)


def _read_parts(source: Any, graphs: dict[str, list[Any]], split_index: int | None) -> Inputs:
    """Parts on one graph share it. Otherwise all graphs are batched, and a mask within one narrows its items."""
    listed = [graph for part_graphs in graphs.values() for graph in part_graphs]
    is_shared = len(listed) == len(graphs) and all(_is_same_graph(listed[0], graph) for graph in listed)
    inputs = _read_items(source, listed[0] if is_shared else _merge(listed), listed)
    indices, offset = dict[str, np.ndarray](), 0
    for part, part_graphs in graphs.items():
        selections = []
        for graph in part_graphs:
            item_count = 1 if inputs.task == "graph" else inputs.count_items(graph)
            selected = None if inputs.task == "graph" else _read_indices(inputs, graph, part, split_index)
            if selected is None:  # a sampled batch lists its seed nodes first
                selected = np.arange(int(inputs.get_store(graph).get("batch_size", item_count)))
            selections.append(offset + selected)
            offset += 0 if is_shared else item_count
        indices[part] = np.concatenate(selections)
    return replace(inputs, split=_build_split([indices.get(part) for part in PARTS]))


def sample_non_links(data: Any, store_key: Any, count: int, seed: int) -> Tensor:
    """Return (2, count) random pairs. In a homogeneous graph they avoid its edges and labelled pairs."""
    rng, store = np.random.default_rng(seed), data if store_key is None else data[store_key]
    if store_key is None:
        known = torch.cat([store.edge_label_index, store.get("edge_index", store.edge_label_index)], dim=1)
        non_links = NonLinks(data.num_nodes, known.T.cpu().numpy())
        pairs = non_links.pairs(rng.integers(max(non_links.count, 1), size=count if non_links.count else 0)).T
    else:
        pairs = np.vstack([rng.integers(data[node_type].num_nodes, size=count) for node_type in store_key[::2]])
    return torch.as_tensor(pairs).to(store.edge_label_index)


def _read_links(source: Any, graphs: dict[str, Any]) -> Inputs:
    """Every graph gets edge_label_index and edge_label. One with only positive pairs gets as many non-links."""
    key, labelled = _find_store_key(next(iter(graphs.values())), _PAIR_KEYS)[1], []
    for part, graph in graphs.items():
        store = (graph := copy.copy(graph)) if key is None else (graph := copy.copy(graph))[key]
        if "pos_edge_label_index" in store:
            positives = store.pos_edge_label_index
            store.edge_label_index = torch.cat([positives, store.get("neg_edge_label_index", positives[:, :0])], dim=1)
            store.edge_label = (torch.arange(store.edge_label_index.shape[1]) < positives.shape[1]).float()
        if "edge_label_index" not in store:
            raise InputError(f"data[{part!r}] has no edge_label_index, and the other parts have.")
        pair_count = store.edge_label_index.shape[1]
        if "edge_label" not in store or bool((store.edge_label == 1).all()):
            non_links = sample_non_links(graph, key, pair_count, seed=0)
            store.edge_label_index = torch.cat([store.edge_label_index, non_links], dim=1)
            store.edge_label = (torch.arange(store.edge_label_index.shape[1]) < pair_count).float()
        store.edge_label = store.edge_label.to(store.edge_label_index.device)
        labelled.append((graph, store.edge_label.detach().cpu()))
    ends = np.cumsum([len(labels) for _, labels in labelled])
    indices = dict(zip(graphs, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
    return Inputs(
        source,
        [graph for graph, _ in labelled],
        "link",
        torch.cat([labels for _, labels in labelled]),
        _build_split([indices.get(part) for part in PARTS]),
        key,
        traced_index=list(graphs).index("validation") if "validation" in graphs else 0,
        parts=tuple(graphs),
    )
