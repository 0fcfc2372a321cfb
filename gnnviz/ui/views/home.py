"""The home page: messages passing on a graph, the lessons, and the map of the field."""

from typing import Any

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.builtin import built_in
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.spectral.matrices import averager
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Props
from gnnviz.ui.field import field_panel, offers, take_up
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.lessons import walking

MOST_ANIMATED_NODES, MOST_ANIMATED_EDGES, ROUNDS = 400, 1500, 6


def show_home(current: Graph | InputError) -> None:
    """The animation is on the current graph if that is small and has edges."""
    fits = isinstance(current, Graph) and not current.members and current.num_nodes <= MOST_ANIMATED_NODES
    graph = current if isinstance(current, Graph) and fits and 0 < current.num_edges <= MOST_ANIMATED_EDGES else None
    lessons, finished = walking.lessons(), walking.finished()
    syllabus = {
        "kind": "syllabus",
        "title": "Lessons",
        "note": "Five minutes each: predict, then test it on the real pages.",
        "lessons": [
            {"name": name, "title": lesson.title, "about": lesson.about, "done": name in finished}
            for name, lesson in lessons.items()
        ],
    }

    def follow(event: Any) -> None:
        if isinstance(event, str) and event in lessons:
            walking.begin(event)
        elif is_whole(event, len(offers())):
            walking.leave()
            take_up(offers()[event])

    board = {"graph": spreading(graph or built_in("karate")), "lessons": syllabus, "field": field_panel()}
    areas = ["graph lessons", "field field"]
    show_board("home", board, areas=areas, columns="1fr 1.1fr", rows="minmax(250px, 1fr) auto", on_event=follow)


def spreading(graph: Graph) -> Props:
    """Each class's best-connected node knows its class, and every other node averages its neighbourhood."""
    labelled = graph if graph.labels and (graph.labels.values >= 0).any() else labelled_by_community(graph)
    assert labelled.labels
    truth, degrees = labelled.labels.values, neighbour_counts(graph)
    classes = np.unique(truth[truth >= 0])
    seeds = [int(np.argmax(np.where(truth == one, degrees, -1))) for one in classes]
    average, belief = averager(abs(graph.undirected.adjacency)), np.zeros((graph.num_nodes, len(seeds)))
    kind, rounds = "class" if labelled is graph else "community", []
    for number in range(ROUNDS + 1):
        belief[seeds] = np.eye(len(seeds))
        reached, leading = belief.sum(axis=1) > 0, belief >= (1 - 1e-9) * belief.max(axis=1, keepdims=True)
        leans = reached & (leading == (truth[:, None] == classes)).all(axis=1)  # a tie does not count
        note = f"Round {number}: {leans.sum()} of {np.sum(truth >= 0)} lean to their own {kind}."
        if not number:
            note = f"One node of each {kind} knows it. The rest ask their neighbours."
        shares = belief**2 / np.maximum((belief**2).sum(axis=1, keepdims=True), 1e-300)
        mixed = np.where(reached[:, None], shares @ colours.class_colours(classes), colours.grey(1))
        rounds.append({"colours": mixed.round().astype(np.uint8), "sends": reached.astype(np.uint8), "note": note})
        belief = average @ belief
    marks = np.isin(np.arange(graph.num_nodes), seeds).astype(np.uint8) * panels.RING
    props = panels.network(labelled.undirected, graph.title)
    return props | {"kind": "spreading", "rounds": rounds, "marks": marks, "legend": []} | rounds[0]
