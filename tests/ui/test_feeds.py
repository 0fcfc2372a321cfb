import asyncio
import json
import time
from compression import zstd
from urllib.parse import urlencode

import pytest
from starlette.requests import Request

from gnnviz.ui import feeds
from gnnviz.ui.feeds import Feed, Part, Update


async def ask(feed, frame, steered=None, wait=0):
    async def body():
        return {"type": "http.request", "body": json.dumps(steered).encode()}

    scope = {
        "type": "http",
        "headers": [],
        "method": "POST" if steered else "GET",
        "path_params": {"token": feed.token},
    }
    scope["query_string"] = urlencode({"frame": frame, "seen": "{}", "wait": wait}).encode()
    return json.loads((await feeds.answer(Request(scope, body))).body)["panels"]["one"]


@pytest.mark.parametrize(
    ("frame", "steered", "builds"), [(3, None, 1), (3, {"size": 1}, 1), (4, None, 2), (3, {"size": 2}, 2)]
)
def test_a_prepared_reply_is_used_only_if_it_is_what_was_asked_for(frame, steered, builds, monkeypatch):
    inputs, built = {"size": 1}, []

    def receive(reported):
        is_news = reported != inputs
        inputs.update(reported)
        return is_news

    def source(frame):
        props = {"frame": frame, **inputs}
        return Update({"all": Part(str(props), lambda: built.append(props) or {"one": props})}, True)

    async def visit():
        monkeypatch.setattr(Feed, "loop", asyncio.get_running_loop())
        (feed := Feed(source, receive, frame=3)).prepare()
        await asyncio.wrap_future(feed.prepared)
        reply = await ask(feed, frame, steered)
        feed.prepare()  # too late, as when the browser is quicker than the end of the page
        assert feed.prepared is None
        return reply

    assert asyncio.run(visit()) == {"frame": frame, "size": 1} | (steered or {})
    assert len(built) == builds


def test_a_feed_whose_page_is_being_redrawn_falls_quiet_and_then_goes_on():
    looks = []
    feed = Feed(lambda frame: looks.append(time.monotonic()) or Update({"all": Part(0, lambda: {"one": {}})}, True))
    feed.give_way()
    assert asyncio.run(ask(feed, 0, wait=1)) == {}
    assert looks[0] >= feed.quiet_until - 0.01


@pytest.mark.parametrize(("accepted", "encoding"), [(b"gzip, br, zstd", "zstd"), (b"gzip, deflate", None)])
def test_a_reply_is_packed_only_for_a_browser_that_can_unpack_it(accepted, encoding):
    feed = Feed(lambda frame: Update({"all": Part(1, lambda: {"one": {"size": 3}})}, True))
    scope = {"type": "http", "method": "GET", "path_params": {"token": feed.token}}
    scope |= {"query_string": b"frame=0&seen={}", "headers": [(b"accept-encoding", accepted)]}
    reply = asyncio.run(feeds.answer(Request(scope)))
    assert reply.headers.get("content-encoding") == encoding and reply.headers["cache-control"] == "no-store"
    assert json.loads(zstd.decompress(reply.body) if encoding else reply.body)["panels"] == {"one": {"size": 3}}
