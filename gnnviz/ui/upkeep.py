"""What keeps a server fit for days: it reclaims abandoned work, memory and disk."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable
from itertools import count

import psutil
import streamlit as st
from streamlit.runtime import Runtime

from gnnviz.training.allowances import MB, allowance
from gnnviz.training.caches import trim_caches
from gnnviz.ui.desk import desks_in_use
from gnnviz.workspace.store import forget_absent_visitors

ROUND_SECONDS = 2.0


async def keep_up() -> None:
    """On the event loop, which alone may close a session."""
    chores: dict[Callable[[], object], float] = {_bound_caches: 10, gc.collect: 30, forget_absent_visitors: 3600}
    for done in count(1):
        await asyncio.sleep(ROUND_SECONDS)
        try:
            has_closed = _reclaim(Runtime.instance())
            for chore, seconds in chores.items():
                if done % (seconds // ROUND_SECONDS) == 0 or (has_closed and chore is gc.collect):
                    await asyncio.to_thread(chore)
        except Exception:
            logging.getLogger(__name__).exception("The server's upkeep failed")


def _reclaim(runtime: Runtime) -> bool:
    """Streamlit would forget a closed tab only when the next one closes, and then leave its uploads in memory."""
    now, patience = time.monotonic(), st.get_option("server.disconnectedSessionTTL") - 2 * ROUND_SECONDS
    has_closed = False
    for desk in desks_in_use():
        for tab, last_seen in list(desk.tabs.items()):
            if runtime.is_active_session(tab):
                desk.tabs[tab] = now
            elif now > last_seen + patience:
                del desk.tabs[tab]
                runtime.close_session(tab)
                has_closed = True
                if not desk.tabs:
                    desk.runs.halt()
    return has_closed


def _bound_caches() -> None:
    if psutil.Process().memory_info().rss > (most := allowance("GNNVIZ_CACHE_MB") * MB):  # weighing takes time
        trim_caches(most)
