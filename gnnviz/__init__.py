"""See graph neural networks work.

>>> import gnnviz
>>> karate = gnnviz.load("karate")
>>> karate.num_nodes, karate.num_edges
(34, 78)
"""

from importlib import import_module
from typing import Any

# Resolved on first use, so that `import gnnviz` pays for neither SciPy nor torch.
_HOMES = {
    "Graph": "graphs.graph",
    "InputError": "errors",
    "Run": "training.run",
    "compare": "diagnosis.comparison",
    "diagnose": "diagnosis.diagnose",
    "export": "workspace.export",
    "load": "formats.load",
    "matrix": "spectral.matrices",
    "over_time": "diagnosis.changing",
    "predict": "training.newcomer",
    "probe": "diagnosis.probe.probe",
    "recommend": "diagnosis.guide",
    "restore": "workspace.file",
    "save": "workspace.file",
    "show": "launcher",
    "smoothing": "diagnosis.smoothing",
    "spectrum": "spectral.spectra",
    "sweep": "diagnosis.sweep",
    "to_pyg": "training.pyg_data",
    "train": "training.blocking",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gnnviz' has no attribute {name!r}")
    return getattr(import_module(f"gnnviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
