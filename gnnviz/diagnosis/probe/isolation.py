"""Running a user's code without changing their model, random state, checkpoints or terminal."""

import copy
import io
import os
import random
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.checkpoint import CheckpointFunction
from torch.utils.data import DataLoader

from gnnviz.diagnosis.probe.introspection import list_modules, list_parameters


@contextmanager
def isolate_random_state(seed: int, loaders: Iterable[Any] = ()) -> Iterator[None]:
    """Seed torch, NumPy and Python, enable gradients, and restore all state afterwards, the `loaders`' included."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    generators = [loader.generator for loader in loaders if isinstance(loader, DataLoader) and loader.generator]
    generator_states = [generator.get_state() for generator in generators]
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else range(0)
    try:
        with torch.random.fork_rng(devices), torch.inference_mode(False), torch.enable_grad():
            for generator in (torch.default_generator, *(torch.cuda.default_generators[index] for index in devices)):
                generator.manual_seed(seed)
            random.seed(seed)
            np.random.seed(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        for generator, state in zip(generators, generator_states, strict=True):
            generator.set_state(state)


def clear_caches(model: nn.Module) -> None:
    for module in list_modules(model):
        vars(module).update({name: None for name in vars(module) if name.startswith("_cached")})


@contextmanager
def preserve_model(model: nn.Module) -> Iterator[None]:
    """Restore every module's attributes, mode, parameters, gradients and buffers. Lazy layers stay initialised."""
    modules, is_lazy = list_modules(model), nn.parameter.is_lazy
    modes = {module: module.training for module in modules}
    attributes = {
        module: dict(vars(module)) for module in modules if not any(map(is_lazy, module.parameters(recurse=False)))
    }
    buffers = [(module, name, buffer) for module in modules for name, buffer in module.named_buffers(recurse=False)]
    parameters = [parameter for parameter in list_parameters(model).values() if not is_lazy(parameter)]
    gradients = [(parameter, parameter.grad) for parameter in parameters]
    tensors = [*parameters, *(buffer for *_, buffer in buffers), *(gradient for _, gradient in gradients)]
    values = [
        (tensor, tensor.detach().clone())
        for tensor in tensors
        if tensor is not None and not is_lazy(tensor) and tensor.layout == torch.strided
    ]
    try:
        yield
    finally:
        for module, saved in attributes.items():
            vars(module).clear()
            vars(module).update(saved)
        for module, mode in modes.items():
            module.training = mode
        for module, name, buffer in buffers:
            setattr(module, name, buffer)
        for tensor, value in values:
            tensor.data.copy_(value)
        for parameter, gradient in gradients:
            parameter.grad = gradient


@contextmanager
def use_evaluation_mode(model: nn.Module) -> Iterator[None]:
    """Evaluate with PyG's caches empty, then restore the model."""
    # Reentrant checkpointing hides the gradients of states, and changes no value.
    run_directly = staticmethod(lambda function, _, *args: function(*args))
    with preserve_model(model), patch.object(CheckpointFunction, "apply", run_directly):
        clear_caches(model)
        model.eval()
        yield


class _DetachOnCopy(TorchFunctionMode):
    """`deepcopy` refuses the activations that a model keeps as attributes, and compressed sparse tensors."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is Tensor.__deepcopy__ and (not args[0].is_leaf or args[0].layout != torch.strided):
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))


def copy_model(model: nn.Module) -> nn.Module:
    with _DetachOnCopy():
        return copy.deepcopy(model)


def reinitialise_model(model: nn.Module) -> None:
    """Call every `reset_parameters`. Matrices that none covers get Glorot values, and untrainable ones stay."""
    parameters = list(list_parameters(model).values())
    previous_values = [parameter.detach().clone() for parameter in parameters]
    for module in reversed(list_modules(model)):  # a parent's initialisation overrides its children's
        getattr(module, "reset_parameters", lambda: None)()
    for parameter, previous in zip(parameters, previous_values, strict=True):
        parameter.grad = None
        if not parameter.requires_grad:
            parameter.data.copy_(previous)
        elif parameter.dim() > 1 and torch.allclose(parameter, previous, 0, 0, equal_nan=True):
            nn.init.xavier_uniform_(parameter)
        else:
            parameter.data.nan_to_num_(0, 0, 0)
    clear_caches(model)


@contextmanager
def suppress_side_effects() -> Iterator[None]:
    """Discard output and warnings, and send `torch.save` to a temporary directory, from which `torch.load` reads."""
    save, load, redirected_paths = torch.save, torch.load, dict[Path, Path]()

    def save_elsewhere(obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(f, str | os.PathLike):
            f = redirected_paths.setdefault(Path(f).resolve(), Path(directory, str(len(redirected_paths))))
        save(obj, f, *args, **kwargs)

    def load_redirected(f: Any, *args: Any, **kwargs: Any) -> Any:
        source = redirected_paths.get(Path(f).resolve(), f) if isinstance(f, str | os.PathLike) else f
        return load(source, *args, **kwargs)

    with ExitStack() as stack:
        directory = stack.enter_context(TemporaryDirectory())
        stack.enter_context(patch.multiple(torch, save=save_elsewhere, load=load_redirected))
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        yield
