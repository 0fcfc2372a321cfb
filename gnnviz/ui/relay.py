"""Between Streamlit and a tab: requests for a rerun take turns, and a quick answer goes out whole, as a patch."""

import asyncio
from contextlib import suppress

from google.protobuf.message import DecodeError
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gnnviz.ui.downloads import Downloads
from gnnviz.ui.patches import Screen

# Seconds. An answer that takes longer is passed on as it comes, and Streamlit shows that it is working.
HOLDING = 0.4
# How long a run is safe from the next request: long enough for its callbacks, or for most pages.
FROM_A_PAGE, FROM_A_FRAGMENT = 0.15, 3.0


def with_relay(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            relay = Relay(receive, send)
            receive, send = relay.receive, relay.send
        await app(scope, receive, send)

    return serve


class Relay:
    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send, self._loop = receive, send, asyncio.get_running_loop()
        self._screen, self._downloads, self._sending = Screen(), Downloads(), asyncio.Lock()
        self._answer: list[ForwardMsg] = []
        self._holding: asyncio.Task[None] | None = None
        self._answered, self._asked_at = asyncio.Event(), 0.0
        self._answered.set()

    async def receive(self) -> Message:
        """A page's rerun would stop the one before, even halfway through a callback, which is not called again.

        A fragment's would follow so closely that Streamlit drops that fragment from the page still being sent.
        """
        event = await self._receive()
        request = BackMsg()
        with suppress(DecodeError):  # Streamlit refuses it
            request.ParseFromString(event.get("bytes") or b"")
        if request.HasField("rerun_script"):
            await self._wait_for_answer(FROM_A_PAGE)
            if request.rerun_script.fragment_id and self._answer:
                await self._wait_for_answer(FROM_A_FRAGMENT)
            if self._answered.is_set() or not self._answer:
                self._asked_at = self._loop.time()
            self._answered.clear()
            self._screen.hear(request.rerun_script)
        elif (download := request.backend_operation_request.deferred_file).file_id:
            await self._wait_for_answer(FROM_A_FRAGMENT)
            download.file_id = self._downloads.latest(download.file_id)
            return {**event, "bytes": request.SerializeToString()}
        return event

    async def _wait_for_answer(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._asked_at + seconds):
                await self._answered.wait()

    async def send(self, event: Message) -> None:
        async with self._sending:
            message = ForwardMsg.FromString(event.get("bytes") or b"")
            self._downloads.note(message)
            is_start = message.HasField("new_session")
            if not (self._answer or is_start) or not event.get("bytes"):
                return await self._send(event)
            if not (self._answer or self._screen.is_blank):
                self._holding = asyncio.create_task(self._let_go_later())
            self._answer.append(message)
            if not self._holding:
                await self._send(event)
            if _is_complete(self._answer):
                await self._finish()

    async def _finish(self) -> None:
        answer, self._answer = self._answer, []
        if self._stop_holding():
            await self._send_all(self._screen.shorten(answer))
        else:
            self._screen.note(answer)
        self._answered.set()

    async def _let_go_later(self) -> None:
        await asyncio.sleep(HOLDING)
        with suppress(OSError, RuntimeError):  # the tab has closed
            async with self._sending:
                await self._let_go()

    async def _let_go(self) -> None:
        if self._stop_holding():
            await self._send_all(self._answer)

    def _stop_holding(self) -> bool:
        timer, self._holding = self._holding, None
        if timer and timer is not asyncio.current_task():
            timer.cancel()
        return bool(timer)

    async def _send_all(self, messages: list[ForwardMsg]) -> None:
        for message in messages:
            await self._send({"type": "websocket.send", "bytes": message.SerializeToString()})


def _is_complete(answer: list[ForwardMsg]) -> bool:
    """A run's end is followed by one more message, which says that nothing is running."""
    end = answer[-2:][0]
    has_ended = end.HasField("script_finished") and end.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
    return has_ended and answer[-1].HasField("session_status_changed")
