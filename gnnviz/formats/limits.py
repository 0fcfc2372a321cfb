"""How much a file may hold. Each limit is checked before the work that it guards."""

import re

import numpy as np

from gnnviz.errors import InputError

LIMITS = {
    "bytes": 200_000_000,
    "files": 200,
    "nodes": 3_000_000,
    "edges": 5_000_000,
    "lines": 5_000_000,
    "cells": 30_000_000,
    "features": 100_000,
    "levels of nesting": 64,
}
_QUOTED = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')


def require_within(what: str, count: float) -> None:
    if count > LIMITS[what]:
        limit = f"{LIMITS[what] / 1e6:g} MB, packed or unpacked" if what == "bytes" else f"{LIMITS[what]:,} {what}"
        raise InputError(f"This is larger than the limit of {limit}.")


def require_modest_json(text: str) -> None:
    """Checked before parsing, which recurses and builds everything at once."""
    require_within("edges", text.count('"source"'))
    bare = _QUOTED.sub("", text)
    others = bytes(set(range(256)) - set(b"[]{}"))
    steps = np.frombuffer(bare.encode().translate(bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff"), others), np.int8)
    require_within("cells", len(steps) / 2 + bare.count(","))
    require_within("levels of nesting", steps.cumsum(dtype=np.int32).max(initial=0))
