"""Observing and varying a user's training loop through torch's backward function and global optimizer hooks."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

CLASS_LOSSES = {"cross_entropy", "nll_loss"}
BINARY_LOSSES = {"binary_cross_entropy", "binary_cross_entropy_with_logits"}
REGRESSION_LOSSES = {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss"}
LOSSES = CLASS_LOSSES | BINARY_LOSSES | REGRESSION_LOSSES


class StopTraining(BaseException):
    """Leaves the user's loop, also through its `except Exception`."""


def list_optimised(optimizer: Optimizer) -> list[nn.Parameter]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


class TrainingHooks:
    """Subclasses override the callbacks. Other threads' training passes unchanged."""

    def before_backward(self, loss: Tensor) -> Tensor:
        """Return the loss to differentiate."""
        return loss

    def after_backward(self) -> None:
        pass

    def before_step(self, optimizer: Optimizer) -> None:
        pass

    def after_step(self, optimizer: Optimizer) -> None:
        pass

    @contextmanager
    def intercept(self) -> Iterator[None]:
        thread, backward = threading.get_ident(), torch.autograd.backward

        def run_backward(loss: Any, *args: Any, **kwargs: Any) -> None:
            is_own = threading.get_ident() == thread and isinstance(loss, Tensor) and loss.numel() == 1
            backward(self.before_backward(loss) if is_own else loss, *args, **kwargs)
            if is_own:
                self.after_backward()

        def build_hook(callback: Any) -> Any:
            return lambda optimizer, *_: callback(optimizer) if threading.get_ident() == thread else None

        with ExitStack() as stack, suppress(StopTraining):
            stack.enter_context(patch.object(torch.autograd, "backward", run_backward))
            stack.enter_context(register_optimizer_step_pre_hook(build_hook(self.before_step)))
            stack.enter_context(register_optimizer_step_post_hook(build_hook(self.after_step)))
            yield
