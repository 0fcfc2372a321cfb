import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import gnnviz
from gnnviz import InputError
from tests.formats.helpers import edges_of, read

EXPECTED = {("a", "b"): 1.5, ("b", "c"): -2, ("c", "a"): 1}


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1.5,0\nb,0,0,-2\nc,1,0,0",
        "a;b;c\na;0;1,5;0\nb;0;0;-2\nc;1;0;0",
        "Flows\n\nfrom/to\tC\tA\tB\na\t\t\t1.5\nb\t-2\t\t\nc\t\t1\t",
        "a b c\n0 1.5 0\n0 0 -2\n1 0 0",
        "a,0,1.5,0\nb,0,0,-2\nc,1,0,0",
        ",a,b,c,Total\na,0,1.5,0,1.5\nb,0,0,-2,-2\nc,1,0,0,1\nTotal,1,1.5,-2,0.5",
    ],
)
def test_an_adjacency_matrix_however_it_is_headed(text):
    assert edges_of(read(text).graph) == EXPECTED


@pytest.mark.parametrize("seed", range(8))
def test_matrices_that_pandas_numpy_and_scipy_write(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-9, 9, (seed + 5,) * 2) * (rng.random((seed + 5,) * 2) < 0.4) / 4
    values = values + values.T if seed % 2 else values
    frame = pd.DataFrame(values)
    scipy.io.mmwrite(market := io.BytesIO(), sp.coo_array(values) if seed % 3 else values)
    sp.save_npz(archive := io.BytesIO(), sp.coo_array(values).asformat(["csr", "csc", "coo"][seed % 3]))
    texts = [frame.to_csv(), frame.to_csv(index=False), frame.to_csv(index=False, header=False), str(values.tolist())]
    graphs = [read(text).graph for text in (*texts, market.getvalue())] + [read(archive.getvalue(), "a.npz").graph]
    for graph in [*graphs, gnnviz.load(values), gnnviz.load(sp.csr_matrix(values))]:
        assert np.array_equal(graph.adjacency.toarray(), values) and graph.directed == (seed % 2 == 0)


def test_a_two_mode_matrix_gives_two_types():
    graph = read(",gala,fair\nann,1,0\nbob,2,1").graph
    assert edges_of(graph) == {("ann", "gala"): 1, ("bob", "gala"): 2, ("bob", "fair"): 1}
    assert graph.node_types.words().tolist() == ["Rows", "Rows", "Columns", "Columns"]


def test_a_cross_table_of_one_kind_of_node_is_an_adjacency_matrix():
    table = pd.crosstab(["a", "b", "b", "c"], ["b", "c", "d", "d"], rownames=[""])
    assert set(edges_of(read(table.to_csv()).graph)) == {("a", "b"), ("b", "c"), ("b", "d"), ("c", "d")}


@pytest.mark.parametrize("directed", [False, True])
def test_the_incidence_matrices_of_networkx(directed):
    network = nx.gnm_random_graph(7, 10, seed=1, directed=directed)
    values = nx.incidence_matrix(network, oriented=directed)
    typed = read(pd.DataFrame(values.toarray()).to_csv(index=False, header=False)).graph
    for graph in (typed, gnnviz.load(values, layout="incidence")):
        assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(network))


def test_matrix_market_as_network_repository_writes_it():
    graph = read("%MatrixMarket matrix coordinate pattern symmetric \n% 4 4 2\n2 1\n3 1\n", "a.mtx").graph
    assert edges_of(graph) == {("1", "2"): 1, ("1", "3"): 1} and graph.num_nodes == 4


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (",a,b\na,0,x\nb,1,0", {}, "Line 2: “x” in the matrix"),
        ("0,1,1\n1,0,0", {"layout": "adjacency"}, "square"),
        (",a,a\nb,0,1\nc,1,0", {}, "two rows or columns called “a”"),
        ("1,1\n1,0\n1,1", {"layout": "incidence"}, "has 3 entries"),
        ("0,1", {"layout": "table"}, "layout must be one of"),
        ("%%MatrixMarket matrix coordinate complex general\n2 2 1\n1 2 1 1", {}, "real numbers"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 2 1", {}, "Matrix Market"),
    ],
)
def test_refusals(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)
