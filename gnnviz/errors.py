"""The one exception that users are meant to see, and the checks that raise it."""

import math
import reprlib
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """A file or setting was refused. The message names the cause."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_flag(name: str, value: object) -> None:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def require_whole(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def require_number(name: str, value: object, low: float, high: float) -> None:
    # An int may be too large to become a float.
    number = value if isinstance(value, int) else float(value) if isinstance(value, Real) else math.nan
    if isinstance(value, bool) or not low <= number <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {reprlib.repr(value)}.")
