"""The queue, with a clock that the test moves and workers that are only numbers."""

import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from gnnviz.training import turns
from gnnviz.training.pacing import rest_after
from gnnviz.training.turns import Place, Turns, Unavailable, as_visitor
from gnnviz.ui.crowd import page_in_turn


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(turns, "time", clock)
    return clock


def served(queue, clock, wants, look=lambda: None):
    """In what order these (visitor, seconds, urgent) are served, having all asked while the one worker was busy."""
    order = []

    def work(who, seconds, urgent):
        with queue.take(urgent):
            order.append(who)
            clock.now += seconds

    threads = [threading.Thread(target=as_visitor, args=(want[0], work, *want), daemon=True) for want in wants]
    with queue.take():
        for waiting, thread in enumerate(threads, 1):
            thread.start()
            while len(queue._waiting) < waiting:
                time.sleep(0.001)
        look()
    for thread in threads:
        thread.join(60)
    return "".join(order)


def test_many_runs_earn_no_more_turns_than_one(clock):
    wants = [("a", 0.1, False)] * 6 + [("b", 0.1, False)] * 2 + [("c", 0.1, False)]
    assert served(Turns(1, 9), clock, wants) == "abcabaaaa"


def test_long_slices_earn_no_more_time_than_short_ones(clock):
    assert served(Turns(1, 9), clock, [("a", 1, False)] * 2 + [("b", 0.25, False)] * 6) == "abbbbabb"


def test_a_click_goes_first_but_clicking_cannot_starve_the_others(clock):
    assert served(Turns(1, 9), clock, [("a", 0.25, False)] * 2 + [("b", 0.75, True)] * 4) == "bbaabb"


def test_each_sees_their_own_place_and_is_served_in_it(clock):
    queue, places = Turns(1, 9), []

    def look():
        assert as_visitor("a", queue.place) is None  # a short wait is not worth a message
        clock.now += 1
        places.extend(as_visitor(who, queue.place) for who in "abcz")

    assert served(queue, clock, [(who, 0.1, False) for who in "aabc"], look) == "abca"
    assert places == [Place(1, 4), Place(2, 4), Place(3, 4), None]


def test_a_full_queue_refuses_only_newcomers_and_only_their_training(clock):
    queue = Turns(1, 2)

    def train(trains=True):
        with queue.take(trains=trains):
            pass

    as_visitor("a", train), as_visitor("b", train), as_visitor("c", train, False), as_visitor("a", train)
    with pytest.raises(Unavailable, match="queue is full, with 2 visitors"):
        as_visitor("c", train)
    clock.now += turns.KEPT_PLACE_SECONDS + 1
    as_visitor("c", train)
    assert queue.visitors == 1


def test_workers_may_come_and_go_and_none_is_lent_twice():
    queue = Turns(2, 9)
    with ExitStack() as stack:
        held = [stack.enter_context(queue.take()) for _ in range(2)]
        queue.resize(1), queue.resize(3)
        assert sorted([*held, stack.enter_context(queue.take())]) == [0, 1, 2]
        queue.resize(1)
    assert queue._free == [0]


@pytest.mark.parametrize("visitors", [13, 30, 100])
def test_a_crowds_frames_take_a_bounded_share_and_one_visitor_never_rests(visitors):
    assert rest_after(0.003, 1) == 0 and visitors * 0.003 / rest_after(0.003, visitors) < 0.1


def test_a_slow_page_holds_up_the_next_only_briefly():
    def draw():
        with page_in_turn():
            pass

    with page_in_turn():
        (second := threading.Thread(target=draw, daemon=True)).start()
        second.join(30)
        assert not second.is_alive()
