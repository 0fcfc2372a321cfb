"""The values of a visitor's controls, by names that workspaces and links rely on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Settings:
    """A name in `wanted` is set on its control when that is next drawn. `shown` are those of the current page."""

    values: dict[str, Any] = field(default_factory=dict)
    wanted: set[str] = field(default_factory=set)
    shown: set[str] = field(default_factory=set)
    generation: int = 0
    # What each control last held, by its name and what it offered.
    _held: dict[tuple[str, str], Any] = field(default_factory=dict)

    def want(self, name: str, value: Any) -> None:
        self.values[name] = value
        self.wanted.add(name)

    def replace(self, values: dict[str, Any]) -> None:
        """Controls that `values` does not name go back to their defaults."""
        self.values, self.wanted, self.generation = dict(values), set(values), self.generation + 1
        self._held = {}

    def take(self, name: str, offers: object, default: Any, fits: Callable[[Any], bool]) -> Any:
        """For a control being drawn. One that `offers` something else is a new one, which starts from the setting."""
        control = name, str(offers)
        is_set = (control not in self._held or name in self.wanted) and fits(self.values.get(name))
        value = self.values[name] if is_set else self._held.get(control, default)
        self._held[control] = self.values[name] = value
        self.wanted.discard(name)
        self.shown.add(name)
        return value
