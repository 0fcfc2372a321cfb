"""Which optional arguments, such as edge_weight, a model was trained with."""

import warnings
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.diagnosis.probe.calling import FORWARD_HINT, ConventionalForward, list_optional_arguments
from gnnviz.diagnosis.probe.inputs import Inputs
from gnnviz.diagnosis.probe.introspection import list_parameters
from gnnviz.diagnosis.probe.isolation import clear_caches
from gnnviz.diagnosis.probe.outputs import Predictor, compute_loss, read_targets
from gnnviz.errors import InputError

_MAX_OPTIONAL_ARGUMENTS, _TRAINED_LOSS_RATIO, _DECISIVE_RATIO = 3, 0.9, 1.2


class _Fit(NamedTuple):
    """`residual` is the part of the training gradient that weight decay cannot balance: near 0 after training."""

    names: tuple[str, ...]
    scores: Tensor
    loss: float = np.nan
    residual: float = np.nan
    is_trained: bool = False


def choose_forward(
    model: nn.Module, inputs: Inputs, observe_arguments: Callable[[], set[str] | None] | None
) -> ConventionalForward:
    """Pass the optional arguments that train= passes, or else those under which the weights fit the training data."""
    if not (names := list_optional_arguments(model, inputs.traced)):
        return ConventionalForward()
    if observe_arguments and (observed := observe_arguments()) is not None:
        return ConventionalForward(observed & set(names))
    question = f"The data has {' and '.join(names)}, which the model may or may not be trained with. {FORWARD_HINT}"
    if len(names) > _MAX_OPTIONAL_ARGUMENTS:
        raise InputError(question)
    fits, errors = list[_Fit](), []
    for subset in (subset for count in range(len(names) + 1) for subset in combinations(names, count)):
        try:
            fit = _measure_fit(model, inputs, subset)
        except InputError as error:
            errors.append(error)
            continue
        if not any(torch.allclose(fit.scores, other.scores, 1e-4, 1e-6, equal_nan=True) for other in fits):
            fits.append(fit)
    if not fits:
        raise errors[-1]
    if len(fits) == 1:
        return ConventionalForward(fits[0].names)
    if not any(fit.is_trained for fit in fits):
        warnings.warn(f"{question} No training shows in its loss, so it is called with them.", stacklevel=3)
        return ConventionalForward(fits[-1].names)
    best, *others = sorted(fits, key=lambda fit: fit.residual)
    if not all(best.loss < other.loss and _DECISIVE_RATIO * best.residual < other.residual for other in others):
        raise InputError(question)
    return ConventionalForward(best.names)


def _measure_fit(model: nn.Module, inputs: Inputs, names: tuple[str, ...]) -> _Fit:
    predictor = Predictor(ConventionalForward(names), inputs)
    clear_caches(model)
    scores = predictor.predict(model, inputs.graphs[0].clone())
    clear_caches(model)
    targets = read_targets(inputs, predictor.predict_all(model) if len(inputs.graphs) > 1 else scores)
    clear_caches(model)
    if not targets or targets.kind == "embedding" or not len(items := targets.split.train) or not scores.requires_grad:
        return _Fit(names, scores.detach())
    logits, values = predictor.to_logits(scores, targets.kind)[items], targets.values[items]
    loss = compute_loss(logits, values, targets.kind)
    # A trained model's scores depend on the item: shuffling them raises the loss.
    shuffled = logits.detach()[torch.randperm(len(items))]
    is_trained = loss.item() < _TRAINED_LOSS_RATIO * compute_loss(shuffled, values, targets.kind).item()
    parameters = [parameter for parameter in list_parameters(model).values() if parameter.requires_grad]
    gradients = torch.autograd.grad(loss, parameters, allow_unused=True, materialize_grads=True)
    gradient, weights = (torch.cat([one.detach().flatten() for one in group]) for group in (gradients, parameters))
    residual = gradient - (gradient @ weights).clamp(max=0) / (weights @ weights) * weights
    return _Fit(names, scores.detach(), loss.item(), residual.norm().item(), is_trained)
