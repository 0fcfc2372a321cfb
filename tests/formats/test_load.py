from types import SimpleNamespace

import networkx as nx
import pytest
import torch
from torch_geometric.data import Data, HeteroData

import gnnviz
from gnnviz import InputError
from gnnviz.formats.load import preview


def test_networkx_keeps_order_weights_and_labels():
    network = nx.MultiDiGraph([("b", "a", {"weight": 2}), ("b", "a", {"weight": 3}), ("a", "c", {})])
    nx.set_node_attributes(network, {"a": "x", "b": "y"}, "group")
    graph = gnnviz.load(network, label="group")
    assert graph.names == ("b", "a", "c") and graph.adjacency.toarray().tolist() == [[0, 5, 0], [0, 0, 1], [0, 0, 0]]
    assert (graph.labels.values.tolist(), graph.labels.classes) == ([1, 0, -1], ("x", "y"))


def test_pyg_data_is_copied_not_frozen():
    data = Data(x=torch.eye(3), edge_index=torch.tensor([[0, 1], [1, 0]]), y=torch.tensor([0, 1, -1]))
    graph = gnnviz.load(data)
    data.x[0, 0] = 9
    assert (graph.directed, graph.num_edges, graph.features[0, 0]) == (False, 1, 1)
    assert graph.labels.values.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("kerate", {}, "neither a file nor one of: karate"),
        ([], {}, "no file"),
        (3, {}, "Cannot load"),
        ("path", {"nodes": 1}, "nodes must be a whole number from 2"),
        ("path", {"size": 1}, "no setting 'size'"),
        ("cora", {"label": "x"}, "does not apply"),
        (nx.Graph(), {}, "no nodes"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), {}, "not a number"),
        (nx.Graph([(0, 1, {"weight": float("nan")})]), {}, "missing or infinite"),
        (nx.Graph([(1, "1")]), {}, "read alike"),
        (Data(edge_index=torch.tensor([[0], [5]]), num_nodes=2), {}, "outside"),
    ],
)
def test_refusals(source, options, cause):
    with pytest.raises(InputError, match=cause):
        gnnviz.load(source, **options)


def test_networkx_attributes_are_used_only_when_asked_for():
    network = nx.path_graph(3)
    network.add_node(0, name="zero", group="a", age=2, bipartite=0)
    network.add_node(1, group="a", age=4, bipartite=1)
    graph = gnnviz.load(network)
    assert (graph.names, graph.labels, graph.features) == (("0", "1", "2"), None, None)
    assert graph.node_types.values.tolist() == [0, 1, -1]
    assert gnnviz.load(network, features=["age"]).features.toarray().ravel().tolist() == [2, 4, 3]


def test_a_graph_shaped_like_dgls():
    graph = gnnviz.load(
        SimpleNamespace(
            edges=lambda: (torch.tensor([0, 1]), torch.tensor([1, 2])),
            num_nodes=lambda: 4,
            ndata={"feat": torch.eye(4), "label": torch.tensor([0, 1, 1, 0]), "train_mask": torch.arange(4) < 2},
            edata={"weight": torch.tensor([[0.5], [2.0]])},
        )
    )
    assert (graph.num_nodes, graph.directed, graph.weights.tolist()) == (4, True, [0.5, 2])
    assert graph.features.shape == (4, 4) and graph.labels.values.tolist() == [0, 1, 1, 0]
    assert [part.tolist() for part in graph.split] == [[0, 1], [], [2, 3]]


def test_heterogeneous_data_agrees_with_pygs_own_flattening():
    data = HeteroData()
    data["paper"].x, data["paper"].y, data["author"].num_nodes = torch.eye(2), torch.tensor([1, 0]), 3
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 2], [1, 1]])
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [1]])
    graph = gnnviz.load(data)
    assert graph.records.ends.T.tolist() == data.to_homogeneous().edge_index.tolist()
    assert graph.records.relations.words().tolist() == ["writes", "writes", "cites"]
    assert graph.node_types.words().tolist() == ["paper"] * 2 + ["author"] * 3
    assert graph.labels.values.tolist() == [1, 0, -1, -1, -1] and graph.features.shape == (5, 2)


def test_relations_with_one_name_and_one_hot_labels_of_a_node_type():
    data, edges = HeteroData(), torch.tensor([[0, 1, 2], [1, 2, 3]])
    data["author"].num_nodes = data["paper"].num_nodes = 4
    data["author", "to", "paper"].edge_index = data["paper", "to", "author"].edge_index = edges
    data["paper"].y, data["paper"].train_mask = torch.eye(3)[[0, 1, 2, 1]], torch.tensor([3, 0])
    graph = gnnviz.load(data)
    assert graph.records.relations.classes == ("author to paper", "paper to author")
    assert graph.labels.values.tolist() == [-1] * 4 + [0, 1, 2, 1] and graph.split.train.tolist() == [4, 7]
    data["paper"].y = torch.ones(4, 2)
    assert gnnviz.load(data).labels is None and "labels of paper are not used" in " ".join(preview(data).notes)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("form", ["edge_attr", "adj_t", "adj"])
def test_weighted_edges_in_each_pyg_form(form):
    edges, weights = torch.tensor([[0, 1, 2], [1, 2, 3]]), torch.tensor([0.5, 2, 3])
    adjacency = torch.sparse_coo_tensor(edges, weights, (4, 4)).to_dense()
    forms = {
        "edge_attr": {"edge_index": edges, "edge_attr": weights[:, None]},
        "adj_t": {"adj_t": adjacency.T.to_sparse_csr()},
        "adj": {"adj": adjacency},
    }
    graph = gnnviz.load(Data(x=torch.eye(4).bfloat16(), **forms[form]))
    assert graph.adjacency.toarray().tolist() == adjacency.tolist() and graph.features.sum() == 4


def test_edge_features_are_reported_as_unused():
    data = Data(edge_index=torch.tensor([[0], [1]]), edge_attr=torch.ones(1, 3), num_nodes=2)
    assert "edge_attr is not used" in " ".join(preview(data).notes)
