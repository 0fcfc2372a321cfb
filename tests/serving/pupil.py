"""A visitor without a browser. It speaks Streamlit's websocket protocol and follows the feed as board.js does."""

import asyncio
import base64
import json
import sys
from contextlib import asynccontextmanager, suppress

import aiohttp
import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gnnviz.ui.navigation import TITLES
from gnnviz.ui.picker import DRAWING, SOURCE
from gnnviz.workspace.link import Shared, pack
from tests.serving.tree import Tree
from tests.ui.screen import data_of, nodes_in, report_of

CLASSROOM = [sys.executable, "-c", "from gnnviz.launcher import main; main()", "--port={port}"]
CLASSROOM += ["--classroom", "--address=127.0.0.1"]
PATIENCE = 90
DISPLAY_FRAME = 1 / 60


def drawing_of(number, size=34):
    """Two groups, whose names and edges are this pupil's alone."""
    rng = np.random.default_rng(number)
    places = rng.integers(-200, 200, (size, 2)).tolist()
    nodes = [
        {"id": node, "x": x, "y": y, "name": f"p{number}n{node}", "label": "AB"[node % 2]}
        for node, (x, y) in enumerate(places)
    ]
    edges = [[a, b] for a in range(size) for b in range(a) if rng.random() < (0.04 if (a + b) % 2 else 0.25)]
    return {"classes": ["A", "B"], "nodes": nodes, "edges": edges}


def link_of(number):
    return pack(Shared({SOURCE: DRAWING}, drawing_of(number)))


@asynccontextmanager
async def arrive(server, page="train", query="", cookies=None):
    async with aiohttp.ClientSession(server.url, cookies=cookies, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        async with http.get(f"/{page}") as response:
            response.raise_for_status()
        async with http.ws_connect("/_stcore/stream", protocols=["streamlit"], max_msg_size=0) as socket:
            pupil = Pupil(http, socket, page, query)
            try:
                await pupil.act()
                yield pupil
            finally:
                pupil.leave()


class Pupil:
    """`panels` is what the board shows, `text` the page's words, and `faults` all that went wrong."""

    def __init__(self, http, socket, page, query):
        self._http, self._socket, self.page, self.query = http, socket, page, query
        self.widgets, self.panels, self.text, self.faults, self.queue = {}, {}, "", [], set()
        self.heard, self.frames, self.feed = None, 0, None
        self._reports, self._region_of, self._tree, self._page_hash = {}, {}, Tree(), ""
        self._runs_begun = self._runs_ended = self._board_of_run = 0
        self._changed, self._following = asyncio.Event(), None
        self._listening = asyncio.create_task(self._listen())

    @property
    def cookies(self):
        return {cookie.key: cookie.value for cookie in self._http.cookie_jar}

    @property
    def status(self):
        return self.panels.get("status", {}).get("stamp")

    def tile(self, label):
        return dict(self.panels.get("status", {}).get("tiles", ())).get(label)

    @property
    def epoch(self):
        """Of the predictions on the graph."""
        return self.panels.get("graph", {}).get("stamp")

    def curve(self, name):
        """The heights of a chart's first line, from left to right."""
        line = self.panels[name]["figure"]["data"][0]
        x, y = (np.frombuffer(base64.b64decode(line[axis]["bdata"]), line[axis]["dtype"]) for axis in "xy")
        return y[x.argsort()]

    def enter(self, label, value=True):
        """It is sent with the next action. In a list, `value` is a title."""
        (region, data), node = self._region_of[label], self.widgets[label]
        reports = self._reports.setdefault(region, [])
        reports.append([data["listener"], len(reports) + 1, node["key"], report_of(node, value)])

    async def press(self, label):
        await self.set(label, True)

    async def set(self, label, value):
        self.enter(label, value)
        await self.act()

    async def go(self, page):
        await self.press(TITLES[page])

    async def act(self):
        """Returns once the page has been drawn again, and its board has had its first live values."""
        before = self._runs_begun
        await self._rerun()
        await self.until(lambda: self._runs_ended > before and self._board_of_run > before)

    async def until(self, holds):
        async with asyncio.timeout(PATIENCE):
            while not holds():
                assert not self.faults, self.faults
                self._changed.clear()
                await self._changed.wait()

    def leave(self):
        for task in filter(None, (self._listening, self._following)):
            task.cancel()

    async def _rerun(self):
        states = [{"id": name, "json_value": json.dumps({"reports": made})} for name, made in self._reports.items()]
        rerun = {"page_name": self.page, "page_script_hash": self._page_hash, "query_string": self.query}
        rerun["widget_states"] = {"widgets": states}
        await self._socket.send_bytes(BackMsg(rerun_script=rerun).SerializeToString())

    async def _listen(self):
        is_cut_short = False
        async for received in self._socket:
            message = ForwardMsg.FromString(received.data)
            kind = message.WhichOneof("type")
            self._tree.hear(message)
            if message.session_status_changed.script_is_running:
                self._runs_begun += 1
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "navigation":
                self._page_hash = message.navigation.page_script_hash
            elif kind == "script_finished":
                is_cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            elif kind == "session_status_changed" and not is_cut_short:
                self._read_page()
                self._runs_ended = self._runs_begun
                self._changed.set()
        self.faults.append("The server closed the connection.")
        self._changed.set()

    def _read_page(self):
        self.widgets, said = {}, []
        for delta in self._tree.shown().values():
            name, component = delta.new_element.WhichOneof("type"), delta.new_element.bidi_component
            if component.component_name == "gnnviz_board":
                if self._following:
                    self._following.cancel()
                self._following = asyncio.create_task(self._follow(data_of(component), self._runs_begun))
            elif component.component_name == "gnnviz_controls":
                for node in nodes_in(data := data_of(component)):
                    said += [node[part] for part in ("label", "text") if part in node]
                    if "key" in node:
                        self.widgets[node["label"]], self._region_of[node["label"]] = node, (component.id, data)
            elif name == "html":
                said.append(delta.new_element.html.body)
            elif name == "exception":
                self.faults.append(delta.new_element.exception.message)
        self.text = "\n".join(said)
        self.faults += [words for words in said if "failed with" in words]

    async def _follow(self, spec, run):
        panels, seen, waits, self.feed = spec["panels"], {}, 0, spec.get("feed")
        with suppress(aiohttp.ClientError):
            while True:
                update = {"panels": {}, "done": True, "seen": {}, "signal": spec["signal"]}
                if "feed" in spec:
                    query = {"frame": spec["frame"], "seen": json.dumps(seen), "wait": waits}
                    async with self._http.get(f"/{spec['feed']}", params=query) as response:
                        update = await response.json()
                self._changed.set()
                if "problem" in update:
                    return self.faults.append(update["problem"])
                for name, props in update["panels"].items():
                    panels[name] |= props
                self.panels, self._board_of_run, seen, waits = panels, run, update["seen"], 1
                self.frames += "graph" in update["panels"]
                self.queue |= {update.get("queue")} - {"", None}
                if self.heard:
                    self.heard(self)
                if update["signal"] != spec["signal"]:
                    spec["signal"] = update["signal"]
                    await self._rerun()
                if update["done"]:
                    return
                await asyncio.sleep(DISPLAY_FRAME)
        self.faults.append("The feed broke off.")
        self._changed.set()
