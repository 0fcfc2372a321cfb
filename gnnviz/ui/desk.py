"""What all tabs of one browser share, and what is kept of it on disk. A cookie says whose it is."""

import re
import secrets
import threading
import time
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gnnviz.ui.runs import Runs
from gnnviz.workspace.store import KEPT_DAYS, Store

# Not in the URL, which people copy and send.
COOKIE = "gnnviz_visitor"
ITEMS = ("drawing", "upload", "workspace", "settings", "lessons")
_TOKEN = re.compile(r"[0-9a-f]{64}")


def with_cookie(app: ASGIApp) -> ASGIApp:
    """Every page load names the browser, or renews its name."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers, token = MutableHeaders(scope=message), HTTPConnection(scope).cookies.get(COOKIE, "")
                if headers.get("content-type", "").startswith("text/html") or message["status"] == 304:
                    token = token if _TOKEN.fullmatch(token) else secrets.token_hex(32)
                    lasting = f"Max-Age={KEPT_DAYS * 86400}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append(
                        "set-cookie", f"{COOKIE}={token}; {lasting}" + "; Secure" * (scope["scheme"] == "https")
                    )
            await send(message)

        await app(scope, receive, send_with_cookie if scope["type"] == "http" else send)

    return serve


class Desk:
    """Without a store, work lasts as long as the tab."""

    def __init__(self, store: Store | None = None) -> None:
        self.store, self.runs = store, Runs(store)
        self.has_opened = False  # on what the launcher gave
        self.tabs: dict[str, float] = {}  # by session, when it was last connected
        self.items: dict[str, Any] = {name: store and store.get(name) for name in ITEMS}

    def keep(self, name: str, item: Any) -> None:
        self.items[name] = item
        if self.store:
            self.store.put(name, item)


_desks: WeakValueDictionary[str, Desk] = WeakValueDictionary()
_in_use: WeakSet[Desk] = WeakSet()
# One lock for all would make a class wait while one visitor's runs are read back.
_opening: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_listing = threading.Lock()


def browsers_desk() -> Desk:
    """For a new tab. A reloaded page finds the desk still in memory, with its runs going on."""
    token = st.context.cookies.get(COOKIE)
    if isinstance(token, str) and _TOKEN.fullmatch(token):
        with _listing:
            opening = _opening.setdefault(token, threading.Semaphore())
        with opening:
            desk = _desks[token] = _desks.get(token) or Desk(Store(token))
    else:
        desk = Desk()
    if context := get_script_run_ctx(suppress_warning=True):
        desk.tabs[context.session_id] = time.monotonic()
    with _listing:
        _in_use.add(desk)
    return desk


def desks_in_use() -> list[Desk]:
    with _listing:
        return list(_in_use)
