import contextlib
import csv
import io
import zipfile
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnnviz
from gnnviz.graphs.graph import Labels
from gnnviz.workspace.export import OF_A_GRAPH, OF_A_TRAINED_RUN
from tests.workspace.samples import NAMES, hostile

GRAPHS = [hostile(), hostile(directed=True), hostile(True, True), hostile(False, True)]
GRAPHS += [gnnviz.load("karate"), gnnviz.load("les-miserables"), gnnviz.load("block-model"), gnnviz.load("tree")]
GRAPHS += [gnnviz.load(nx.empty_graph(3)), gnnviz.load(nx.DiGraph([(1, 2), (2, 1)]))]
GRAPHS += [replace(gnnviz.load("path", nodes=3), labels=Labels.encode(["a", "b", "c"]))]
GRAPHS += [gnnviz.Graph.from_edges(["# a", "%b", "source", "10", "2", "1.0", "1"], [(0, 1), (1, 2), (3, 4), (5, 6)])]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("what", ["graphml", "csv"])
@pytest.mark.parametrize("graph", GRAPHS, ids=range(len(GRAPHS)))
def test_an_exported_graph_reads_back_the_same(graph, what, tmp_path):
    gnnviz.export(graph, what, path := tmp_path / OF_A_GRAPH[what].file_name)
    back = gnnviz.load(path)
    assert (back.names, back.directed) == (graph.names, graph.directed)
    assert back.adjacency.toarray() == pytest.approx(graph.adjacency.toarray(), rel=1e-14)
    assert (back.features is None) if graph.features is None else abs(back.features - graph.features).max() < 1e-14
    for part in ("labels", "node_types"):
        words = [one and one.words().tolist() for one in (getattr(back, part), getattr(graph, part))]
        assert words[0] == words[1]
    assert str(back.split) == str(graph.split) and bool(back.records) == bool(graph.records)
    if graph.records:
        assert sorted(back.records.times) == sorted(graph.records.times) and back.feature_names == graph.feature_names


def test_networkx_reads_the_graphml(tmp_path):
    gnnviz.export(graph := hostile(directed=True), "graphml", tmp_path / "graph.graphml")
    assert np.array_equal(
        nx.to_numpy_array(nx.read_graphml(tmp_path / "graph.graphml"), NAMES), graph.adjacency.toarray()
    )


def test_no_cell_of_any_table_is_a_formula(tmp_path):
    run = gnnviz.train(hostile(True, True), epochs=2)
    for what, export in (OF_A_GRAPH | OF_A_TRAINED_RUN).items():
        if "CSV" not in export.title:
            continue
        gnnviz.export(run, what, path := tmp_path / export.file_name)
        tables = [zipfile.Path(path, name) for name in ("edges.csv", "nodes.csv")] if what == "csv" else [path]
        for table in tables:
            cells = [cell for row in csv.reader(io.StringIO(table.read_text("utf-8-sig"))) for cell in row]
            assert (
                len(cells) > 4 and np.isfinite([float(cell) for cell in cells if cell.startswith(tuple("=+-@"))]).all()
            )


def test_matrices_and_embeddings_hold_the_numbers(karate, tmp_path):
    path, run = tmp_path / "table.csv", gnnviz.train(karate, epochs=3)
    gnnviz.export(karate, "L", path)
    assert np.array_equal(
        pd.read_csv(path, index_col=0), nx.laplacian_matrix(nx.karate_club_graph(), weight=None).toarray()
    )
    gnnviz.export(large := gnnviz.load("grid", side=30), "A", path)
    assert len(pd.read_csv(path)) == 2 * large.num_edges
    gnnviz.export(run, "embedding", path)
    assert pd.read_csv(path, index_col="id").to_numpy() == pytest.approx(run.snapshot.embedding)
    with pytest.raises(gnnviz.InputError, match="what must be"):
        gnnviz.export(karate, "weights", path)


TASKS = [("karate", "gcn", {"task": "edge"}), ("karate", "vgae", {}), ("karate", "grace", {"hidden": 8})]
TASKS += [
    ("karate", "label-propagation", {"layers": 2}),
    ("karate", "sage", {"training": "fine-tune", "inductive": True}),
]
TASKS += [("trade", "rgcn", {}), ("alkanes", "gin", {}), ("motifs", "graphcl", {})]
TASKS += [("motifs", "diffpool", {}), ("motifs", "graphrnn", {})]
REFUSED = {("graphrnn", "script"), ("graphrnn", "smoothing"), ("label-propagation", "weights")}


@pytest.mark.parametrize(("name", "model", "settings"), TASKS, ids=str)
def test_every_task_gives_every_export_or_a_reason(name, model, settings, tmp_path):
    graph = gnnviz.load(name, **{"graphs": 30} if name in ("motifs", "alkanes") else {})
    run = gnnviz.train(graph, model, epochs=2, **settings)
    for what in OF_A_TRAINED_RUN:
        refusal = pytest.raises(gnnviz.InputError, match=run.spec.entry.title)
        with refusal if (model, what) in REFUSED else contextlib.nullcontext():
            gnnviz.export(run, what, tmp_path / what)
    assert pd.read_csv(tmp_path / "metrics").iloc[0].to_dict() == pytest.approx(run.metrics, nan_ok=True)
    assert len(pd.read_csv(tmp_path / "history")) == run.epoch
    embedding = pd.read_csv(tmp_path / "embedding", index_col=0)
    assert len(embedding) == (graph.num_graphs if graph.members else graph.num_nodes)
    assert embedding.to_numpy() == pytest.approx(run.snapshot.embedding)
