"""Splits by time, and embeddings that follow arriving edges."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import roc_auc_score

import gnnviz
from gnnviz.diagnosis.changing import over_time, updatable_spec
from gnnviz.diagnosis.outcomes import outcome
from gnnviz.graphs.forecasts import forecast_pairs, time_split
from gnnviz.graphs.graph import Graph, Labels, Records
from gnnviz.graphs.timeline import timeline, until
from gnnviz.models.catalogue import MODELS
from gnnviz.models.locality import why_not_local
from gnnviz.training.inspection import Inspection
from gnnviz.training.recipes import from_recipe
from gnnviz.training.settings import tasks_of
from gnnviz.training.updating import Updater, recomputed

NODES, EVENTS = 70, 220  # over 64 identities stay sparse
CAMPUS = gnnviz.load("campus", students=60)


def graph_of(records, directed=True):
    features = sp.csr_array(np.random.default_rng(0).normal(size=(NODES, 5)))
    return Graph.from_edges(NODES, records.ends, records.weights, directed=directed, records=records, features=features)


def untidy(seed, weighted=True, directed=True):
    """Out of order, with ties, loops, repeats, reverses, latecomers, weights that cancel, and an unknown time."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(np.linspace(30, NODES, EVENTS).astype(int)[:, None], size=(EVENTS, 2))
    weights = rng.choice([-2.0, -0.5, 1.0, 3.0], EVENTS)
    for event in range(10, EVENTS, 4):
        earlier = rng.integers(event)
        ends[event], weights[event] = ends[earlier, :: rng.choice([1, -1])], -weights[earlier]
    ends[::19, 1] = ends[::19, 0]
    times = np.r_[np.nan, np.arange(1, EVENTS) // 2]
    records = Records(ends, weights if weighted else None, Labels.encode(rng.integers(2, size=EVENTS)), times)
    return graph_of(records.take(rng.permutation(EVENTS)), directed)


def as_set(pairs):
    return {frozenset(pair) for pair in pairs.tolist()}


@pytest.mark.parametrize("seed", range(5))
def test_the_parts_follow_each_other_in_time(seed):
    graph = untidy(seed)
    split, (ends, weights, _, times), met = time_split(graph, seed), graph.records, {}
    for event in np.argsort(times)[:-1]:
        met.setdefault(frozenset(ends[event].tolist()), times[event])
    links, others = (
        [
            [met.get(pair, np.inf) for pair in as_set(split.pairs[rows[split.is_link[rows] == kind]])]
            for rows in split.parts
        ]
        for kind in (True, False)
    )
    cut = timeline(graph).cut(0.7)
    assert max(links[0]) <= cut < min(links[1]) and max(links[1]) < min(links[2]) and max(links[2]) < np.inf
    assert min(others[1]) > max(links[1]) and min(others[2]) == np.inf
    assert [len(part) for part in others] == [0, *map(len, links[1:])]
    assert set(split.pairs.ravel()) == set(split.present) and split.visible.records.times.max() <= cut
    summed = np.zeros((NODES, NODES))
    np.add.at(summed, tuple(ends[times <= cut].T), weights[times <= cut])
    assert np.array_equal(abs(split.visible.adjacency.toarray()), np.maximum(abs(summed), abs(summed.T)))


def with_another_future(graph, cut, seed):
    """As many links are made after the cut, between other nodes. Old links are repeated and reversed as well."""
    rng, line = np.random.default_rng(seed), timeline(graph)
    past, old = graph.records.take(graph.records.times <= cut), line.links_between(-np.inf, cut)
    free = [pair for pair in np.argwhere(np.tri(NODES, k=-1)) if frozenset(pair.tolist()) not in as_set(old)]
    ends = np.vstack([rng.permutation(free)[: len(line.links) - len(old)], old[::2], old[::3, ::-1]])
    kinds = past.relations._replace(values=np.r_[past.relations.values, rng.integers(2, size=len(ends))])
    weights, times = np.r_[past.weights, rng.normal(size=len(ends))], np.r_[past.times, cut + 1 + rng.random(len(ends))]
    return graph_of(Records(np.vstack([past.ends, ends]), weights, kinds, times))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("gae", {"negatives": "hard", "drop_edge": 0.2}),
        ("vgae", {"features": "degree", "scaling": "standard"}),
        ("sage", {"features": "identity", "hops": 2}),
        ("rgcn", {"features": "identity"}),
        ("cheb", {}),
    ],
)
def test_changing_the_future_changes_no_weight(model, settings, seed):
    def weights(graph, **more):
        return gnnviz.train(graph, model, task="link", epochs=4, device="cpu", **settings | more).checkpoint.arrays[1]

    graph = untidy(seed)
    other = with_another_future(graph, timeline(graph).cut(0.7), seed)
    assert np.array_equal(*(weights(one, split="time", keep="last") for one in (graph, other)))
    assert not np.array_equal(*(weights(one, keep="last") for one in (graph, other)))


def test_the_test_period_chooses_no_epoch():
    graph = untidy(0)
    other = with_another_future(graph, timeline(graph).cut(0.8), 0)
    first, second = (gnnviz.train(one, "gae", split="time", epochs=8, device="cpu") for one in (graph, other))
    assert first.rows == second.rows and first.metrics["test_loss"] != second.metrics["test_loss"]


@pytest.mark.parametrize("directed", [None, True, False])
def test_the_last_moment_is_the_graph_as_it_was_read(directed, tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "source,target,weight,time\na,b,2,1\nb,a,3,2\nb,c,1,3\na,b,4,5\nc,c,1,6\n"
    )
    graph = gnnviz.load(path, directed=directed)
    assert not (until(graph, 6).adjacency != graph.adjacency).nnz and until(graph, 1).weights.tolist() == [2]


def test_between_undirected_edges_both_orders_are_repeats():
    records = Records(np.array([[0, 1], [1, 0], [1, 0]]), np.array([2.0, 3, 4]), times=np.arange(3.0))
    assert until(Graph.from_edges(2, [(0, 1)], [9], records=records), 1).weights.tolist() == [5]


LINKING = [name for name, entry in MODELS.items() if "link" in tasks_of(entry)]
REFUSED = {"spectral": "eigenvector", "cheb": "one hop", "rgcn": "kinds", "rgat": "kinds"}
REFUSED |= {name: "no rule" for name, entry in MODELS.items() if entry.make and entry.hops != 1}
CASES = [
    (model, {"aggregation": how, "features": features})
    for model in LINKING
    for how in MODELS[model].aggregations
    for features in ("identity", "degree")
    if model not in REFUSED and how != "lstm"
]
CASES += [
    ("gcn", {"layers": 3, "skip": "residual", "norm": "batch", "self_loops": False}),
    ("gcn", {"layers": 3, "skip": "initial", "norm": "layer", "features": "degree", "scaling": "standard"}),
    ("sage", {"layers": 3, "skip": "input", "jumping": "concat", "features": "degree", "neighbours": 2}),
    ("gat", {"skip": "input", "jumping": "max", "features": "identity", "merge_heads": "mean"}),
    ("gae", {"layers": 1}),
    ("graph-lstm", {"layers": 3}),
]


@pytest.mark.parametrize(("case", "model", "settings"), [(case, *rest) for case, rest in enumerate(CASES)], ids=str)
def test_after_every_update_the_embeddings_equal_a_full_recomputation(case, model, settings):
    graph = untidy(case, weighted=case % 5 > 0, directed=case % 3 > 0)
    spec = replace(updatable_spec(graph, model, epochs=2, device="cpu", **settings), split="none")
    past, line = until(graph, 60), timeline(graph)
    run = gnnviz.train(past, **vars(spec))
    task = Inspection(past, spec, run.weights_at()).network
    updater, counts = Updater(task, past), []
    assert np.allclose(updater.embedding, run.snapshot.embedding, atol=1e-4)
    for after, now in pairwise([*range(60, 72), 75, 76, 90, 110]):
        counts.append(len(updater.add(line.events_between(after, now))))
        assert np.allclose(updater.embedding, recomputed(task, until(graph, now)), rtol=1e-10, atol=1e-12)
    assert min(counts) < NODES / 2


@pytest.mark.parametrize(("aggregation", "layers", "hops"), [("mean", 1, 0), ("mean", 3, 2), ("symmetric", 2, 2)])
def test_only_nodes_within_reach_are_recomputed_and_a_repeat_costs_none(aggregation, layers, hops):
    ends = np.array([*((node, node + 1) for node in range(39)), (10, 30), (30, 10)])
    graph = Graph.from_edges(40, ends, records=Records(ends, times=np.arange(41.0)))
    past, line = until(graph, 38), timeline(graph)
    spec = from_recipe(past, "gae", split="none", aggregation=aggregation, layers=layers)
    updater = Updater(Inspection(past, spec, None).network, past)
    near = [end + step for end in (10, 30) for step in range(-hops, hops + 1)]
    assert sorted(updater.add(line.events_between(38, 39))) == near
    assert not len(updater.add(line.events_between(39, 40)))


def test_what_cannot_be_followed_is_refused_with_the_reason():
    assert {model for model in LINKING if why_not_local(from_recipe(CAMPUS, model, task="link"))} == set(REFUSED)
    at_once = replace(CAMPUS, records=CAMPUS.records._replace(times=np.zeros(len(CAMPUS.records.ends))))
    refusals = [(CAMPUS, {"model": model}, reason) for model, reason in REFUSED.items()]
    refusals += [
        (CAMPUS, {name: value}, reason)
        for name, value, reason in [
            ("norm", "pair", "PairNorm"),
            ("aggregation", "lstm", "order"),
            ("hops", 2, "hops"),
            ("past", 1, "past"),
            ("split", "auto", "by time"),
            ("steps", 1, "steps"),
        ]
    ]
    refusals += [(gnnviz.load("karate"), {}, "no times"), (at_once, {}, "different times")]
    for graph, settings, reason in refusals:
        with pytest.raises(gnnviz.InputError, match=reason):
            over_time(graph, **settings)
    for graph, reason in (gnnviz.load("karate"), "no times"), (at_once, "different times"):
        with pytest.raises(gnnviz.InputError, match=reason):
            gnnviz.train(graph, "gae", split="time")


def test_each_way_is_scored_on_links_that_it_has_not_seen():
    study = over_time(CAMPUS, "gae", epochs=8, periods=3, steps=12, device="cpu")
    period, first = study.periods.iloc[2], study.first
    known, task = until(CAMPUS, period.start), Inspection(first.graph, first.spec, first.weights_at()).network
    links, others = forecast_pairs(CAMPUS, known, period.start, period.end, 0)
    assert not as_set(links) & as_set(known.edges) and as_set(links) <= as_set(CAMPUS.edges)
    assert not as_set(others) & as_set(CAMPUS.edges) and first.graph == until(CAMPUS, study.moments[0])
    expected = {
        "stale": first.snapshot.embedding,
        "updated": recomputed(task, known),
        "retrained": gnnviz.train(known, **vars(first.spec)).snapshot.embedding,
    }
    for way, z in expected.items():
        scores = [z[one] @ z[other] for one, other in np.vstack([links, others])]
        assert period[f"{way}_auc"] == pytest.approx(roc_auc_score(np.repeat([1, 0], len(links)), scores))
    assert np.allclose(study.embedding, recomputed(task, CAMPUS))
    assert [len(study.recomputed(update)) for update in range(12)] == study.updates["nodes"].tolist()
    assert study.summary["seconds"].tolist() == [
        0,
        study.updates.seconds.sum(),
        study.periods.retrain_seconds[1:].sum(),
    ]


def test_the_guide_and_the_truth_follow_the_split_by_time():
    advice = gnnviz.recommend(CAMPUS, "link")
    assert all(choice.settings["split"] == "time" for choice in advice.choices) and not advice.cautions
    assert "forecast" in gnnviz.recommend(CAMPUS, "node").cautions[0]
    assert "split" not in gnnviz.recommend(gnnviz.load("karate"), "link").settings
    run = gnnviz.train(CAMPUS, advice.model, epochs=3, **advice.settings)
    truth, answers = outcome(run)
    assert np.array_equal(truth.pairs, time_split(CAMPUS, 0).pairs) and len(answers) == len(truth.pairs)
