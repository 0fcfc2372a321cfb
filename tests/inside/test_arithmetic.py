"""The arithmetic is worked out in NumPy from the weights, so the layer's own output is an independent check."""

import re

import numpy as np
import pytest
from scipy.special import softmax

import gnnviz
from gnnviz.ui.inside.worksheet import Worksheet, cell
from gnnviz.ui.wire import to_json
from tests.inside.helpers import ask, awkward

DESIGNS = [
    ("gcn", {}),
    ("gcn", {"aggregation": "mean", "self_loops": False, "skip": "input"}),
    ("gcn", {"norm": "pair", "skip": "residual", "layers": 3}),
    ("sage", {}),
    ("sage", {"aggregation": "max"}),
    ("gat", {"heads": 3}),
    ("gat", {"heads": 3, "merge_heads": "mean", "output_heads": 2}),
    ("gatv2", {"heads": 2}),
    ("gin", {"learn_eps": True}),
    ("gin", {"aggregation": "mean"}),
    ("gin", {"aggregation": "max"}),
]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("model", "settings"), DESIGNS)
def test_the_working_equals_the_layers_output(model, settings, directed):
    graph = awkward(3, directed)
    run = gnnviz.train(graph, model, task="node", epochs=4, directed=directed, **settings)
    for layer in range(run.spec.layers):
        for node in range(graph.num_nodes):
            found = ask(run, "arithmetic:calculate", node, layer, node % 3, None)
            assert found.error < 1e-10
            senders = set(graph.adjacency[:, [node]].nonzero()[0]) | (
                {node} if model in ("gcn", "gat", "gatv2") and run.spec.self_loops else set()
            )
            assert set(found.worked.sources) == senders
            if found.state is None:
                assert softmax(found.output) == pytest.approx(run.snapshot.predictions[node], abs=1e-5)
            sheet = Worksheet(found, run.spec, list(map(str, found.worked.sources)), ()).props(found.worked.sources)
            assert "Equals the layer's own output" in sheet["result"] and to_json(sheet)


@pytest.mark.parametrize(("model", "aggregation"), [("gcn", "symmetric"), ("gat", "mean"), ("sage", "max")])
def test_the_messages_shown_and_the_rest_make_up_a_hubs_total(karate, model, aggregation):
    run = gnnviz.train(karate, model, aggregation=aggregation, epochs=3)
    found = ask(run, "arithmetic:calculate", 33, 0, 1, 5)
    assert len(found.messages) == 10 and found.senders >= 17 and found.unit == 5 and 5 in found.units
    rows = np.vstack([found.messages, found.others])
    assert (rows.max(axis=0) if aggregation == "max" else rows.sum(axis=0)) == pytest.approx(found.worked.lines["s"])


def text_of(formula):
    if isinstance(formula, dict):
        ((kind, content),) = formula.items()
        return text_of(content[1] if kind == "symbol" else content)
    return formula if isinstance(formula, str) else "".join(map(text_of, formula))


def test_the_numbers_as_printed_add_up():
    graph = awkward(3)
    node = int(np.flatnonzero(np.diff(graph.adjacency.indptr) == 2)[-1])
    run = gnnviz.train(graph, "gcn", epochs=20)
    found = ask(run, "arithmetic:calculate", node, 0, 0, None)
    lines = Worksheet(found, run.spec, ["a", "b", "c"], ()).props(found.worked.sources)["numbers"]
    share, total, output = (
        [float(n.replace("−", "-")) for n in re.findall(r"−?\d[\d.]*", text_of(line).partition("=")[2])]
        for line in lines
    )
    assert share[0] / np.sqrt(share[1] * share[2]) == pytest.approx(share[3], abs=0.01)
    assert np.dot(total[:-1:2], total[1:-1:2]) == pytest.approx(total[-1], abs=0.01) and len(total) == 7
    assert output[0] == total[-1] and output[0] + output[1] == pytest.approx(found.output.max(), abs=0.01)


def test_a_member_of_a_set_at_a_kept_epoch():
    run = gnnviz.train(gnnviz.load("motifs", graphs=30), "gin", epochs=3)
    first, untrained = (ask(run, "arithmetic:calculate", 40, 3, 0, 0, epoch=epoch) for epoch in (1, 0))
    assert max(first.error, untrained.error) < 1e-10 and not np.allclose(first.output, untrained.output)
    assert first.state == pytest.approx(np.maximum(first.output, 0))


def test_cells_are_short():
    values = [0, 1, -0.1234, 0.99996, 12.345, -123.45, 54321.5, 1e-9]
    assert list(map(cell, values)) == ["0", "1", "−.123", "1", "12.3", "−123", "5e4", ".000"]
