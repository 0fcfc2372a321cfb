"""The ways in which the app is started."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.harness import ROOT, Visitor, serve

PAGES = {
    "graph": ("Graph", "degrees"),
    "matrices": ("Matrices", "matrix"),
    "spectrum": ("Spectrum", "values"),
    "smoothing": ("Over-smoothing", "energy"),
    "train": ("Train GCN", "embedding"),
    "attention": ("Attention", "heads"),
}


@pytest.mark.parametrize("path", PAGES)
def test_a_page_opens_by_its_url_on_a_fresh_server(browser, path):
    title, panel = PAGES[path]
    with serve() as server:
        visitor = Visitor(browser, server)
        visitor.open(path, graph="Block model")
        expect(visitor.page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        expect(visitor.page.get_by_role("link", name="Home")).to_be_visible()
        visitor.until("graph", "panel.at?.length === 2 * 300")
        visitor.until(panel, "panel.frame || panel.plot?.data || panel.props.xy")
        visitor.page.close()
        assert not visitor.faults and "Traceback" not in server.log


def listens_on(server):
    return {link.laddr.ip for link in server.process.net_connections() if link.status == psutil.CONN_LISTEN}


def test_the_server_listens_on_loopback_and_takes_its_workers_with_it():
    with serve() as server:
        assert listens_on(server) == {"127.0.0.1"}
        workers = server.wait_for_workers(warm=False)
        server.process.kill()
        server.process.wait()
        _, left = psutil.wait_procs(workers, timeout=15)
        assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="this system shares no time by session")
def test_a_worker_yields_to_other_sessions_and_leaves_the_servers_priority_alone():
    def group(process):
        """Such as "/autogroup-7 nice 10". It is empty in init's session, where a service or a CI job may run."""
        return Path(f"/proc/{process.pid}/autogroup").read_text().strip()

    before = group(psutil.Process())
    with serve() as server:
        workers = server.wait_for_workers()
        assert workers and group(server.process) == before
        for worker in workers:
            assert worker.nice() >= 10 and group(worker).endswith(f" nice {worker.nice()}")


def test_the_wheel_trains_outside_the_checkout(browser, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    assert "gnnviz = gnnviz.launcher:main" in next(installed.glob("*.dist-info/entry_points.txt")).read_text()
    (tmp_path / "ring.csv").write_text("\n".join(f"{node},{(node + 1) % 25}" for node in range(25)))
    script = f"import gnnviz.launcher as l; assert {json.dumps(str(installed))} in str(l.APP); l.main()"
    command = [sys.executable, "-c", script, "ring.csv", "--port", "{port}"]
    with serve(command, cwd=tmp_path, PYTHONPATH=str(installed)) as server:
        visitor = Visitor(browser, server)
        visitor.open("train")
        visitor.until("graph", "panel.at?.length === 2 * 25")
        visitor.press("Step")
        visitor.painted("graph", 1)
        assert listens_on(server) == {"127.0.0.1"} and visitor.read("graph", "panel.board.theme.accent") == "#5558d9"
        visitor.page.close()
        assert not visitor.faults


def test_show_opens_the_app_on_a_run(browser):
    script = "import gnnviz; gnnviz.show(gnnviz.train(gnnviz.load('block-model'), 'gat', epochs=12), port={port})"
    with serve([sys.executable, "-c", script]) as server:
        visitor = Visitor(browser, server)
        visitor.open("")
        expect(visitor.page.get_by_role("heading", name="Train GAT")).to_be_visible()
        expect(visitor.tile("Epoch")).to_have_text("12 / 12")
        visitor.page.close()
