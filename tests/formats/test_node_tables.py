import io

import numpy as np
import pandas as pd
import pytest

import gnnviz
from gnnviz import InputError
from tests.formats.helpers import edges_of, read, zipped

EDGES = "source,target\n1,2\n2,10\n10,4"
NODES = """Id,Name,Group,Code,Age,City,Member,Account ID,Split,Type
10,Ada,red,1,30,Paris,true,901,train,person
2,Bo,blue,2,,Rome,false,345,val,person
1,Cy,red,1,50,,true,772,test,firm
4,Cy,,,40,Rome,false,118,,firm
7,,blue,2,n/a,Paris,true,660,Train,firm
"""


def check(graph):
    assert graph.names == ("Ada", "Bo", "Cy (1)", "Cy (4)", "7")
    assert set(edges_of(graph)) == {("Cy (1)", "Bo"), ("Bo", "Ada"), ("Ada", "Cy (4)")}
    assert graph.labels.words().tolist() == ["red", "blue", "red", "", "blue"]
    assert graph.node_types.words().tolist() == ["person"] * 2 + ["firm"] * 3
    assert [part.tolist() for part in graph.split] == [[0, 4], [1], [2]]
    assert graph.feature_names == ("Age", "City = Paris", "City = Rome", "Member")
    assert graph.features.toarray().T.tolist() == [
        [30, 40, 50, 40, 40],
        [1, 0, 0, 0, 1],
        [0, 1, 0, 1, 0],
        [1, 0, 1, 0, 1],
    ]


def test_columns_find_their_roles_and_neither_label_nor_id_is_a_feature():
    reading = read(EDGES, nodes=NODES)
    check(reading.graph)
    assert {"“Code” repeats the label, so it is not a feature.", "Isolated nodes: 1."} <= set(reading.notes)


def test_the_pair_as_paths_a_folder_a_zip_a_workbook_and_frames(tmp_path):
    (edges := tmp_path / "edges.csv").write_text(EDGES)
    (nodes := tmp_path / "people.csv").write_text("People, 2024\n\n" + NODES.replace(",", ";"))
    frames = {"Nodes": pd.read_csv(io.StringIO(NODES)), "Links": pd.read_csv(edges)}
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for name, frame in frames.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    check(gnnviz.load(str(edges), nodes=str(nodes), label="group"))
    check(gnnviz.load([nodes, edges]))
    check(gnnviz.load(tmp_path))
    check(gnnviz.load(frames["Links"], nodes=frames["Nodes"]))
    check(read(book.getvalue(), "book.xlsx").graph)
    check(read(zipped({"d/nodes.csv": NODES, "d/edges.csv": EDGES, "d/README.txt": "Hello"}), "both.zip").graph)


def test_the_user_picks_the_columns():
    graph = read(EDGES, nodes=NODES, label="city", features=["Group", "age"], names=False, split=False).graph
    assert graph.labels.classes == ("Paris", "Rome") and graph.split is None and graph.names[:2] == ("10", "2")
    assert graph.feature_names == ("Group = blue", "Group = red", "Age")
    assert read(EDGES, nodes=NODES, label=False, features=False).graph.features is None


def test_a_label_column_is_a_name_in_gephi_and_a_class_elsewhere():
    named = read(EDGES, nodes="Id,Label\n1,Ada\n2,Bo\n4,Cy\n10,Di").graph
    assert named.names == ("Ada", "Bo", "Cy", "Di") and named.labels is None
    for text in ("id,label\n1,10\n2,9\n4,10.0\n10,9", "1 10\n2 9\n4 10\n10 9"):
        assert read(EDGES, nodes=text).graph.labels.words().tolist() == ["Class 10", "Class 9"] * 2


def test_marked_headings_leave_nothing_to_guess():
    graph = read("a,b", nodes="id,label,split,feature:id,feature:group\na,u,,1,0\nb,v,,2,1").graph
    assert (graph.names, graph.labels.classes, graph.feature_names) == (("a", "b"), ("u", "v"), ("id", "group"))


def test_lists_of_features_and_masks():
    nodes = 'node,x,train_mask,test_mask\n1,"[1, 2]",1,0\n2,"[0, 4.5]",0,1\n4,,0,1\n10,"[2, 1]",1,0'
    graph = read(EDGES, nodes=nodes).graph
    assert graph.features.toarray().tolist() == [[1, 2], [0, 4.5], [1, 2.5], [2, 1]]
    assert [part.tolist() for part in graph.split] == [[0, 3], [], [1, 2]]


def test_content_and_cites_find_each_other(tmp_path):
    (tmp_path / "web.content").write_text("31\t0\t1\tAI\n5\t1\t1\tDB\n8\t0\t0\tAI\n")
    (tmp_path / "web.cites").write_text("5\t31\n")
    for name in ("web.content", "web.cites"):
        graph = gnnviz.load(tmp_path / name)
        assert edges_of(graph) == {("31", "5"): 1} and graph.labels.words().tolist() == ["AI", "DB", "AI"]
        assert graph.features.toarray().tolist() == [[0, 1], [1, 1], [0, 0]]


def test_a_spoilt_number_is_warned_of(tmp_path):
    (path := tmp_path / "edges.csv").write_text(EDGES)
    with pytest.warns(UserWarning, match="“age” holds numbers, but also “old”"):
        graph = gnnviz.load(path, nodes=pd.DataFrame({"id": [1, 2, 4], "age": [3, "old", 5], "f0": [1, 0, np.nan]}))
    assert graph.feature_names == ("f0",)


@pytest.mark.parametrize(
    ("nodes", "options", "cause"),
    [
        (NODES, {"features": ["Age", "Group"]}, "“Group” is the label"),
        (NODES, {"features": ["Id"]}, "“Id” is the id"),
        (NODES, {"label": "colour"}, "no column 'colour' to use as label"),
        ("id,age\nann,3\nbob,4", {}, "No id in nodes.csv"),
        ("id,age\n1,3\n1,4", {}, "Line 3 of nodes.csv describes “1” again"),
        ("id,split\n1,train\n2,later", {}, "“later”"),
        ('id,pay\n1,"1,250"\n2,3', {}, "decimals or thousands"),
    ],
)
def test_refusals(nodes, options, cause):
    with pytest.raises(InputError, match=cause):
        read(EDGES, nodes=nodes, **options)


PAIRS = "protein_a,protein_b\nP1,P2\nP2,P3\nP3,P1\nP3,P4"


@pytest.mark.parametrize(
    "proteins",
    [
        "protein,site\nP4,wall\nP3,wall\nP2,core\nP1,core",
        "protein,site,mass,charge,length\nP4,wall,1.5,2,30\nP3,wall,2.5,1,31\nP2,core,0.5,0,38\nP1,core,4.5,2,35",
        "site,mass,protein\nwall,1.5,P4\nwall,2.5,P3\ncore,0.5,P2\ncore,4.5,P1",
    ],
    ids=["as wide", "wider", "ids last"],
)
def test_a_table_that_lists_the_ends_of_another_is_about_nodes(proteins):
    reading = read(zipped({"a.csv": proteins, "b.csv": PAIRS}), "both.zip", label="site")
    assert set(edges_of(reading.graph)) == {("P1", "P2"), ("P2", "P3"), ("P3", "P1"), ("P3", "P4")}
    assert reading.graph.names == ("P4", "P3", "P2", "P1")
    assert reading.graph.labels.words().tolist() == ["wall", "wall", "core", "core"]


@pytest.mark.parametrize("header", ["", "one,other\n"], ids=["bare", "headed"])
def test_the_edges_of_a_path_are_not_taken_for_a_table_of_nodes(header):
    files = {"a.csv": f"{header}0,1\n1,2\n2,3\n3,4\n4,5", "b.csv": f"{header}1,3\n1,4\n2,4"}
    assert read(zipped(files), "both.zip").graph.num_edges == 8


def test_a_table_without_a_known_label_says_how_to_choose_one():
    nodes = "id,site,mass\n1,wall,1.5\n2,wall,2\n10,core,3\n4,core,1"
    assert "If “site” is, choose it as the label" in read(EDGES, nodes=nodes).notes[-1]
    assert "choose it" not in str(read(EDGES, nodes=nodes, label="site").notes)


def test_a_score_before_the_ends_is_not_taken_for_nodes():
    graph = read("confidence,gene_a,gene_b\n0.5,G1,G2\n0.25,G2,G3", nodes="gene,mass\nG1,1\nG2,5\nG3,2").graph
    assert set(edges_of(graph)) == {("G1", "G2"), ("G2", "G3")}
