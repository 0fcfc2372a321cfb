"""What visitors share: the workers, the queue for them, and the server's own time."""

import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache

from gnnviz.training.cluster import cluster_address
from gnnviz.training.pacing import LONGEST_REST
from gnnviz.training.pool import Pool
from gnnviz.training.turns import visitor

PAGE_SECONDS = 0.15
_last_seen: dict[Hashable, float] = {}
# Of the page that came last: when it began, and whether it has ended.
_last_page: list[tuple[Future[float], threading.Event]] = []
_lining_up = threading.Lock()


@cache
def shared_pool() -> Pool:
    return Pool(cluster=cluster_address())


@contextmanager
def page_in_turn() -> Iterator[None]:
    """Pages drawn at once fight over Python's lock, and all end late. A slow one holds up the next only briefly."""
    began, ended = Future[float](), threading.Event()
    with _lining_up:
        before, _last_page[:] = _last_page[:], [(began, ended)]
    for other_began, other_ended in before:
        other_ended.wait(other_began.result() + PAGE_SECONDS - time.monotonic())
    began.set_result(time.monotonic())
    try:
        yield
    finally:
        ended.set()


def note_watching() -> None:
    """For the event loop alone, which is why it needs no lock."""
    now = _last_seen[visitor.get()] = time.monotonic()
    for gone in [who for who, seen in _last_seen.items() if seen < now - 2 * LONGEST_REST]:
        del _last_seen[gone]


def watchers() -> int:
    return len(_last_seen)


def place_in_queue() -> str:
    """A sentence for the current visitor, unless they hardly wait."""
    if not shared_pool.cache_info().currsize or not (place := shared_pool().turns.place()):
        return ""
    standing = f"You are number {place.number} in the queue." if place.number else "It is your turn."
    return f"{place.visitors} visitors are taking turns at the workers. {standing}"
