"""Graphs as named arrays: npz files, and the insides of PyG and DGL objects."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.cells import as_text
from gnnviz.formats.files import File, open_zip, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.matrices import from_matrix
from gnnviz.formats.options import Options, listing
from gnnviz.formats.tables import NodeTable, Tables, from_positions

NAMES = {
    "edges": ("edge_index", "edges"),
    "adjacency": ("adj", "adj_matrix", "adjacency", "A", "arr_0", ""),
    "features": ("x", "X", "attr", "attr_matrix", "features", "node_features", "feat", "feature"),
    "label": ("y", "labels", "label", "node_labels"),
    "name": ("node_names", "names"),
    "type": ("node_type", "_TYPE"),
    "train": ("train_mask", "train_masks"),
    "validation": ("val_mask", "val_masks", "valid_mask"),
    "test": ("test_mask", "test_masks"),
    "weight": ("edge_weight", "edge_weights", "weight", "weights", "w"),
    "relation": ("edge_type", "etype"),
    "time": ("edge_time", "time", "t", "timestamp"),
}


def read_npz(file: File, options: Options) -> Tables:
    open_zip(file).close()
    arrays: dict[str, Any] = {}
    pickled = []
    with parsing(file.name, "an npz file"):
        with np.load(io.BytesIO(file.content), allow_pickle=False) as archive:
            for name in archive.files:
                try:
                    arrays[name] = archive[name]
                except ValueError:
                    pickled.append(name)
        for prefix in [name.removesuffix("shape") for name in arrays if name.endswith("shape")]:
            arrays[prefix.rstrip("_.")] = _sparse(arrays, prefix)
        if not arrays.keys() & {*NAMES["edges"], *NAMES["adjacency"]}:
            found = listing([*arrays, *(f"{name} (pickled, so not opened)" for name in pickled)])
            raise InputError(f"{file.name} has no adjacency matrix or edge_index. It holds: {found}.")
        tables = from_arrays("NumPy arrays", arrays, layout=options.layout)
    tables.notes += [f"Pickled or damaged arrays are not opened: {listing(pickled)}."] * bool(pickled)
    return tables


def _sparse(arrays: Mapping[str, Any], prefix: str) -> Any:
    shape, data = tuple(arrays[f"{prefix}shape"].tolist()), arrays[f"{prefix}data"]
    require_within("nodes", max(shape))
    if f"{prefix}row" in arrays or f"{prefix}coords" in arrays:
        places = (
            arrays[f"{prefix}coords"]
            if f"{prefix}coords" in arrays
            else (arrays[f"{prefix}row"], arrays[f"{prefix}col"])
        )
        return sp.coo_array((data, tuple(places)), shape)
    kind = sp.csc_array if "csc" in str(arrays.get(f"{prefix}format")) else sp.csr_array
    return checked_indices(kind((data, arrays[f"{prefix}indices"], arrays[f"{prefix}indptr"]), shape))


def checked_indices(matrix: Any) -> Any:
    """For a compressed matrix from a file: the sparse kernels trust their indices."""
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():  # SciPy skips this when there are no entries
        raise ValueError("indptr must not decrease")
    return matrix


def from_arrays(kind: str, arrays: Mapping[str, Any], count: int | None = None, layout: str | None = None) -> Tables:
    """`arrays` go by the names in NAMES, with `class_names`, `type_names` and `relation_names` for their codes."""
    found: dict[str, Any] = {
        role: next((arrays[name] for name in names if name in arrays), None) for role, names in NAMES.items()
    }
    if found["edges"] is None:
        tables = from_matrix(found["adjacency"], layout=layout)
    else:
        ends = found["edges"] if "edge_index" in arrays and len(found["edges"]) == 2 else found["edges"].T
        if ends.ndim != 2 or len(ends) != 2:
            raise InputError(f"The edges must be pairs, not an array of shape {found['edges'].shape}.")
        if ends.dtype.kind in "SU":
            raise InputError("The edges must hold node numbers, from 0. Put the names in node_names.")
        if count is None:
            sized = [found[role].shape[0] for role in ("features", "label") if found[role] is not None]
            count = sized[0] if sized else int(ends.max(initial=-1)) + 1
        require_within("nodes", count)
        if found["relation"] is not None:
            found["relation"] = _words(found["relation"], arrays.get("relation_names"))
        for role in ("weight", "time"):  # plain names may also belong to the nodes
            if found[role] is not None and np.size(found[role]) != ends.shape[1] and f"edge_{role}" not in arrays:
                found[role] = None
        columns = {role: np.ravel(found[role]) for role in ("weight", "relation", "time") if found[role] is not None}
        tables = from_positions(kind, ends, NodeTable.of(range(count)), None, **columns)
    assert tables.nodes
    _describe(tables.nodes, found, arrays)
    if found["label"] is not None and "label" not in tables.nodes.roles:
        tables.notes.append("The labels are not used, since they do not give each node one class.")
    tables.kind = kind
    return tables


def decode_classes(labels: np.ndarray) -> np.ndarray | None:
    """Return one class for each row of class codes or one-hot rows, or None for any other labels."""
    if labels.size > len(labels) and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) <= 1).all():
        return np.where(labels.any(axis=1), labels.argmax(axis=1), -1)
    is_integral = labels.dtype.kind != "f" or not np.nan_to_num(labels % 1).any()
    return labels.ravel() if labels.size == len(labels) and is_integral else None


def _describe(nodes: NodeTable, found: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    count = len(nodes.columns)
    if (features := found["features"]) is not None:
        if features.shape[0] != count:
            raise InputError(f"There are {features.shape[0]} feature rows for {count} nodes.")
        nodes.vectors = _as_sparse(features if sp.issparse(features) else features.reshape(count, -1))
        require_within("features", nodes.vectors.shape[1])
    columns = {}
    label = found["label"]
    is_by_node = label is not None and not sp.issparse(label) and label.shape[:1] == (count,)
    if is_by_node and (classes := decode_classes(label)) is not None:
        columns["label"] = _words(classes, arrays.get("class_names"))
    for role, names in (("name", None), ("type", arrays.get("type_names"))):
        if found[role] is not None:
            columns[role] = _words(found[role], names)
    if found["train"] is not None:
        # Data with several splits keeps one a column, or one a row; the first is used.
        masks = {part: found[part] for part in ("train", "validation", "test") if found[part] is not None}
        if short := [part for part, mask in masks.items() if count not in mask.shape]:
            raise InputError(f"The {short[0]} mask must hold true or false for each of the {count:,} nodes.")
        marked = [(mask if len(mask) == count else mask.T).reshape(count, -1)[:, 0] > 0 for mask in masks.values()]
        columns["split"] = np.select(marked, list(masks), "" if "test" in masks else "test").astype(object)
    for name, words in columns.items():
        if (words != "").any() and (name != "split" or "train" in words):
            nodes.columns[name] = words
            nodes.roles["names" if name == "name" else name] = name
    nodes.columns = nodes.columns.astype(object)


def _as_sparse(values: Any) -> sp.csr_array:
    if sp.issparse(values) or values.dtype.kind not in "biuf":
        return sp.csr_array(values.astype(float))
    # Only the entries that are kept become float64: a bag of words would take gigabytes.
    kept = np.flatnonzero(values != 0)
    return sp.csr_array((values.ravel()[kept].astype(float), np.unravel_index(kept, values.shape)), values.shape)


def _words(values: np.ndarray, names: Any) -> np.ndarray:
    """Codes as text. A negative one is unknown."""
    values = values.ravel()
    if values.dtype.kind in "SU":
        return (np.strings.decode(values) if values.dtype.kind == "S" else values).astype(object)
    distinct, codes = np.unique(np.nan_to_num(values, nan=-1).astype(int), return_inverse=True)
    words = ["" if code < 0 else as_text(code if names is None else names[code]) for code in distinct]
    return np.array(words, dtype=object)[codes]
