"""Whole-graph formats, against what NetworkX and PyG make of the same graphs."""

import io
import json

import networkx as nx
import numpy as np
import pytest

from gnnviz import InputError
from tests.formats.helpers import edges_of, read, zipped

NAMES = ["007", "NA", "北京", "a b", "<b>&", "$x$", "=1", "alone"]
WRITERS = {
    "graphml": lambda network: "\n".join(nx.generate_graphml(network)),
    "gexf": lambda network: "\n".join(nx.generate_gexf(network)),
    "gml": lambda network: "\n".join(nx.generate_gml(network)),
    "net": lambda network: "\n".join(nx.generate_pajek(network)),
    "json": lambda network: json.dumps(nx.node_link_data(network, edges="links")),
    "adjacency.json": lambda network: json.dumps(nx.adjacency_data(network)),
    "cyjs": lambda network: json.dumps(nx.cytoscape_data(network)),
}


def sample(seed):
    rng = np.random.default_rng(seed)
    network = nx.MultiDiGraph() if seed % 2 else nx.MultiGraph()
    network.add_nodes_from((name, {"group": "ab"[place % 2]}) for place, name in enumerate(NAMES))
    nx.set_node_attributes(network, {"007": 2.5, "NA": -0.5}, "age")
    for a, b in rng.integers(7, size=(20, 2)):
        network.add_edge(NAMES[a], NAMES[b], weight=float(rng.normal()))
    return network


@pytest.mark.filterwarnings("ignore:Node attribute")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suffix", WRITERS)
def test_what_networkx_writes_is_read_back_named_or_pasted(suffix, seed):
    network = sample(seed)
    text = WRITERS[suffix](network)
    graph = read(text, f"g.{suffix}").graph
    assert list(graph.names) == NAMES and graph.directed == network.is_directed()
    assert graph.adjacency.toarray() == pytest.approx(nx.to_numpy_array(network))
    assert read("\ufeff" + text.replace("\n", "\r\n"), "Pasted text").graph == graph
    if suffix != "net":
        assert graph.labels.words().tolist() == list("abababab")
        assert graph.features.toarray().ravel().tolist() == [2.5, -0.5] + [1] * 6


def test_graphml_and_csv_carry_everything_that_a_graph_holds():
    network = nx.MultiDiGraph()
    network.add_node("x", label="u", split="train", type="paper", f0=1.0, mass=0.1)
    network.add_node("y", label="v", split="test", type="author", f0=0.0, mass=7.0)
    network.add_edge("x", "y", weight=2.0, relation="cites", time=5.0)
    network.add_edge("x", "y", weight=0.5, relation="quotes", time=6.5)
    graph = read(WRITERS["graphml"](network), "g.graphml").graph
    assert edges_of(graph) == {("x", "y"): 2.5} and graph.labels.classes == ("u", "v")
    assert graph.feature_names == ("f0", "mass") and graph.node_types.words().tolist() == ["paper", "author"]
    assert (graph.records.times.tolist(), graph.records.weights.tolist()) == ([5, 6.5], [2, 0.5])
    nodes = "id,label,split,type,f0,mass\nx,u,train,paper,1,0.1\ny,v,test,author,0,7"
    assert read(nx.to_pandas_edgelist(network).to_csv(index=False), nodes=nodes).graph == graph


def test_graphml_groups_defaults_and_mixed_directions():
    text = """<graphml><key id="w" for="edge" attr.name="weight"><default>3</default></key>
      <graph edgedefault="directed"><node id="a"/><node id="g"><graph edgedefault="undirected">
      <node id="b"/><node id="c"/><edge source="b" target="c"/></graph></node>
      <edge source="a" target="b"><data key="w">2</data></edge></graph></graphml>"""
    graph = read(text).graph
    assert edges_of(graph) == {("a", "b"): 2, ("b", "c"): 3, ("c", "b"): 3} and graph.num_nodes == 4


@pytest.mark.parametrize(
    "text",
    [
        'graph [ node [ id 1 label "a" ] node [ id 5 label "b" ] node [ id 9 label "c" ]\n'
        "edge [ source 1 target 5 ] edge [ source 5 target 1 ] edge [ source 9 target 5 ] ]",
        '% note\n*VERTICES 3\n1 "a" 0.1 0.2\n2 b\n3 "c"\n*Arcs\n*Edgeslist\n2 1 3',
        '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Matrix\n0 1 0\n1 0 1\n0 1 0',
        '{"directed": false, "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}],'
        ' "links": [{"source": 0, "target": 1}, {"source": 2, "target": 1}]}',
        '{"a": ["b"], "b": ["a", "c"], "c": ["b"]}',
    ],
)
def test_dialects(text):
    assert edges_of(read(text).graph) == {("a", "b"): 1, ("b", "c"): 1}


def test_gml_numbers_and_lists():
    text = "graph [ # note\n node [ id 0 v 1 v 2 ] node [ id 1 v 3 v 4 ] edge [ source 0 target 1 value 1e-05 ] ]"
    graph = read(text, "g.gml").graph
    assert graph.weights.tolist() == [1e-5] and graph.features.toarray().tolist() == [[1, 2], [3, 4]]


def test_pajek_with_two_modes():
    graph = read("*Vertices 3 1\n*Edges\n1 2\n1 3 2.5").graph
    assert graph.node_types.values.tolist() == [0, 1, 1] and edges_of(graph) == {("1", "2"): 1, ("1", "3"): 2.5}


def test_npz_is_read_without_opening_its_pickles():
    arrays = {"edges": [[0, 1], [1, 2]], "node_features": np.eye(4), "node_labels": [1, 0, -1, 1]}
    np.savez(buffer := io.BytesIO(), **arrays, train_masks=[[1, 1, 0, 0], [0, 0, 1, 1]], extra=np.array([{}]))
    reading = read(buffer.getvalue(), "g.npz")
    assert reading.graph.labels.values.tolist() == [1, 0, -1, 1] and reading.graph.split.train.tolist() == [0, 1]
    assert reading.graph.num_edges == 2 and "not opened: extra." in " ".join(reading.notes)


def test_a_zipped_set_agrees_with_pyg(tmp_path):
    from torch_geometric.io import read_tu_data

    files = {
        "S_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n",
        "S_graph_indicator.txt": "1\n1\n2\n2\n2\n",
        "S_graph_labels.txt": "1\n-1\n",
        "S_node_labels.txt": "0\n1\n1\n0\n1\n",
        "S_node_attributes.txt": "0.5\n1\n2\n3\n4\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    data, slices, _ = read_tu_data(str(tmp_path), "S")
    graph = read(zipped({f"S/{name}": text for name, text in files.items()}), "S.zip").graph
    assert graph.members.offsets.tolist() == slices["x"].tolist() and graph.num_edges == 3
    assert graph.members.labels.values.tolist() == data.y.tolist()
    assert graph.features.toarray().tolist() == data.x[:, [1, 2, 0]].tolist()
    with pytest.raises(InputError, match="joins two different graphs"):
        read(zipped(files | {"S_A.txt": "1, 5\n"}), "S.zip")


@pytest.mark.parametrize("suffix", [*WRITERS, "csv"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(suffix):
    network, rng = sample(1), np.random.default_rng(0)
    nx.set_node_attributes(network, "1", "age")
    text = WRITERS[suffix](network) if suffix in WRITERS else nx.to_pandas_edgelist(network).to_csv()
    refused = 0
    for start, length in zip(rng.integers(len(text), size=40), rng.integers(30, size=40), strict=True):
        try:
            read(text[:start] + rng.choice(list('"[{<,\n0x')) + text[start + length :], f"g.{suffix}")
        except InputError:
            refused += 1
    assert refused
