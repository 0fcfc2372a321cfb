import copy
import json
from dataclasses import replace

import numpy as np
import pytest

import gnnviz
from gnnviz import InputError
from gnnviz.graphs.drawing import from_drawing, left_behind, to_drawing
from gnnviz.graphs.graph import Graph, Labels, Records
from tests.samples import awkward_network

DRAWING = {
    "directed": True,
    "classes": ["unused", "B", "spare"],
    "features": ["age"],
    "nodes": [
        {"id": 3, "x": 1, "y": 2.5, "name": "<b>", "label": "B", "split": "train", "type": "firm", "features": [7]},
        {"id": 8, "x": 0, "y": 0},
    ],
    "edges": [[8, 3, -2.5], [3, 3]],
}


def test_every_part_of_a_drawing_reaches_the_graph():
    graph = from_drawing(DRAWING)
    assert graph.names == ("<b>", "8") and graph.adjacency.toarray().tolist() == [[1, 0], [-2.5, 0]]
    assert (graph.labels.values.tolist(), graph.labels.classes) == ([1, -1], ("unused", "B"))
    assert (graph.features.toarray().tolist(), graph.feature_names) == ([[7], [0]], ("age",))
    assert [part.tolist() for part in graph.split] == [[0], [], [1]] and graph.node_types.values.tolist() == [0, -1]
    assert from_drawing(to_drawing(graph)) == graph


@pytest.mark.parametrize("source", ["karate", "les-miserables", *(awkward_network(s, directed=s > 0) for s in (0, 1))])
def test_a_copy_of_a_small_graph_is_the_same_graph(source):
    graph = gnnviz.load(source)
    assert from_drawing(json.loads(json.dumps(to_drawing(graph)))) == graph and not left_behind(graph)


def places(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


@pytest.mark.parametrize("junk", [None, float("nan"), 10**400, [[]], {"a": 1}, "x" * 999, "\ud800", "a\nb"], ids=type)
def test_junk_anywhere_is_refused(junk):
    for path in places([DRAWING]):
        holder = whole = [copy.deepcopy(DRAWING)]
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1] if path else 0] = junk
        with pytest.raises(InputError):
            from_drawing(whole[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": [[3, 4]]}, "not there"),
        ({"edges": [[3, 8, 0]]}, "weigh 0"),
        ({"edges": [[3, 8], [8, 3]], "directed": False}, "twice"),
        ({"classes": []}, "not one of"),
        ({"nodes": [{"id": 3, "x": 0, "y": 0, "name": "8"}, {"id": 8, "x": 0, "y": 0}]}, "both be called “8”"),
        ({"nodes": [{"id": place, "x": 0, "y": 0} for place in range(201)]}, "200 nodes"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=cause):
        from_drawing(DRAWING | change)


def test_types_and_records_follow_subgraphs_and_count_as_content():
    ends = np.array([[0, 1], [2, 1], [2, 1]])
    records = Records(ends, None, Labels.encode(["a", "b", "a"]), np.array([1.0, 2, 3]))
    graph = Graph.from_edges(3, ends, directed=True, records=records, node_types=Labels.encode(["x", "y", "z"]))
    part = graph.undirected.subgraph(np.array([2, 1]))
    assert (part.records.ends.tolist(), part.records.times.tolist()) == ([[0, 1], [0, 1]], [2, 3])
    assert part.records.relations.words().tolist() == ["b", "a"] and part.node_types.words().tolist() == ["z", "y"]
    swapped = records._replace(weights=records.times, times=None)
    changes = [{}, {"records": None}, {"records": swapped}, {"node_types": None}, {"feature_names": ("f",)}]
    assert len({replace(graph, **change).key for change in changes}) == len(changes)
