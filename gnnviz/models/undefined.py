"""A number that does not exist, with the reason why."""

import math
from typing import Self


class Undefined(float):
    """NaN in tables and in arithmetic."""

    reason: str

    def __new__(cls, reason: str) -> Self:
        value = super().__new__(cls, math.nan)
        value.reason = reason
        return value

    def __getnewargs__(self) -> tuple[str]:  # type: ignore[override]
        return (self.reason,)
