"""Libraries that take a second to import, and so are imported when first needed."""

import threading
from importlib import import_module
from typing import Any

SLOW = ("sklearn.datasets", "sklearn.linear_model", "sklearn.metrics", "openTSNE")
# Their modules import each other in circles, so a second thread could be handed one that is half made.
_one_at_a_time = threading.Lock()


def late(module: str) -> Any:
    with _one_at_a_time:
        return import_module(module)
