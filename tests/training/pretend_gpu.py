"""A second device on the CPU, which notices tensors in the wrong place and counts the reads that a GPU waits for."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("cpu", 1)
# The host needs a value, or a shape that depends on values.
_WAITS = {"item", "tolist", "__float__", "__int__", "__bool__", "__index__", "nonzero", "bincount", "repeat_interleave"}
_MAY_MIX = {"copy_", "__getitem__", "__setitem__", "__set__", "_has_compatible_shallow_copy_type", "backward"}


def _is_there(tensor):
    return getattr(tensor.untyped_storage(), "on_device", False)


def _put(tensor, there=True):
    tensor.untyped_storage().on_device = there
    return tensor


class PretendGPU(TorchFunctionMode):
    """A mark on the storage stands for the device, so views share it. It does not see into backward passes."""

    reads = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, Tensor)]
        there = list(map(_is_there, tensors))
        if function == Tensor.device.__get__:
            return DEVICE if there[0] else function(*args)
        if name in ("to", "cpu"):
            return self._move(args[0], function(*args, **kwargs), self._destination(name, args, kwargs))
        assert not (name in ("numpy", "__array__") and there[0]), "NumPy cannot read a tensor on the device"
        if any(there) and name not in _MAY_MIX:
            assert all(is_there or not one.dim() for one, is_there in zip(tensors, there, strict=True)), name
        if name == "__getitem__":
            assert there[0] or not any(there), "an index on the device, into a tensor that is not"
        masks = name == "__getitem__" and any(one.dtype == torch.bool for one in tensors[1:])
        self.reads += any(there) and (name in _WAITS or masks)
        result = function(*args, **kwargs)
        if kwargs.get("device") == DEVICE or (any(there) and kwargs.get("device") is None):
            for one in tree_leaves(result):
                isinstance(one, Tensor) and _put(one)
        return result

    @staticmethod
    def _destination(name, args, kwargs):
        for one in (*args[1:], kwargs.get("device")):
            if isinstance(one, Tensor | torch.device | str):
                return _is_there(one) if isinstance(one, Tensor) else torch.device(one) == DEVICE
        return name == "to" and _is_there(args[0])

    def _move(self, source, result, there):
        self.reads += _is_there(source) and not there
        if there != _is_there(source):
            result = result.clone()
        return _put(result, there)
