"""What is bounded in bytes, and what a visitor is told about it."""

import sys
from functools import lru_cache
from types import ModuleType

import numpy as np
import pytest
import torch

import gnnviz
from gnnviz.training.allowances import allowance
from gnnviz.training.caches import bytes_of, trim_caches
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import make_spec
from gnnviz.training.worker import Shelf
from gnnviz.ui import results
from gnnviz.ui import runs as runs_module
from gnnviz.ui.background import Stream
from gnnviz.ui.runs import KEPT_RUNS, KEPT_UNTRAINED, Runs
from gnnviz.workspace.store import Store, visitors_folder

MB = 1_000_000


def noise(megabytes):
    return np.random.default_rng(0).integers(0, 256, int(megabytes * MB), np.uint8)


def on_disk():
    return sum(path.stat().st_size for path in visitors_folder().rglob("*") if path.is_file())


def test_weighing_finds_what_is_held_however_deep_and_counts_it_once():
    array, names = noise(3), tuple(f"node {number}" for number in range(10_000, 60_000))
    assert bytes_of([array, array[:5], {"again": array}]) == pytest.approx(3 * MB, rel=0.01)
    assert bytes_of(Stream(row for row in [array[:5]])) == pytest.approx(3 * MB, rel=0.01)
    assert bytes_of({"weights": torch.zeros(MB)}) == pytest.approx(4 * MB, rel=0.01)
    assert bytes_of(names) == pytest.approx(sys.getsizeof(names) + sum(map(sys.getsizeof, names)), rel=0.01)


def test_the_largest_caches_go_until_the_rest_fit_even_if_they_grew_later(monkeypatch):
    trim_caches(0)
    monkeypatch.setitem(sys.modules, "gnnviz.made_up", module := ModuleType("made_up"))
    module.small, module.growing = lru_cache(4)(noise), lru_cache(4)(lambda: [])
    module.small(2), module.growing()
    assert 2 * MB < trim_caches(5 * MB) < 2.1 * MB and module.growing.cache_info().currsize
    module.growing().append(noise(4))
    assert trim_caches(5 * MB) < 2.1 * MB
    assert (module.small.cache_info().currsize, module.growing.cache_info().currsize) == (1, 0)


def test_a_worker_drops_the_longest_unused_but_never_the_latest(monkeypatch):
    monkeypatch.setenv("GNNVIZ_CACHE_MB", "10")
    shelf = Shelf(9)
    shelf.put("a", noise(1)), shelf.put("b", noise(1)), shelf.get("a"), shelf.put("c", noise(1))
    assert [shelf.get(key) is not None for key in "abc"] == [True, False, True]
    shelf.put("d", noise(9))
    assert [key for key in "abcd" if shelf.get(key) is not None] == ["d"]


def test_a_full_disk_refuses_more_with_a_message_and_deletes_nothing(monkeypatch):
    monkeypatch.setenv("GNNVIZ_VISITOR_DISK_MB", "2"), monkeypatch.setenv("GNNVIZ_DISK_MB", "3")
    mine, theirs = Store("mine"), Store("theirs")
    assert mine.put("upload", noise(1.5)) and mine.put("upload", noise(1.6)) and not mine.put("workspace", noise(1))
    assert "Your kept work has reached its limit of 2 MB" in mine.problem
    assert theirs.put("upload", noise(1)) and not theirs.problem and not theirs.put("upload", noise(1.9))
    assert "server's kept work has reached its limit of 3 MB" in theirs.problem
    assert (len(mine.get("upload")), len(theirs.get("upload"))) == (1.6 * MB, MB) and on_disk() < 3 * MB


@pytest.fixture
def finished(monkeypatch):
    """Makes runs that need no worker."""
    monkeypatch.setattr(runs_module.LiveRun, "_command", lambda *_: None)
    monkeypatch.setattr(runs_module, "shared_pool", lambda: None)
    return lambda graph, **settings: gnnviz.train(graph, epochs=1, **settings)


def test_making_room_keeps_the_run_that_had_found_none(monkeypatch, karate, finished):
    monkeypatch.setenv("GNNVIZ_VISITOR_DISK_MB", "1")
    runs, other = Runs(store := Store("mine")), gnnviz.load("karate").subgraph(np.arange(33))
    store.put_result(other, "a sweep", "rows", noise(0.98))
    runs.adopt(finished(karate), keep=True)
    assert store.is_full and not list(store.runs())
    runs.forget_all_but(karate)
    assert not store.problem and [run.graph for run in store.runs()] == [karate]


def test_only_a_begun_run_pushes_out_another_and_the_visitor_is_told(karate, finished):
    runs = Runs(store := Store("mine"))
    for seed in range(KEPT_RUNS):
        runs.adopt(finished(karate, seed=seed), keep=True)
    for size in range(20, 34):
        runs.open(gnnviz.Run(part := karate.subgraph(np.arange(size)), make_spec(part, "gcn")))
    assert len(list(store.runs())) == KEPT_RUNS and not runs.forgotten
    assert len(runs._runs) == KEPT_RUNS + KEPT_UNTRAINED
    runs.adopt(finished(karate, seed=99), keep=True)
    assert {run.spec.seed for run in store.runs()} == {*range(1, KEPT_RUNS), 99} and karate.title in runs.forgotten


@pytest.mark.parametrize("text", ["0", "-1", "2.5", "lots", "9" * 5000])
def test_a_bad_allowance_is_named(monkeypatch, text):
    monkeypatch.setenv("GNNVIZ_QUEUE", text)
    with pytest.raises(gnnviz.InputError, match="GNNVIZ_QUEUE must be a whole number"):
        allowance("GNNVIZ_QUEUE")


def test_a_comparisons_repeats_are_read_back_with_all_that_it_shows(monkeypatch, karate):
    monkeypatch.setattr(results, "shared_pool", InProcess)
    repeats = results.kept_repeats(karate, store := Store("mine"))
    repeats.wanted = [make_spec(karate, "gcn", epochs=3, seed=seed) for seed in range(2)]
    results.repeats_job(repeats, store)._run()
    again = results.kept_repeats(karate, Store("mine")).runs
    assert again.keys() == set(repeats.wanted) and not results.kept_repeats(karate, Store("theirs")).runs
    for spec, run in repeats.runs.items():
        assert (again[spec].rows, again[spec].metrics, again[spec].parameters) == (
            run.rows,
            run.metrics,
            run.parameters,
        )
        assert np.array_equal(again[spec].snapshot.predictions, run.snapshot.predictions)
