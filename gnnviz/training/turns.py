"""The queue for workers. The next turn goes to the visitor who has had the least of their time."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gnnviz.errors import InputError

# Whose work this thread does.
visitor: ContextVar[Hashable] = ContextVar("visitor", default=None)

# Seconds of a worker. Someone who waits for a click's result goes first, until this far ahead of the others.
HEAD_START = 1.0
# Charged when a turn begins, so that one visitor cannot take every free worker at once.
DEPOSIT = 0.1
KEPT_PLACE_SECONDS = 5.0
NOTICEABLE_WAIT = 0.7
SHUT_DOWN = "The server was shut down."


def as_visitor[Answer](who: Hashable, function: Callable[..., Answer], *arguments: Any) -> Answer:
    """In an empty context: a copy of a page's would keep its whole session alive."""
    context = Context()
    context.run(visitor.set, who)
    return context.run(function, *arguments)


class Unavailable(InputError):
    """No worker can be had for now. Nothing is wrong with the work, which may be tried again."""


class Place(NamedTuple):
    """`number` 1 is next, and 0 is being served."""

    number: int
    visitors: int


@dataclass
class _Account:
    used: float = 0.0
    tickets: int = 0
    trains: bool = False
    last_turn: float = 0.0
    last_wait: float = 0.0


@dataclass(eq=False)
class _Ticket:
    account: _Account
    urgent: bool
    since: float
    called: threading.Event = field(default_factory=threading.Event)
    worker: int | None = None

    @property
    def rank(self) -> tuple[float, float]:
        return self.account.used - HEAD_START * self.urgent, self.since


class Turns:
    """Workers are numbers below `size`. While `most_visitors` are training, no other may begin to."""

    def __init__(self, size: int, most_visitors: int) -> None:
        self.size, self.most_visitors, self.closed = size, most_visitors, False
        self._free = list(range(size))  # the last to be freed is the first to be used: its caches are warm
        self._busy: set[int] = set()
        self._accounts: dict[Hashable, _Account] = {}
        self._waiting: list[_Ticket] = []
        self._clock = 0.0  # where an account starts, so that idleness earns no credit
        self._lock = threading.Lock()

    @contextmanager
    def take(self, urgent: bool = False, trains: bool = True) -> Iterator[int]:
        """Wait for a worker, and hold it."""
        ticket = self._join(urgent, trains)
        began = None
        try:
            ticket.called.wait()
            if ticket.worker is None:
                raise Unavailable(SHUT_DOWN)
            began = time.monotonic()
            yield ticket.worker
        finally:
            self._leave(ticket, time.monotonic() - began if began else 0.0)

    @property
    def visitors(self) -> int:
        """How many have work in hand."""
        with self._lock:
            self._forget_the_idle()
            return len(self._accounts)

    def place(self) -> Place | None:
        """The current visitor's, if others have kept them waiting noticeably."""
        with self._lock:
            self._forget_the_idle()
            account = self._accounts.get(visitor.get())
            if account is None or not account.tickets or len(self._accounts) == 1:
                return None
            waits = [time.monotonic() - one.since for one in self._waiting if one.account is account]
            if max([account.last_wait, *waits]) < NOTICEABLE_WAIT:
                return None
            order = list(dict.fromkeys(id(one.account) for one in sorted(self._waiting, key=lambda one: one.rank)))
            is_served = len(waits) < account.tickets
            return Place(0 if is_served else order.index(id(account)) + 1, len(self._accounts))

    def resize(self, size: int) -> None:
        with self._lock:
            new = [worker for worker in range(self.size, size) if worker not in self._busy]
            self.size, self._free = size, new + [worker for worker in self._free if worker < size]
            self._call()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self._call()

    def _join(self, urgent: bool, trains: bool) -> _Ticket:
        with self._lock:
            self._forget_the_idle()
            training = [who for who, account in self._accounts.items() if account.trains]
            if trains and visitor.get() not in training and len(training) >= self.most_visitors:
                raise Unavailable(f"The queue is full, with {self.most_visitors} visitors. Try again in a moment.")
            account = self._accounts.setdefault(visitor.get(), _Account())
            account.trains |= trains
            account.used, account.tickets = max(account.used, self._clock), account.tickets + 1
            self._waiting.append(ticket := _Ticket(account, urgent, time.monotonic()))
            self._call()
            return ticket

    def _leave(self, ticket: _Ticket, seconds: float) -> None:
        with self._lock:
            account = ticket.account
            account.tickets, account.last_turn = account.tickets - 1, time.monotonic()
            if ticket.worker is None:
                self._waiting.remove(ticket)
            else:
                account.used += seconds - DEPOSIT
                self._busy.remove(ticket.worker)
                self._free += [ticket.worker] * (ticket.worker < self.size)
            self._call()

    def _call(self) -> None:
        for ticket in self._waiting * self.closed:
            ticket.called.set()
        while self._free and self._waiting and not self.closed:
            self._clock = max(self._clock, min(one.account.used for one in self._waiting))
            self._waiting.remove(ticket := min(self._waiting, key=lambda one: one.rank))
            ticket.account.used += DEPOSIT
            ticket.account.last_wait = time.monotonic() - ticket.since
            ticket.worker = self._free.pop()
            self._busy.add(ticket.worker)
            ticket.called.set()

    def _forget_the_idle(self) -> None:
        since = time.monotonic() - KEPT_PLACE_SECONDS
        self._accounts = {who: one for who, one in self._accounts.items() if one.tickets or one.last_turn > since}
