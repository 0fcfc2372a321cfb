"""The conditions under which torch computes a run: the device, one thread, and one kind of memory error."""

import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import torch

from gnnviz.errors import InputError
from gnnviz.graphs.builtin import built_in
from gnnviz.graphs.graph import Graph
from gnnviz.training.devices import gpu_room
from gnnviz.training.fitting import require_fit
from gnnviz.training.loop import Trainer
from gnnviz.training.recipes import make_spec
from gnnviz.training.settings import SET_TASKS
from gnnviz.training.slices import OutOfMemory, Request
from gnnviz.training.spec import Spec

_NO_MEMORY = "out of memory", "allocate memory", "not enough memory", "bad_alloc", "alloc_failed"
_global_settings = threading.RLock()


@contextmanager
def reproducible() -> Iterator[None]:
    """Fix what changes results, and give the caller's settings back afterwards."""
    with _global_settings, torch.inference_mode(False), torch.enable_grad():
        threads, precision = torch.get_num_threads(), torch.get_default_dtype()
        torch.set_num_threads(1)
        # cuDNN's recurrent cells want weights in a buffer of their own, and round to fewer digits than the CPU.
        cudnn, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
        torch.set_default_dtype(torch.float32)
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _NO_MEMORY):
                traceback.clear_frames(error.__traceback__)  # whose variables hold the tensors
                torch.cuda.empty_cache()
                raise OutOfMemory from None
            raise
        finally:
            torch.set_num_threads(threads)
            torch.backends.cudnn.enabled = cudnn
            torch.set_default_dtype(precision)


def make_trainer(graph: Graph, spec: Spec) -> Trainer:
    return Trainer(graph, spec, device_with_room(graph, spec))


def device_with_room(graph: Graph, spec: Spec) -> torch.device:
    """A run is refused before it takes any memory, since a system that runs out may end other programs too."""
    device = torch.device(choose_device(spec))
    require_fit(graph, spec, gpu_room(device))
    return device


def choose_device(spec: Spec) -> str:
    """CUDA when present, else MPS where it has this model's operations, else the CPU."""
    if spec.device in ("auto", "cuda") and torch.cuda.is_available():
        return "cuda"
    if spec.device in ("auto", "mps") and torch.backends.mps.is_available() and trains_on("mps", spec.model, spec.task):
        return "mps"
    if spec.device not in ("auto", "cpu"):
        raise InputError(f"device {spec.device!r} is not available for this model on this computer.")
    return "cpu"


@cache
def trains_on(device: str, model: str, task: str) -> bool:
    """Find out by training for an epoch on a tiny graph."""
    graph = built_in("motifs", graphs=30) if task in SET_TASKS else built_in("karate")
    spec = replace(make_spec(graph, model, task=task), dropout=0.5)
    try:
        return bool(Trainer(graph, spec, torch.device(device)).advance(Request(spec, None, 1)).rows)
    except RuntimeError, TypeError:  # NotImplementedError is a RuntimeError
        return False
