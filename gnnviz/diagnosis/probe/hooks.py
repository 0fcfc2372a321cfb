"""Recording the layer calls of one forward pass of a user's model."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.data import HeteroData

from gnnviz.diagnosis.probe.activations import ActivationTracker, get_argument
from gnnviz.diagnosis.probe.dataflow import PRODUCTS, Dataflow, is_adjacency_product
from gnnviz.diagnosis.probe.introspection import get_signature, iterate_tensors, list_modules
from gnnviz.diagnosis.probe.operators import OperatorReader, to_array
from gnnviz.diagnosis.probe.probed_run import Attention, LayerOperator
from gnnviz.errors import InputError
from gnnviz.formats.objects import read_sparse_entries
from gnnviz.models.gradients import length
from gnnviz.models.undefined import Undefined

MAX_STATE_VALUES = 250_000_000
# Their aggregations are terms of one filter, not successive states.
_FILTER_LAYERS = (pyg.ChebConv, pyg.TAGConv, pyg.MixHopConv, pyg.ARMAConv)


@dataclass
class HookRecord:
    """A copy of a tensor, since the model may go on to change it in place, and its gradient's norm or NaN."""

    values: np.ndarray
    gradient_norm: float = 0.0

    @classmethod
    def capture(cls, tensor: Tensor) -> HookRecord:
        values = to_array(tensor[0] if tensor.dim() == 3 and len(tensor) == 1 else tensor)
        record = cls(values.reshape(len(values), -1))
        if not tensor.requires_grad:
            record.gradient_norm = math.nan
        else:
            tensor.register_hook(lambda gradient: setattr(record, "gradient_norm", length(gradient.to_dense())))
        return record


# By node type. A homogeneous graph's one type is None.
State = dict[str | None, HookRecord]


@dataclass
class LayerCall:
    """One layer call, or one step of a layer such as APPNP. `module_call` counts calls of modules, −1 for a product.

    `depth` counts the calls on the longest path to this one. `input_calls` is the bit set of those before it.
    """

    inputs: State
    depth: int
    input_calls: int
    input_serial: int
    module_call: int
    outputs: State = field(default_factory=dict)
    operators: list[LayerOperator | Undefined] = field(default_factory=list)
    attention: Attention | None = None
    step_count: int = 1
    has_residual: bool = False
    stream_output: HookRecord | None = None


@contextmanager
def wrap_method(owner: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Route `owner.name(...)` through `wrapper(owner, method, args, kwargs)`. Unlike a hook, this sees `.forward()`."""
    method = getattr(owner, name)
    with patch.object(owner, name, wraps(method)(lambda *args, **kwargs: wrapper(owner, method, args, kwargs))):
        yield


class Recorder(ActivationTracker):
    """A layer's state is the next layer's input, or the residual stream from which that input is computed.

    `dense_inputs` has the input of each dense layer that follows a graph layer, with the calls on which it depends.
    `indexed_state` is the latest state whose rows were selected, as a decoder of links does.
    """

    def __init__(self, data: Any) -> None:
        super().__init__()
        is_heterogeneous = isinstance(data, HeteroData)
        stores = dict(data.node_items()) if is_heterogeneous else {None: data}
        self.node_counts = {node_type: int(store.num_nodes) for node_type, store in stores.items()}
        self._edge_types = {
            id(store.get("edge_index", store.get("adj_t"))): edge_type
            for edge_type, store in (data.edge_items() if is_heterogeneous else ())
        }
        self._node_count = self.node_counts.get(None, -1)
        self.dataflow = Dataflow(store.x for store in stores.values() if "x" in store)
        self._operator_reader = OperatorReader(self._node_count)
        self.calls: list[LayerCall] = []
        self.dense_inputs: list[tuple[int, HookRecord]] = []
        self.indexed_state: HookRecord | None = None
        self.dead_shares: list[float] = []
        self.dropout, self.module_call_count = 0.0, 0
        self._open_call: LayerCall | None = None
        self._is_in_layer, self._is_paused, self._value_count = False, False, 0

    @contextmanager
    def watch(self, layers: list[nn.Module]) -> Iterator[None]:
        self._detects_products = not any(isinstance(layer, pyg.MessagePassing) for layer in layers)
        self._has_layers = bool(layers)
        with ExitStack() as stack:
            for layer in layers:
                stack.enter_context(wrap_method(layer, "forward", self._call_layer))
            for module in {module for layer in layers for module in list_modules(layer)}:
                if isinstance(module, pyg.MessagePassing):
                    stack.enter_context(wrap_method(module, "propagate", self._call_propagate))
            with self:
                yield

    @contextmanager
    def _pause(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def _capture(self, tensor: Tensor) -> HookRecord:
        with self._pause():
            return HookRecord.capture(tensor)

    def _find_state(self, value: Any, node_type: str | None = None) -> Tensor | None:
        """Return the first float tensor in `value` that has a row for each node of `node_type`."""
        count = self.node_counts.get(node_type)
        for tensor in iterate_tensors(value):
            shape = tensor.shape[1:] if tensor.dim() == 3 and len(tensor) == 1 else tensor.shape
            if tensor.is_floating_point() and len(shape) > 1 and shape[0] == count:
                return tensor
        return None

    def _find_states(self, values: list[Any], node_types: tuple[Any, ...]) -> dict[Any, Tensor]:
        first = values[0] if values else None
        if isinstance(first, dict):
            found = {node_type: self._find_state(value, node_type) for node_type, value in first.items()}
        elif isinstance(first, tuple) and len(node_types) == 2:
            found = {node_type: self._find_state(value, node_type) for node_type, value in zip(node_types, first)}  # noqa: B905
        else:
            found = {node_type: self._find_state(values, node_type) for node_type in node_types[-1:]}
        return {node_type: tensor for node_type, tensor in found.items() if tensor is not None}

    def _begin_call(self, states: dict[Any, Tensor], module_call: int) -> LayerCall:
        self._value_count += sum(tensor.numel() for tensor in states.values())
        if self._value_count > MAX_STATE_VALUES:
            raise InputError(f"The states hold over {MAX_STATE_VALUES:,} numbers. Probe a subgraph, or fewer layers.")
        earlier = self.dataflow.get_origin(list(states.values())).calls
        depth = 1 + max((call.depth for index, call in enumerate(self.calls) if earlier >> index & 1), default=0)
        serial = max(self.dataflow.get_origin(tensor).serial for tensor in states.values())
        inputs = {node_type: self._capture(tensor) for node_type, tensor in states.items()}
        for call in self.calls[-1:]:
            is_next = call.depth < depth and None in call.outputs
            if is_next and call.outputs[None].values.shape == inputs[None].values.shape:
                call.outputs = inputs  # which halves the memory, since outputs matter only in the last layer
        self.calls.append(LayerCall(inputs, depth, earlier, serial, module_call))
        return self.calls[-1]

    @property
    def _latest_bit(self) -> int:
        return 1 << len(self.calls) - 1

    def _call_layer(self, layer: nn.Module, forward: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if self._is_in_layer or self._is_paused:
            return forward(*args, **kwargs)
        self.module_call_count += 1
        values = [*args, *kwargs.values()]
        edge_type = next((self._edge_types[id(value)] for value in values if id(value) in self._edge_types), None)
        node_types = edge_type[::2] if edge_type else (None,)
        states = self._find_states(values, node_types)  # none after pooling
        if not states and not self.calls and values and values[0] is None and None in self.node_counts:
            states = {None: torch.zeros(self._node_count, 1)}  # RGCNConv without features
        self._is_in_layer = True
        self._open_call = self._begin_call(states, self.module_call_count - 1) if states else None
        try:
            output = forward(*args, **kwargs)
            if call := self._open_call:
                outputs = self._find_states([output], node_types[-1:])
                call.outputs = {node_type: self._capture(tensor) for node_type, tensor in outputs.items()}
                self.dataflow.record(output, [output, values], self._latest_bit)
                if not edge_type and "return_attention_weights" in get_signature(forward).parameters:
                    with self._pause():
                        call.attention = _read_attention(layer, forward, args, kwargs)
            return output
        finally:
            self._is_in_layer, self._open_call = False, None

    def _call_propagate(self, layer: Any, propagate: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if self._is_paused or not (call := self._open_call) or None not in self.node_counts:
            return propagate(*args, **kwargs)
        state = self._find_state([kwargs.get("x"), kwargs, args[1:]])
        if state is not None and self.dataflow.get_origin(state).calls & self._latest_bit:
            if isinstance(layer, _FILTER_LAYERS):
                call.step_count += 1
            else:
                source = self._find_state(self.dataflow.get_origin(state).linear_input)  # as in GatedGraphConv
                call = self._open_call = self._begin_call({None: state if source is None else source}, call.module_call)
        output = propagate(*args, **kwargs)
        self.dataflow.record(output, [output, args, kwargs], self._latest_bit)
        with self._pause():
            edges = get_argument(args, kwargs, 0, "edge_index")
            call.operators.append(self._operator_reader.read_propagation(layer, edges, kwargs, state, output))
        return output

    def dispatch(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if self._is_paused:
            return function(*args, **kwargs)
        is_dense = self._is_dense_layer(name, args)
        residual_call = self._find_residual(args) if name in ("add", "__iadd__", "__add__") else None
        if is_dense and (calls := self.dataflow.get_origin(args[0]).calls) and args[0].dim() > 1:
            self._record_dense_input(calls, args[0])
        result = function(*args, **kwargs)
        inputs, new_calls = [args, kwargs], 0
        if self._detects_products and not is_dense and is_adjacency_product(name, args, self._node_count):
            new_calls = self._record_product(args[0], args[1], result)
        elif name == "relu" and result.dim() > 1 and result.numel():
            self.dead_shares.append(float((result.detach().flatten(0, -2).amax(dim=0) <= 0).float().mean()))
        elif name in ("__getitem__", "index_select") and not self._is_in_layer and self._is_latest_state(args[0]):
            self.indexed_state = self._capture(args[0])
        elif name == "dropout":
            self.dropout = max(self.dropout, float(get_argument(args, kwargs, 1, "p")))
        elif residual_call:
            residual_call.stream_output = self._capture(result)
        is_unchanged = bool(args) and result is args[0] and name in ("dropout", "to", "float", "contiguous")
        if not is_unchanged:
            written = args[0] if name == "__setitem__" else result
            self.dataflow.record(written, inputs, new_calls, args[0] if is_dense else None)
        return result

    def _is_latest_state(self, tensor: Tensor) -> bool:
        is_state = bool(self.calls) and self._find_state(tensor) is not None
        return is_state and bool(self.dataflow.get_origin(tensor).calls & self._latest_bit)

    def _is_dense_layer(self, name: str, args: Any) -> bool:
        """Tell X·W, where X may be one-hot and square, from A·E for a learnt embedding E."""
        if name not in PRODUCTS or len(args) < 2 or not self.dataflow.is_weight(args[1]):
            return name == "linear"
        return self.dataflow.get_origin(args[0]).reads_features or not is_adjacency_product(
            name, args, self._node_count
        )

    def _record_dense_input(self, calls: int, tensor: Tensor) -> None:
        """Keep the first dense input for each set of calls. Within a layer, only SGConv's classifier counts."""
        if self._is_in_layer and not (self._open_call and len(self.calls) > 1 and self._is_later_step()):
            return
        if all(calls != known for known, _ in self.dense_inputs) or len(tensor) != len(self.dense_inputs[-1][1].values):
            deepest = max(call.depth for call in self.calls)
            deepest_bits = sum(1 << index for index, call in enumerate(self.calls) if call.depth == deepest)
            self.dense_inputs = [(known, record) for known, record in self.dense_inputs if known & deepest_bits]
            self.dense_inputs.append((calls, self._capture(tensor)))

    def _is_later_step(self) -> bool:
        return self.calls[-2].module_call == self.calls[-1].module_call

    def _record_product(self, matrix: Tensor, operand: Tensor, result: Tensor) -> int:
        """Record A·X or A·(XW) as a layer with the input X, unless it lies within a layer that the user named."""
        if not (call := self._open_call):
            if self._has_layers:
                return 0
            linear_input = self._find_state(self.dataflow.get_origin(operand).linear_input)
            call = self._begin_call({None: operand if linear_input is None else linear_input}, -1)
            call.outputs = {None: self._capture(result)}
        with self._pause():
            call.operators.append(self._operator_reader.read_product(matrix))
        return self._latest_bit

    def _find_residual(self, args: Any) -> LayerCall | None:
        """Detect `stream + f(layer(g(stream)))`. If there is a g, make `stream` the call's input, and return it."""
        if self._is_in_layer or not self.calls or len(args) < 2 or (call := self.calls[-1]).has_residual:
            return None
        if None not in call.inputs or not all(isinstance(one, Tensor) for one in args[:2]):
            return None
        for stream, branch in (args[:2], args[1::-1]):
            origin = self.dataflow.get_origin(stream)
            is_earlier = origin.calls == call.input_calls and origin.serial <= call.input_serial
            is_branch = self.dataflow.get_origin(branch).calls & self._latest_bit
            if is_earlier and is_branch and stream.shape == branch.shape == call.inputs[None].values.shape:
                call.has_residual = True
                if origin.serial < call.input_serial:
                    call.inputs = {None: self._capture(stream)}
                    return call
        return None


def _read_attention(layer: Any, forward: Any, args: Any, kwargs: dict[str, Any]) -> Attention | None:
    call = get_signature(forward).bind(*args, **kwargs)
    call.arguments["return_attention_weights"] = True
    with torch.no_grad():
        result = forward(*call.args, **call.kwargs)
    if not (isinstance(result, tuple) and isinstance(result[1], tuple)):
        return None
    edges, weights = result[1]
    if edges.layout == torch.strided:
        edges = edges.cpu().numpy()[:: -1 if getattr(layer, "flow", "") == "target_to_source" else 1]
    else:  # a sparse adjacency is transposed
        edges = read_sparse_entries(edges)[0][::-1]
    order = edges[1].argsort(stable=True)
    return Attention(edges.T[order], to_array(weights).astype(np.float32).reshape(len(order), -1)[order])
