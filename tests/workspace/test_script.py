import runpy
import subprocess
import sys
import zipfile
from dataclasses import fields, replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from safetensors.torch import load_file

import gnnviz
from gnnviz.diagnosis.remedies import REMEDIES
from gnnviz.training.engine import InProcess
from gnnviz.training.recipes import make_spec
from gnnviz.training.spec import Spec
from gnnviz.workspace import script as scripts
from tests.workspace.samples import hostile


def with_random_features(graph):
    """No two nodes then tie, which SAGPool and stock PyG would settle differently."""
    return replace(graph, features=sp.csr_array(np.random.default_rng(0).normal(size=(graph.num_nodes, 4))))


WEIGHTED = replace(gnnviz.load("les-miserables"), labels=gnnviz.load("karate").labels.take(np.arange(77) % 34))
SET = with_random_features(gnnviz.load("motifs", graphs=30))
DATA = dict.fromkeys(("node", "link", "edge"), (WEIGHTED, None)) | {"graph": (SET, None)}
DATA |= {"signed": (hostile(True), "node"), "relations": (hostile(True, True), "node")}
DATA |= {"trade": (gnnviz.load("trade"), "edge"), "numbers": (gnnviz.load("alkanes", graphs=30), "graph")}
DATA |= {"times": (gnnviz.load("campus", students=60), "link")}


def unpacked(run, folder):
    gnnviz.export(run, "script", folder / "script.zip")
    zipfile.ZipFile(folder / "script.zip").extractall(folder)
    return folder / "train.py"


@pytest.fixture
def exported(tmp_path):
    """Gives a run, and the names in its script."""

    def export(model, kind, settings):
        graph, task = DATA[kind]
        usual = {"task": task or kind, "layers": 3, "epochs": 3, "device": "cpu"} | (
            {} if model == "sgc" else {"hidden": 8}
        )
        run = gnnviz.train(graph, model, **usual | settings)
        return run, runpy.run_path(str(unpacked(run, tmp_path)))

    with torch.random.fork_rng():
        yield export


def assert_same_test_scores(run, script, tolerance):
    score, loss = script["evaluate"]("test")
    expected = run.metrics[f"test_{run.spec.score}"], run.metrics["test_loss"]
    assert (abs(score), -loss) == pytest.approx(expected, tolerance)


CASES = [(model, "node", {}) for model in ("gat", "gin", "mlp", "sgc", "appnp", "gcnii")]
CASES += [("gcn", "node", changes) for _, changes in REMEDIES.values()]
CASES += [
    ("sgc", "node", {"skip": "residual", "norm": "pair"}),
    ("sgc", "node", {"skip": "initial", "self_loops": False}),
]
CASES += [("gat", "node", {"skip": "input", "jumping": "max", "norm": "batch", "class_weights": True, "hops": 2})]
CASES += [("gcnii", "node", {"norm": "layer", "jumping": "concat"}), ("gcn", "signed", {"directed": True})]
CASES += [("gae", "link", {"drop_edge": 0.2}), ("gat", "link", {}), ("gin", "graph", {}), ("gat", "graph", {})]
CASES += [("gcn", "graph", {"norm": "pair", "skip": "residual", "class_weights": True, "drop_edge": 0.2})]
CASES += [(model, "signed", {"directed": True}) for model in ("spatial", "sage", "gatv2", "ggnn", "graph-lstm")]
CASES += [(model, kind, {}) for model in ("cheb", "spectral") for kind in ("signed", "link")]
CASES += [("cheb", "graph", {"order": 3, "readout": "mean-max"}), ("cheb", "node", {"order": 1})]
CASES += [("sage", "node", {"aggregation": how, "neighbours": 3, "drop_edge": 0.1}) for how in ("max", "lstm")]
CASES += [("sage", "graph", {"aggregation": "lstm", "neighbours": None, "readout": "max"})]
CASES += [("gin", "signed", {"aggregation": how, "learn_eps": True}) for how in ("mean", "max")]
CASES += [("gatv2", "node", {"merge_heads": "mean", "output_heads": 2, "dropout_at": "after"})]
CASES += [("gcn", "node", {"dropout_at": "after"}), ("ggnn", "graph", {"readout": "mean"})]
CASES += [("rgcn", "relations", {"features": "identity"}), ("rgcn", "relations", {"bases": 2, "drop_edge": 0.2})]
CASES += [("rgat", "relations", {"inductive": True}), ("rgat", "graph", {}), ("rgcn", "signed", {})]
CASES += [("diffpool", "graph", {"dropout": 0.2}), ("sagpool", "graph", {}), ("sagpool", "graph", {"pool_ratio": 1})]
CASES += [("vgae", "link", {"negatives": "hard", "negative_ratio": 2}), ("gcn", "edge", {}), ("gin", "numbers", {})]
CASES += [("gae", "times", {"split": "time"}), ("sage", "times", {"split": "time", "negatives": "hard"})]
CASES += [
    ("grace", "node", {}),
    ("graphcl", "graph", {}),
    ("sage", "node", {"training": "unsupervised", "inductive": True}),
]
CASES += [
    ("gat", "node", {"training": "fine-tune", "inductive": True}),
    ("sage", "graph", {"training": "fine-tune", "epochs": 5}),
]


@pytest.mark.parametrize(("model", "kind", "settings"), CASES, ids=str)
def test_the_script_trains_and_with_the_exported_weights_is_the_same_model(model, kind, settings, exported, tmp_path):
    run, script = exported(model, kind, settings)
    script["fit"]()
    assert np.isfinite(script["evaluate"]("test")).all()
    gnnviz.export(run, "weights", tmp_path / "weights.safetensors")
    script["model"].load_state_dict(load_file(tmp_path / "weights.safetensors"))
    assert_same_test_scores(run, script, 1e-3 if run.spec.probed else 1e-4)  # the probe solves in single precision


WITHOUT_CHANCE = [
    ("gcn", "node", {"optimiser": "adamw", "weight_decay": 1.0, "focal": 2, "class_weights": True, "keep": "last"}),
    ("spatial", "node", {"inductive": True, "hops": 2, "weight_decay": 0.1, "halve_lr_every": 2, "keep": "loss"}),
    ("rgcn", "node", {"inductive": True, "training": "supervised", "patience": 1, "lr": 0.1}),
    ("sage", "trade", {"layer_decay": 0.1, "neighbours": None}),
    ("diffpool", "graph", {"keep": "last"}),
    ("gcn", "numbers", {"batch_size": 100_000}),
    ("label-propagation", "node", {"layers": 6, "hidden": 16}),
]


@pytest.mark.parametrize(("model", "kind", "settings"), WITHOUT_CHANCE, ids=str)
def test_from_the_same_start_and_without_dropout_the_script_trains_to_the_same_model(model, kind, settings, exported):
    run, script = exported(model, kind, {"dropout": 0.0, "epochs": 6} | settings)
    start = InProcess().inspect(run.graph, run.spec, None, "named_weights")
    script["model"].load_state_dict({name: torch.tensor(one) for name, one in start.items()}, strict=run.spec.learns)
    script["fit"]()
    assert_same_test_scores(run, script, 1e-3 if run.spec.probed else 1e-4)  # the probe solves in single precision


def test_what_a_script_cannot_do_is_refused(monkeypatch):
    def reason(model, **settings):
        with pytest.raises(gnnviz.InputError, match="cannot be exported as a script") as refusal:
            scripts.script_bundle(WEIGHTED, make_spec(WEIGHTED, model, **settings), InProcess())
        return str(refusal.value)

    assert "dropout" in reason("sage", dropout_at="after")
    assert "sampler" in reason("gcn", sampler="saint")
    assert sorted([*scripts.SETTINGS, "sampler", "batch_nodes", "fanout"]) == sorted(
        field.name for field in fields(Spec)
    )
    monkeypatch.setattr(scripts, "SETTINGS", set(scripts.SETTINGS) - {"focal"})
    assert "focal" in reason("gcn", focal=2)


@pytest.mark.parametrize(("model", "score"), [("gcn", "test_accuracy"), ("gae", "test_auc")])
def test_the_script_needs_no_gnnviz_and_lands_within_seed_noise(model, score, tmp_path):
    run = gnnviz.train(gnnviz.load("digits"), model, epochs=80)
    text = (script := unpacked(run, tmp_path)).read_text("utf-8")
    assert "gnnviz" not in text and len(text.splitlines()) < 100
    printed = subprocess.run([sys.executable, "-I", script], capture_output=True, text=True, check=True).stdout
    assert float(printed.split()[-1]) == pytest.approx(run.metrics[score], abs=0.025)
