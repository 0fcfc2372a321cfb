import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import gnnviz
from gnnviz.training import recipes


def exported(subject, folder):
    gnnviz.export(subject, "evidence", folder / "evidence.zip")
    with zipfile.ZipFile(folder / "evidence.zip") as bundle:
        tables = {name: pd.read_csv(bundle.open(name)) for name in bundle.namelist() if name.endswith(".csv")}
        return bundle.read("report.html").decode(), tables


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    for recipe in recipes._TASK_RECIPES.values():
        monkeypatch.setitem(recipe, "epochs", 5)


def test_the_tables_hold_the_diagnosis_and_a_users_text_stays_text(tmp_path):
    graph = replace(gnnviz.load("block-model"), title="<i id=x>")
    diagnosis = gnnviz.diagnose(run := gnnviz.train(graph))
    page, tables = exported([diagnosis, diagnosis], tmp_path)
    assert "<i id=x>" not in page and "&lt;i id=x&gt;" in page and f"{run.metrics['test_accuracy']:.1%}" in page
    assert tables["controls.csv"]["Validation accuracy"].tolist() == pytest.approx([*diagnosis.controls.validation] * 2)
    trained = tables["gradient.csv"].query("Series == 'Trained' and Run == 'GCN, 2 layers'")["Gradient norm"]
    assert trained.tolist() == pytest.approx(gnnviz.smoothing(run).gradient_norm.tolist())
    tested = tables["predictions.csv"].query("`split: GCN, 2 layers` == 'test'")
    assert (tested.label == tested["predicted: GCN, 2 layers"]).mean() == pytest.approx(run.metrics["test_accuracy"])


@pytest.mark.parametrize(
    ("name", "knobs", "model", "measure"),
    [("karate", {}, "gae", "AUC"), ("motifs", {"graphs": 30}, "gin", "accuracy")],
    ids=["links", "a set with too few to validate on"],
)
def test_other_tasks_have_a_report_but_do_not_share_one(name, knobs, model, measure, karate, tmp_path):
    run = gnnviz.train(gnnviz.load(name, **knobs), model)
    page, tables = exported(run, tmp_path)
    assert f"Test {measure}" in page and "predictions.csv" not in tables
    assert tables["controls.csv"].iloc[0, -1] == pytest.approx(run.metrics[f"validation_{measure.lower()}"])
    for refused, words in (([run, gnnviz.train(karate)], "one graph and one task"), (karate, "Expected a run")):
        with pytest.raises(gnnviz.InputError, match=words):
            exported(refused, tmp_path)
