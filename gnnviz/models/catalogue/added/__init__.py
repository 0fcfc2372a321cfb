"""Each file in this folder adds a model of the same name. docs/new-layer.md shows one."""

from collections.abc import Callable, Collection
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from gnnviz.models.catalogue.entry import Model


def describe(
    make: Callable[[int, int], Any],
    *,
    title: str,
    about: str,
    formula: str,
    when: str,
    family: str = "Convolution",
    hops: int | None = None,
    weighted: bool = False,
    averages: bool = False,
    recipe: dict[str, Any] | None = None,
) -> Model:
    """`make(inputs, outputs)` gives one PyG layer. The defaults assume nothing about what it does."""
    return Model(
        title,
        about,
        formula,
        "gnnviz.models.stock:StockLayer",
        aggregation="mean" if averages else "own",
        recipe=recipe or {},
        family=family,
        when=when,
        weighs_edges=weighted,
        hops=hops,
        make=make,
    )


def added_models(taken: Collection[str]) -> dict[str, Model]:
    found = {}
    for file in iter_modules(__path__):
        module, name = import_module(f"{__name__}.{file.name}"), file.name.lower().replace("_", "-")
        if name in taken:
            raise ImportError(f"There is a model called {name} already. Rename {module.__file__}.")
        if not isinstance(getattr(module, "MODEL", None), Model):
            raise ImportError(f"{module.__file__} must set MODEL = describe(...).")
        found[name] = module.MODEL
    return found
