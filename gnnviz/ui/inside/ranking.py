"""GAT's static attention beside GATv2's dynamic one, both learning to look words up."""

from functools import partial

import numpy as np

from gnnviz.analysis.attention import favourites
from gnnviz.graphs.builtin import built_in
from gnnviz.graphs.puzzles import WORDS
from gnnviz.training.lookup import lookup_spec, lookup_tables
from gnnviz.training.run import Run
from gnnviz.ui import colours
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import axis, chart, figure, line, named_axis
from gnnviz.ui.state import visit

_COLOURS = {"gat": colours.ORANGE, "gatv2": colours.BLUE}
_TASK = (
    f"This task is built in, whichever graph is chosen. A dictionary has {len(WORDS)} keys, each with a word and a "
    "value. A query has only a word, and must name the value of the key with that word. One layer, one head."
)
_WHY = (
    "GAT adds a score for the query to a score for the key, then applies LeakyReLU, which keeps their order. So every "
    "query ranks the keys alike. GATv2 applies LeakyReLU before it scores, so each query can have its own order."
)


def show_ranking() -> None:
    graph = built_in("dictionary")
    lives = [visit().runs.train(graph, lookup_spec(graph, model)) for model in _COLOURS]
    runs = [live.run for live in lives]
    board = {run.spec.model: chart(run.spec.entry.title, empty="Preparing…") for run in runs}
    board["score"] = chart("Looking words up", "In dictionaries that training never saw.", empty="Preparing…")
    board["verdict"] = {"kind": "report", "headline": "Training both…", "sections": [("", [_TASK, _WHY])]}

    def feed(frame: int) -> Update:
        done = not any(live.busy for live in lives)
        parts = {"both": Part([(run.epoch, run.status) for run in runs], lambda: _both(runs))}
        for run in runs:
            if run.snapshot:
                parts[run.spec.model] = Part(run.snapshot.epoch, partial(_table, run))
        return Update(parts, done)

    show_board(
        "attention", board, areas=["gat gatv2", "verdict score"], columns="1fr 1fr", rows="1.35fr 1fr", feed=feed
    )


def _table(run: Run) -> dict[str, Props]:
    assert run.snapshot
    tables = lookup_tables(run)
    table, places = tables[0], list(range(len(WORDS)))
    best = table == table.max(axis=1, keepdims=True)
    text = np.char.mod("%.2f", table).astype(object)
    text[best] = "<b>" + text[best] + " ★</b>"
    heatmap = {"type": "heatmap", "z": table.tolist(), "text": text.tolist(), "texttemplate": "%{text}"}
    heatmap["textfont"] = {"size": 14}
    scale = [[0, "#e9ecf1"], [1, _COLOURS[run.spec.model]]]
    heatmap |= {
        "colorscale": scale,
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    x, y = axis("Key", tickvals=places, ticktext=list(WORDS), ticks=""), named_axis("Query", places, list(WORDS))
    note = (
        f"Attention in one unseen dictionary. A star is a query's favourite key. Over all {len(tables)}, the "
        f"queries have {favourites(tables).mean():.1f} different favourites between them."
    )
    return {run.spec.model: figure([heatmap], x, y, "ranking") | {"note": note, "stamp": run.snapshot.epoch}}


def _both(runs: list[Run]) -> dict[str, Props]:
    traces = []
    for run in runs:
        scores = [row["validation_accuracy"] for row in run.rows]
        traces.append(line(run.spec.entry.title, 1 + np.arange(len(scores)), scores, _COLOURS[run.spec.model]))
    ends = [0, runs[0].spec.epochs]
    traces.append(line("Guessing", ends, [1 / len(WORDS)] * 2, colours.GREY))
    y = axis("Validation accuracy", range=[0, 1.04], tickformat=".0%", hoverformat=".1%")
    props = {"score": figure(traces, axis("Epoch", range=ends), y, "ranking")}
    if failed := [run.message for run in runs if run.status == "failed"]:
        props["verdict"] = {"headline": failed[0]}
    elif all(run.metrics for run in runs):
        tested = [f"{run.spec.entry.title} {run.metrics['test_accuracy']:.0%}" for run in runs]
        props["verdict"] = {"headline": f"Test accuracy: {', '.join(tested)}", "stamp": "finished"}
    return props
