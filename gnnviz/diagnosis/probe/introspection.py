"""Finding the modules, parameters and graph layers of a user's model."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch import Tensor, nn
from torch_geometric import nn as pyg

from gnnviz.errors import InputError

_EDGE_PARAMETERS = {"edge_index", "adj", "adj_t"}
_MODULE_ATTRIBUTES = set(vars(nn.Module()))


def _iterate_named_modules(module: nn.Module, name: str, visited: set[nn.Module]) -> Iterator[tuple[str, nn.Module]]:
    if module in visited:
        return
    visited.add(module)
    yield name, module
    children: list[tuple[str, Any]] = list(module.named_children())
    for attribute, value in vars(module).items():
        if attribute not in _MODULE_ATTRIBUTES and isinstance(value, list | tuple | dict):
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            children += [(f"{attribute}.{key}", entry) for key, entry in entries if isinstance(entry, nn.Module)]
    for child_name, child in children:
        yield from _iterate_named_modules(child, f"{name}.{child_name}".removeprefix("."), visited)


def list_named_modules(model: nn.Module) -> dict[str, nn.Module]:
    """As `named_modules`, but including modules in plain lists, tuples and dicts, which torch does not register."""
    return dict(_iterate_named_modules(model, "", set()))


def list_modules(model: nn.Module) -> list[nn.Module]:
    return list(list_named_modules(model).values())


def list_parameters(model: nn.Module) -> dict[str, nn.Parameter]:
    """As `named_parameters`, but including those of unregistered modules."""
    names: dict[nn.Parameter, str] = {}
    for prefix, module in list_named_modules(model).items():
        for name, parameter in module.named_parameters(prefix, recurse=False):
            names.setdefault(parameter, name)
    return {name: parameter for parameter, name in names.items()}


def _find_plain_layers(modules: dict[str, nn.Module]) -> list[str]:
    """Return the innermost submodules whose `forward` takes edges."""
    takers = {one for one in modules.values() if _EDGE_PARAMETERS & get_signature(one.forward).parameters.keys()}
    return [
        name for name, one in modules.items() if name and one in takers and takers.isdisjoint(list_modules(one)[1:])
    ]


def find_layer_names(model: nn.Module, layers: Any) -> list[str]:
    """Return the names of the graph layers. `layers` is None, a class, or modules or their names.

    With None the list may be empty: the layers are then the model's own products with an adjacency matrix.
    """
    modules = list_named_modules(model)
    if layers is None:
        pools = [module for module in modules.values() if type(module).__module__.startswith("torch_geometric.nn.pool")]
        scorers = {module for pool in pools for module in pool.modules()}
        names = [name for name, one in modules.items() if isinstance(one, pyg.MessagePassing) and one not in scorers]
        return names or _find_plain_layers(modules)
    if isinstance(layers, type):
        if names := [name for name, module in modules.items() if isinstance(module, layers)]:
            return names
        raise InputError(f"{type(model).__name__} holds no {layers.__name__}. Name its graph layers with layers=[…].")
    name_by_module, names = {module: name for name, module in modules.items()}, []
    for layer in list(layers) if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]:
        module = modules.get(layer) if isinstance(layer, str) else layer
        if not isinstance(module, nn.Module) or module not in name_by_module:
            raise InputError(f"layers names {layer!r}, which is not a part of the model.")
        names += [name_by_module[part] for part in (module if isinstance(module, nn.ModuleList) else [module])]
    return list(dict.fromkeys(names))


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Annotations may name types that are imported only for a type checker."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def iterate_tensors(value: Any) -> Iterator[Tensor]:
    """Yield the tensors in nested tuples, lists and dicts."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list | dict):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from iterate_tensors(entry)
