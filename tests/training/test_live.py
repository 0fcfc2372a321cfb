"""Runs on real worker processes."""

import sys
import time

import psutil
import pytest

import gnnviz
from gnnviz.training.live import LiveRun
from gnnviz.training.pacing import Pacer, expected_epochs_left
from gnnviz.training.pool import Pool
from gnnviz.training.recipes import make_spec
from gnnviz.training.worker import WorkerLost


@pytest.fixture(scope="module")
def pool():
    yield (pool := Pool(1))
    pool.close()


def worker():
    (process,) = (child for child in psutil.Process().children() if "popen_loky" in " ".join(child.cmdline()))
    return process


def ready(pool, graph, model="gcn", duration=None, **settings):
    live = LiveRun(gnnviz.Run(graph, make_spec(graph, model, device="cpu", **settings)), pool)
    live.pacer.duration = duration
    live.wait(60)
    return live


def reach(live, epoch):
    deadline = time.monotonic() + 60
    while live.run.epoch < epoch and time.monotonic() < deadline:
        time.sleep(0.002)


def test_pace_pauses_and_other_runs_never_change_a_result(pool, karate):
    paced, quick, other = (
        ready(pool, karate, "gat", duration, epochs=60, seed=seed) for duration, seed in ((2, 0), (None, 0), (1, 1))
    )
    assert (paced.run.status, paced.run.snapshot.epoch) == ("ready", 0)
    paced.step(), paced.step(), paced.wait(60)
    assert (paced.run.status, paced.run.epoch) == ("paused", 2)
    paced.start(), other.start(), reach(paced, 10), paced.pause(), paced.wait(60)
    assert paced.run.status == "paused" and 10 <= paced.run.epoch < 60 and not paced.busy
    paced.start(), quick.start(), paced.wait(60), quick.wait(60)
    alone = gnnviz.train(karate, "gat", epochs=60, device="cpu")
    assert paced.run.rows == quick.run.rows == alone.rows and paced.run.metrics == alone.metrics


def test_stop_scores_the_best_epoch_so_far(pool, karate):
    live = ready(pool, karate, duration=30)
    live.start(), reach(live, 3), live.stop(), live.wait(60)
    assert live.run.status == "stopped"
    assert live.run.metrics == gnnviz.train(karate, "gcn", epochs=live.run.epoch, device="cpu").metrics


def test_a_lost_worker_costs_no_result(pool, karate):
    live = ready(pool, karate, duration=3)
    live.start(), reach(live, 10), worker().kill(), live.wait(90)
    assert live.run.status == "finished" and "worker was lost" in live.run.message
    assert live.run.rows == gnnviz.train(karate, "gcn", device="cpu").rows


def test_a_run_that_keeps_losing_its_worker_gives_up(pool, karate, monkeypatch):
    def die(*_):
        raise WorkerLost

    live = ready(pool, karate)
    live.step(), live.wait(60)
    monkeypatch.setattr(pool, "_compute", die)
    live.start(), live.wait(60)
    assert live.run.status == "failed" and "kept dying" in live.run.message and len(live.run.history) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a process's memory, which needs Linux")
def test_running_out_of_memory_keeps_the_history_and_the_worker(pool, karate):
    live = ready(pool, gnnviz.load("digits"), hidden=4096)
    live.step(), live.wait(60)
    process = worker()
    usual = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 20_000_000, usual[1]))
    live.start(), live.wait(60)
    process.rlimit(psutil.RLIMIT_AS, usual)
    assert live.run.status == "failed" and "ran out of memory" in live.run.message and len(live.run.history) >= 1
    after = ready(pool, karate, epochs=5)
    after.start(), after.wait(60)
    assert after.run.status == "finished"


@pytest.mark.parametrize(("model", "improves_until"), [("gcn", 200), ("gat", 20), ("gat", 250), ("gat", 500)])
def test_a_run_lasts_about_its_duration_however_early_it_ends(karate, model, improves_until):
    spec = make_spec(karate, model)
    pacer = Pacer(spec.epochs, 15)
    epochs = range(min(spec.epochs, improves_until + (spec.patience or 0)))
    seconds = [pacer.spend(1, expected_epochs_left(spec, epoch, min(epoch, improves_until))) for epoch in epochs]
    assert 10 < sum(seconds) < 15.001 and max(seconds) <= 0.15


def test_shutting_down_ends_a_run_without_a_traceback(karate, caplog):
    (closed := Pool(1)).close()
    assert "shut down" in ready(closed, karate).run.message and not caplog.records
