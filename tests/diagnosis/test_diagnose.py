from dataclasses import replace

import numpy as np
import pytest

import gnnviz
from benchmarks.planted import PLANTS, blocks, get_expected_cause, planted, reference_blocks
from gnnviz.diagnosis.advice import advise
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.graphs.graph import Labels
from gnnviz.graphs.splits import node_split
from gnnviz.training.engine import InProcess


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [("cora", {}, "healthy"), ("cora", {"layers": 32}, "vanishing-gradient"), ("texas", {}, "heterophily")],
)
def test_the_reference_verdicts_on_real_graphs(shared, name, settings, cause):
    assert gnnviz.diagnose(gnnviz.train(gnnviz.load(name), "gcn", device="cpu", **settings)).cause == cause


def test_deep_sgc_on_the_reference_block_model_is_over_smoothed():
    assert gnnviz.diagnose(gnnviz.train(reference_blocks(0), "sgc", layers=64)).cause == "over-smoothing"


@pytest.mark.parametrize("cause", PLANTS)
def test_a_planted_cause_is_named_and_its_first_remedy_helps(cause):
    graph, settings = planted(cause, 1)
    run = gnnviz.train(graph, **settings)
    diagnosis = gnnviz.diagnose(run)
    assert diagnosis.cause == get_expected_cause(cause, settings) and "nan" not in repr(diagnosis)
    if cause not in ("healthy", "inconclusive"):
        remedy = next(remedy for remedy in diagnosis.remedies if remedy.is_built_in)
        cured = gnnviz.train(graph, **remedy.settings)
        assert (
            remedy.after == cured.metrics["validation_accuracy"] > run.metrics["validation_accuracy"] == remedy.before
        )


def test_few_labels_are_blamed_only_where_more_would_help():
    graph, settings = planted("too-few-labels", 10)  # deep smoothing does nearly as well here as more labels do
    assert gnnviz.diagnose(gnnviz.train(graph, **settings)).cause == "too-few-labels"
    easy = blocks(np.random.default_rng(0), degree=12, homophily=0.9, signal=2.5, per_class=3)
    assert gnnviz.diagnose(gnnviz.train(easy, device="cpu")).cause == "healthy"


def test_test_labels_change_nothing():
    graph = gnnviz.load("block-model", homophily=0.2)
    split, values = node_split(graph, 0), graph.labels.values.copy()
    values[split.test] = 0
    graphs = replace(graph, split=split), replace(graph, split=split, labels=Labels(values, graph.labels.classes))
    one, other = (gnnviz.diagnose(gnnviz.train(each, layers=3, epochs=30, device="cpu")) for each in graphs)
    assert repr(one) == repr(other) and one.controls.equals(other.controls)


def test_a_model_too_shallow_to_reach_the_answer_is_told_to_reach_farther():
    graph, _ = planted("over-squashing", 1)
    quiet = replace(graph, features=graph.features[:, :3])
    diagnosis = gnnviz.diagnose(gnnviz.train(quiet, layers=2, scaling="none"))
    assert diagnosis.cause == "under-fitting" and "cannot reach" in repr(diagnosis)


def test_too_little_to_go_on_is_inconclusive(karate):
    tiny = replace(gnnviz.load("path", nodes=8), labels=Labels.encode(np.arange(8) // 4))
    assert "to validate on" in repr(gnnviz.diagnose(gnnviz.train(tiny, epochs=3)))
    with pytest.warns(RuntimeWarning):
        diagnosis = gnnviz.diagnose(gnnviz.train(karate, lr=1e6))
    assert diagnosis.causes == ["learning-rate", "non-finite-values"] and diagnosis.remedies[0].spec.lr < 1e6
    with pytest.raises(gnnviz.InputError, match="Expected a run"):
        gnnviz.diagnose(karate)


def advice(graph, **settings):
    return " ".join(advise(ControlExperiments(gnnviz.train(graph, device="cpu", **settings), InProcess())))


def test_advice_comes_when_it_applies_and_not_otherwise(cora):
    assert advice(cora) == ""
    assert "learning rate of 0.001" in advice(cora, lr=1e-4, epochs=30)
    assert "jumps about" in advice(cora, lr=30, epochs=30) and "more seeds" in advice(cora, lr=30, epochs=30)
    assert "not the public one" in advice(replace(cora, split=None), epochs=1)
    lopsided = cora.split._replace(
        train=np.r_[cora.split.train, 700 + np.flatnonzero(cora.labels.values[700:1500] == 3)]
    )
    assert "class weights" in advice(replace(cora, split=lopsided), epochs=1)
    run = gnnviz.train(cora, epochs=1)
    run.fail_for_memory()
    assert "Memory" in " ".join(gnnviz.diagnose(run).advice)


def test_a_sweep_holds_the_runs_that_train_gives(karate):
    table = gnnviz.sweep(karate, values=[3, 2], remedies=["none", "pair-norm"], seeds=2, epochs=5, device="cpu")
    alone = gnnviz.train(karate, layers=3, norm="pair", seed=1, epochs=5, device="cpu")
    assert len(table) == 8 and table.iloc[-1][list(alone.metrics)].to_dict() == alone.metrics
    ends = gnnviz.sweep(karate, over="density", values=[0, 1], seeds=1, epochs=5, device="cpu")
    expected = [gnnviz.train(karate, hops=hops, epochs=5, device="cpu").metrics["train_loss"] for hops in (0, 1)]
    assert ends.train_loss.tolist() == expected


@pytest.mark.parametrize(
    "options",
    [{"over": "depth"}, {"values": 3}, {"values": []}, {"values": [0]}, {"remedies": ["magic"]}, {"layers": 3}],
)
def test_a_bad_sweep_is_refused_before_any_run(karate, options):
    with pytest.raises(gnnviz.InputError):
        gnnviz.sweep(karate, **options)


@pytest.mark.parametrize(
    ("settings", "causes"),
    [
        ({"model": "appnp", "layers": 64, "epochs": 180}, ["healthy", "inconclusive"]),
        ({"model": "appnp", "layers": 64, "epochs": 60}, ["under-fitting"]),  # 91% on its training data
        ({"model": "sgc", "layers": 2}, ["healthy"]),
        ({"model": "sgc", "layers": 16}, ["under-fitting"]),
        ({"layers": 6, "lr": 1e-5}, ["learning-rate"]),
    ],
    ids=str,
)
def test_look_alikes_are_not_blamed_on_smoothing_or_the_gradient(settings, causes):
    assert gnnviz.diagnose(gnnviz.train(reference_blocks(3), device="cpu", **settings)).cause in causes


def test_sensitivity_without_weights_equals_autograds(karate):
    run = gnnviz.train(karate, "sgc", layers=3, skip="initial", directed=True, epochs=2)
    targets = np.array([0, 16])
    expected = InProcess().inspect(karate, run.spec, run.weights_at(), "influence", targets)
    assert ControlExperiments(run, InProcess()).compute_influence(targets) == pytest.approx(expected)
