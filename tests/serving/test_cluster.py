"""A real Dask cluster on loopback."""

import asyncio
import sys
import threading
import time
from types import ModuleType

import pandas as pd
import psutil
import pytest

import gnnviz
from gnnviz.diagnosis.sweep import Sweep
from gnnviz.training import cluster as cluster_module
from gnnviz.training.engine import InProcess, default_engine
from gnnviz.training.live import LiveRun
from gnnviz.training.pool import Pool
from gnnviz.training.recipes import make_spec
from tests.browser.harness import free_port, serve
from tests.serving.pupil import CLASSROOM, arrive

distributed = pytest.importorskip("distributed", reason="it needs the cluster extra")


async def train_in_the_app(server):
    async with arrive(server, query="pace=Full+speed") as pupil:
        await pupil.press("Start")
        await pupil.until(lambda: pupil.status == "finished")
        return pupil.curve("loss")


def test_a_killed_worker_changes_no_result_and_a_lost_cluster_only_pauses(karate, monkeypatch):
    def plan():
        return Sweep(karate, "gcn", "layers", [2, 3], ["none", "residual"], 2, {"epochs": 40, "device": "cpu"})

    # Dask's spawned workers would run the main module again, and tests of pages leave a page's script there.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    (alone := plan()).carry_out(InProcess())
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=None, **local) as cluster:
        monkeypatch.setenv("GNNVIZ_CLUSTER", cluster.scheduler_address)
        monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 3)
        pool, swept, killed = default_engine(), plan(), []
        pool.slice_seconds = 0.005
        assert pool.size == 2

        def kill_a_busy_worker():
            while not killed and len(swept.rows) < len(swept.cells):
                for nanny in cluster.workers.values():
                    state = cluster.scheduler.workers.get(nanny.worker_address)
                    if len(swept.rows) >= 2 and state and state.processing and not killed:
                        psutil.Process(nanny.pid).kill(), killed.append(len(swept.rows))
                time.sleep(0.002)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        swept.carry_out(pool)
        assert killed and killed[0] < len(swept.cells)
        pd.testing.assert_frame_equal(swept.table, alone.table, check_exact=True)

        with serve([*CLASSROOM, f"--cluster={cluster.scheduler_address}"], GNNVIZ_CLUSTER="") as server:
            in_the_app = asyncio.run(train_in_the_app(server))
            assert not server.workers() and "Traceback" not in server.log

        tasks = cluster.scheduler.n_tasks
        remote = gnnviz.train(karate, epochs=9, device="cpu")
        assert cluster.scheduler.n_tasks > tasks
        live = LiveRun(gnnviz.Run(karate, make_spec(karate, "gcn", device="cpu")), pool)
        live.step(), live.wait(90)
        monkeypatch.delenv("GNNVIZ_CLUSTER")
        assert remote.rows == gnnviz.train(karate, epochs=9, device="cpu").rows and live.run.rows == remote.rows[:1]
        assert list(in_the_app) == list(gnnviz.train(karate).history["train_loss"])
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    live.start(), live.wait(90)
    assert (live.run.status, live.run.epoch) == ("paused", 1) and "Dask" in live.run.message
    pool.close()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "smoke://127.0.0.1:{port}"])
def test_an_address_without_a_scheduler_is_named(monkeypatch, address):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with pytest.raises(gnnviz.InputError, match="No Dask scheduler answers at"):
        Pool(cluster=address.format(port=free_port()))


def test_without_the_extra_the_message_says_what_to_install(karate, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setenv("GNNVIZ_CLUSTER", f"tcp://127.0.0.1:{free_port()}")
    with pytest.raises(gnnviz.InputError, match=r"pip install.*\[cluster\]"):
        gnnviz.sweep(karate, values=[2], seeds=1)
