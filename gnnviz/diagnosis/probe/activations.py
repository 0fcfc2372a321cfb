"""Which activation functions a tensor last passed through, and its value before them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

_ACTIVATIONS = {"relu", "leaky_relu", "elu", "gelu", "silu", "tanh", "sigmoid", "softmax", "log_softmax"}
_SELECTIONS = {"__getitem__", "index_select", "view", "reshape", "squeeze", "unsqueeze", "flatten", "contiguous"}
_SELECTIONS |= {"float", "double", "to", "clone"}
OVER_ITEMS = " over items"


class ActivationChain(NamedTuple):
    """`names` are in the order applied. A softmax along the item dimension ends in OVER_ITEMS."""

    names: tuple[str, ...]
    compute_input: Callable[[], Tensor]


def get_function_name(function: Any) -> str:
    """Return the name without the underscore of an in-place variant."""
    name = getattr(function, "__name__", "")
    return name if name.endswith("__") else name.removesuffix("_")


def get_argument(args: Any, kwargs: dict[str, Any], index: int, *names: str) -> Any:
    return args[index] if index < len(args) else next((kwargs[name] for name in names if name in kwargs), None)


class ActivationTracker(TorchFunctionMode):
    """Follows activations through indexing and reshaping. Subclasses intercept calls in `dispatch`."""

    def __init__(self) -> None:
        super().__init__()
        self._chains = WeakIdKeyDictionary()

    def get_chain(self, tensor: Tensor) -> ActivationChain:
        return self._chains.get(tensor) or ActivationChain((), lambda: tensor)

    def dispatch(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs, chain = get_function_name(function), kwargs or {}, None
        source = args[0] if args and isinstance(args[0], Tensor) else None
        is_in_place = kwargs.get("inplace") or name != getattr(function, "__name__", "") or name.startswith("__i")
        if source is not None and name in _ACTIVATIONS:
            previous = self.get_chain(source.clone() if is_in_place and source not in self._chains else source)
            is_over_items = "softmax" in name and source.dim() == 2 and get_argument(args, kwargs, 1, "dim") in (0, -2)
            chain = previous._replace(names=(*previous.names, name + OVER_ITEMS if is_over_items else name))
        elif source is not None and name in _SELECTIONS and (selected := self._chains.get(source)):
            chain = selected._replace(compute_input=lambda: function(selected.compute_input(), *args[1:], **kwargs))
        elif name == "cat" and args and all(part in self._chains for part in args[0]):
            parts = [self._chains[part] for part in args[0]]
            if len({part.names for part in parts}) == 1:
                chain = parts[0]._replace(
                    compute_input=lambda: function([part.compute_input() for part in parts], *args[1:], **kwargs)
                )
        result = self.dispatch(name, function, args, kwargs)
        if isinstance(result, Tensor):
            if chain:
                self._chains[result] = chain
            elif is_in_place:
                self._chains.pop(result, None)
        return result
