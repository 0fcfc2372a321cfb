"""How much of the computer gnnviz may take. An environment variable changes each allowance."""

import os

import psutil
from loky import cpu_count

from gnnviz.errors import InputError

MB = 1_000_000
DEFAULTS = {
    "GNNVIZ_WORKERS": max(1, min(4, cpu_count() - 1)),
    "GNNVIZ_QUEUE": 100,
    "GNNVIZ_CACHE_MB": psutil.virtual_memory().total // 4 // MB,
    "GNNVIZ_VISITOR_DISK_MB": 4000,
    "GNNVIZ_DISK_MB": 20_000,
}


def allowance(name: str) -> int:
    text = os.environ.get(name, "").strip()
    if text and not (text.isdecimal() and len(text) < 16 and int(text)):
        raise InputError(f"{name} must be a whole number above 0, not {text!r}.")
    return int(text or DEFAULTS[name])


def require_allowances() -> None:
    for name in DEFAULTS:
        allowance(name)
