"""Holding a process's caches to a number of bytes. Entries are weighed where they lie, since many grow later."""

import gc
import sys
from contextlib import suppress
from functools import _lru_cache_wrapper as Cache
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType

import numpy as np

_CODE = (type, ModuleType, BuiltinFunctionType, CodeType)
_MANY = 1000


def bytes_of(root: object, counted: set[int] | None = None) -> int:
    """Of all that `root` keeps alive, apart from code and from what is among the `counted` ids, which it adds to."""
    counted, pending, total = set() if counted is None else counted, [root], 0
    while pending:
        item = pending.pop()
        if id(item) in counted or isinstance(item, _CODE):
            continue
        counted.add(id(item))
        total += sys.getsizeof(item, 0)
        if isinstance(item, np.ndarray):
            pending.append(item.base)
        elif isinstance(item, FunctionType):
            pending.append(item.__closure__)
        elif type(item) is tuple and len(item) > _MANY and type(item[0]) is str:  # node names, judged by a sample
            sample = item[:: len(item) // 100]
            total += sum(map(sys.getsizeof, sample)) * len(item) // len(sample)
        elif not (type(item) is dict and "__builtins__" in item):
            pending += gc.get_referents(item)
            if hasattr(type(item), "untyped_storage"):  # a tensor, without importing torch
                with suppress(RuntimeError):
                    total += item.nbytes  # type: ignore[attr-defined]
    return total


def trim_caches(most_bytes: int) -> int:
    """Empty the largest of the package's `lru_cache`s until the rest fit. Returns the bytes of the rest."""
    caches = {
        value
        for name, module in sys.modules.copy().items()
        if name.startswith("gnnviz.")
        for value in vars(module).copy().values()
        # Those without a size limit hold the one pool and other constants.
        if isinstance(value, Cache) and value.cache_info().maxsize and value.cache_info().currsize
    }
    counted: set[int] = set()
    total = 0
    for cache in sorted(caches, key=bytes_of):
        with_it = set(counted)
        if total + (more := bytes_of(cache, with_it)) <= most_bytes:
            counted, total = with_it, total + more
        else:
            cache.cache_clear()
    return total
