"""The case registry, and validation scores that are computed without gnnviz."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from torch import Tensor, nn
from torch_geometric import seed_everything
from torch_geometric.data import Data


@dataclass(frozen=True)
class Experiment:
    """An untrained model, the other arguments of `gnnviz.probe`, and the metric in which harm is measured."""

    model: nn.Module
    data: Any
    train: Callable[[nn.Module, Any], None]
    metric: str = "accuracy"
    forward: Callable[[nn.Module, Data], Tensor] | None = None
    build_model: Callable[[int, int], nn.Module] | None = None


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    accepted: tuple[str, ...]
    builder: Callable[..., Experiment]

    @property
    def set_name(self) -> str:
        return "held-out" if ".held_out." in self.builder.__module__ else "tuning"

    @property
    def is_healthy(self) -> bool:
        return self.accepted == ("healthy",)

    def build_experiment(self, seed: int, *, twin: bool = False) -> Experiment:
        seed_everything(seed)
        return self.builder() if self.is_healthy else self.builder(bug=not twin)


CASES: dict[str, Case] = {}


def register_case(*accepted: str) -> Callable:
    """Register `build_<task>_<name>`. A bug's builder takes `bug`, and returns the twin for `bug=False`."""

    def register_builder(builder: Callable[..., Experiment]) -> Callable[..., Experiment]:
        name = builder.__name__.removeprefix("build_")
        if name in CASES:
            raise ValueError(f"case {name!r} is already registered")
        CASES[name] = Case(name, name.partition("_")[0], accepted, builder)
        return builder

    return register_builder


def call_model(model: nn.Module, data: Data) -> Tensor:
    """Call `encode` and `decode`, `forward(data)`, or `forward` with the attributes that its parameters name."""
    if hasattr(model, "decode"):
        return model.decode(model.encode(data.x, data.edge_index), data.edge_label_index)
    parameters = inspect.signature(model.forward).parameters
    names = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    return model(data) if names == ["data"] else model(**{name: data[name] for name in names})


@torch.no_grad()
def predict_validation(model: nn.Module, data: Any, forward: Callable = call_model) -> tuple[Tensor, Tensor]:
    """Return the outputs and targets of the validation items, in evaluation mode."""
    model.eval()
    if isinstance(data, Data):
        return forward(model, data)[data.val_mask], data.y[data.val_mask]
    validation = data["validation"]
    if isinstance(validation, Data):
        return forward(model, validation), validation.edge_label
    outputs, targets = zip(*((forward(model, batch), batch.y) for batch in validation), strict=True)
    return torch.cat(outputs), torch.cat(targets)


def compute_score(experiment: Experiment) -> float:
    """Return the validation score. Non-finite outputs get the score of a constant prediction."""
    outputs, targets = predict_validation(experiment.model, experiment.data, experiment.forward or call_model)
    outputs, targets = outputs.nan_to_num(0, 0, 0).squeeze(-1).double(), targets.view(-1)
    if experiment.metric == "auc":
        return float(roc_auc_score(targets, outputs))
    if experiment.metric == "r2":
        return float(r2_score(targets, outputs))
    predicted = outputs.argmax(1) if outputs.dim() == 2 else (outputs > 0).long()
    if experiment.metric == "macro_f1":
        return float(f1_score(targets.long(), predicted, average="macro"))
    return float((predicted == targets).float().mean())
