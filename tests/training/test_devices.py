from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import gnnviz
from gnnviz.models.catalogue import MODELS
from gnnviz.training import devices, runtime
from gnnviz.training.loop import Trainer
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.training.settings import SAMPLER_TITLES, SET_TASKS
from gnnviz.training.slices import OutOfMemory, Request
from tests.training.pretend_gpu import DEVICE, PretendGPU

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
KARATE, MOTIFS = gnnviz.load("karate"), gnnviz.load("motifs", graphs=30)
CASES = [(model, {"task": entry.tasks[0]}) for model, entry in MODELS.items()]
CASES += [("gat", {"task": "node", "sampler": sampler, "class_weights": True}) for sampler in SAMPLER_TITLES]
CASES += [("gcn", {"task": "node", "training": training}) for training in ("unsupervised", "fine-tune")]
CASES += [(model, {"task": "node", "aggregation": how}) for model, how in (("sage", "lstm"), ("gin", "max"))]
CASES += [("gcn", {"task": "edge"}), ("gcn", {"task": "graph", "norm": "pair"}), ("rgcn", {"task": "node", "bases": 2})]


def case(model, settings):
    graph = MOTIFS if settings["task"] in SET_TASKS else KARATE
    return graph, make_spec(graph, model, **{"layers": 2, "epochs": 2} | settings)


def trained(graph, spec, device):
    run = Run(graph, spec)
    with runtime.reproducible():
        run.absorb(Trainer(graph, spec, device).advance(Request(spec, None, spec.epochs)))
    return run


def assert_same(first, second):
    assert (first.status, first.rows, first.metrics) == (second.status, second.rows, second.metrics)
    assert first.kept_epochs == second.kept_epochs
    assert all(np.array_equal(first.weights_at(epoch), second.weights_at(epoch)) for epoch in first.kept_epochs)


def test_the_pretend_gpu_notices_what_a_real_one_would():
    with PretendGPU() as gpu:
        there = torch.ones(3, device=DEVICE)
        for mistake in (lambda: there + torch.ones(3), there[1:].numpy, lambda: torch.ones(3)[there.long()]):
            with pytest.raises(AssertionError):
                mistake()
        assert (there * 2).cpu().numpy().sum() == 2 * float(there.sum()) and gpu.reads == 2


@pytest.mark.parametrize(("model", "settings"), CASES)
def test_every_tensor_is_made_on_the_run_s_device(model, settings):
    graph, spec = case(model, settings)
    with PretendGPU():
        elsewhere = trained(graph, spec, DEVICE)
    assert_same(elsewhere, trained(graph, spec, torch.device("cpu")))


@pytest.mark.parametrize("settings", [{"epochs": 40}, {"lr": 0.3, "patience": 3}, {"lr": 300.0, "keep": "last"}])
def test_running_ahead_changes_no_result_even_past_an_ending(settings):
    spec = make_spec(KARATE, "gat", **settings)
    with PretendGPU():
        ahead = trained(KARATE, spec, DEVICE)
    assert_same(ahead, trained(KARATE, spec, torch.device("cpu")))
    assert 0 < ahead.epoch <= 40


@pytest.mark.parametrize("model", ["gcn", "gat", "gin", "appnp"])
def test_thirty_epochs_wait_for_the_device_no_more_often_than_one(model):
    spec, reads = make_spec(KARATE, model, layers=2, patience=None), []
    with runtime.reproducible(), PretendGPU() as gpu:
        trainer = Trainer(KARATE, spec, DEVICE)
        start = trainer.advance(Request(spec, None, 1)).checkpoint
        start = start._replace(progress=replace(start.progress, epoch=100))  # clear of the milestones
        for epochs in (1, 30):
            gpu.reads = 0
            result = trainer.advance(Request(spec, start, epochs))
            reads.append(gpu.reads)
    # One for all scores. The rest are the slice's picture and checkpoint.
    assert len(result.rows) == 30 and reads == [1 + 2 + len(result.snapshot.attention) + 4] * 2


def test_a_run_saved_on_another_kind_of_device_goes_on():
    spec = make_spec(KARATE, "gcn", epochs=4, device="cpu")
    trainer = runtime.make_trainer(KARATE, spec)
    of_cuda = trainer.advance(Request(spec, None, 2)).checkpoint._replace(random_state=np.arange(16, dtype=np.uint8))
    first, second = (trainer.advance(Request(spec, of_cuda, 2)) for _ in range(2))
    assert first.ending == "finished" and first.rows == second.rows


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory."),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"),
    ],
)
def test_running_out_of_gpu_memory_ends_the_run_and_gives_the_memory_back(error, monkeypatch):
    released = []

    def fail(*_):
        raise error

    monkeypatch.setattr(Trainer, "_step", fail)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: released.append(True))
    with pytest.warns(RuntimeWarning, match="ran out of memory. Use a sampler"):
        assert gnnviz.train(KARATE, "gcn").lacked_memory and released


def test_a_run_is_held_to_the_gpu_s_room(monkeypatch):
    answers = {"is_available": True, "mem_get_info": (1000, 8000), "memory_reserved": 700, "memory_allocated": 200}
    for name, answer in (answers | {"get_device_properties": SimpleNamespace(total_memory=8000)}).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    assert devices.gpu_memory(torch.device("cuda")) == (700, 8000)
    with pytest.raises(gnnviz.InputError, match=r"room for 1\.5 kB on the GPU"):
        gnnviz.train(KARATE, "gcn")


@needs_cuda
@pytest.mark.parametrize(("model", "settings"), CASES)
def test_cuda_gives_the_outputs_of_the_cpu_from_the_same_weights(model, settings):
    graph, spec = case(model, settings)
    gpu = trained(graph, spec, torch.device("cuda"))
    assert gpu.status == "finished" and gpu.device.startswith("CUDA") and 0 < gpu.gpu_memory[0] < gpu.gpu_memory[1]
    with runtime.reproducible():
        cpu = Trainer(graph, spec, torch.device("cpu")).advance(Request(spec, gpu.checkpoint, 0, stop=True))
    assert gpu.snapshot.embedding == pytest.approx(cpu.snapshot.embedding, rel=1e-3, abs=1e-3)
    assert gpu.snapshot.predictions == pytest.approx(cpu.snapshot.predictions, rel=1e-3, abs=1e-3)


@needs_cuda
def test_a_real_lack_of_gpu_memory_is_reported_and_survived():
    with pytest.raises(OutOfMemory), runtime.reproducible():
        torch.empty(2**42, device="cuda")
    assert gnnviz.train(KARATE, "gcn", epochs=2, device="cuda").status == "finished"
