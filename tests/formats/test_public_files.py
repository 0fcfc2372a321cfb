"""Real files, against the counts that their index lists."""

import csv

import pytest

import gnnviz

NO_SMILES_READER = pytest.mark.xfail(reason="there is no reader for SMILES tables", strict=True)


@pytest.mark.parametrize("are_molecules", [False, pytest.param(True, marks=NO_SMILES_READER)])
def test_every_file_loads_with_its_counts_and_no_options(shared, are_molecules):
    with (shared / "INDEX.tsv").open(encoding="utf-8") as file:
        entries = [
            row for row in csv.DictReader(file, delimiter="\t") if ("molecules/" in row["path"]) == are_molecules
        ]
    assert entries
    for entry in entries:
        path = shared / entry["path"]
        if not entry["edges"]:
            graph = gnnviz.load(path.with_name(entry["notes"].removeprefix("Node table for ")), nodes=path)
            assert graph.num_nodes == int(entry["nodes"]) and graph.features is not None, path
            continue
        graph = gnnviz.load(path)
        assert (graph.num_nodes, graph.num_edges) == (int(entry["nodes"]), int(entry["edges"])), path
        if entry["events or triples"]:
            assert len(graph.records.ends) == int(entry["events or triples"]), path
        assert graph.directed or entry["truly directed"] != "yes", path
        assert graph.node_types or "bipartite" not in entry["truly directed"], path


def test_labels_features_and_splits_come_along(shared):
    aifb, pages, web = (gnnviz.load(shared / "graphs" / name) for name in ("aifb", "musae-facebook", "linqs-cornell"))
    assert [len(part) for part in aifb.split] == [140, 0, 36] and len(aifb.records.relations.classes) == 45
    assert (pages.features.shape[1], len(pages.labels.classes)) == (4714, 4)
    assert (web.features.shape[1], len(web.labels.classes)) == (1703, 5)
    assert len(gnnviz.load(shared / "files/football.gml").labels.classes) == 12
