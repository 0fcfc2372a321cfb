"""JSON for the browser, with NumPy arrays packed as binary."""

import base64
import json
from typing import Any

import numpy as np


def to_json(value: Any) -> str:
    return json.dumps(value, default=_pack, separators=(",", ":"), allow_nan=False)


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.kind == "f":
        dtype = "f8" if value.dtype == np.float64 else "f4"
    else:
        dtype = "u1" if value.dtype.itemsize == 1 else "u2" if value.dtype == np.uint16 else "i4"
    return {"dtype": dtype, "bdata": base64.b64encode(value.astype(f"<{dtype}").tobytes()).decode()}
