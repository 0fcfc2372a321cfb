"""For each tensor of a forward pass, the layer calls and parameters on which it depends."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from gnnviz.diagnosis.probe.introspection import iterate_tensors

PRODUCTS = {"mm", "matmul", "__matmul__", "bmm", "spmm", "dsmm", "_sparse_mm"}


class Origin(NamedTuple):
    """`calls` and `parameters` are bit sets. `serial` orders tensors by creation, and is 0 for the model's inputs.

    `reads_features` is False for tensors made from parameters and edges alone. `linear_input` is set on the result
    of a dense layer.
    """

    calls: int = 0
    parameters: int = 0
    serial: int = 0
    reads_features: bool = False
    linear_input: Tensor | None = None


class Dataflow:
    def __init__(self, features: Iterable[Tensor]) -> None:
        self._origins = WeakIdKeyDictionary({tensor: Origin(reads_features=True) for tensor in features})
        self._parameters: list[nn.Parameter] = []
        self._serial = 0

    def get_origin(self, value: Any) -> Origin:
        """Return a tensor's origin, or the union of those of the tensors in a container."""
        if isinstance(value, nn.Parameter) and value not in self._origins:
            self._origins[value] = Origin(parameters=1 << len(self._parameters))
            self._parameters.append(value)
        if isinstance(value, Tensor):
            return self._origins.get(value) or Origin()
        calls, parameters, reads_features = 0, 0, False
        for origin in map(self.get_origin, iterate_tensors(value)):
            calls, parameters = calls | origin.calls, parameters | origin.parameters
            reads_features = reads_features or origin.reads_features
        return Origin(calls, parameters, reads_features=reads_features)

    def record(self, result: Any, inputs: Any, calls: int = 0, linear_input: Tensor | None = None) -> None:
        """Mark the tensors in `result` as computed from `inputs`, and from the further `calls`."""
        tensors = [tensor for tensor in iterate_tensors(result) if not isinstance(tensor, nn.Parameter)]
        if tensors:
            self._serial += 1
            origin = self.get_origin([inputs])
            origin = origin._replace(calls=origin.calls | calls, serial=self._serial, linear_input=linear_input)
            self._origins.update(dict.fromkeys(tensors, origin))

    def list_parameters(self, tensor: Tensor) -> list[nn.Parameter]:
        used = self.get_origin(tensor).parameters
        return [parameter for index, parameter in enumerate(self._parameters) if used >> index & 1]

    def is_weight(self, value: Any) -> bool:
        """Return whether `value` is computed from parameters alone."""
        origin = self.get_origin(value)
        return bool(origin.parameters) and not origin.reads_features and not origin.calls


def is_adjacency_product(name: str, args: Any, node_count: int) -> bool:
    """Return whether a call multiplies a (nodes, nodes) matrix by one with a row for each node."""
    if name not in PRODUCTS or len(args) < 2 or not all(isinstance(one, Tensor) for one in args[:2]):
        return False
    left, right = (one.shape[1:] if one.dim() == 3 and len(one) == 1 else one.shape for one in args[:2])
    return left == (node_count, node_count) and len(right) == 2
