"""A control for each setting that fits, generated from the settings tables."""

import copy
from collections.abc import Container, Iterable
from functools import cache
from typing import Any

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.timeline import has_times
from gnnviz.models.design import Design
from gnnviz.models.settings import SETTINGS
from gnnviz.training.settings import TRAINING_SETTINGS
from gnnviz.training.spec import Spec
from gnnviz.ui.boxes import Box, group
from gnnviz.ui.widgets import number, select, slider, toggle

TABLE = SETTINGS | TRAINING_SETTINGS
MAIN, DATA, OPTIMISER, REMEDIES = "Settings", "Data and split", "Optimiser and loss", "Remedies for depth"
SAMPLING = "Sampling"
# Within a fold, whether a setting applies depends only on those before it.
_FOLDED = {
    SAMPLING: ("sampler", "batch_nodes", "fanout"),
    REMEDIES: ("skip", "norm", "jumping", "alpha", "self_loops", "drop_edge"),
    DATA: ("scaling", "split", "fold", "labels_per_class", "hops", "directed", "inductive"),
    OPTIMISER: (
        *("optimiser", "keep", "dropout_at", "patience", "halve_lr_every", "layer_decay", "batch_size", "focal"),
        "class_weights",
    ),
}
# Chosen before the recipe is, or not offered.
_ELSEWHERE = ("target", "training", "device")
_SLIDERS = {"alpha": 0.05, "drop_edge": 0.1}
_STEPS_FROM_ZERO = {"dropout": 0.1, "focal": 0.5}
_FOR_ALL_MODELS = ("directed", "class_weights")


@cache
def groups() -> dict[str, tuple[str, ...]]:
    """Every setting that has a control, by the fold that it is in. What is not listed is a main one."""
    placed = {*_ELSEWHERE, *(name for names in _FOLDED.values() for name in names)}
    main = sorted((name for name in TABLE if name not in placed), key=_width_order)
    return {MAIN: tuple(main), **{title: _FOLDED[title] for title in (DATA, OPTIMISER, REMEDIES, SAMPLING)}}


def _width_order(name: str) -> int:
    """Lists, then numbers in pairs, then switches."""
    return 0 if TABLE[name].choices else 1 if TABLE[name].limits else 2


class Form[AnyDesign: Design]:
    """A recipe that is changed a setting at a time. `first` are choices to start with in place of the recipe's.

    `draft` is unchecked, since it may pass through invalid states.
    """

    def __init__(
        self, recipe: AnyDesign, prefix: str, graph: Graph | None = None, first: dict[str, str] | None = None
    ) -> None:
        self.recipe, self.draft, self._prefix, self._graph = recipe, copy.copy(recipe), prefix, graph
        self.chosen: dict[str, Any] = {}
        self._defaults: dict[str, Any] = vars(recipe) | (first or {})

    def name_of(self, name: str) -> str:
        """Under which its value is kept. A default that depends on the data is part of it."""
        if name in _FOR_ALL_MODELS:
            return name
        return f"{self._prefix}:{name}" + (f":{getattr(self.recipe, name)}" if name == "scaling" else "")

    def applies(self, name: str) -> bool:
        if name == "directed" and not (self._graph and self._graph.directed):
            return False
        if (
            name == "split"
            and getattr(self.draft, "task", "") == "link"
            and not (self._graph and has_times(self._graph))
        ):
            return False
        if name == "layer_decay" and getattr(self.recipe, name, None) is None:  # no number stands for its None
            return False
        return hasattr(self.draft, name) and TABLE[name].applies(self.draft)

    def draw(self, names: Iterable[str], skipped: Container[str] = ()) -> None:
        numbers: Box | None = None  # those in a row go in pairs
        for name in names:
            if name in skipped or not self.applies(name):
                continue
            if TABLE[name].limits and name not in _SLIDERS:
                numbers = numbers or group("pairs")
                with numbers:
                    self._set(name, self._number(name))
            else:
                numbers = None
                self._set(name, self._wide_control(name))

    def settled(self) -> dict[str, Any]:
        """What was chosen. A part of the recipe that those choices made meaningless is back at its default."""
        kind = type(self.recipe)  # a dataclass, whose attributes are the defaults
        idle = (name for name, one in TABLE.items() if hasattr(kind, name) and one.why_not(self.draft))
        return self.chosen | {name: getattr(kind, name) for name in idle if not TABLE[name].harmless}

    def _set(self, name: str, value: Any) -> None:
        self.chosen[name] = value
        object.__setattr__(self.draft, name, value)

    def _wide_control(self, name: str) -> Any:
        setting, key, default = TABLE[name], self.name_of(name), self._defaults[name]
        if setting.limits:
            return slider(key, setting.label, *setting.limits, default, step=_SLIDERS[name])
        if not setting.choices:
            return toggle(key, setting.label, default)
        options = sorted(setting.offered(self.draft), key=lambda option: option != default)
        if name == "split":
            graph = self._graph
            on_offer = {"public": graph and graph.split, "time": graph and has_times(graph), "none": False}
            options = [option for option in options if on_offer.get(option, True)]
        return select(key, setting.label, options, setting.choices.__getitem__)

    def _number(self, name: str) -> float | None:
        setting, key, default = TABLE[name], self.name_of(name), self._defaults[name]
        assert setting.limits
        low, high = setting.limits
        label = (
            "Steps" if name == "layers" and (self.recipe.entry.shared or not _learns(self.recipe)) else setting.label
        )
        if isinstance(low, float):
            return number(key, label, low, high, default, step=default / 5 or _STEPS_FROM_ZERO.get(name, 0.001))
        if not setting.unset:
            return number(key, label, low, high, default)
        return number(key, label, 0, high, default or 0, hint=f"0: {setting.unset.lower()}") or None


def kept_value(name: str, value: Any) -> Any:
    """As the setting's control holds it."""
    return 0 if value is None and TABLE[name].unset else value


def _learns(design: Design) -> bool:
    return not isinstance(design, Spec) or design.learns
