"""The over-smoothing lab and the diagnosis, as a visitor uses them."""

import shutil
import sys

import pandas as pd
import pytest
import torch
from playwright.sync_api import expect
from torch_geometric import nn as pyg

import gnnviz
from tests.browser.harness import ROOT, Visitor, serve
from tests.diagnosis.user_models import probe_links
from tests.samples import as_data, fit
from tests.test_docs import examples


def test_two_networks_share_one_slider_and_show_what_python_measures(visitor, karate):
    visitor.open("smoothing", lab="Compare")
    visitor.painted("graphB", 32)
    visitor.press("Similarity", "tab")
    visitor.page.get_by_role("slider", name="Layer", exact=True).fill("5")
    for name in ("similarity", "similarityB"):
        visitor.painted(name, 5)
    visitor.until("energy", "panel.props.figure?.data[1]?.y.length === 33")
    for place, remedies in ((0, {}), (1, {"skip": "initial"})):
        shown = visitor.read("energy", f"[...panel.props.figure.data[{place}].y]")
        assert shown == pytest.approx(gnnviz.smoothing(karate, 32, **remedies).rayleigh.tolist())


def test_an_untrained_network_is_trained_diagnosed_and_cured(visitor):
    visitor.open("smoothing", graph="Block model")
    visitor.choose("Model", "Untrained GCN")
    visitor.press("Train it")
    expect(visitor.page.get_by_text("(best)").first).to_be_visible()
    visitor.press("Norms", "tab")
    visitor.until("norms", "panel.props.figure?.data[1]?.y.length === 33")
    visitor.go("Diagnose")
    expect(visitor.panel("verdict")).to_contain_text("Vanishing gradient")
    visitor.press("Jumping knowledge")
    visitor.painted("status", "finished")
    before, after = (float(visitor.tile(f"Validation {when}").inner_text()[:-1]) for when in ("before", "after"))
    assert after > before + 30
    visitor.go("Train")
    visitor.press("Diagnose")
    expect(visitor.panel("verdict")).to_contain_text("Healthy")


def test_a_sweep_fills_in_stops_resumes_and_exports(visitor, karate):
    visitor.open("smoothing", lab="Sweep")
    visitor.until("validation", "panel.props.stamp >= 2")
    visitor.press("Stop")
    visitor.painted("status", "stopped")
    done = visitor.read("validation", "panel.props.stamp")
    table = pd.read_csv(visitor.download("CSV"))
    assert len(table) == done < 45
    first = table.query("layers == 2 and remedy == 'none' and seed == 0").iloc[0]
    assert first.validation_loss == pytest.approx(gnnviz.train(karate).metrics["validation_loss"], 1e-3)
    visitor.press("Resume")
    visitor.until("validation", f"panel.props.stamp > {done}")
    visitor.press("Stop")


def test_the_embedding_counts_the_dots_that_it_cannot_show(visitor):
    def picture():
        visitor.panel("embedding").hover()
        return visitor.download("SVG", visitor.panel("embedding")).read_text(encoding="utf-8")

    visitor.open("smoothing")
    visitor.painted("embedding", 1)
    assert "out of view" not in picture()
    visitor.read("embedding", "panel.moveTo(1, 2000, 0)")
    visitor.until("embedding", "panel.at[0] > 2000")
    assert "34 out of view" in picture()


def test_a_users_model_is_saved_and_opened_by_the_command(browser, tmp_path):
    torch.manual_seed(0)
    data, model = as_data(gnnviz.load("block-model")), pyg.GAT(16, 8, 3, 4, heads=2)
    fit(model, data)
    gnnviz.save(gnnviz.probe(model, data, train=fit), path := tmp_path / "mine.gnnviz")
    with serve([sys.executable, "-c", "from gnnviz.launcher import main; main()", path, "--port={port}"]) as server:
        visitor = Visitor(browser, server)
        visitor.open("")
        visitor.until("energy", "panel.props.figure?.data[0].y.length === 4")
        visitor.go("Attention")
        expect(visitor.tile("Your model")).to_have_text("GAT")
        visitor.painted("heads", 0)
        visitor.go("Diagnose")
        expect(visitor.panel("verdict")).to_contain_text("Healthy")
        expect(visitor.panel("controls")).to_contain_text("Same model, no edges")
        assert not visitor.faults and "Traceback" not in server.log


def test_causes_of_a_users_link_model_show_their_evidence_and_remedies(visitor, tmp_path):
    gnnviz.save(run := probe_links(is_undirected=False, lr=10.0), path := tmp_path / "links.gnnviz")
    diagnosis = gnnviz.diagnose(run)
    visitor.open()
    visitor.page.locator("input[type=file]").first.set_input_files(path)
    expect(visitor.panel("graph")).to_contain_text("Data of LinkPredictor")
    visitor.go("Diagnose")
    visitor.painted("verdict", "finished")
    expect(visitor.panel("verdict")).to_contain_text("Data leak · Learning rate")
    expect(visitor.panel("cause0")).to_contain_text("Validation")
    for remedy in diagnosis.remedies:
        expect(visitor.panel("remedies")).to_contain_text(f"{remedy.title}: {remedy.effect}. {remedy.code}")
    visitor.panel("cause0").get_by_role("tab", name="Learning rate").press("Enter")
    expect(visitor.panel("cause1")).to_contain_text("As trained")


def test_a_researcher_follows_the_manual_from_two_csv_files_to_a_report(visitor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples(ROOT / "docs" / "own-model.md")), job := {})
    page, data = visitor.page, job["data"]
    visitor.open()
    page.locator("input[type=file]").first.set_input_files(sorted((tmp_path / "practice").iterdir()))
    expect(visitor.tile("Nodes")).to_have_text(str(data.num_nodes))
    visitor.go("Train")
    visitor.until("graph", "panel.props.marks")
    assert visitor.read("graph", "[...panel.props.marks].map((mark) => !!(mark & 1))") == data.train_mask.tolist()

    visitor.go("Graph")
    visitor.painted("facts")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "mine.gnnviz")
    expect(visitor.panel("graph")).to_contain_text("Data of DeepGCN")
    visitor.go("Diagnose")
    expect(visitor.panel("verdict")).to_contain_text("Vanishing gradient")
    assert visitor.read("graph", "panel.props.scene.names") == data.node_names
    visitor.choose("Compare with", "Your Jumping GCN")
    expect(visitor.panel("after")).to_contain_text("After: Healthy")
    expect(visitor.tile("Validation after")).to_have_text(f"{job['after'].metrics['validation_accuracy']:.1%}")
    shutil.unpack_archive(visitor.download("Download the evidence"), "browser", "zip")
    shutil.unpack_archive("evidence.zip", "python")
    for table in ("scores.csv", "predictions.csv", "gradient.csv"):
        assert (tmp_path / "browser" / table).read_bytes() == (tmp_path / "python" / table).read_bytes()

    page.set_content((tmp_path / "browser" / "report.html").read_text(encoding="utf-8"))
    expect(page.get_by_role("heading", name="Plain GCN: vanishing gradient")).to_be_visible()
    assert "Gradient norm" in visitor.download("Download plot", page.locator("#gradient")).read_text(encoding="utf-8")
