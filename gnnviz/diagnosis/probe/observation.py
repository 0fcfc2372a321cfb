"""Direct checks on a user's training loop, from its first few steps on a copy of the model."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader
from torch.utils.weak import WeakIdKeyDictionary

from gnnviz.diagnosis.findings import Chart, Finding, build_bar_chart
from gnnviz.diagnosis.probe.activations import ActivationTracker, get_argument
from gnnviz.diagnosis.probe.calling import get_entry_point
from gnnviz.diagnosis.probe.hooks import wrap_method
from gnnviz.diagnosis.probe.inputs import map_source
from gnnviz.diagnosis.probe.introspection import get_signature, iterate_tensors, list_parameters
from gnnviz.diagnosis.probe.model_checks import build_frozen_finding, list_names
from gnnviz.diagnosis.probe.training_hooks import LOSSES, REGRESSION_LOSSES, StopTraining, TrainingHooks, list_optimised

OBSERVED_STEPS = 3
# A loop may accumulate gradients, or step a second optimizer, only after several backward passes.
MAX_BACKWARD_PASSES, MAX_PASSES_WITHOUT_STEP = 12, 33
MAX_EPOCH_PASSES, COMPARED_PASSES = 200, 2
_BOUNDING_ACTIVATIONS = {"softmax", "sigmoid", "relu"}


class Observer(TrainingHooks, ActivationTracker):
    """Watches `train(model, data)` until each direct check is decided, or for `max_passes` backward passes.

    `original_parameters` are the user's own, whose optimizer is stopped before it changes them.
    """

    def __init__(self, model: nn.Module, original_parameters: set[Tensor], max_passes: int | None = None) -> None:
        ActivationTracker.__init__(self)
        self.model, self._original_parameters, self._max_passes = model, original_parameters, max_passes
        self._parameters = list_parameters(model)
        self._initial_values = [parameter.detach().clone() for parameter in self._parameters.values()]
        self._given_tensors = WeakIdKeyDictionary()
        # What is computed from the labels of held-out parts, and from losses on them.
        self._held_out_labels, self._held_out_losses = WeakIdKeyDictionary(), WeakIdKeyDictionary()
        self.held_out_pass: int | None = None
        self._min_passes = 0
        self.optimizer: Optimizer | None = None
        self.settings: dict[str, float] = {}
        self.steps_original, self.reads_data = False, False
        self.argument_names: set[str] | None = None
        self.first_gradients: list[Tensor] = []
        self.target_count, self.penalty_ratio = 0, 1.0
        self.loss_finding: Finding | None = None
        self._data_loss, self._pass_count = 0.0, 0
        self._step_counts: dict[Optimizer, int] = {}
        self._updated: set[Tensor] = set()
        self._differentiated: set[Tensor] = set()
        self._uncleared: set[Optimizer] = set()
        self._stale_counts: dict[Optimizer, int] = {}
        self._leftover_norms: dict[int, float] = {}

    def observe(self, train: Callable[[Any, Any], object], source: Any) -> None:
        def mark(data: Any, part: str | None) -> Any:
            data = data.clone()
            tensors = [store.get(name) for store in data.stores for name in ("x", "edge_index", "adj_t", "adj")]
            self._given_tensors.update(dict.fromkeys(iterate_tensors(tensors), True))
            if part in ("validation", "test"):
                labels = [store.get(name) for store in data.stores for name in ("y", "edge_label")]
                self._held_out_labels.update(dict.fromkeys(iterate_tensors(labels), True))
            return data

        loader = source.get("train") if isinstance(source, dict) else None
        if isinstance(loader, DataLoader) and not self._max_passes:  # to see what follows the first epoch
            self._min_passes = min(len(loader) + 1, MAX_EPOCH_PASSES)
        data = map_source(source, mark)
        with wrap_method(*get_entry_point(self.model), self._call_model), self.intercept(), self:
            train(self.model.train(), data)

    def _call_model(self, owner: Any, forward: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        arguments = get_signature(forward).bind(*args, **kwargs).arguments
        if self.argument_names is None:
            self.argument_names = {name for name, value in arguments.items() if value is not None}
        return forward(*args, **kwargs)

    def dispatch(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        result = function(*args, **kwargs)
        if not self.reads_data and isinstance(result, Tensor) and name != "clone":
            self.reads_data = any(tensor in self._given_tensors for tensor in iterate_tensors([args, kwargs]))
        if isinstance(result, Tensor):
            inputs = list(iterate_tensors([args, kwargs]))
            if any(tensor in self._held_out_labels for tensor in inputs):
                (self._held_out_losses if name in LOSSES else self._held_out_labels)[result] = True
            if any(tensor in self._held_out_losses for tensor in inputs) and result.requires_grad:
                self._held_out_losses[result] = True
        if name in LOSSES and result.requires_grad and not self._pass_count:
            scores, target = args[0], get_argument(args, kwargs, 1, "target")
            self.target_count = max(self.target_count, len(target) if target.dim() else 1)
            self._data_loss += result.item() if result.numel() == 1 else float("nan")
            self.loss_finding = self.loss_finding or _check_loss(name, scores, target, self.get_chain(scores).names)
        return result

    def before_backward(self, loss: Tensor) -> Tensor:
        if not self._pass_count and self._data_loss > 0:
            self.penalty_ratio = loss.item() / self._data_loss
        self._pass_count += 1
        if loss in self._held_out_losses:
            self.held_out_pass = self.held_out_pass or self._pass_count
        self._leftover_norms[self._pass_count] = _compute_gradient_norm(list(self._parameters.values()))
        self._uncleared = {one for one in self._uncleared if _compute_gradient_norm(list_optimised(one)) > 0}
        return loss

    def after_backward(self) -> None:
        parameters = [parameter for parameter in self._parameters.values() if parameter.grad is not None]
        self._differentiated |= set(parameters)
        if self._pass_count <= COMPARED_PASSES and parameters:
            gradients = [one.grad.to_dense().flatten().float().cpu() for one in parameters if one.grad is not None]
            self.first_gradients.append(torch.cat(gradients))
        limit = self._max_passes or (MAX_BACKWARD_PASSES if self._step_counts else MAX_PASSES_WITHOUT_STEP)
        if self._pass_count >= max(limit, self._min_passes) or (not self._step_counts and self._has_changed()):
            raise StopTraining

    def before_step(self, optimizer: Optimizer) -> None:
        parameters = list_optimised(optimizer)
        if self.optimizer is None:
            self.optimizer = optimizer
            groups = optimizer.param_groups
            self.settings = {name: max(float(one.get(name, 0)) for one in groups) for name in ("lr", "weight_decay")}
        if self._original_parameters.intersection(parameters):
            self.steps_original = True
            raise StopTraining
        self._stale_counts[optimizer] = self._stale_counts.get(optimizer, 0) + (optimizer in self._uncleared)

    def after_step(self, optimizer: Optimizer) -> None:
        self._updated |= {parameter for parameter in list_optimised(optimizer) if parameter.grad is not None}
        self._uncleared.add(optimizer)
        self._step_counts[optimizer] = self._step_counts.get(optimizer, 0) + 1
        is_decided = self._differentiated <= self._updated and min(self._step_counts.values()) >= OBSERVED_STEPS
        if (is_decided or self._step_counts[optimizer] >= MAX_BACKWARD_PASSES) and self._pass_count >= self._min_passes:
            raise StopTraining

    def _has_changed(self) -> bool:
        return not all(map(torch.equal, self._parameters.values(), self._initial_values, strict=True))

    @property
    def trains_model(self) -> bool:
        """Whether train= works on the model that it is given."""
        return not self.steps_original and (bool(self._differentiated) or self._has_changed() or self._is_optimised)

    @property
    def _is_optimised(self) -> bool:
        return bool(self.optimizer and set(list_optimised(self.optimizer)) & set(self._parameters.values()))

    def check_updates(self, used_names: list[str]) -> Finding | None:
        """Find trainable parameters on which the scores depend, and that no step updates."""
        trainable = [name for name in used_names if self._parameters[name].requires_grad]
        if not self._step_counts or not self._updated.intersection(self._parameters.values()):
            if self._has_changed() or not trainable:
                return None
            reason = f"train= made {self._pass_count} backward passes and never called optimizer.step()"
            if self._step_counts and not self._is_optimised:
                reason = "The optimizer holds the parameters of another model"
            elif self._step_counts:
                reason = (
                    "No parameter has a gradient at optimizer.step(): backward() is missing, or zero_grad() follows it"
                )
            sentence = f"{reason}, so no parameter changes."
            return build_frozen_finding(self.model, trainable, sentence, {"reference_loop": True, "step": True})
        if not (names := [name for name in trainable if self._parameters[name] not in self._updated]):
            return None
        is_detached = not any(self._parameters[name] in self._differentiated for name in names)
        reason = (
            "no gradient reaches them, as after detach() or no_grad()" if is_detached else "the optimizer lacks them"
        )
        sentence = f"The scores depend on {list_names(names)}, which training never updates: {reason}."
        return build_frozen_finding(self.model, names, sentence, {"unfreeze": True})

    def check_stale_gradients(self) -> Finding | None:
        stale = [count == self._step_counts.get(one, 0) - 1 > 0 for one, count in self._stale_counts.items()]
        if not any(stale):
            return None
        note = "The gradient left from earlier steps. It should be 0."
        chart = Chart("Before backward()", note, "Backward pass", "Gradient norm", {"Left over": self._leftover_norms})
        sentence = "The gradients are never cleared between steps, so each step uses the sum of all earlier ones."
        return Finding("stale-gradients", [sentence], chart, {"zero_grad": True})


def _compute_gradient_norm(parameters: list[nn.Parameter]) -> float:
    return sum(float(one.grad.to_dense().norm()) ** 2 for one in parameters if one.grad is not None) ** 0.5


def _check_loss(name: str, scores: Tensor, target: Tensor, activations: tuple[str, ...]) -> Finding | None:
    """Compare what a loss function received with what it is defined on."""
    repair, is_swapped, scores = {"logits": True}, not scores.requires_grad, scores.detach()
    if name in REGRESSION_LOSSES and scores.dim() == 2 and scores.shape[1] > 1 and target.shape == (len(scores), 1):
        sentence = f"{name} compares each of {scores.shape[1]} output columns with the same one target column."
        chart = build_bar_chart("Shapes", "They should agree.", "Columns", {"Output": scores.shape[1], "Target": 1})
        return Finding("loss-mismatch", [sentence], chart, {"reference_loop": True, "usual_loss": True})
    if name in REGRESSION_LOSSES:
        if torch.broadcast_shapes(scores.shape, target.shape).numel() <= max(scores.numel(), target.numel()):
            return None
        sentence = (
            f"{name} gets shapes {tuple(scores.shape)} and {tuple(target.shape)}, and compares every pair of items."
        )
        counts = {"Compared": scores.numel() * target.numel(), "Intended": target.numel()}
        chart = build_bar_chart("Broadcasting", "The best answer to that loss is a constant.", "Differences", counts)
        return Finding("loss-mismatch", [sentence], chart, {"match_shapes": True})
    bounding = next((one for one in activations if one in _BOUNDING_ACTIVATIONS), None)
    if is_swapped:
        sentence = f"{name} gets the labels as its input, and the model's output as its target."
        repair = {"reference_loop": True, "usual_loss": True}
    elif name == "cross_entropy" and scores.dim() == 2 and scores.shape[1] == 1:
        sentence, repair = "cross_entropy gets one column, so it is always 0.", {"reference_loop": True, "binary": True}
    elif name == "nll_loss" and scores.dim() == 2 and (scores.float().exp().sum(dim=1) - 1).abs().median() > 0.02:
        sentence = "nll_loss needs log-probabilities, but the exponentials of its rows do not sum to 1."
    elif bounding and name != "binary_cross_entropy" and (name != "nll_loss" or activations[-1] == "log_softmax"):
        sentence = f"The scores pass through {bounding} before {name}, which needs unbounded logits."
    else:
        return None
    extremes = {"Lowest": float(scores.min()), "Mean": float(scores.float().mean()), "Highest": float(scores.max())}
    chart = build_bar_chart(
        f"Input of {name}", "The values that the loss received in the first step.", "Value", extremes
    )
    return Finding("loss-mismatch", [sentence], chart, repair)
