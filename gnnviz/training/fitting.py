"""Whether a run will fit in memory, and if not, a sampler with which it would."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import psutil

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.data import batch_nodes_of
from gnnviz.training.memory import memory_needed
from gnnviz.training.settings import SAMPLER_TITLES, TRAINING_SETTINGS
from gnnviz.training.slices import WILL_NOT_FIT, OutOfMemory
from gnnviz.training.spec import Spec

LIMIT = "GNNVIZ_RUN_GB"
SHALLOW = 3  # hops. Beyond them, sampled neighbourhoods grow until they are the whole graph.
SMALLEST_OFFERED_BATCH = 32
_CGROUP = Path("/sys/fs/cgroup")


class WillNotFit(InputError, OutOfMemory):
    """A refusal to someone who asks for the run, and to a sweep one run that lacked memory."""


class Misfit(NamedTuple):
    """`offer` is the same run with a sampler under which it fits, if there is one."""

    reason: str
    offer: Spec | None


def size_text(size: float) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:,.{int(size < 10 * scale)}f} {unit}"


def host_room() -> float:
    """The bytes that a run may take: what the system has available, within a container's limit and `LIMIT`."""
    rooms: list[float] = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError, KeyError):  # there is no container, or its limit is "max"
        held = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())["anon"]
        rooms.append(int((_CGROUP / "memory.max").read_text()) - int(held))
    if given := os.environ.get(LIMIT):
        with suppress(ValueError):
            if float(given) > 0:
                return min(*rooms, 1e9 * float(given))
        raise InputError(f"{LIMIT} must be a positive number of gigabytes, not {given!r}.")
    return min(rooms)


def misfit(graph: Graph, spec: Spec, gpu_room: float | None = None) -> Misfit | None:
    """None if it fits: on the GPU if its room is given, and otherwise in this computer's memory."""
    need, room = memory_needed(graph, spec).peak, host_room() if gpu_room is None else gpu_room
    if need <= room:
        return None
    where = "" if gpu_room is None else " on the GPU"
    reason = f"{WILL_NOT_FIT}: it needs about {size_text(need)}, and there is room for {size_text(room)}{where}."
    if offer := sampled_offer(graph, spec, room):
        batches = f"batches of {batch_nodes_of(graph, offer):,} nodes"
        less = size_text(memory_needed(graph, offer).peak)
        return Misfit(f"{reason} {SAMPLER_TITLES[offer.sampler]}, in {batches}, needs about {less}.", offer)
    return Misfit(f"{reason} Use fewer hidden units, heads or layers.", None)


def sampled_offer(graph: Graph, spec: Spec, room: float) -> Spec | None:
    """The sampler that suits its depth, with the largest batches that fit."""
    if TRAINING_SETTINGS["sampler"].why_not(spec):
        return None
    sampler = "neighbours" if spec.layers * (spec.reach or 0) <= SHALLOW else "cluster"
    offer = replace(spec, sampler=sampler, batch_nodes=None, fanout=Spec.fanout, neighbours=None)
    while memory_needed(graph, offer).peak > room:
        if (size := batch_nodes_of(graph, offer) // 2) < SMALLEST_OFFERED_BATCH:
            return None
        offer = replace(offer, batch_nodes=size)
    return None if offer == spec else offer


def require_fit(graph: Graph, spec: Spec, gpu_room: float | None = None) -> None:
    if problem := misfit(graph, spec, gpu_room):
        changed = problem.offer and {
            name: value for name, value in vars(problem.offer).items() if value != getattr(spec, name)
        }
        settings = ", ".join(f"{name}={value!r}" for name, value in (changed or {}).items())
        raise WillNotFit(problem.reason + f" For that, set {settings}." * bool(settings))
