"""Compare `gnnviz.probe` with independently computed traces of models in the style of PyG's examples."""

import warnings
from functools import cache

import numpy as np
import pytest

import gnnviz
from tests.diagnosis.probe.example_models import BUILDERS, build_example

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant):UserWarning")
for_each_example = pytest.mark.parametrize("name", BUILDERS)


@cache
def probe_example(name):
    example, expected = build_example(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run = gnnviz.probe(example.model, example.data, **example.options)
    return run, expected, [str(warning.message) for warning in caught]


def describe_mismatch(actual, expected):
    """Return None if `actual` matches `expected`, or if `expected` is None."""
    if expected is None:
        return None
    actual, expected = np.asarray(actual), expected.numpy()
    if actual.shape != expected.shape:
        return f"shape is {actual.shape}, expected {expected.shape}"
    if not np.allclose(actual, expected, rtol=1e-4, atol=1e-5):
        return f"maximum absolute difference is {np.abs(actual - expected).max():.3g}"
    return None


def list_state_mismatches(actual, expected):
    if len(actual) != len(expected):
        return [f"got {len(actual)} states of shapes {[state.shape for state in actual]}, expected {len(expected)}"]
    mismatches = map(describe_mismatch, actual, expected, strict=True)
    return [f"state {index}: {mismatch}" for index, mismatch in enumerate(mismatches) if mismatch]


@for_each_example
def test_states_match_submodule_outputs(name):
    run, expected, _ = probe_example(name)
    mismatches = list_state_mismatches(run.states, expected.states)
    if mismatches and expected.alternative_states:
        mismatches = list_state_mismatches(run.states, expected.alternative_states)
    assert not mismatches


@for_each_example
def test_embedding_matches_classifier_input(name):
    run, expected, _ = probe_example(name)
    assert describe_mismatch(run.embedding, expected.embedding) is None


@for_each_example
def test_metrics_match_scikit_learn(name):
    run, expected, _ = probe_example(name)
    assert {key: run.metrics.get(key) for key in expected.metrics} == pytest.approx(expected.metrics, abs=1e-5)


@for_each_example
def test_rayleigh_quotient_matches_dense_formula_or_is_undefined_with_reason(name):
    run, expected, _ = probe_example(name)
    table = gnnviz.smoothing(run)
    assert len(table) == len(run.states)
    if expected.laplacian is None:
        assert np.isfinite(table.rayleigh).all() or table.attrs["undefined"].get("rayleigh")
        return
    states, laplacian = [state.double() for state in expected.states], expected.laplacian.double()
    quotients = [float((state * (laplacian @ state)).sum() / state.square().sum()) for state in states]
    assert table.rayleigh.tolist() == pytest.approx(quotients, rel=1e-3, abs=1e-6), table.attrs["undefined"]


def test_optional_edge_weight_of_untrained_model_warns():
    _, _, messages = probe_example("untrained_gcn")
    assert any("edge_weight" in message for message in messages)
