"""Which model to start with, from the task and a few measurements of the graph. Only training labels are read."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gnnviz.diagnosis.rules.fit import FEW_LABELS
from gnnviz.diagnosis.rules.graph import LOW_HOMOPHILY
from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import UNLABELLED, Graph, require_graph
from gnnviz.graphs.statistics import adjusted_homophily, edge_classes
from gnnviz.graphs.timeline import has_times
from gnnviz.models.catalogue import MODELS
from gnnviz.training.data import split_for
from gnnviz.training.recipes import make_spec
from gnnviz.training.settings import TASKS

FEWEST_EDGES = 10  # between two training nodes, to measure homophily
LARGE_NODES, LARGE_MEMBER, MANY_RELATIONS, BASES = 50_000, 100, 50, 30
_BY_TIME = "The edges have times, so they are split by time: the past trains, and the future tests."
_USUAL_MODELS = {"node": "gcn", "link": "gae", "edge": "sage", "graph": "gin", "generate": "graphrnn"}


class Measures(NamedTuple):
    """`homophily` is the adjusted one, over the `known_edges` that join two training nodes. None is not measured."""

    nodes: int
    edges: int
    graphs: int
    has_features: bool
    relations: int
    has_times: bool
    labels_per_class: float | None = None
    homophily: float | None = None
    known_edges: int = 0


class Choice(NamedTuple):
    """`settings` are the keywords for `gnnviz.train`."""

    model: str
    reason: str
    settings: dict[str, Any]


class Recommendation(NamedTuple):
    """`choices` start with the best. `cautions` are what no choice can mend."""

    task: str
    measures: Measures
    choices: list[Choice]
    cautions: list[str]

    @property
    def model(self) -> str:
        return self.choices[0].model

    @property
    def settings(self) -> dict[str, Any]:
        return self.choices[0].settings

    def __repr__(self) -> str:
        return "\n".join([*(f"{MODELS[one.model].title}: {one.reason}" for one in self.choices), *self.cautions])


def possible_tasks(graph: Graph) -> list[str]:
    tasks = []
    for task, model in _USUAL_MODELS.items():
        with suppress(InputError):
            tasks.append(make_spec(graph, model, task=task).task)
    return tasks


def recommend(graph: Graph, task: str | None = None) -> Recommendation:
    """Up to three models to try, each with its reason. Nothing is trained.

    >>> import gnnviz
    >>> recommend(gnnviz.load("block-model", homophily=0.1)).model
    'sage'
    """
    require_graph(graph)
    if task is None and not (task := next(iter(possible_tasks(graph)), None)):
        raise InputError("This graph has too few labels and edges for any task.")
    require_choice("task", task, TASKS)
    found = measure(graph, task)
    choices: dict[str, Choice] = {}
    by_time = task == "link" and found.has_times and _splits_by_time(graph)
    for model, reason, settings in _candidates(found, task):
        if by_time:
            reason, settings = reason if choices else f"{reason} {_BY_TIME}", settings | {"split": "time"}
        with suppress(InputError):
            make_spec(graph, model, task=task, **settings)
            choices.setdefault(model, Choice(model, reason, {"task": task} | settings))
    return Recommendation(task, found, list(choices.values())[:3], _cautions(found, task, by_time))


def _splits_by_time(graph: Graph) -> bool:
    try:
        return bool(make_spec(graph, "gae", split="time"))
    except InputError:
        return False


def measure(graph: Graph, task: str) -> Measures:
    """Refuses a task that the graph cannot serve."""
    spec, records = make_spec(graph, _USUAL_MODELS[task], task=task), graph.records
    relations = len(records.relations.classes) if records and records.relations else 0
    found = Measures(
        graph.num_nodes, graph.num_edges, graph.num_graphs, graph.features is not None, relations, has_times(graph)
    )
    if task != "node" or not graph.labels:
        return found
    train, classes = split_for(graph, spec).train, np.full(graph.num_nodes, UNLABELLED)
    classes[train] = graph.labels.values[train]
    ends = edge_classes(graph.undirected, classes)
    return found._replace(
        labels_per_class=float(np.median(np.unique(classes[train], return_counts=True)[1])),
        homophily=adjusted_homophily(ends) if len(ends) >= FEWEST_EDGES else None,
        known_edges=len(ends),
    )


def _candidates(found: Measures, task: str) -> list[Choice]:
    if task == "generate":
        return [Choice("graphrnn", "It is the one model here that grows new graphs like those of a set.", {})]
    by_task = {"node": _for_nodes, "link": _for_links, "edge": _for_edges, "graph": _for_graphs}[task](found)
    if found.relations < 2:
        return by_task
    kinds = f"The edges are of {found.relations:,} kinds"
    bases = {"bases": BASES} if found.relations > MANY_RELATIONS else {}
    shared = f" They share {BASES} bases, since rare kinds have little to learn from." * bool(bases)
    return [
        Choice("rgcn", f"{kinds}, and it learns a matrix for each, where others would mix them up.{shared}", bases),
        Choice("rgat", "Its attention shows which kinds of edge matter, but its messages do not carry the kind.", {}),
        *by_task,
    ]


def _for_nodes(found: Measures) -> list[Choice]:
    homophily, choices = found.homophily, list[Choice]()
    mlp = [Choice("mlp", "The baseline without edges. A graph model has to beat it.", {})] * found.has_features
    if found.has_times and found.has_features:
        why = "The edges have times, so the graph grows. It learns from features alone, and can predict later nodes."
        choices.append(Choice("sage", why, {"inductive": True}))
    if homophily is not None and homophily < LOW_HOMOPHILY:
        differ = f"Homophily is only {homophily:.2f}: neighbours do not share a class, so averaging them would blur it."
        return [
            *choices,
            Choice("sage", f"{differ} This model keeps a node's own state apart from its neighbours'.", {}),
            *mlp,
            Choice("cheb", "It can learn a high-pass filter, which sets a node against its neighbours.", {}),
        ]
    alike = "Homophily could not be measured, but in most graphs neighbours share a class."
    if homophily is not None:
        alike = f"Homophily is {homophily:.2f}: neighbours tend to share a class."
    if found.nodes > LARGE_NODES and found.has_features:
        choices.append(
            Choice("sgc", f"{alike} With {found.nodes:,} nodes, smoothing only once saves the most time.", {})
        )
    if (labels := found.labels_per_class or 0) <= FEW_LABELS:
        far = f"A class has only about {labels:.0f} training labels, and this model carries them ten hops."
        choices.append(Choice("appnp", f"{alike} {far}", {}))
    plain = "The usual first model: small, quick and hard to beat." if choices else f"{alike} Averaging them helps."
    return [
        *choices,
        Choice("gcn", plain, {}),
        *mlp,
        Choice("label-propagation", "The baseline that needs no features and no training.", {}),
        Choice("gat", "It learns which neighbours to listen to, at a higher cost.", {}),
    ]


def _for_links(found: Measures) -> list[Choice]:
    return [
        Choice("gae", "It embeds the nodes so that linked ones lie close, and needs no labels.", {}),
        Choice("vgae", "The same with noise, which can help where links are few.", {}),
        *[Choice("mlp", "The baseline: how far the features alone predict a link.", {})] * found.has_features,
    ]


def _for_edges(found: Measures) -> list[Choice]:
    return [
        Choice("sage", "An edge is told by its two ends, and this model keeps each apart from its neighbours.", {}),
        Choice("gcn", "It smooths more, which helps where the ends' own features are noisy.", {}),
        Choice("mlp", "The baseline: how far the two ends alone tell an edge's class.", {}),
    ]


def _for_graphs(found: Measures) -> list[Choice]:
    size = found.nodes / found.graphs
    pooling = Choice("diffpool", "It groups the nodes into parts, and shows them.", {})
    if size > LARGE_MEMBER:
        pooling = Choice("sagpool", f"With about {size:,.0f} nodes a graph, keeping only the best may help.", {})
    return [
        Choice("gin", "Whole graphs differ in shape, and its sums tell more shapes apart than a mean does.", {}),
        Choice("mlp", "The baseline that only counts the kinds of node. It often does as well.", {}),
        pooling,
    ]


def _cautions(found: Measures, task: str, by_time: bool) -> list[str]:
    cautions = []
    if found.has_times and not by_time:
        why = "These times leave too little to split by" if task == "link" else "Only links can be split by time"
        cautions.append(f"{why}, so a score here is not that of a forecast.")
    if task == "node" and found.homophily is None:
        few = (
            f"Only {found.known_edges} edges join two training nodes"
            if found.known_edges < FEWEST_EDGES
            else "All edges between training nodes lie in one class"
        )
        cautions.append(f"{few}, too little to measure homophily. Compare with the baseline.")
    return cautions
