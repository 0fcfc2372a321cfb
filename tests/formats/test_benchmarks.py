import functools
import http.server
import os
import pickle
import shutil
import threading
import zipfile

import numpy as np
import pytest
from torch_geometric.datasets import WebKB
from torch_geometric.io import read_planetoid_data, read_tu_data

import gnnviz
from gnnviz import InputError
from gnnviz.formats import benchmarks, planetoid, tu, webkb
from gnnviz.formats.benchmarks import BENCHMARKS, load_benchmark


@pytest.mark.parametrize("name", ["Cora", "CiteSeer", "PubMed", "texas"])
@pytest.mark.filterwarnings("ignore")
def test_node_benchmarks_equal_pygs_reading(shared, name, tmp_path):
    if name == "texas":
        shutil.copytree(shared / "benchmarks/texas/raw", tmp_path / "texas/raw")
        data = WebKB(tmp_path, name)[0]
    else:
        data = read_planetoid_data(str(shared / "benchmarks" / name / "raw"), name)
    ours, theirs = gnnviz.load(name), gnnviz.load(data)
    assert ours.directed == theirs.directed and not (ours.adjacency != theirs.adjacency).nnz
    assert not (ours.features != theirs.features).nnz
    known = ours.labels.values >= 0
    assert (~known).sum() == (15 if name == "CiteSeer" else 0)
    assert (ours.labels.values == theirs.labels.values)[known].all()
    assert all(np.array_equal(a, b) for a, b in zip(ours.split, theirs.split, strict=True))


@pytest.mark.parametrize(("name", "edges"), [("MUTAG", 3721), ("PROTEINS", 81044), ("NCI1", 132753)])
def test_graph_sets_equal_pygs_reading(shared, name, edges):
    data, slices, sizes = read_tu_data(str(shared / "benchmarks" / name / "raw"), name)
    graph = gnnviz.load(name)
    assert graph.num_edges == edges and np.array_equal(graph.members.offsets, slices["x"])
    assert np.array_equal(graph.members.labels.values, data.y)
    assert np.array_equal(graph.features.toarray(), data.x[:, sizes["num_node_attributes"] :])


def test_coras_topic_names_match_the_named_copy(shared, cora):
    named = np.load(shared / "graphs/gnn-benchmark-cora/cora.npz")
    theirs = zip(named["class_names"], np.bincount(named["labels"]), strict=True)
    ours = dict(zip(map(str.lower, cora.labels.classes), np.bincount(cora.labels.values), strict=True))
    assert ours == {name.lower().replace("_", " "): size for name, size in theirs}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder served on loopback in place of every source, and an empty cache."""
    (root := tmp_path / "site").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for reader in (planetoid, tu, webkb):
            monkeypatch.setitem(benchmarks.SOURCES, reader, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(benchmarks.platformdirs, "user_cache_dir", lambda _: str(tmp_path / "cache"))
        monkeypatch.setenv("GNNVIZ_DATA", str(tmp_path / "data"))
        yield root
        server.shutdown()


def test_a_set_is_downloaded_once_with_progress(site):
    parts = {
        "A": "1, 2\n2, 1\n3, 4\n4, 3",
        "graph_indicator": "1\n1\n2\n2",
        "graph_labels": "1\n-1",
        "node_labels": "0\n1\n1\n0",
    }
    with zipfile.ZipFile(site / "NCI1.zip", "w") as archive:
        for part, text in parts.items():
            archive.writestr(f"NCI1/NCI1_{part}.txt", text)
    shares = []
    graph = load_benchmark("nci1", shares.append)
    assert (graph.num_graphs, graph.num_edges) == (2, 2) and shares == sorted(shares) and shares[-1] == 1
    (site / "NCI1.zip").unlink()
    assert gnnviz.load("nci1") == graph


@pytest.mark.parametrize("name", ["cornell", "wisconsin"])
def test_web_pages_are_downloaded_from_pygs_paths(site, name):
    (tables := site / "new_data" / name).mkdir(parents=True)
    (tables / "out1_node_feature_label.txt").write_text("node_id\tfeature\tlabel\n0\t1,0\t0\n1\t0,1\t1\n2\t1,1\t1\n")
    (tables / "out1_graph_edges.txt").write_text("node_id\tnode_id\n0\t1\n2\t1\n")
    (site / "splits").mkdir()
    np.savez(
        site / "splits" / f"{name}_split_0.6_0.2_0.npz", train_mask=[1, 0, 0], val_mask=[0, 1, 0], test_mask=[0, 0, 1]
    )
    graph = gnnviz.load(name)
    assert graph.edges.tolist() == [[0, 1], [2, 1]] and graph.features.toarray().tolist() == [[1, 0], [0, 1], [1, 1]]


def test_a_failed_download_says_where_to_put_the_files_and_leaves_none(site, tmp_path):
    (site / "ind.cora.x").write_bytes(b"only the first file")
    with pytest.raises(InputError) as refusal:
        gnnviz.load("cora")
    assert str(tmp_path / "data" / "Cora" / "raw") in str(refusal.value) and "ind.cora.graph" in str(refusal.value)
    assert not (tmp_path / "cache").exists()


def test_a_benchmark_pickle_cannot_name_a_function(site, tmp_path):
    (raw := tmp_path / "data" / "Cora" / "raw").mkdir(parents=True)
    for name in BENCHMARKS["cora"].files:
        (raw / name).write_bytes(b"1\n2" if name.endswith("index") else pickle.dumps(os.getcwd))
    with pytest.raises(InputError, match="unexpected object"):
        gnnviz.load("cora")
