"""Graphs that are already in memory. PyG and DGL are known by their methods, and never imported."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.arrays import NAMES, decode_classes, from_arrays
from gnnviz.formats.cells import as_text
from gnnviz.formats.tables import Tables, from_attributes
from gnnviz.formats.text_table import TextTable, grid
from gnnviz.graphs.graph import PARTS

_EDGE_KEYS = {name for role in ("weight", "relation", "time") for name in NAMES[role]}
_MASK_KEYS = {name for role in PARTS for name in NAMES[role]}
_NODE_KEYS = {name for role in ("features", "label", "type") for name in NAMES[role]} | _MASK_KEYS


def from_networkx(network: nx.Graph) -> Tables:
    if len({str(node) for node in network}) < len(network):
        raise InputError("Two nodes have names that read alike, such as 1 and '1'. Rename one.")
    edges = [(str(source), str(target), _with_float_weight(data)) for source, target, data in network.edges(data=True)]
    nodes = [(str(node), data) for node, data in network.nodes(data=True)]
    tables = from_attributes("NetworkX graph", nodes, edges, network.is_directed())
    if tables.roles.get("weight") != "weight":  # the one name that NetworkX gives a weight
        tables.roles.pop("weight", None)
    return tables


def _with_float_weight(data: dict[Any, Any]) -> dict[Any, Any]:
    if data.get("weight") is None:
        return data
    try:
        weight = float(data["weight"])
    except (TypeError, ValueError) as error:
        raise InputError(f"An edge's weight is not a number ({error}).") from error
    if not math.isfinite(weight):
        raise InputError("Some edge weights are missing or infinite.")
    return data | {"weight": weight}


def from_frame(frame: pd.DataFrame, name: str) -> TextTable:
    """The cells that `to_csv` would write, without the row numbers."""
    if not pd.api.types.is_integer_dtype(frame.index) or frame.index.name or frame.index.equals(frame.columns):
        frame = frame.reset_index(names=frame.index.name or "")
    headed = list(frame.columns) != list(range(frame.shape[1]))
    rows = [frame.columns] * headed + list(frame.itertuples(index=False, name=None))
    return TextTable(name, grid(enumerate(([*map(as_text, row)] for row in rows), 1), name))


def _array(tensor: Any) -> np.ndarray:
    if not hasattr(tensor, "detach"):
        return np.asarray(tensor)
    dense = tensor.detach().cpu().to_dense()
    is_narrow_float = dense.is_floating_point() and dense.element_size() < 4  # NumPy has no bfloat16
    return (dense.float() if is_narrow_float else dense).numpy()


def read_sparse_entries(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the (2, entries) indices and the values of a torch matrix of any layout, or of a `SparseTensor`."""
    matrix = matrix.to_torch_sparse_coo_tensor() if hasattr(matrix, "to_torch_sparse_coo_tensor") else matrix
    entries = matrix.detach().cpu().to_sparse_coo().coalesce()
    return _array(entries.indices()), _array(entries.values())


def _read_pyg_edges(store: Any) -> dict[str, Any]:
    """Return `edge_index` and the edge arrays of a PyG store, whose edges may be in `adj_t` or `adj`."""
    arrays = {key: value for key in ("edge_index", *_EDGE_KEYS) if (value := getattr(store, key, None)) is not None}
    if "edge_index" not in arrays:
        if (key := next((key for key in ("adj_t", "adj") if getattr(store, key, None) is not None), None)) is None:
            raise InputError("This PyG object has no edge_index, adj_t or adj.")
        indices, values = read_sparse_entries(getattr(store, key))
        arrays["edge_index"] = indices[::-1] if key == "adj_t" else indices
        if values.ndim == 1 and (values != 1).any():
            arrays["edge_weight"] = values
    attributes: Any = getattr(store, "edge_attr", None)
    is_scalar = hasattr(attributes, "is_floating_point") and attributes.shape[1:] in ((), (1,))
    if is_scalar and attributes.is_floating_point() and not arrays.keys() & set(NAMES["weight"]):
        weights = _array(attributes)
        if np.isfinite(weights).all() and weights.all():  # a weight of 0 would delete its edge
            arrays["edge_attr"] = arrays["edge_weight"] = weights
    return arrays


def read_mask(mask: Any, node_count: int) -> np.ndarray:
    """Return a boolean mask as it is, and node indices as a mask."""
    values = _array(mask)
    is_flags = len(values) == node_count and np.isin(values, (0, 1)).all()
    if values.ndim != 1 or values.dtype.kind not in "iu" or is_flags:
        return values
    if values.size and not 0 <= values.min() <= values.max() < node_count:
        raise InputError(f"A mask has node indices outside 0 to {node_count - 1:,}.")
    return np.isin(np.arange(node_count), values)


def _arrays(data: Mapping[str, Any], keys: set[str]) -> dict[str, np.ndarray]:
    return {key: _array(data[key]) for key in keys if key in data}


def _describe_edge_attr(stores: list[Any], edges: list[dict[str, Any]]) -> list[str]:
    used = ["edge_attr" in arrays for store, arrays in zip(stores, edges, strict=True) if "edge_attr" in store]
    if not used:
        return []
    if all(used):
        return ["edge_attr has one number for each edge, which is read as its weight."]
    return ["edge_attr is not used: only a single non-zero float for each edge is read, as its weight."]


def from_pyg(data: Any) -> Tables:
    if hasattr(data, "to_homogeneous"):
        nodes = {kind: (data[kind].num_nodes, data[kind]) for kind in data.node_types}
        edges = {kind: _read_pyg_edges(data[kind]) for kind in data.edge_types}
        tables = _from_types("PyG graph", nodes, {kind: (one["edge_index"], one) for kind, one in edges.items()})
        tables.notes += _describe_edge_attr(data.edge_stores, list(edges.values()))
        return tables
    edge_arrays, count = _read_pyg_edges(data), int(data.num_nodes or 0)
    arrays = {key: _array(value) for key in _NODE_KEYS if (value := getattr(data, key, None)) is not None}
    arrays |= {key: read_mask(arrays[key], count) for key in _MASK_KEYS & arrays.keys()}
    arrays |= {key: _array(value) for key, value in edge_arrays.items()}
    codes = arrays.get("y", np.zeros(0))
    # Names that do not fit, as after a transform that drops nodes or adds features, are left out.
    names, classes, features = (_texts(data, f"{of}_names") for of in ("node", "class", "feature"))
    arrays |= {"node_names": names} if len(names) == count else {}
    arrays |= (
        {"class_names": classes} if len(classes) and codes.dtype.kind in "iu" and (codes < len(classes)).all() else {}
    )
    tables = from_arrays("PyG graph", arrays, count)
    if "x" in arrays and arrays["x"].shape[1:] == features.shape:
        tables.parts["feature_names"] = tuple(features.tolist())
    if hasattr(data, "edge_stores"):
        tables.notes += _describe_edge_attr(data.edge_stores, [edge_arrays])
    return tables


def _texts(data: Any, key: str) -> np.ndarray:
    names = getattr(data, key, None)
    return np.array(names if isinstance(names, list | tuple | np.ndarray) else [], dtype=str).ravel()


def from_dgl(graph: Any) -> Tables:
    if len(getattr(graph, "canonical_etypes", ())) > 1 or len(getattr(graph, "ntypes", ())) > 1:
        nodes = {kind: (graph.num_nodes(kind), graph.nodes[kind].data) for kind in graph.ntypes}
        edges = {kind: (graph.edges(etype=kind), graph.edges[kind].data) for kind in graph.canonical_etypes}
        return _from_types("DGL graph", nodes, edges)
    arrays = _arrays(graph.ndata, _NODE_KEYS) | _arrays(getattr(graph, "edata", {}), _EDGE_KEYS)
    return from_arrays("DGL graph", arrays | {"edge_index": np.array([*map(_array, graph.edges())])}, graph.num_nodes())


def _from_types(kind: str, nodes: dict[str, Any], edges: dict[tuple[str, str, str], Any]) -> Tables:
    """One graph from several types of nodes and edges. Each type's features get columns of their own."""
    counts = [int(count) for count, _ in nodes.values()]
    start = dict(zip(nodes, np.cumsum([0, *counts]), strict=False))
    ends = [
        np.array([_array(pair[0]) + start[a], _array(pair[1]) + start[b]]) for (a, _, b), (pair, _) in edges.items()
    ]
    sizes = [pair.shape[1] for pair in ends]
    name_counts = Counter(name for _, name, _ in edges)
    relation_names = [triple[1] if name_counts[triple[1]] == 1 else " ".join(triple) for triple in edges]
    notes = []
    arrays: dict[str, Any] = {
        "edge_index": np.hstack([np.empty((2, 0), int), *ends]),
        "edge_type": np.repeat(np.array(relation_names, dtype=str), sizes),
        "node_type": np.repeat(list(nodes), counts),
        "node_names": np.array(
            [f"{name} {i}" for name, count in zip(nodes, counts, strict=True) for i in range(count)]
        ),
    }
    blanks = {"label": -1, "train": 0, "validation": 0, "test": 0, "weight": 1, "time": np.nan, "features": 0}
    for role, blank in blanks.items():
        stores, lengths = (edges, sizes) if role in ("weight", "time") else (nodes, counts)
        parts = [next((_array(data[key]) for key in NAMES[role] if key in data), None) for _, data in stores.values()]
        if role == "label":
            decoded = [part if part is None else decode_classes(part) for part in parts]
            for name, part, classes in zip(nodes, parts, decoded, strict=True):
                if part is not None and classes is None:
                    notes.append(f"The labels of {name} are not used, since they do not give each node one class.")
            parts = decoded
        elif role in PARTS:
            parts = [part if part is None else read_mask(part, size) for part, size in zip(parts, lengths, strict=True)]
        if all(part is None for part in parts):
            continue
        pairs = list(zip(parts, lengths, strict=True))
        if role == "features":
            blocks = [np.empty((size, 0)) if part is None else part.reshape(size, -1) for part, size in pairs]
            arrays["x"] = sp.block_diag([sp.coo_array(block.astype(float)) for block in blocks])
        else:
            filled = [np.full(size, blank) if part is None else part.reshape(size, -1)[:, 0] for part, size in pairs]
            arrays[NAMES[role][0]] = np.concatenate(filled)
    tables = from_arrays(kind, arrays, sum(counts))
    tables.notes += notes
    return tables
