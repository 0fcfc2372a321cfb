"""A result that gets better with time, of which only the latest is kept."""

from collections.abc import Iterator

from gnnviz.ui.background import Stream


class Improving[Item]:
    """Like a `Stream`, it is computed only for as long as it is polled."""

    def __init__(self, source: Iterator[Item]) -> None:
        self._latest: tuple[int, Item | None] = 0, None
        self._stream = Stream(self._keep(source))

    def _keep(self, source: Iterator[Item]) -> Iterator[None]:
        for self._latest in enumerate(source, 1):
            yield None

    def poll(self) -> tuple[int, Item | None, bool]:
        """How many results there have been, the latest, and whether it is the last."""
        finished = self._stream.poll()[1]
        return *self._latest, finished
