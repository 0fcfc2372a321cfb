"""A model's weights as one vector, so that an optimiser step, a copy or a checkpoint is one operation."""

import torch
from torch import Tensor, nn

from gnnviz.models.sparse import WIDEST_DENSE


class FlatWeights:
    """Makes the model's tensors views of `vector`, and their gradients views of `gradient`.

    `learnt` is the front of the vector, which holds the parameters; batch-norm statistics follow.
    `decay` has the L2 rate of each learnt number.
    """

    def __init__(self, model: nn.Module, decay: dict[Tensor, float]) -> None:
        parameters: list[Tensor] = list(model.parameters())
        tensors = parameters + [buffer for buffer in model.buffers() if buffer.is_floating_point()]
        self.vector = (tensors or [torch.empty(0)])[0].new_empty(sum(tensor.numel() for tensor in tensors))
        self.learnt = self.vector[: sum(parameter.numel() for parameter in parameters)]
        self.gradient = torch.zeros_like(self.learnt)
        self.decay = torch.zeros_like(self.learnt)
        start = 0
        for tensor in tensors:
            place = slice(start, start := start + tensor.numel())
            tensor.data = _view(self.vector[place], tensor).copy_(tensor.data)
            if tensor.requires_grad:
                tensor.grad = _view(self.gradient[place], tensor)
                self.decay[place] = decay.get(tensor, 0.0)

    def reset_gradient(self) -> None:
        """To the gradient of the L2 penalty, onto which the backward pass adds."""
        torch.mul(self.learnt, self.decay, out=self.gradient)


def _view(flat: Tensor, like: Tensor) -> Tensor:
    # A matrix that may meet sparse features is stored by column, which is how their product reads it.
    by_column = like.dim() == 2 and like.shape[1] > WIDEST_DENSE
    return flat.view(like.shape[::-1]).T if by_column else flat.view(like.shape)
