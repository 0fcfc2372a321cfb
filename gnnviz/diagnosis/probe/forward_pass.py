"""One recorded forward and backward pass of a user's model."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.diagnosis.probe.calling import run_forward
from gnnviz.diagnosis.probe.hooks import Recorder
from gnnviz.diagnosis.probe.introspection import list_named_modules, list_parameters
from gnnviz.diagnosis.probe.isolation import clear_caches
from gnnviz.diagnosis.probe.outputs import Predictor, compute_loss, read_logits, read_targets
from gnnviz.diagnosis.probe.probed_run import Targets, influence_targets
from gnnviz.diagnosis.probe.states import Levels, group_calls
from gnnviz.errors import InputError
from gnnviz.models.gradients import influence
from gnnviz.models.undefined import Undefined

Loss = Callable[[Any, Any], Tensor]


class ForwardPass(NamedTuple):
    """`scores` cover all of the inputs' graphs. `used_parameters` names those on which the scores depend."""

    recorder: Recorder
    levels: Levels
    predictor: Predictor
    scores: Tensor
    targets: Targets | None
    output_activations: tuple[str, ...]
    used_parameters: list[str]
    gradient_norms: list[float] | Undefined
    influence: np.ndarray | Undefined


def record_forward_pass(
    model: nn.Module, predictor: Predictor, layer_names: list[str], loss: Loss | None, targets: Targets | None = None
) -> ForwardPass:
    """Trace `model`, which must be in evaluation mode. With `targets` known already, influence is not computed."""
    inputs, data, leaves = predictor.inputs, predictor.inputs.traced.clone(), []
    for store in data.node_stores:
        if isinstance(x := store.get("x"), Tensor) and x.is_floating_point() and x.layout == torch.strided:
            leaves.append(x.detach().requires_grad_())
            store.x = leaves[-1].clone()  # the model may change it in place
    recorder, modules = Recorder(data), list_named_modules(model)
    with recorder.watch([modules[name] for name in layer_names]):
        output = run_forward(predictor.forward, model, data)
        scores = predictor.select_scores(model, data, output)
    levels, activations = group_calls(recorder, scores, output), recorder.get_chain(scores).names
    predictor = replace(predictor, is_probability=activations[-1:] == ("sigmoid",))
    all_scores = scores
    if len(inputs.graphs) > 1:
        parts = []
        for graph in inputs.graphs:
            clear_caches(model)
            with torch.no_grad():
                parts.append(scores if graph is inputs.traced else predictor.predict(model, graph.clone()))
        all_scores = torch.cat(parts)
    shares: np.ndarray | Undefined = Undefined("it needs dense features in x, and scores and a split of nodes")
    is_first_pass, targets = targets is None, targets or read_targets(inputs, all_scores)
    is_by_node = inputs.task == "node" and inputs.store_key is None and len(leaves) == 1 and scores.requires_grad
    if is_first_pass and is_by_node and targets and inputs.split:
        shares = influence(scores.reshape(len(scores), -1), leaves[0], influence_targets(targets.split.train))
    parameters, used = list_parameters(model), set(recorder.dataflow.list_parameters(scores))
    error = loss(output, data) if loss else _compute_usual_loss(predictor, all_scores, targets)
    gradient_norms = _compute_gradient_norms(error, [*leaves, *parameters.values()], levels)
    used_names = [name for name, parameter in parameters.items() if parameter in used]
    return ForwardPass(
        recorder, levels, predictor, all_scores.detach(), targets, activations, used_names, gradient_norms, shares
    )


def _compute_usual_loss(predictor: Predictor, scores: Tensor, targets: Targets | None) -> Tensor | None:
    """The loss on the traced graph's training items, or for links on its pairs."""
    if targets is None or targets.kind == "embedding":
        return None
    inputs = predictor.inputs
    items = getattr(targets.split, inputs.parts[inputs.traced_index] if inputs.parts else "train")
    return compute_loss(read_logits(predictor, scores, targets)[items], targets.values[items], targets.kind)


def _compute_gradient_norms(loss: Tensor | None, leaves: list[Tensor], levels: Levels) -> list[float] | Undefined:
    if loss is None:
        return Undefined("no loss is known: pass loss= to gnnviz.probe")
    if not isinstance(loss, Tensor) or loss.numel() != 1:
        raise InputError("loss must return one number, as a tensor.")
    if not loss.requires_grad:
        return Undefined("the forward pass runs without gradients")
    for record in (record for state in levels.states for record in state.values()):
        record.gradient_norm = record.gradient_norm if math.isnan(record.gradient_norm) else 0.0
    # Unlike backward, this leaves every parameter's own gradient alone.
    torch.autograd.grad(loss, [leaf for leaf in leaves if leaf.requires_grad], allow_unused=True)
    norms = [
        [one.gradient_norm for one in state.values() if not math.isnan(one.gradient_norm)] for state in levels.states
    ]
    return [math.hypot(*by_type) if by_type else Undefined("no gradient reaches this state") for by_type in norms]
