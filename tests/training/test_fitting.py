import ast
import re
import tracemalloc
import weakref

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import gnnviz
from gnnviz.training import fitting, runtime
from gnnviz.training.engine import InProcess, finish
from gnnviz.training.memory import memory_needed
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.slices import Request

GRAPH = gnnviz.load("large", thousands=2)
WIDE = {"training": "supervised", "hidden": 128, "layers": 3}


class Peak(TorchDispatchMode):
    """The most bytes that tensors and NumPy's arrays held at once, between one of torch's operations and the next."""

    held = most = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        for one in tree_leaves(result):
            if isinstance(one, torch.Tensor) and one.layout == torch.strided:
                self._note(one.untyped_storage())
        self.most = max(self.most, self.held + tracemalloc.get_traced_memory()[0])
        return result

    def _note(self, storage):
        if storage.resizable() and not hasattr(storage, "noted"):  # otherwise it is NumPy's
            storage.noted, self.held = True, self.held + storage.nbytes()
            weakref.finalize(storage, self._free, storage.nbytes())

    def _free(self, size):
        self.held -= size


@pytest.mark.parametrize(
    ("model", "settings"),
    [("gcn", WIDE), ("gat", {}), ("gatv2", {}), ("gae", {}), ("gat", {"sampler": "cluster", "training": "supervised"})],
)
def test_the_estimate_is_near_the_measured_peak(model, settings):
    spec = make_spec(GRAPH, model, device="cpu", **settings)
    with runtime.reproducible():
        with Peak():  # what is loaded or cached once is not the run's
            runtime.make_trainer(GRAPH, spec).advance(Request(spec, None, 0))
        tracemalloc.start()
        try:
            with Peak() as peak:
                runtime.make_trainer(GRAPH, spec).advance(Request(spec, None, 2))
        finally:
            tracemalloc.stop()
    assert 0.75 < memory_needed(GRAPH, spec).peak / peak.most < 1.5


@pytest.mark.parametrize(("layers", "sampler"), [(2, "neighbours"), (5, "cluster")])
def test_a_run_that_will_not_fit_is_refused_with_settings_that_do(layers, sampler, monkeypatch):
    settings = {"training": "supervised", "layers": layers, "epochs": 1}
    need = memory_needed(GRAPH, make_spec(GRAPH, "gat", **settings))
    monkeypatch.setenv(fitting.LIMIT, str(0.8 * need.peak / 1e9))
    with pytest.raises(gnnviz.InputError, match=f"will not fit.*set sampler='{sampler}'") as refusal:
        gnnviz.train(GRAPH, "gat", **settings)
    offered = {name: ast.literal_eval(value) for name, value in re.findall(r"(\w+)=([\w']+)", str(refusal.value))}
    assert gnnviz.train(GRAPH, "gat", **settings | offered).status == "finished"


def test_where_no_sampler_helps_none_is_offered(monkeypatch):
    monkeypatch.setenv(fitting.LIMIT, "0.001")
    for model in ("gcn", "gae"):
        reason, offer = fitting.misfit(GRAPH, make_spec(GRAPH, model))
        assert offer is None and "room for 1.0 MB. Use fewer hidden units" in reason
    assert finish(Run(GRAPH, make_spec(GRAPH, "gcn")), InProcess()).lacked_memory


def test_the_room_is_within_a_container_s_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 1000\nfile 5000\n")
    (tmp_path / "memory.max").write_text("7000\n")
    assert fitting.host_room() == 6000
    (tmp_path / "memory.max").write_text("max\n")
    assert fitting.host_room() > 1e6


@pytest.mark.parametrize("given", ["much", "0", "nan"])
def test_a_bad_limit_is_named(given, monkeypatch):
    monkeypatch.setenv(fitting.LIMIT, given)
    with pytest.raises(gnnviz.InputError, match="GNNVIZ_RUN_GB must be"):
        fitting.host_room()
