import gzip
from datetime import UTC, datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnnviz
from gnnviz import InputError
from gnnviz.formats.files import File
from gnnviz.formats.limits import LIMITS
from gnnviz.formats.reading import read_files
from tests.formats.helpers import edges_of, read

EXPECTED = {("1", "2"): 1.5, ("2", "10"): 2, ("10", "1"): -3}


@pytest.mark.parametrize(
    "text",
    [
        "1,2,1.5\n2,10,2\n10,1,-3",
        "\ufeffSource,Target,Weight\r\n1,2,1.5\r\n2,10,2\r\n10,1,-3\r\n,,\r\n",
        "sep=;\nfrom;to;weight\n1;2;1,5\n2;10;2\n10;1;−3",
        "# A comment, with commas\n#another one\n1  2\t1.5\n\n 2 10 2\n10 1 -3 ",
        "My network\n\nweight|target|source\n1.5|2|1\n2|10|2\n-3|1|10",
        "My network,,\n1,2,1.5\n2,10,2\n10,1,-3",
        ",source,target,weight\n0,1,2.0,1.5\n1,2,10.0,2\n2,10,1.0,-3",
        '"u", "v", "weight"\r"1", "2", "1.5"\r"2", "10", "2"\r"10", "1", "-3"',
        "Friends, 2024\n1,2,1.5\n2,10,2\n10,1,-3",
        "Who knows whom this year\n1 2 1,5\n2 10 2\n10 1 -3",
        "[(1, 2, 1.5), (2, 10, 2),\n (10, 1, -3)]",
        "```\n| From | To | Weight |\n|---|---|---|\n| 1 | 2 | 1.5 |\n| 2 | 10 | 2 |\n| 10 | 1 | -3 |\n```",
        '"V1" "V2" "weight"\n"1" 1 2 1.5\n"2" 2 10 2\n"3" 10 1 -3',
        "# DstNId SrcNId Weight\n2 1 1.5\n10 2 2\n1 10 -3",
        "1 2 {'weight': 1.5}\n2 10 {'colour': 'a b', 'weight': 2}\n10 1 {'weight': -3}",
        "1\t2\t1\t1400000000\n1\t2\t0.5\t1400000001\n2\t10\t2\t1400000002\n10\t1\t-3\t1400000003",
    ],
)
def test_files_as_people_save_them_give_one_graph(text):
    graph = read(text).graph
    assert edges_of(graph) == EXPECTED and graph.names == ("1", "2", "10") and graph.directed


def test_names_stay_text():
    graph = read('source,target\n007,NA\n7,北京\n"Doe, Jo",null\n#tag,Ada\xa0L\nAda L,007').graph
    assert graph.names == ("007", "NA", "7", "北京", "Doe, Jo", "null", "#tag", "Ada L")


def test_direction():
    assert not read("a b\nb a\nb c\nc b").graph.directed
    assert read("a b\nb c").graph.directed
    assert read("a b 1\nb a 2").graph.directed
    assert not read("a b\nb c", directed=False).graph.directed
    assert not read("Source,Target,Type\na,b,Undirected").graph.directed
    assert read("Source,Target,Type\na,b,Directed\nb,a,Directed").graph.num_edges == 2


def test_what_is_left_out_or_doubtful_is_said():
    reading = read("1 2 1082040961\n1 2 1082155839")
    assert edges_of(reading.graph) == {("1", "2"): 1}
    assert {"Repeated edges merged: 1.", "Events kept: 2."} <= set(reading.notes)
    assert "“Ann” and “ann”" in read("Ann,bob\nbob,ann").notes[-1]


def test_an_unfamiliar_first_line_is_asked_about():
    text = "person,friend\nann,bob\nbob,cy"
    with pytest.raises(InputError, match="could be a header or an edge"):
        read(text)
    assert [read(text).graph.num_edges for text in ("gene1,gene2\nA,B\nB,C", "node1,node2\nnode2,node3")] == [2, 2]
    assert [read(text, header=header).graph.num_edges for header in (True, False)] == [2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a\nb", "one column"),
        ("source,target\n", "no edges"),
        ("a;b;c\nb;c\nc;a", "different numbers of neighbours"),
        ("target,weight\na,2\nb,3", "lack a source"),
        ("id,age\n1,30\n2,41", "describes nodes but no edges"),
        ("source,target\na,b\nc,", "Line 3"),
        ("1,2,n/a\n2,3,1\n3,4,2", "Line 1: the weight “n/a”"),
        ("1,2,inf\n2,3,1", "Line 1: the weight “inf”"),
        ("1;2;1,250\n2;3;1", "decimals or thousands"),
        ("source,target,weight\na,b,1,5", "more cells than the header"),
        ('source,target\na,"b\nc,d', "never closed"),
        ("Ada Lovelace bob\nbob cy\ncy di", "different number of words"),
        ("1,2,3\n2,3,4\n3,4,5", "an adjacency matrix or a list of edges"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("Zoë,b".encode("latin-1"), "a.csv", "UTF-8"),
        (b"\x80\x04", "a.gpickle", "not supported"),
        (gzip.compress(b"1 2\n" * 10)[:-9], "a.gz", "gzip"),
        (gzip.compress(b"1 2\n" * 1000), "a.gz", "larger than the limit"),
    ],
)
def test_unreadable_files(content, name, cause, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes", 1000)
    with pytest.raises(InputError, match=cause):
        read_files([File(name, content)])


def test_what_networkx_writes_is_read_back(tmp_path):
    nx.write_edgelist(novel := nx.les_miserables_graph(), path := tmp_path / "novel.edgelist")
    found = edges_of(gnnviz.load(path, directed=False))
    assert {frozenset(pair): w for pair, w in found.items()} == {
        frozenset(pair): w for *pair, w in novel.edges(data="weight")
    }


def test_stated_directions():
    assert not read("# Undirected graph\n1\t2\n2\t3").graph.directed
    assert read("% asym unweighted\n1 2\n2 1").graph.directed
    mixed = read("Source,Target,Type\na,b,Directed\nb,c,Undirected").graph
    assert edges_of(mixed) == {("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1}
    text = "source,target,weight,type\na,b,2,{0}\nb,a,3,{0}"
    assert edges_of(read(text.format("Undirected")).graph) == {("a", "b"): 5}
    assert edges_of(read(text.format("Directed"), directed=False).graph) == {("a", "b"): 3}


@pytest.mark.parametrize(
    "text",
    [
        "a likes b\nb knows c\na knows b",
        "a,b,likes\nb,c,knows\na,b,knows",
        "Object;Predicate;Subject\nb;likes;a\nc;knows;b\nb;knows;a",
    ],
)
def test_every_triple_is_kept(text):
    graph = read(text).graph
    names = np.array(graph.names)[graph.records.ends].tolist()
    assert names == [["a", "b"], ["b", "c"], ["a", "b"]] and edges_of(graph) == {("a", "b"): 1, ("b", "c"): 1}
    assert graph.records.relations.words().tolist() == ["likes", "knows", "knows"]


@pytest.mark.parametrize("cells", [("2020-02-01", "2020-04-13"), ("1/2/2020", "13/4/2020"), ("2/1/20", "4/13/20")])
def test_dates_become_unix_seconds(cells):
    times = read("source,target,date\na,b,{}\na,b,{}".format(*cells)).graph.records.times
    assert times.tolist() == [datetime(2020, *day, tzinfo=UTC).timestamp() for day in ((2, 1), (4, 13))]


@pytest.mark.parametrize(("line", "start"), [("{1} {2} {0}", 0), ("{0} {1} {2}", 1_400_000_000)])
def test_the_clock_of_a_log_is_not_a_weight_or_a_node(line, start):
    graph = read("\n".join(line.format(start + 20 * step, step % 3, (step + 1) % 3) for step in range(30))).graph
    assert edges_of(graph) == {("0", "1"): 1, ("1", "2"): 1, ("2", "0"): 1}
    assert graph.records.times.tolist() == list(range(start, start + 600, 20))


def test_an_ambiguous_date_is_not_guessed(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target,date\na,b,01/02/2020")
    with pytest.warns(UserWarning, match="the day or the month"):
        assert gnnviz.load(path).records is None
    assert gnnviz.load(path, day_first=True).records.times[0] == datetime(2020, 2, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("text", ["% bip unweighted\n1 1\n1 2\n2 2", "userId,movieId\n1,1\n1,2\n2,2"])
def test_two_sides_numbered_alike_stay_apart(text):
    graph = read(text).graph
    assert (graph.num_nodes, graph.num_edges, graph.directed) == (4, 3, False)
    assert (np.diff(graph.node_types.values[graph.edges]) != 0).all()


def test_columns_can_be_chosen_and_bad_rows_skipped():
    text = "Report\nkm,origin city,goal,price\n5,a,b,2\n7,b,c,free\n9,c,,4"
    options = {"source": "Origin City", "target": "goal", "skip_bad_rows": True}
    assert edges_of(read(text, weight="km", **options).graph) == {("a", "b"): 5, ("b", "c"): 7}
    reading = read(text, weight=4, **options)
    assert edges_of(reading.graph) == {("a", "b"): 2} and "Bad rows skipped: 2 (4, 5)." in reading.notes
    assert edges_of(read("1,2,5\n2,3,6", source=2, weight=False).graph) == {("2", "1"): 1, ("3", "2"): 1}
    with pytest.raises(InputError, match="no column 'cost' to use as weight"):
        read(text, weight="cost", **options)


def test_an_apostrophe_that_guards_a_formula_is_not_part_of_the_name():
    assert read("source,target\n'=1+1,'tis\n''=x,=y").graph.names == ("=1+1", "'tis", "'=x", "=y")


@pytest.mark.parametrize("seed", range(12))
def test_any_table_that_pandas_writes_gives_its_edges(seed):
    rng = np.random.default_rng(seed)
    names = ["007", "7", "NA", "北京", "a b", 'say "hi"', "x,y", "p;q", "<b>", "$x$", "nan"]
    columns = {"Source": rng.choice(names, 30), "Target": rng.choice(names, 30), "Weight": rng.normal(size=30)}
    table = pd.DataFrame(columns)[rng.permutation(list(columns))]
    text = table.to_csv(sep=rng.choice(list(",;\t|")), decimal=rng.choice(list(".,")), index=bool(seed % 2))
    expected = table.groupby(["Source", "Target"]).Weight.sum().to_dict()
    assert edges_of(read("A title\n\n" * (seed % 3) + text).graph) == pytest.approx(expected)
