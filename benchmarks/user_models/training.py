"""Training loops and losses."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.utils import negative_sampling

from benchmarks.user_models.cases import call_model, predict_validation


def compute_binary_loss(outputs: Tensor, targets: Tensor, pos_weight: Tensor | None = None) -> Tensor:
    return F.binary_cross_entropy_with_logits(outputs.view(-1), targets.float(), pos_weight=pos_weight)


def compute_squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return F.mse_loss(outputs.view(-1), targets)


def add_negatives(data: Data) -> Data:
    """Return `data` with one sampled negative for each positive link, unless it has negatives already."""
    if data.edge_label.min() == 0:
        return data
    negatives = negative_sampling(data.edge_index, data.num_nodes, len(data.edge_label))
    data = copy.copy(data)
    data.edge_label_index = torch.cat([data.edge_label_index, negatives], 1)
    data.edge_label = torch.cat([data.edge_label, torch.zeros(negatives.size(1))])
    return data


def create_training(
    criterion: Callable[[Tensor, Tensor], Tensor] = F.cross_entropy,
    optimiser_class: Callable[..., torch.optim.Optimizer] = torch.optim.Adam,
    *,
    epochs: int = 80,
    lr: float = 0.01,
    create_scheduler: Callable | None = None,
    compute_penalty: Callable[[nn.Module], Tensor] | None = None,
    select_parameters: Callable = nn.Module.parameters,
    forward: Callable[[nn.Module, Data], Tensor] = call_model,
    zero_grad: bool = True,
    max_norm: float | None = None,
    patience: int | None = None,
    **optimiser_options: Any,
) -> Callable[[nn.Module, Any], None]:
    """Return `train(model, data)` for masks, link splits or loaders. The scheduler steps after every batch.

    With `patience`, training stops after that many epochs without a lower validation loss and restores the best state.
    """

    def compute_loss(model: nn.Module, batch: Data) -> Tensor:
        if "train_mask" in batch:
            return criterion(forward(model, batch)[batch.train_mask], batch.y[batch.train_mask])
        if "edge_label" in batch:
            batch = add_negatives(batch)
            return criterion(forward(model, batch), batch.edge_label)
        return criterion(forward(model, batch), batch.y)

    def train_model(model: nn.Module, data: Any) -> None:
        optimiser = optimiser_class(select_parameters(model), lr=lr, **optimiser_options)
        scheduler = create_scheduler(optimiser) if create_scheduler else None
        source = data["train"] if isinstance(data, dict) else data
        best_loss, best_epoch, best_state = math.inf, 0, None
        for epoch in range(epochs):
            model.train()
            for batch in [source] if isinstance(source, Data) else source:
                if zero_grad:
                    optimiser.zero_grad()
                loss = compute_loss(model, batch)
                if compute_penalty:
                    loss = loss + compute_penalty(model)
                loss.backward()
                if max_norm:
                    nn.utils.clip_grad_norm_(model.parameters(), max_norm)
                optimiser.step()
                if scheduler:
                    scheduler.step()
            if patience:
                validation_loss = criterion(*predict_validation(model, data, forward)).item()
                if validation_loss < best_loss:
                    best_loss, best_epoch, best_state = validation_loss, epoch, copy.deepcopy(model.state_dict())
                elif epoch - best_epoch >= patience:
                    break
        if best_state:
            model.load_state_dict(best_state)

    return train_model


def create_autoencoder_training(epochs: int = 60, **optimiser_options: float) -> Callable[[nn.Module, Any], None]:
    """Return the loop of PyG's GAE example."""

    def train_model(model: nn.Module, splits: dict[str, Data]) -> None:
        data = splits["train"]
        optimiser = torch.optim.Adam(model.parameters(), **({"lr": 0.01} | optimiser_options))
        for _ in range(epochs):
            model.train()
            optimiser.zero_grad()
            model.recon_loss(model.encode(data.x, data.edge_index), data.edge_label_index).backward()
            optimiser.step()

    return train_model
