"""From recorded layer calls to one state and one operator for each depth."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from torch import Tensor

from gnnviz.diagnosis.probe.hooks import HookRecord, LayerCall, Recorder, State
from gnnviz.diagnosis.probe.operators import NO_OPERATOR, SEVERAL_OPERATORS, is_same_operator
from gnnviz.diagnosis.probe.probed_run import LayerOperator
from gnnviz.errors import InputError
from gnnviz.models.undefined import Undefined


class Levels(NamedTuple):
    """`calls` has the parallel calls at each depth. `states` has one more entry, and starts with the input.

    `classifier_input` is what the first dense layer after the last graph layer reads, if there is one.
    """

    calls: list[list[LayerCall]]
    states: list[State]
    classifier_input: HookRecord | None


def group_calls(recorder: Recorder, scores: Tensor, output: Any) -> Levels:
    """Keep the calls on which `scores` depend, so that a parallel head such as VGAE's variance is no layer."""
    is_homogeneous, used = None in recorder.node_counts, recorder.dataflow.get_origin(scores).calls
    calls = [call for index, call in enumerate(recorder.calls) if used >> index & 1] or recorder.calls
    if not calls:
        raise InputError(
            "The forward pass called no MessagePassing layer with a row for each node, and multiplied by no adjacency "
            "matrix. Name its graph layers with layers=[…]."
        )
    depth = max(call.depth for call in calls)
    calls = calls if is_homogeneous else [call for call in recorder.calls if call.depth <= depth]
    levels = [list(level) for _, level in groupby(sorted(calls, key=lambda one: one.depth), lambda one: one.depth)]
    states = [{key: record for call in reversed(level) for key, record in call.inputs.items()} for level in levels]
    last_bits = sum(1 << index for index, call in enumerate(recorder.calls) if call.depth == depth)
    dense_inputs = [record for calls, record in recorder.dense_inputs if calls & last_bits & (used or last_bits)]
    last_state = _sum_outputs(levels[-1])
    if not last_state:
        raise InputError("The last layer gives no row for each node. Name the layers before it with layers=[…].")
    if is_homogeneous:
        last_state = {None: _choose_last_state(recorder, levels[-1][0], dense_inputs, scores, output)}
    else:
        last_state |= _find_typed_results(recorder, last_state, output, depth)
    by_item = [record for record in dense_inputs if len(record.values) == len(scores)]
    return Levels(levels, [*states, last_state], next(iter(by_item or dense_inputs), None))


def _sum_outputs(calls: list[LayerCall]) -> State:
    """Add up the relations into each node type, as `to_hetero` and `HeteroConv` do by default."""
    state: State = {}
    for call in calls:
        for node_type, record in call.outputs.items():
            if node_type not in state:
                state[node_type] = record
            elif node_type is not None and state[node_type].values.shape == record.values.shape:
                state[node_type].values = state[node_type].values + record.values
    return state


def _find_typed_results(recorder: Recorder, outputs: State, result: Any, depth: int) -> State:
    """Return, for the node types that have one of the right shape, a dense layer's input or the model's result."""
    found: State = {}
    for node_type, record in outputs.items():
        bits = sum(
            1 << index for index, call in enumerate(recorder.calls) if call.depth == depth and node_type in call.outputs
        )
        candidates = [dense_input for calls, dense_input in recorder.dense_inputs if calls & bits]
        if not candidates and isinstance(result, dict) and isinstance(result.get(node_type), Tensor):
            candidates = [_capture_result(recorder, result[node_type])]
        if candidates and candidates[0].values.shape == record.values.shape:
            found[node_type] = candidates[0]
    return found


def _capture_result(recorder: Recorder, result: Tensor) -> HookRecord:
    """A softmax or sigmoid would hide the scale of the scores."""
    chain = recorder.get_chain(result)
    hides_scale = any("softmax" in name or name == "sigmoid" for name in chain.names)
    return HookRecord.capture(chain.compute_input() if hides_scale else result)


def _choose_last_state(
    recorder: Recorder, call: LayerCall, dense_inputs: list[HookRecord], scores: Tensor, output: Any
) -> HookRecord:
    """Prefer the residual stream, then a dense layer's input, then the result before its softmax, if shapes agree."""
    shape = call.outputs[None].values.shape
    if call.stream_output:
        return call.stream_output
    is_multistep = call.module_call >= 0 and sum(one.module_call == call.module_call for one in recorder.calls) > 1
    if dense_inputs and (
        dense_inputs[0].values.shape == shape or (is_multistep and len(dense_inputs[0].values) == shape[0])
    ):
        return dense_inputs[0]
    for result in (scores, output):
        if isinstance(result, Tensor) and result.shape == shape and not dense_inputs:
            return _capture_result(recorder, result)
    return call.outputs[None]


def stack_state(state: State, node_counts: dict[Any, int]) -> np.ndarray:
    """Return a row for each node. Node types of different widths get columns of their own, and absent ones zeros."""
    if None in state:
        return state[None].values
    widths = {record.values.shape[1] for record in state.values()}
    width = widths.pop() if len(widths) == 1 else 0
    blocks = [
        state[node_type].values if node_type in state else np.zeros((count, width), np.float32)
        for node_type, count in node_counts.items()
    ]
    return np.vstack(blocks) if width else block_diag(*blocks)


def index_operators(levels: Levels) -> tuple[list[LayerOperator | Undefined], list[int]]:
    """Return the distinct operators, and for each depth the index of its own."""
    distinct: list[LayerOperator | Undefined] = []
    indices = []
    for calls in levels.calls:
        first, *others = [operator for call in calls for operator in call.operators] or [NO_OPERATOR]
        is_single = None in calls[0].inputs and all(is_same_operator(first, other) for other in others)
        operator = first if is_single else SEVERAL_OPERATORS
        index = next((index for index, known in enumerate(distinct) if is_same_operator(known, operator)), None)
        if index is None:
            distinct.append(operator)
        indices.append(len(distinct) - 1 if index is None else index)
    return distinct, indices
