from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

import gnnviz
from gnnviz.graphs.graph import Labels
from gnnviz.training.data import split_for
from gnnviz.training.engine import InProcess, finish
from gnnviz.training.run import Run
from gnnviz.training.scores import choose_class_metric, compute_class_scores, compute_regression_scores
from gnnviz.training.slices import Request


@pytest.mark.parametrize("seed", range(6))
def test_scores_equal_scikit_learn(seed):
    rng, class_count = np.random.default_rng(seed), 2 + seed % 3
    probabilities, classes = (
        softmax(rng.integers(4, size=(80, class_count)), axis=1),
        rng.integers(class_count, size=80),
    )
    scores, predicted = compute_class_scores(probabilities, classes), probabilities.argmax(axis=1)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(np.eye(class_count)[classes], probabilities))
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(classes, predicted, average="macro"))
    recalls = [scores[f"recall_{index}"] for index in range(class_count)]
    assert recalls == pytest.approx(metrics.recall_score(classes, predicted, average=None))
    predictions, targets = rng.normal(size=(2, 30, 2))
    assert compute_regression_scores(predictions, targets)["r2"] == pytest.approx(
        metrics.r2_score(targets, predictions)
    )


def test_nan_rows_are_wrong_and_an_empty_part_has_no_score():
    assert compute_class_scores(np.array([[np.nan, np.nan], [1, 0]]), np.array([0, 0]))["accuracy"] == 0.5
    assert np.isnan(list(compute_class_scores(np.zeros((0, 2)), np.zeros(0, int)).values())).all()


@pytest.mark.parametrize(
    ("counts", "expected"),
    [([10, 20], "accuracy"), ([10, 40], "auc"), ([9, 9, 40], "accuracy"), ([3, 9, 40], "macro_f1")],
)
def test_the_metric_follows_the_class_balance(counts, expected):
    classes = np.repeat(np.arange(len(counts)), counts)
    assert choose_class_metric(classes, classes) == expected


def load_imbalanced_graph():
    graph = gnnviz.load("block-model", homophily=0.5)
    return replace(graph, labels=Labels.encode((graph.labels.values == 0) & (np.arange(graph.num_nodes) % 2 == 0)))


@pytest.mark.parametrize("model", ["gcn", "label-propagation"])
def test_auc_selects_the_epoch_on_imbalanced_labels(model):
    graph = load_imbalanced_graph()
    run = gnnviz.train(graph, model, device="cpu")
    nodes = split_for(graph, run.spec).validation
    expected = metrics.roc_auc_score(graph.labels.values[nodes], run.snapshot.predictions[nodes, 1])
    assert run.selection_metric == "auc"
    assert [run.metrics["validation_auc"], run.history.validation_auc.max()] == pytest.approx([expected] * 2, abs=2e-3)


def test_a_run_paused_by_an_older_release_still_selects_by_accuracy():
    graph = load_imbalanced_graph()
    run = Run(graph, spec := gnnviz.train(graph, epochs=30, device="cpu").spec)
    run.absorb(InProcess().advance(graph, Request(spec, None, 0)))
    run.checkpoint.progress.metric = ""
    assert finish(run, InProcess()).metrics["validation_accuracy"] == run.history.validation_accuracy.max()
