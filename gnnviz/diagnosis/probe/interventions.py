"""Changes to a copy of a user's model and to their training loop, made from outside their code."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer
from torch_geometric import nn as pyg

from gnnviz.diagnosis.findings import Changes
from gnnviz.diagnosis.probe.activations import ActivationTracker, get_argument
from gnnviz.diagnosis.probe.calling import get_entry_point
from gnnviz.diagnosis.probe.dataflow import is_adjacency_product
from gnnviz.diagnosis.probe.hooks import wrap_method
from gnnviz.diagnosis.probe.introspection import iterate_tensors, list_parameters
from gnnviz.diagnosis.probe.isolation import reinitialise_model
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.diagnosis.probe.training_hooks import (
    BINARY_LOSSES,
    CLASS_LOSSES,
    LOSSES,
    REGRESSION_LOSSES,
    TrainingHooks,
    list_optimised,
)

LEAKY_SLOPE, INITIAL_RESIDUAL_WEIGHT = 0.2, 0.2
STEP_LAYERS = (pyg.APPNP, pyg.SGConv, pyg.SSGConv, pyg.GatedGraphConv)
# Gaussian noise becomes its mean, and a uniform draw passes every threshold, so that no edge is dropped.
_NOISE_VALUES = {"randn": 0, "randn_like": 0, "rand": 1, "rand_like": 1}
_FUNCTION_CHANGES = {"dropout", "deterministic_evaluation", "logits", "class_weights", "leaky_relu", "match_shapes"}
_FUNCTION_CHANGES |= {"unfreeze", "drop_penalty"}
_LAYER_CHANGES = {"hops", "layers", "skip", "norm", "add_dropout"}


class CallLayout(NamedTuple):
    """The layer calls of one forward pass. `bypassed` maps the index of each call to skip to whether it is residual."""

    call_count: int
    bypassed: dict[int, bool]
    node_count: int


def prepare_model(model: nn.Module, layers: list[nn.Module], changes: Changes, keeps_weights: bool) -> None:
    """Re-initialise a copy of the user's model, and apply the `changes` that are to its parameters and attributes."""
    parameters = list_parameters(model)
    for parameter in parameters.values() if "unfreeze" in changes else ():
        parameter.requires_grad_(parameter.is_floating_point())
    if not keeps_weights:
        reinitialise_model(model)
    for name, parameter in parameters.items():
        if "leaky_relu" in changes and name.endswith("bias"):
            parameter.data.clamp_(min=0)
    for layer in layers:
        if "layers" in changes and isinstance(layer, STEP_LAYERS):
            attribute = "num_layers" if isinstance(layer, pyg.GatedGraphConv) else "K"
            setattr(layer, attribute, min(getattr(layer, attribute), changes["layers"]))


class ModelPatch(ActivationTracker):
    """Applies `changes` to the layers and to the torch functions that a model and its loss call.

    `shortcuts` is the edge_index for hops > 1. `applied_count` counts the calls whose edges or depth were changed.
    """

    def __init__(
        self, model: nn.Module, changes: Changes, layout: CallLayout, shortcuts: Tensor | None, targets: Targets
    ) -> None:
        super().__init__()
        self._model, self._changes, self._layout, self._shortcuts = model, changes, layout, shortcuts
        self.class_weights: Tensor | None = None
        if changes.get("class_weights"):
            counts = np.bincount(targets.values[targets.split.train], minlength=targets.values.max() + 1)
            self.class_weights = torch.from_numpy(counts.sum() / len(counts) / np.maximum(counts, 1))
        self.data_losses: list[Tensor] = []
        self.applied_count, self._call_count = 0, 0
        self._is_in_model, self._is_in_layer, self._is_bypassing = False, False, False
        self._first_state: Tensor | None = None

    @contextmanager
    def apply(self, layers: list[nn.Module]) -> Iterator[None]:
        names = self._changes.keys()
        with ExitStack() as stack:
            stack.enter_context(wrap_method(*get_entry_point(self._model), self._call_model))
            for layer in layers if names & _LAYER_CHANGES else ():
                stack.enter_context(wrap_method(layer, "forward", self._call_layer))
            self._replaces_products = "hops" in names and not any(isinstance(one, pyg.MessagePassing) for one in layers)
            if names & _FUNCTION_CHANGES or self._replaces_products or self._layout.bypassed:
                stack.enter_context(self)
            yield

    def _call_layer(self, layer: nn.Module, forward: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        state = next(iterate_tensors([args, kwargs]), None)
        if self._is_in_layer or state is None:
            return forward(*args, **kwargs)
        changes, index = self._changes, self._call_count % self._layout.call_count
        self._call_count, self._is_bypassing = self._call_count + 1, index in self._layout.bypassed
        if self._is_bypassing:
            self.applied_count += 1
            return state * 0 if self._layout.bypassed[index] else state.clone()
        if "hops" in changes:
            args, kwargs = self._replace_edges(layer, state, args, kwargs)
        if "add_dropout" in changes and index and args and args[0] is state:
            args = functional.dropout(state, changes["add_dropout"], self._model.training), *args[1:]
        self._is_in_layer = True
        try:
            output = forward(*args, **kwargs)
        finally:
            self._is_in_layer = False
        if not isinstance(output, Tensor):
            return output
        if "norm" in changes and index < self._layout.call_count - 1:
            output = functional.layer_norm(output, output.shape[1:])
        self._first_state = self._first_state if index else None
        if "skip" in changes and output.shape == state.shape:
            self.applied_count += 1
            self._first_state = state if self._first_state is None else self._first_state
            if changes["skip"] == "initial" and self._first_state.shape == output.shape:
                return output.lerp(self._first_state, INITIAL_RESIDUAL_WEIGHT)
            return output + state
        return output

    def _replace_edges(self, layer: nn.Module, state: Tensor, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
        """Give each node a self-loop of weight 1 in place of its edges, so that a layer without its own still works."""
        values = [*args, *kwargs.values()]
        edges = next((value for value in values[1:] if _is_adjacency(value)), None)
        if edges is None or not (isinstance(layer, pyg.MessagePassing) or edges.layout == torch.strided):
            return args, kwargs
        self.applied_count += 1
        is_bipartite = isinstance(values[0], tuple) and values[0][0] is not values[0][1]
        nodes = torch.arange(0 if is_bipartite else len(state), device=state.device)
        new_edges = torch.stack([nodes, nodes]) if self._shortcuts is None else self._shortcuts.to(state.device)
        edge_count = edges.shape[1] if isinstance(edges, Tensor) and edges.layout == torch.strided else -1

        def replace(value: Any) -> Any:
            if value is edges:
                return new_edges
            if not isinstance(value, Tensor) or value is state or value.shape[:1] != (edge_count,):
                return value
            is_weight = value.is_floating_point() and value.numel() == edge_count
            return value.new_full((new_edges.shape[1], *value.shape[1:]), int(is_weight))

        return [*map(replace, args)], {name: replace(value) for name, value in kwargs.items()}

    def dispatch(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        changes = self._changes
        if name == "dropout":
            is_active = get_argument(args, kwargs, 2, "training", "train") and not self._is_bypassing
            if "deterministic_evaluation" in changes:
                is_active = is_active and self._model.training
            rate = min(get_argument(args, kwargs, 1, "p"), changes.get("dropout", 1))
            return functional.dropout(args[0], rate, bool(is_active))
        if name in _NOISE_VALUES and "deterministic_evaluation" in changes and not self._model.training:
            return function(*args, **kwargs).fill_(_NOISE_VALUES[name])
        if name == "relu" and "leaky_relu" in changes:
            is_in_place = kwargs.get("inplace") or function.__name__ == "relu_"
            return functional.leaky_relu(args[0], LEAKY_SLOPE, bool(is_in_place))
        if name == "detach" and "unfreeze" in changes and self._is_in_model:
            return args[0]
        if self._replaces_products and is_adjacency_product(name, args, self._layout.node_count):
            if not isinstance(args[1], nn.Parameter) and self._shortcuts is None:
                self.applied_count += 1
                return args[1]
        elif name in LOSSES and args[0].requires_grad:
            self.data_losses.append(self._compute_loss(name, function, args, kwargs))
            return self.data_losses[-1]
        return function(*args, **kwargs)

    def remove_activations(self, scores: Tensor) -> Tensor:
        return self.get_chain(scores).compute_input()

    def _compute_loss(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Tensor:
        scores, target = args[0], get_argument(args, kwargs, 1, "target")
        kwargs = {key: value for key, value in kwargs.items() if key != "target"}
        if "logits" in self._changes:
            scores = self.remove_activations(scores)
            replacements = {"nll_loss": "cross_entropy", "binary_cross_entropy": "binary_cross_entropy_with_logits"}
            function = getattr(functional, replacements.get(name, name))
        if "match_shapes" in self._changes and name in REGRESSION_LOSSES and scores.numel() == target.numel():
            target = target.view_as(scores)
        if self.class_weights is not None and name in CLASS_LOSSES:
            weights = self.class_weights.to(scores)
            kwargs["weight"] = functional.pad(weights, (0, scores.shape[1] - len(weights)), value=1)
        elif self.class_weights is not None and name in BINARY_LOSSES:
            kwargs["weight"] = self.class_weights.to(scores)[(target > 0.5).long()]
        return function(scores, target, *args[2:], **kwargs)

    def _call_model(self, owner: Any, forward: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        self._is_in_model, self._is_bypassing = True, False
        try:
            return forward(*args, **kwargs)
        finally:
            self._is_in_model = False


def _is_adjacency(value: Any) -> bool:
    if not isinstance(value, Tensor):
        return hasattr(value, "to_torch_sparse_coo_tensor")
    return value.layout != torch.strided or (value.dim() == 2 and len(value) == 2 and not value.is_floating_point())


class LoopPatch(TrainingHooks):
    """Applies `changes` to each optimizer step, and records the loss and the learning rate of each."""

    def __init__(self, model: nn.Module, changes: Changes, patch: ModelPatch, on_step: Callable[[int], None]) -> None:
        self._parameters, self._changes, self._patch, self._on_step = list_parameters(model), changes, patch, on_step
        self._saved_groups: list[dict[str, Any]] = []
        self._losses: list[Tensor] = []
        self.learning_rates: list[float] = []

    @property
    def losses(self) -> list[float]:
        return [float(loss) for loss in self._losses]

    def before_backward(self, loss: Tensor) -> Tensor:
        data_losses, self._patch.data_losses = self._patch.data_losses, []
        if "drop_penalty" in self._changes and data_losses:
            loss = torch.stack([one.mean() for one in data_losses]).sum()
        self._losses.append(loss.detach())
        return loss

    def before_step(self, optimizer: Optimizer) -> None:
        if "unfreeze" in self._changes and not self.learning_rates:
            optimised = set(list_optimised(optimizer))
            optimizer.param_groups[0]["params"] += [one for one in self._parameters.values() if one not in optimised]
        overrides: Changes = {name: self._changes[name] for name in ("lr", "weight_decay") if name in self._changes}
        self._saved_groups = [{name: group.get(name) for name in overrides} for group in optimizer.param_groups]
        for group in optimizer.param_groups:
            group.update(overrides)
        self.learning_rates.append(max(float(group["lr"]) for group in optimizer.param_groups))

    def after_step(self, optimizer: Optimizer) -> None:
        for group, saved in zip(optimizer.param_groups, self._saved_groups, strict=True):
            group.update(saved)  # a scheduler reads these
        if self._changes.keys() & {"zero_grad", "unfreeze"}:
            optimizer.zero_grad()
        self._on_step(len(self._losses))
