"""What a tab is sent for a rerun, and when its next request is let through."""

import asyncio
import copy
import random
import secrets

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gnnviz.ui import relay
from gnnviz.ui.relay import Relay
from tests.serving.tree import Tree

RUNNING, STOPPED = (ForwardMsg(session_status_changed={"script_is_running": state}) for state in (True, False))
FOLD, ROW, TABS = {"expandable": {}, "allow_empty": True}, {"flex_container": {}}, {"tab_container": {}}


def text(path, body, **more):
    return ForwardMsg(metadata={"delta_path": path}, delta={"new_element": {"markdown": {"body": body}, **more}})


def block(path, kind):
    return ForwardMsg(metadata={"delta_path": path}, delta={"add_block": kind})


def run(*messages, page="a", ending=ForwardMsg.FINISHED_SUCCESSFULLY):
    metadata = {"run": {"script_run_id": secrets.token_hex()}}
    start = ForwardMsg(new_session={"page_script_hash": page}, metadata=metadata)
    return [start, RUNNING, *messages, ForwardMsg(script_finished=ending, metadata=metadata), STOPPED]


class Tab:
    def __init__(self):
        self.requests, self.heard, self.tree = asyncio.Queue(), [], Tree()
        self.relay = Relay(self.requests.get, self._hear)

    async def _hear(self, event):
        self.heard.append(message := ForwardMsg.FromString(event["bytes"]))
        self.tree.hear(message)

    async def gets(self, messages):
        before = len(self.heard)
        if page := messages[0].new_session.page_script_hash:
            self.relay._screen.hear(ClientState(page_script_hash=page))
        for message in messages:
            await self.relay.send({"type": "websocket.send", "bytes": message.SerializeToString()})
        return self.heard[before:]

    async def asks(self, **request):
        """A task that ends when Streamlit has the request."""
        self.requests.put_nowait({"type": "websocket.receive", "bytes": BackMsg(**request).SerializeToString()})
        task = asyncio.create_task(self.relay.receive())
        await asyncio.wait([task], timeout=0.05)
        return task


def last_sent(*answers):
    async def listen():
        tab = Tab()
        return [await tab.gets(answer) for answer in answers][-1]

    return asyncio.run(listen())


def deltas(messages):
    return [message for message in messages if message.HasField("delta")]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    for wait in ("HOLDING", "FROM_A_PAGE", "FROM_A_FRAGMENT"):
        monkeypatch.setattr(relay, wait, 60)


def random_children(rng, depth=3):
    kinds = ["a", "b", "c", *[FOLD, ROW, TABS] * bool(depth)]
    chosen = rng.choices(kinds, k=rng.randrange(4))
    return [(kind, [] if isinstance(kind, str) else random_children(rng, depth - 1)) for kind in chosen]


def edit(rng, children):
    if children and rng.random() < 0.6 and not isinstance((child := rng.choice(children))[0], str):
        return edit(rng, child[1])
    start = rng.randint(0, len(children))
    children[start : start + rng.randrange(3)] = random_children(rng, 1)[:2]


def drawn(path, children):
    for place, (kind, below) in enumerate(children):
        yield (text if isinstance(kind, str) else block)([*path, place], kind)
        yield from drawn([*path, place], below)


@pytest.mark.parametrize("seed", range(5))
def test_patches_leave_the_page_that_whole_runs_would(seed):
    async def browse():
        rng, tab, stock, whole = random.Random(seed), Tab(), Tree(), 0
        main, side = random_children(rng), random_children(rng)
        for _ in range(200):
            edit(rng, rng.choice([main, side]))
            answer = run(*drawn([0], main), *drawn([1], side), page="a" if rng.random() < 0.95 else "b")
            if rng.random() < 0.1:
                answer = run(*drawn([0], random_children(rng)), ending=ForwardMsg.FINISHED_EARLY_FOR_RERUN) + answer
            for message in copy.deepcopy(answer):
                stock.hear(message)
            whole += len(deltas(answer))
            await tab.gets(answer)
            assert tab.tree.shown() == stock.shown()
        assert len(deltas(tab.heard)) < whole / 2

    asyncio.run(browse())


def test_only_what_changed_is_sent_but_a_control_that_is_set_always_is():
    title, setting = ForwardMsg(page_config_changed={"title": "t"}), text([0, 2], "c", has_one_shot_effect=True)
    address = ForwardMsg(page_info_changed={"query_string": "a=1"})
    first, second = (run(title, address, text([0, 0], "a"), text([0, 1], body), setting) for body in "bB")
    assert last_sent(first, second) == [address, text([0, 1], "B"), setting, RUNNING, STOPPED]


def test_the_browser_is_told_to_forget_a_control_that_has_gone():
    button = ForwardMsg(metadata={"delta_path": [0, 0]}, delta={"new_element": {"button": {"id": "a"}}})
    change, finish, *_ = last_sent(first := run(button), run(text([0, 0], "a")))
    assert change == text([0, 0], "a") and finish == first[-2]


def test_a_page_that_the_script_turns_to_is_a_patch():
    turn = ForwardMsg(navigation={"page_script_hash": "b"})
    assert last_sent(run(text([0, 0], "a")), run(turn, text([0, 0], "a"))) == [turn, RUNNING, STOPPED]


def test_a_control_set_by_a_run_that_was_cut_short_is_not_lost():
    cut = run(text([0, 0], "a", has_one_shot_effect=True), ending=ForwardMsg.FINISHED_EARLY_FOR_RERUN)
    assert last_sent(run(text([0, 0], "a")), answer := cut + run(text([0, 0], "a"))) == answer


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (run(text([0, 0], "a")), run(text([0, 0], "a"), page="b")),
        (run(block([2, 0], {"dialog": {}})), run(block([2, 0], {"dialog": {}}))),
        (run(text([0, 0], "a"), ending=ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY), run(text([0, 0], "a"))),
        (run(text([0, 0], "a")), run(text([0, 0], "a"), ending=ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)),
        (
            run(block([0, 0], TABS), block([0, 0, 0], ROW), block([0, 0, 1], ROW)),
            run(block([0, 0], TABS), block([0, 0, 0], ROW)),
        ),
        (run(block([0, 0], ROW), text([0, 0, 0], "a")), run(block([0, 0], ROW))),
        (run(), run(ForwardMsg(metadata={"delta_path": [0, 0]}, delta={"new_transient": {}}))),
    ],
    ids=["page", "dialog", "after a fragment", "fragment", "tab", "last child", "spinner"],
)
def test_a_run_that_no_patch_can_express_is_sent_whole(before, after):
    assert last_sent(before, after)[-len(after) :] == after


def test_a_slow_run_is_passed_on_as_it_comes_and_the_next_is_patched_again(monkeypatch):
    async def wait():
        tab, slow = Tab(), run(text([0, 0], "a"), text([0, 1], "b"))
        await tab.gets(run(text([0, 0], "a")))
        monkeypatch.setattr(relay, "HOLDING", 0)
        await tab.gets(slow[:3])
        await asyncio.sleep(0.05)
        assert tab.heard[-3:] == slow[:3] and await tab.gets(slow[3:]) == slow[3:]
        monkeypatch.setattr(relay, "HOLDING", 60)
        assert not deltas(await tab.gets(run(*slow[2:4])))

    asyncio.run(wait())


@pytest.mark.parametrize("fragment", ["", "board"])
def test_a_request_waits_until_the_page_before_it_has_been_sent(fragment):
    async def hurry():
        tab, answer = Tab(), run(ending=ForwardMsg.FINISHED_EARLY_FOR_RERUN) + run(text([0, 0], "a"))
        assert (await tab.asks(rerun_script={"page_name": "a"})).done()
        await tab.gets(answer[:-1])
        assert (await tab.asks(app_heartbeat=True)).done()
        second = await tab.asks(rerun_script={"fragment_id": fragment})
        assert not second.done()
        await tab.gets(answer[-1:])
        await asyncio.wait_for(second, 30)

    asyncio.run(hurry())


def test_a_slow_page_can_be_left_and_an_unanswered_request_holds_up_nothing(monkeypatch):
    async def hurry():
        tab = Tab()
        for _ in range(2):  # Streamlit ignores the request of a fragment that has gone
            await asyncio.wait_for(await tab.asks(rerun_script={"fragment_id": "gone"}), 30)
        await tab.gets(run()[:2])
        await asyncio.wait_for(await tab.asks(rerun_script={"page_name": "b"}), 30)

    monkeypatch.setattr(relay, "FROM_A_PAGE", 0.01)
    asyncio.run(hurry())


def test_a_download_waits_for_the_rerun_under_way_and_asks_for_the_same_buttons_new_file():
    def offer(place, button, file):
        element = {"download_button": {"id": button, "deferred_file_id": file}}
        return ForwardMsg(metadata={"delta_path": [0, place]}, delta={"new_element": element})

    async def download():
        tab = Tab()
        await tab.gets(run(offer(0, "table", "old table"), offer(1, "work", "old work")))
        await tab.asks(rerun_script={"page_name": "a"})
        waiting = await tab.asks(backend_operation_request={"deferred_file": {"file_id": "old table"}})
        assert not waiting.done()
        await tab.gets(run(offer(0, "table", "new table"), offer(1, "work", "new work")))
        unknown = await tab.asks(backend_operation_request={"deferred_file": {"file_id": "unknown"}})
        requests = [BackMsg.FromString((await task)["bytes"]) for task in (waiting, unknown)]
        return [request.backend_operation_request.deferred_file.file_id for request in requests]

    assert asyncio.run(download()) == ["new table", "unknown"]
