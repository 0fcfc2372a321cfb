"""The server around the pages: its extra routes, and what it warms up."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from gnnviz.errors import InputError
from gnnviz.training.allowances import require_allowances
from gnnviz.ui import feeds, opening
from gnnviz.ui.board import STATIC
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.desk import desks_in_use, with_cookie
from gnnviz.ui.relay import with_relay
from gnnviz.ui.text import notice
from gnnviz.ui.upkeep import keep_up
from gnnviz.ui.warming import warm_up
from gnnviz.workspace.store import forget_absent_visitors

MIDDLEWARE = [Middleware(with_cookie), Middleware(with_relay)]


def routes() -> list[BaseRoute]:
    def plotly_script(request: Request) -> FileResponse:
        script = resources.files("plotly") / "package_data" / "plotly.min.js"
        return FileResponse(str(script), headers={"Cache-Control": "max-age=86400"})

    base = "/" + "/".join(filter(None, [st.get_option("server.baseUrlPath").strip("/"), "gnnviz"]))
    return [
        Route(f"{base}/feed/{{token}}", feeds.answer, methods=["GET", "POST"]),
        Route(f"{base}/plotly.min.js", plotly_script),
        Mount(f"{base}/static", StaticFiles(directory=STATIC)),
    ]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    try:
        require_allowances()
        pool = await asyncio.to_thread(shared_pool)
    except InputError as problem:
        print(f"gnnviz: {problem}", file=sys.stderr, flush=True)
        os._exit(2)  # an exception here would bury the sentence under a traceback
    forget_absent_visitors()
    threading.Thread(target=warm_up, args=(pool,), name="gnnviz-warm-up", daemon=True).start()
    if opening.graph:
        gc.collect()  # what reading its file left behind
    # What is loaded by now stays for good, and collections are far quicker without it.
    gc.freeze()
    # A reply changes threads many times, and at each would wait this long for a page that is being drawn.
    sys.setswitchinterval(0.001)
    feeds.Feed.loop = asyncio.get_running_loop()
    upkeep = asyncio.create_task(keep_up())
    # Half the cores are left to the workers and the browser.
    with threadpool_limits(max(1, (os.cpu_count() or 1) // 2)):
        yield
    upkeep.cancel()
    for wait in (0.0, 0.05):
        for desk in desks_in_use():
            desk.runs.halt(wait)
    pool.close()


def on_script_error(error: Exception) -> bool:
    notice(f"This page failed with {type(error).__name__}. Your graph and runs are safe; the server's log has details.")
    return True
