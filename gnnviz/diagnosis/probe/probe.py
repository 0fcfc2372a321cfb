"""`gnnviz.probe`: the trace of a user's own model."""

import statistics
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from torch import nn

from gnnviz.diagnosis.findings import Finding
from gnnviz.diagnosis.probe import leak_checks, model_checks
from gnnviz.diagnosis.probe.calling import Forward
from gnnviz.diagnosis.probe.forward_pass import ForwardPass, Loss, record_forward_pass
from gnnviz.diagnosis.probe.graph_builder import build_graph, locate_targets, order_predictions, pad_to_all_nodes
from gnnviz.diagnosis.probe.inputs import Inputs, read_inputs
from gnnviz.diagnosis.probe.introspection import find_layer_names, list_parameters
from gnnviz.diagnosis.probe.isolation import copy_model, isolate_random_state, use_evaluation_mode
from gnnviz.diagnosis.probe.optional_arguments import choose_forward
from gnnviz.diagnosis.probe.outputs import Predictor, evaluate_scores
from gnnviz.diagnosis.probe.probed_run import UNKNOWN_OPERATOR, LayerOperator, ModelFacts, ProbedRun
from gnnviz.diagnosis.probe.retraining import ModelRetrainer, Train, observe_copy
from gnnviz.diagnosis.probe.states import index_operators, stack_state
from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import Graph
from gnnviz.models.limit import LAPLACIANS


def probe(
    model: nn.Module,
    data: Any,
    *,
    name: str | None = None,
    layers: Any = None,
    forward: Forward | None = None,
    loss: Loss | None = None,
    operator: str | None = None,
    train: Train | None = None,
    build_model: Callable[..., nn.Module] | None = None,
    split_index: int | None = None,
) -> ProbedRun:
    """Trace a torch model on PyG data. The model, the data and all random state are left as they were.

    Args:
        model: The trained module.
        data: `Data` or `HeteroData` with masks, or a dict of "train", "validation" and "test", each `Data`, a data
            set or a loader.
        name: What the app and reports call the model. By default its class's name.
        layers: The graph layers, as modules, names or a class. By default every `MessagePassing`, or else every
            product with an adjacency matrix.
        forward: `forward(model, data)` returns the output for one `Data` or batch.
        loss: `loss(output, data)` returns the scalar whose gradient is measured.
        operator: "symmetric", "mean" or "sum", in place of the operator that each layer is seen to apply.
        train: `train(model, data)` trains in place. A diagnosis observes and varies it on copies of the model.
        build_model: `build_model(layers=…, hidden=…)` returns an untrained model of that depth and width.
        split_index: The column to use of masks that have several.

    Raises:
        InputError: If the model cannot be run or has no graph layer, or if the data is ambiguous.
    """
    if not isinstance(model, nn.Module):
        raise InputError(f"Expected a torch module, not {type(model).__name__}.")
    if operator is not None:
        require_choice("operator", operator, LAPLACIANS)
    for keyword, function in {"forward": forward, "loss": loss, "train": train, "build_model": build_model}.items():
        if function is not None and not callable(function):
            raise InputError(f"{keyword} must be a function, not {type(function).__name__}.")
    with isolate_random_state(0, data.values() if isinstance(data, dict) else [data]):
        inputs, layer_names = read_inputs(data, split_index), find_layer_names(model, layers)
        with use_evaluation_mode(model):
            forward = forward or choose_forward(model, inputs, lambda: _observe_arguments(model, inputs, train))
            forward_pass = record_forward_pass(model, Predictor(forward, inputs), layer_names, loss)
            graph = build_graph(inputs, forward_pass.targets, f"Data of {type(model).__name__}")
            run = _build_run(str(name or type(model).__name__), graph, forward_pass, operator)
            run.findings = _run_checks(model, graph, forward_pass)
        if forward_pass.targets and inputs.split:
            _attach_retrainer(run, model, forward_pass, layer_names, train, build_model)
    return run


def _observe_arguments(model: nn.Module, inputs: Inputs, train: Train | None) -> set[str] | None:
    with suppress(InputError):
        return observe_copy(model, model, inputs, train, max_passes=1).argument_names if train else None
    return None


def _build_run(title: str, graph: Graph, forward_pass: ForwardPass, operator: str | None) -> ProbedRun:
    levels, targets, inputs = forward_pass.levels, forward_pass.targets, forward_pass.predictor.inputs
    states = [stack_state(state, forward_pass.recorder.node_counts) for state in levels.states]
    operators, indices = ([], []) if operator else index_operators(levels)
    aggregations = [one.aggregation for index in indices if isinstance(one := operators[index], LayerOperator)]
    run = ProbedRun(
        graph,
        title,
        operator or statistics.mode(aggregations or [UNKNOWN_OPERATOR]),
        sum(calls[0].step_count for calls in levels.calls),
        states,
        forward_pass.gradient_norms,
        forward_pass.influence,
        {index: calls[0].attention for index, calls in enumerate(levels.calls) if calls[0].attention},
        {},
        None,
        _choose_embedding(graph, forward_pass, states),
        operators,
        indices,
    )
    if targets:
        metrics, predictions = evaluate_scores(forward_pass.predictor, forward_pass.scores, targets)
        run.targets = locate_targets(inputs, targets)
        run.metrics = metrics if inputs.split else {}
        run.predictions = order_predictions(graph, run.targets, pad_to_all_nodes(inputs, predictions, 0))
    return run


def _choose_embedding(graph: Graph, forward_pass: ForwardPass, states: list[np.ndarray]) -> np.ndarray:
    """Return what the classifier reads: a dense head's input, or that of a last graph layer that gives the scores."""
    inputs, targets, head_input = (
        forward_pass.predictor.inputs,
        forward_pass.targets,
        forward_pass.levels.classifier_input,
    )
    if head_input and inputs.task in ("node", "graph"):
        rows = (
            pad_to_all_nodes(inputs, head_input.values, 0)
            if targets and len(head_input.values) == len(targets.values)
            else head_input.values
        )
        if len(rows) == (graph.num_graphs if graph.members else graph.num_nodes):
            return rows
    if inputs.task == "link" and (decoder_input := forward_pass.recorder.indexed_state):
        return decoder_input.values
    gives_scores = targets and targets.task == "node" and targets.kind != "embedding"
    return graph.pool_mean(states[-2] if gives_scores else states[-1])


def _run_checks(model: nn.Module, graph: Graph, forward_pass: ForwardPass) -> list[Finding]:
    inputs, targets = forward_pass.predictor.inputs, forward_pass.targets
    if not targets or not inputs.split:
        return []
    findings = [
        leak_checks.check_link_leak(inputs)
        if targets.task == "link"
        else leak_checks.check_split_overlap(inputs, targets),
        model_checks.check_non_finite(model, forward_pass),
        model_checks.check_edge_layout(inputs, graph, targets),
        model_checks.check_randomness(model, forward_pass),
        model_checks.check_softmax_dimension(forward_pass),
        model_checks.check_registration(model, forward_pass),
    ]
    return [finding for finding in findings if finding]


def _attach_retrainer(
    run: ProbedRun,
    model: nn.Module,
    forward_pass: ForwardPass,
    layer_names: list[str],
    train: Train | None,
    build_model: Callable[..., nn.Module] | None,
) -> None:
    assert forward_pass.targets
    recorder, parameters = forward_pass.recorder, list_parameters(model)
    hidden = statistics.mode(state.shape[1] for state in run.states[1:-1] or run.states[1:])
    run.model_facts = ModelFacts(
        hidden,
        recorder.dropout,
        forward_pass.output_activations,
        recorder.dead_shares,
        any(not parameters[name].requires_grad for name in forward_pass.used_parameters),
    )
    call_shapes = [(False, False)] * recorder.module_call_count
    for call in recorder.calls:
        if call.module_call >= 0 and None in call.outputs:
            keeps_shape = call.inputs[None].values.shape == call.outputs[None].values.shape
            is_single_step = sum(other.module_call == call.module_call for other in recorder.calls) == 1
            call_shapes[call.module_call] = keeps_shape and is_single_step, call.has_residual
    with suppress(RuntimeError, TypeError):  # a model that cannot be copied is still traced and checked
        run.retrainer = ModelRetrainer(
            model,
            copy_model(model),
            forward_pass.predictor,
            forward_pass.targets,
            run.graph,
            layer_names,
            call_shapes,
            forward_pass.used_parameters,
            train,
            build_model,
            run.layers,
            hidden,
        )
