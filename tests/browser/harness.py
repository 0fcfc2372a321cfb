"""A real server and a real Chromium, for the browser tests and the live benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import expect, sync_playwright

from gnnviz.ui.navigation import GROUPS

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 45_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=PATIENCE_MS)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, process, port, log):
        self.process, self.port, self._log = psutil.Process(process.pid), port, log
        self.url = f"http://127.0.0.1:{port}"

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def workers(self):
        return [child for child in self.process.children(recursive=True) if "popen_loky" in " ".join(child.cmdline())]

    def wait_for_workers(self, warm=True):
        deadline = time.monotonic() + 90
        while not (workers := self.workers()) or (
            warm and max(process.cpu_percent(0.3) for process in (self.process, *workers)) > 10
        ):
            assert time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return workers


@contextmanager
def serve(command=None, cwd=ROOT, port=None, **environment):
    """`command` may hold {port}. Downloads go to a closed loopback port, so the server is always offline."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port={port}"]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        offline = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), f"http://127.0.0.1:{free_port()}")
        offline |= {"no_proxy": "", "NO_PROXY": "", "XDG_CACHE_HOME": folder, "STREAMLIT_SERVER_HEADLESS": "true"}
        offline["GNNVIZ_HOME"] = folder
        arguments = [str(part).replace("{port}", str(port)) for part in command]
        process = subprocess.Popen(arguments, cwd=cwd, env=os.environ | offline | environment, stdout=log, stderr=log)
        server = Server(process, port, Path(log.name))
        try:
            deadline = time.monotonic() + 90
            while not _answers(port):
                assert process.poll() is None and time.monotonic() < deadline, server.log
                time.sleep(0.05)
            yield server
        finally:
            family = [server.process, *server.process.children(recursive=True)] if server.process.is_running() else []
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def _answers(port):
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome", "chrome"]
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise RuntimeError(
                "The browser tests need Chromium. Install it (apt install chromium, or python -m playwright "
                "install chromium), or set CHROMIUM to its path."
            )
        # Without a graphics card, emulating one is slower than drawing directly.
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


class Visitor:
    """One browser tab. It notes every script error, and every request to another host."""

    def __init__(self, browser, server, **options):
        self.server, self.faults = server, []
        self.page = page = browser.new_page(viewport={"width": 1366, "height": 768}, **options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(f"{error.message} {error.stack}"))
        own = (server.url, f"blob:{server.url}", "data:")
        page.on("request", lambda request: request.url.startswith(own) or self.faults.append(request.url))

    def open(self, path="graph", **query):
        self.page.goto(f"{self.server.url}/{path}?{urlencode(query)}")

    def link(self, title):
        """The menu's link to a page, unfolded."""
        group = next(group for group, pages in GROUPS.items() if title in dict(pages.values()))
        bar = self.page.locator(".st-key-bar")
        if group:
            bar.get_by_role("button", name=group).click()
        return bar.get_by_role("link", name=title, exact=True)

    def go(self, title):
        """The old page stays until the new one is ready, and nothing must be read from it."""
        link, boards = self.link(title), self.page.query_selector_all(".board")
        is_turning = not link.get_attribute("aria-current")
        link.click()
        if is_turning:
            self.page.wait_for_function("boards => boards.every((board) => !board.isConnected)", arg=boards)

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def download(self, name, within=None):
        with self.page.expect_download() as download:
            (within or self.page).get_by_role("button", name=name).first.click()
        return download.value.path()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        if is_streamlits := box.evaluate("box => box.tagName") == "INPUT":  # which lists only the first options
            box.fill(option)
        (self.page if is_streamlits else box).get_by_role("option", name=option, exact=True).click()

    def panel(self, name):
        return self.page.locator(f"[data-panel={name}]")

    def painted(self, name, stamp=None):
        """Wait until the panel has been drawn, with this stamp if one is given."""
        attribute = "data-painted" if stamp is None else f"data-painted='{stamp}'"
        self.page.wait_for_selector(f"[data-panel={name}][{attribute}]")

    def read(self, name, expression):
        """Evaluate JavaScript in which `panel` is the named panel."""
        return self.panel(name).evaluate(f"({{ panel }}) => {expression}")

    def until(self, name, expression):
        found = f"document.querySelector('[data-panel={name}]')?.panel"
        self.page.wait_for_function(f"() => {{ const panel = {found}; return panel && ({expression}); }}")

    def pixels(self, name):
        return self.read(name, "panel.layers[1].toDataURL()")

    def tile(self, label):
        return self.page.locator(f"dt:text-is('{label}') + dd")
