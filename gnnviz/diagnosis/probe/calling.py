"""Calling a user's model on PyG data by the usual conventions."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.data import HeteroData

from gnnviz.diagnosis.probe.introspection import get_signature
from gnnviz.errors import InputError

Forward = Callable[[Any, Any], Any]
FORWARD_HINT = "Pass forward=lambda model, data: …."
_AUTO_ENCODERS = (pyg.GAE, pyg.DeepGraphInfomax)
_FEATURE_NAMES = {"x", "h", "features", "feat", "feats"}
_ADJACENCY_NAMES = ("edge_index", "adj_t", "adj")
_LABEL_NAMES = {"y", "edge_label"}
# Optional arguments that say which items to score or how they are batched, and so are always passed.
_STRUCTURAL_NAMES = {"x", "edge_index", "adj_t", "batch", "edge_label_index", "x_dict", "edge_index_dict", "batch_dict"}
_SIZE_NAMES = {"batch_size", "num_graphs", "num_nodes"}
_STRUCTURAL_NAMES |= _SIZE_NAMES
_ALIASES = {"edge_weight": "edge_attr", "edge_attr": "edge_weight", "batch_index": "batch", "pairs": "edge_label_index"}


def get_entry_point(model: nn.Module) -> tuple[nn.Module, str]:
    """Return the module and the name of the method that receive the features and edges.

    That is an auto-encoder's encoder, `encode` in a model that has no `forward`, and otherwise `forward`.
    """
    if isinstance(model, _AUTO_ENCODERS):
        return model.encoder, "forward"
    return model, "encode" if type(model).forward is nn.Module.forward and hasattr(model, "encode") else "forward"


def _list_parameters(model: nn.Module) -> list[Parameter]:
    return list(get_signature(getattr(*get_entry_point(model))).parameters.values())


def _get_attribute(data: Any, name: str) -> Any:
    if name in _LABEL_NAMES:
        return None
    if not isinstance(data, HeteroData):
        return getattr(data, name, None) if name in data or name in _SIZE_NAMES else None
    values = data.collect(name.removesuffix("_dict"), allow_empty=True)
    return next(iter(values.values()), None) if name == "edge_label_index" else values or None


def _get_optional_attribute(data: Any, name: str) -> Any:
    """PyG's own examples pass a one-dimensional edge_attr as edge_weight."""
    if (value := _get_attribute(data, name)) is None and name == "edge_weight":
        value = _get_attribute(data, "edge_attr")
        return value if isinstance(value, Tensor) and value.dim() == 1 and value.is_floating_point() else None
    return value


def list_optional_arguments(model: nn.Module, data: Any) -> list[str]:
    """Return the optional parameters that `data` could fill, and that the model may have been trained without."""
    names = [one.name for one in _list_parameters(model) if one.default is not one.empty]
    return [name for name in names if name not in _STRUCTURAL_NAMES and _get_optional_attribute(data, name) is not None]


@dataclass(frozen=True)
class ConventionalForward:
    """Fills parameters from the data by name. The first two are otherwise its features and its edges."""

    optional_names: Collection[str] = ()

    def __call__(self, model: nn.Module, data: Any) -> Any:
        owner, method = get_entry_point(model)
        call: Any = getattr(model, "encode", owner) if (owner, method) != (model, "forward") else model
        parameters = _list_parameters(model)
        named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        required = [one.name for one in named if one.default is one.empty]
        adjacency = next(
            (found for name in _ADJACENCY_NAMES if (found := _get_attribute(data, name)) is not None), None
        )
        defaults = [_get_attribute(data, "x"), adjacency]
        if len(required) == 1 and required[0] not in _FEATURE_NAMES and _get_attribute(data, required[0]) is None:
            return call(data)
        if not named:
            return call(*defaults) if parameters else call()
        values = {}
        for index, name in enumerate(required):
            candidates = [_get_attribute(data, name), *defaults[index : index + 1]]
            candidates += [_get_attribute(data, _ALIASES.get(name, name))]
            values[name] = next((value for value in candidates if value is not None), None)
            if values[name] is None and index > 1 and name != "batch":
                raise InputError(f"The model's forward needs {name}, which the data lacks. {FORWARD_HINT}")
        for name in {one.name for one in named} & {*_STRUCTURAL_NAMES, *self.optional_names} - set(required):
            if (value := _get_optional_attribute(data, name)) is not None:
                values[name] = value
        # By position, as most callers and all hooks expect.
        keyword_names = {one.name for one in named if one.kind == one.KEYWORD_ONLY}
        return call(*[values.pop(name) for name in required if name not in keyword_names], **values)


def run_forward(forward: Forward, model: nn.Module, data: Any) -> Any:
    try:
        return forward(model, data)
    except InputError:
        raise
    except Exception as error:
        hint = f" If it is called in another way: {FORWARD_HINT}" if isinstance(forward, ConventionalForward) else ""
        raise InputError(f"The model's forward pass failed with {type(error).__name__}: {error}.{hint}") from error


def decode_pairs(model: nn.Module, embeddings: Any, pairs: Tensor, edge_type: Any) -> Tensor:
    """Score `pairs` with the model's `decode`, or else by the dot product of the two embeddings."""
    if callable(decode := getattr(model, "decode", None)):
        return run_forward(lambda *_: decode(embeddings, pairs), model, None)
    ends = [embeddings[node_type] for node_type in edge_type[::2]] if edge_type else [embeddings] * 2
    return (ends[0][pairs[0]] * ends[1][pairs[1]]).sum(dim=-1)
