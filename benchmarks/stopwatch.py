"""A visitor whose actions are timed inside the browser."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tests.browser.harness import Visitor

# Nobody acts the instant that the pointer arrives, or lets go of a button the instant that it is down.
AIMING_MS, PRESSING_MS = 200, 60
PATIENCE_MS = 1500


class Timing(NamedTuple):
    """Milliseconds until the pictures show the answer, until the charts do too, and until nothing more follows.

    The last is infinite if that takes longer than the patience.
    """

    name: str
    first: float
    painted: float
    complete: float


class TimedVisitor(Visitor):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.timings: list[Timing] = []
        self.page.add_init_script(path=Path(__file__).with_suffix(".js"))

    def time(self, name: str, act: Callable[[], object], event: str = "pointerup", may_rerun: bool = True) -> None:
        """Without a name it only waits, since going back to a choice finds it cached."""
        self.page.wait_for_timeout(AIMING_MS)
        self.page.evaluate("given => arm(...given)", [event, may_rerun, PATIENCE_MS])
        act()
        if (timing := self.page.evaluate("timing")) and name:
            self.timings.append(Timing(name, *timing))

    def rest(self, patience_ms: int = PATIENCE_MS) -> None:
        self.page.wait_for_selector("[data-painted], .notice")
        self.page.evaluate("rest", patience_ms)
