import io
import json
import os
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric import nn as pyg

import gnnviz
from gnnviz.graphs.drawing import to_drawing
from gnnviz.training.engine import InProcess, finish
from gnnviz.training.recipes import make_spec
from gnnviz.training.slices import Request
from gnnviz.workspace import archive, store
from gnnviz.workspace.file import Workspace, read_workspace
from gnnviz.workspace.link import Shared, pack, unpack
from tests.samples import as_data, fit
from tests.workspace.samples import hostile


@pytest.fixture
def again(tmp_path):
    def save_and_restore(subject):
        gnnviz.save(subject, tmp_path / "work.gnnviz")
        return gnnviz.restore(tmp_path / "work.gnnviz")

    return save_and_restore


@pytest.mark.parametrize(
    "graph", [hostile(), hostile(True, True), gnnviz.load("motifs", graphs=30), gnnviz.load("grid")]
)
def test_a_graph_comes_back_whole(graph, again):
    back = again(graph).graph
    assert back == graph and back.title == graph.title and np.array_equal(back.positions, graph.positions)


def test_runs_settings_and_drawing_come_back_whole(karate, again):
    runs = [gnnviz.train(karate, model, epochs=6, device="cpu") for model in ("gat", "gae", "gcnii")]
    saved = Workspace(karate, runs, {"gcn:node:seed": 7, "swept": [2, 4], "$": "x"}, to_drawing(karate))
    back = again(saved)
    assert (back.settings, back.drawing) == (saved.settings, saved.drawing)
    for run, other in zip(runs, back.runs, strict=True):
        assert (run.spec, run.metrics, run.status, run.rows) == (other.spec, other.metrics, other.status, other.rows)
    assert gnnviz.smoothing(back.runs[0], epoch=2).equals(gnnviz.smoothing(runs[0], epoch=2))
    assert back.runs[0].attention(1).equals(runs[0].attention(1))


def test_a_run_saved_halfway_ends_as_it_would_have(karate, again):
    run = gnnviz.Run(karate, make_spec(karate, "gcn", epochs=20, device="cpu"))
    run.absorb(InProcess().advance(karate, Request(run.spec, None, 7)))
    run.status = "running"
    (back,) = again(run).runs
    assert back.status == "paused"
    assert finish(back, InProcess()).rows == gnnviz.train(karate, epochs=20, device="cpu").rows


def test_a_probed_model_travels_with_the_controls_that_needed_its_code(again):
    torch.manual_seed(0)
    data, model = as_data(gnnviz.load("block-model")), pyg.GAT(16, 8, 2, 4)
    fit(model, data)
    run = gnnviz.probe(model, data, train=fit)
    (back,) = again(run).runs
    assert back.retrainer is None and not gnnviz.diagnose(back).skipped
    assert repr(gnnviz.diagnose(back)) == repr(gnnviz.diagnose(run))
    assert gnnviz.smoothing(back).equals(gnnviz.smoothing(run)) and back.attention(1).equals(run.attention(1))


def test_a_version_1_file_opens_and_its_weights_still_mean_the_same():
    workspace = gnnviz.restore(Path(__file__).with_name("version-1.gnnviz"))
    *trained, probed = workspace.runs
    assert workspace.graph.names == hostile().names and workspace.graph.records and workspace.drawing
    assert workspace.settings["gcn:node:seed"] == 7 and len(gnnviz.smoothing(probed)) == 3
    assert {run.spec.model for run in trained} == {"gcn", "gat", "gae", "gin", "sgc", "appnp", "gcnii", "mlp"}
    for run in trained:
        result = InProcess().advance(run.graph, Request(run.spec, run.checkpoint, 0))
        assert result.snapshot.predictions == pytest.approx(run.snapshot.predictions, abs=1e-5)


@pytest.mark.parametrize(("name", "count"), [("version-2", 17), ("version-2-set", 5)])
def test_files_of_the_second_version_open_and_their_weights_mean_the_same(name, count):
    runs = gnnviz.restore(Path(__file__).with_name(f"{name}.gnnviz")).runs
    assert len(runs) == count
    for run in runs:
        stopped = InProcess().advance(run.graph, Request(run.spec, run.checkpoint, 0, stop=True))
        assert stopped.snapshot.predictions == pytest.approx(run.snapshot.predictions, abs=1e-4), run


def test_a_version_3_file_opens_with_its_experiments():
    (run,) = gnnviz.restore(Path(__file__).with_name("version-3.gnnviz")).runs
    diagnosis = gnnviz.diagnose(run)
    assert diagnosis.causes == ["data-leak", "learning-rate"] and len(diagnosis.remedies) == 2
    assert gnnviz.smoothing(run).rayleigh.notna().all()


def test_a_probed_model_of_version_1_is_diagnosed_and_saved_again(again):
    probed = gnnviz.restore(Path(__file__).with_name("version-1.gnnviz")).runs[-1]
    (back,) = again(probed).runs
    assert np.array_equal(back.embedding, probed.states[-2]) and back.metrics.keys() == probed.metrics.keys()
    assert repr(gnnviz.diagnose(back)) == repr(gnnviz.diagnose(probed))


def test_kept_runs_still_find_their_built_in_graph(karate):
    assert karate.key == "1cd2581ae23a8feb077c47e0b6d83d57"


def tampered(change, tmp_path):
    gnnviz.save(gnnviz.train(hostile(), epochs=2), path := tmp_path / "good.gnnviz")
    with zipfile.ZipFile(path) as good:
        members = {name: good.read(name) for name in good.namelist()}
    document = json.loads(members[archive.DOCUMENT])
    change(document, dict(document["content"]["items"]), members)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as bad:
        for name, content in (members | {archive.DOCUMENT: json.dumps(document)}).items():
            bad.writestr(name, content)
    return packed


def put(members, place, array):
    np.save(content := io.BytesIO(), array)
    members[f"arrays/{place['number']}.npy"] = content.getvalue()


def rows_without_entries(_, parts, members):
    adjacency = parts["graph"]["adjacency"]
    put(members, adjacency["data"], np.zeros(0))
    put(members, adjacency["indices"], np.zeros(0, int))
    put(members, adjacency["indptr"], np.r_[0, 5, np.zeros(len(hostile().names) - 1, int)])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda document, parts, members: document.update(version=archive.VERSION + 1), "Upgrade"),
        (lambda document, parts, members: parts["graph"].update({"$": "os.system"}), "damaged"),
        (lambda document, parts, members: parts["graph"]["names"]["items"].pop(), "rows|damaged"),
        (lambda document, parts, members: parts["runs"][0]["spec"].update(layers=10**9), "layers"),
        (lambda document, parts, members: parts["runs"][0]["spec"].update(lr=10**400), "lr must be a number"),
        (rows_without_entries, "indptr must not decrease"),
        (lambda document, parts, members: parts["runs"][0].update(checkpoint="x"), "damaged"),
        (lambda document, parts, members: parts["runs"][0]["spec"].update(features=[]), "features"),
        (lambda document, parts, members: members.pop("arrays/0.npy"), "damaged"),
        (lambda _, parts, members: put(members, parts["graph"]["adjacency"]["indices"], np.full(17, 99)), "damaged"),
        (lambda _, parts, members: put(members, parts["graph"]["split"]["train"], np.array([10])), "split"),
        (lambda _, parts, members: put(members, parts["graph"]["split"]["train"], np.array([print])), "allow_pickle"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(change, words, tmp_path):
    with pytest.raises(gnnviz.InputError, match=words):
        read_workspace(tampered(change, tmp_path))


def test_cut_foreign_and_oversized_files_are_refused(tmp_path, monkeypatch):
    whole = tampered(lambda *_: None, tmp_path).getvalue()
    for content in (b"", b"source,target\n", whole[:-30], whole[:200] + whole[260:]):
        with pytest.raises(gnnviz.InputError, match="not a gnnviz workspace"):
            read_workspace(io.BytesIO(content))
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(gnnviz.InputError, match="limit"):
        read_workspace(io.BytesIO(whole))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, karate):
    gnnviz.save(karate, path := tmp_path / "work.gnnviz")
    with pytest.raises(TypeError):
        gnnviz.save(Workspace(karate, settings={"x": object()}), path)
    assert gnnviz.restore(path).graph == karate and len(list(tmp_path.iterdir())) == 1
    with pytest.raises(gnnviz.InputError, match="cannot be written"):
        gnnviz.save(karate, tmp_path / "nowhere" / "work.gnnviz")


def test_a_store_keeps_visitors_apart_survives_damage_and_forgets_in_time(karate):
    mine, theirs = store.Store("../mine"), store.Store("theirs")
    runs = [gnnviz.train(karate, epochs=epochs) for epochs in (2, 3, 4)]
    for run in runs:
        mine.put_run(run, f"as an earlier release named {run.epoch}")
    theirs.put("settings", {"a": 1})
    assert [run.rows for run in store.Store("../mine").runs()] == [run.rows for run in runs] and not list(theirs.runs())
    mine.drop_run(karate, repr(runs[0].spec))
    (damaged, _) = store.visitors_folder().glob("*/run-*")
    damaged.write_bytes(b"?")
    assert len(list(mine.runs())) == 1 and "could not be read" in mine.problem
    os.utime(damaged.parent, (then := time.time() - 31 * 86400, then))
    store.forget_absent_visitors()
    assert not list(mine.runs()) and theirs.get("settings") == {"a": 1}


def test_a_store_that_cannot_write_says_so(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GNNVIZ_HOME", str(tmp_path / "file"))
    (unwritable := store.Store("me")).put("settings", {})
    assert "could not write" in unwritable.problem and unwritable.get("settings") is None


def test_a_link_holds_its_settings_and_drawing_and_refuses_damage():
    shared = Shared({"gcn:node:seed": 3, "model": "gat"}, to_drawing(replace(hostile(), records=None)))
    packed = pack(shared)
    assert unpack(packed) == shared
    for damaged in (packed[:-9], "", "北京", pack(Shared({}, {"nodes": 1})), pack(Shared([1]))):
        with pytest.raises(gnnviz.InputError):
            unpack(damaged)
    with pytest.raises(gnnviz.InputError, match="too large"):
        pack(Shared({"noise": np.random.default_rng(0).random(2000).tolist()}))
