"""The map of the field: every model, task and way of training that the catalogue can put together."""

from functools import cache
from typing import NamedTuple

from gnnviz.graphs.builtin import BUILT_IN
from gnnviz.models.catalogue import MODELS
from gnnviz.training.settings import SET_TASKS, TASKS, TRAININGS, tasks_of, trainings_of
from gnnviz.ui.feeds import Props
from gnnviz.ui.navigation import head_for
from gnnviz.ui.orders import order_training
from gnnviz.ui.picker import SOURCE
from gnnviz.ui.widgets import want

REGRESSION = "Predict a graph's number"
FAMILIES = {
    "Convolution": "Average or add up the neighbours",
    "Spectral": "Filter the graph's frequencies",
    "Attention": "Learn whom to listen to",
    "Recurrent": "Keep a memory between steps",
    "Relations": "Tell kinds of edge apart",
    "Pooling": "Shrink the graph in stages",
    "Baselines": "Features or edges alone",
    "Auto-encoders": "Learn to rebuild the edges",
    "Contrastive": "Match two noisy copies",
}


class Offer(NamedTuple):
    """A run that the map can start, on the built-in `graph`."""

    model: str
    task: str
    target: str
    training: str

    @property
    def graph(self) -> str:
        if self.task in SET_TASKS:
            return "alkanes" if self.target == "number" else "motifs"
        # Its relations are either the classes to predict or the model's input, and cannot be both.
        return "trade" if (self.task == "edge") != MODELS[self.model].relational else "block-model"

    @property
    def job(self) -> str:
        return REGRESSION if self.target == "number" else TASKS[self.task]


@cache
def offers() -> list[Offer]:
    """By task, and within a task the usual way of training first."""
    return [
        Offer(name, task, target, training)
        for task in TASKS
        for target in ("class", "number")[: 1 + (task == "graph")]
        for name, entry in MODELS.items()
        if task in tasks_of(entry) and (task != "graph" or target in entry.allows.get("target", (target,)))
        for training in trainings_of(entry, task, target)
    ]


@cache
def field_panel() -> Props:
    """`jobs` leads from a task, a way of training and a model to a place in `offers()`."""
    jobs: dict[str, dict[str, dict[str, int]]] = {}
    for place, offer in enumerate(offers()):
        jobs.setdefault(offer.job, {}).setdefault(TRAININGS[offer.training], {})[offer.model] = place
    families: dict[str, Props] = {}
    for name, entry in MODELS.items():
        family = families.setdefault(entry.family, {"idea": FAMILIES.get(entry.family, ""), "models": []})
        family["models"].append({"name": name, "title": entry.title, "about": entry.about})
    note = "Choose a task, then click a model to watch it learn. Faint ones are made for other work."
    return {"kind": "field", "title": "The map of the field", "note": note, "jobs": jobs, "families": families}


def take_up(offer: Offer) -> None:
    entry = BUILT_IN[offer.graph]
    want(SOURCE, entry.title)
    for key, knob in entry.knobs.items():
        want(f"{offer.graph}:{key}", knob.default)
    target = {"target": offer.target} if offer.task == "graph" else {}
    order_training(offer.model, start=True, task=offer.task, training=offer.training, **target)
    head_for("train")
