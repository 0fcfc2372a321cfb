"""A zip of one JSON document and the arrays that it names. Reading builds only the kinds listed here."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import IO, Any

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.arrays import checked_indices
from gnnviz.models.undefined import Undefined

FORMAT, VERSION = "gnnviz-workspace", 3
DOCUMENT = "workspace.json"
MOST_BYTES, MOST_DOCUMENT_BYTES = 2_000_000_000, 200_000_000
_DAMAGE: tuple[type[Exception], ...] = (zipfile.BadZipFile, zlib.error, EOFError, LookupError)
_DAMAGE += (TypeError, ValueError, AttributeError, RuntimeError, OverflowError, MemoryError, OSError)
# By the name that a kind has in the file: its type, and what builds and checks one from its fields.
Kinds = Mapping[str, tuple[type, Callable[..., Any]]]


def write(target: IO[bytes], content: Any, kinds: Kinds) -> None:
    names, arrays = {kind: name for name, (kind, _) in kinds.items()}, list[np.ndarray]()

    def encode(value: Any) -> Any:
        if type(value) in names:
            parts = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
            return {"$": names[type(value)]} | {part: encode(getattr(value, part)) for part in parts}
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"$": "array", "number": len(arrays) - 1}
        if isinstance(value, sp.csr_array):
            return {"$": "sparse"} | {
                part: encode(getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
            }
        if isinstance(value, Undefined):
            return {"$": "undefined", "reason": value.reason}
        if isinstance(value, dict):
            return {"$": "map", "items": [[encode(key), encode(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"$": "tuple", "items": encode(list(value))}
        if isinstance(value, list):
            return [encode(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return {"$": "float", "text": str(value)} if isinstance(value, float) and not math.isfinite(value) else value

    document = json.dumps({"format": FORMAT, "version": VERSION, "content": encode(content)})
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DOCUMENT, document)
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(source: IO[bytes], kinds: Kinds, build: Callable[[Any], Any]) -> Any:
    """`build` makes the result from the content. What it raises counts as damage too."""
    try:
        with zipfile.ZipFile(source) as archive:
            return build(_read(archive, kinds))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"This is not a gnnviz workspace, or it is damaged ({error}).") from error


def _read(archive: zipfile.ZipFile, kinds: Kinds) -> Any:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_BYTES or archive.getinfo(DOCUMENT).file_size > MOST_DOCUMENT_BYTES:
        raise InputError(f"This workspace is larger than the limit of {MOST_BYTES / 1e9:g} GB, unpacked.")
    document, arrays = json.loads(archive.read(DOCUMENT)), dict[int, np.ndarray]()
    if document["format"] != FORMAT:
        raise ValueError("it is of another format")
    if document["version"] > VERSION:
        raise InputError(f"This workspace has format version {document['version']}. Upgrade gnnviz to open it.")

    def array(number: int) -> np.ndarray:
        if number not in arrays:
            with archive.open(f"arrays/{number}.npy") as member:
                arrays[number] = np.lib.format.read_array(member, allow_pickle=False)
        if arrays[number].dtype.kind not in "biuf":
            raise ValueError("an array does not hold numbers")
        return arrays[number]

    builders: dict[str, Callable[..., Any]] = {name: build for name, (_, build) in kinds.items()}
    builders |= {"array": array, "sparse": _sparse, "undefined": lambda reason: Undefined(str(reason))}
    builders |= {
        "map": lambda items: dict(items),
        "tuple": lambda items: tuple(items),
        "float": lambda text: float(text),
    }

    def decode(value: Any) -> Any:
        if isinstance(value, dict):
            return builders[value.pop("$")](**{part: decode(item) for part, item in value.items()})
        return [decode(item) for item in value] if isinstance(value, list) else value

    return decode(document["content"])


def _sparse(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    return checked_indices(sp.csr_array((data, indices, indptr), shape))
