"""Live values for a board, which the browser polls without rerunning the page.

A feed is reached only through an unguessable token, and only while its visitor's session holds it.
"""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Callable
from compression import zstd
from concurrent.futures import Future
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from gnnviz.errors import InputError
from gnnviz.training.pacing import rest_after
from gnnviz.training.slices import OutOfMemory
from gnnviz.training.turns import visitor
from gnnviz.ui.crowd import note_watching, place_in_queue, watchers
from gnnviz.ui.wire import to_json

Props = dict[str, Any]
LONGEST_WAIT, CHECK_EVERY = 2.0, 0.01
# Seconds of the server's time for a request and for a look at the source, apart from what is measured.
REPLY_COST, CHECK_COST = 0.002, 0.0005
# The first replies after a click bring its result, so they are not held back.
PROMPT_REPLIES = 3
GIVING_WAY = 0.4  # seconds
MOST_INPUT_BYTES = 2_000_000
_UNCACHED = {"Cache-Control": "no-store"}


class Part(NamedTuple):
    """`build` gives new props by panel. It is called only for a browser that has not seen this version."""

    version: object
    build: Callable[[], dict[str, Props]]


class Update(NamedTuple):
    """`done` ends the polling. A change of `signal` reruns the page, so that its widgets catch up."""

    parts: dict[str, Part]
    done: bool
    signal: str = ""


Source = Callable[[int], Update]
_feeds: WeakValueDictionary[str, Feed] = WeakValueDictionary()


class Feed:
    """`source` takes the frame that the board's timeline is on. It must be quick: it runs up to 100 times a second.

    `receive` first gets, unchecked, the inputs that the browser has changed, and says whether any is news.
    `frame` is where the browser is expected to be on the `timeline`, and later where it last was.
    """

    # The server's. All sources run on it, so they need no locks against each other.
    loop: asyncio.AbstractEventLoop | None = None

    def __init__(
        self, source: Source, receive: Callable[[Props], bool] | None = None, timeline: object = None, frame: int = 0
    ) -> None:
        self.source, self.receive, self.token = source, receive, secrets.token_urlsafe(16)
        self.timeline, self.frame, self.is_new = timeline, frame, True
        self.visitor, self.prompt_replies, self.due, self.quiet_until = visitor.get(), 0, 0.0, 0.0
        self.prepared: Future[Response] | None = None
        _feeds[self.token] = self

    def prepare(self) -> None:
        """Start on the first reply now, while the browser is still laying out the page."""
        if self.loop and self.is_new:
            self.prepared = asyncio.run_coroutine_threadsafe(_next_reply(self, self.frame, {}, waits=False), self.loop)

    def give_way(self) -> None:
        """Its page is being drawn again, and frames of the old one would only hold that up."""
        self.quiet_until, self.is_new, self.prepared = time.monotonic() + GIVING_WAY, False, None


async def answer(request: Request) -> Response:
    feed = _feeds.get(request.path_params["token"])
    if feed is None:
        return _reply({"problem": "This view has expired. Reload the page."}, 404)
    try:
        frame, seen = (max(0, int(request.query_params["frame"])), dict(json.loads(request.query_params["seen"])))
        is_steered = feed.receive and request.method == "POST" and feed.receive(await _inputs_of(request))
    except KeyError, TypeError, ValueError, RecursionError, ClientDisconnect:
        return _reply({"problem": "The request is malformed."}, 400)
    prepared = None if seen or is_steered or frame != feed.frame else feed.prepared
    feed.frame, feed.is_new, feed.prepared = frame, False, None
    if prepared:
        return _packed(await asyncio.wrap_future(prepared), request)
    return _packed(await _next_reply(feed, frame, seen, waits=request.query_params.get("wait") == "1"), request)


def _packed(reply: Response, request: Request) -> Response:
    """Otherwise Streamlit gzips it, which can take longer than making it did."""
    if "zstd" not in request.headers.get("accept-encoding", ""):
        return reply
    headers = {**_UNCACHED, "Content-Encoding": "zstd"}
    return Response(zstd.compress(reply.body, 1), reply.status_code, headers, reply.media_type)


async def _next_reply(feed: Feed, frame: int, seen: dict[str, str], *, waits: bool) -> Response:
    """As soon as there is something new, or in a crowd once this visitor's next frame is due."""
    visitor.set(feed.visitor)
    feed.prompt_replies = feed.prompt_replies - 1 if waits else PROMPT_REPLIES
    note_watching()
    if feed.prompt_replies <= 0:
        await asyncio.sleep(feed.due - time.monotonic())
    deadline = time.monotonic() + LONGEST_WAIT * waits
    pause = rest_after(CHECK_COST, watchers()) / (2 if feed.prompt_replies > 0 else 1)
    try:
        while True:
            await asyncio.sleep((feed.quiet_until - time.monotonic()) * waits)
            update = feed.source(frame)
            fresh = [part for name, part in update.parts.items() if seen.get(name) != str(part.version)]
            if fresh or update.done or time.monotonic() >= deadline:
                return await run_in_threadpool(_describe, feed, update, fresh)
            await asyncio.sleep(max(CHECK_EVERY, pause))
    except InputError as error:
        return _reply({"problem": str(error)})
    except OutOfMemory, MemoryError:
        return _reply({"problem": "There is not enough memory for this view. Use fewer layers or features."})
    except Exception as error:
        logging.getLogger(__name__).exception("A feed failed")
        return _reply({"problem": f"This view failed with {type(error).__name__}. The server's log has details."})


async def _inputs_of(request: Request) -> Props:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_INPUT_BYTES:
            raise ValueError
    return dict(json.loads(body))


def _describe(feed: Feed, update: Update, fresh: list[Part]) -> Response:
    began = time.thread_time()
    panels: dict[str, Props] = {}
    for part in fresh:
        for panel, props in part.build().items():
            panels.setdefault(panel, {}).update(props)
    seen = {name: str(part.version) for name, part in update.parts.items()}
    queue = "" if update.done else place_in_queue()
    reply = _reply({"panels": panels, "seen": seen, "done": update.done, "signal": update.signal, "queue": queue})
    feed.due = time.monotonic() + rest_after(REPLY_COST + time.thread_time() - began, watchers())
    return reply


def _reply(content: Props, status: int = 200) -> Response:
    return Response(to_json(content), status, _UNCACHED, "application/json")
