"""The Explain page: what a prediction rests on, and what becomes of it when that is taken away."""

from functools import partial
from typing import Any

from gnnviz.analysis.examples import FEW_NEIGHBOURS, telling_node
from gnnviz.analysis.explanation import EVERY_NODE, METHODS, MOST_RANKED, Explanation
from gnnviz.errors import InputError
from gnnviz.graphs.builtin import Knob
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import neighbour_counts
from gnnviz.training.data import split_for
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec
from gnnviz.ui.background import OnDemand
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.figures import chart
from gnnviz.ui.inputs import Inputs, is_number, is_pair, is_whole
from gnnviz.ui.inside.footer import SCORES_COLUMN, show_watched
from gnnviz.ui.inside.reasons import CHANGES, CUTS, SIZE, Reasons, features_of
from gnnviz.ui.watching import Moment, Watch

EXPLAIN = "gnnviz.training.questions.explanation:explain"
WHAT_IF = "gnnviz.training.questions.what_if:what_if"
MOST_EDITS, LARGEST_VALUE = 5000, 1e12
# Seconds. An explanation takes a worker as long as many epochs do.
BETWEEN_EXPLANATIONS = 3.0


class _Explaining:
    """The latest explanation and its moment, asked for off the page's thread. `refusal` says why there is none."""

    def __init__(self, *details: Any) -> None:
        self._details, self._work = details, OnDemand()
        self.latest: tuple[Moment, Explanation] | None = None
        self.refusal = ""

    def follow(self, moment: Moment) -> bool:
        """Whether it has caught up."""
        if self.refusal or (self.latest and self.latest[0].epoch == moment.epoch):
            return True
        if found := moment.recall(EXPLAIN, *self._details):
            self.latest = moment, found
            return True
        self._work.ask(partial(self._ask, moment))
        return False

    def _ask(self, moment: Moment) -> None:
        try:
            self.latest = moment, moment.ask(EXPLAIN, *self._details)
        except InputError as problem:
            self.refusal = str(problem)


def is_explained(spec: Spec) -> bool:
    return spec.classifies and spec.task != "edge" and not spec.probed


def what_is_missing(graph: Graph) -> str:
    """Why the controls describe no run that `is_explained`."""
    labels, noun = graph.target_labels, "graph" if graph.members else "node"
    count = len(labels.classes) if labels else 0
    if count > 1:
        return f"This page explains a class learnt from labels. Under Training settings, choose to classify {noun}s."
    cure = "" if graph.members or labels else " Switch on Label by community."
    return f"This page explains a {noun}'s class, and these {noun}s have {'only one' if count else 'none'}.{cure}"


def opening_node(run: Run, shown: Graph) -> int:
    """The one to explain until the visitor chooses. It stays put while the run trains."""
    if run.ended and run.snapshot and not run.graph.members:
        features, trained_on = features_of(run.graph, run.spec), split_for(run.graph, run.spec).train
        return telling_node(shown, features, run.snapshot.predictions, trained_on)
    return int(abs(neighbour_counts(shown) - FEW_NEIGHBOURS).argmin())


def show_explanation(
    graph: Graph, member: int, watch: Watch, *, node: int, method: str, feature: int | None, waits: bool
) -> None:
    """In a set the prediction is the member's, and `node` is only the one whose features can be changed.

    If it `waits`, nothing is explained until the training rests.
    """
    run, inputs = watch.live.run, watch.inputs
    item, reasons = member if graph.members else node, Reasons(graph, run.spec, member, node, feature)
    _add_edits(inputs, reasons.shown, reasons.inputs.shape[0])
    size = inputs.knob(SIZE, Knob("Thick edges", 1, 4, MOST_RANKED))
    explaining, waiting = _Explaining(item, method), "Training first…" if waits else f"{METHODS[method]} is at work…"
    board: dict[str, Props] = {
        "graph": reasons.picture(None, 0) | {"note": waiting},
        "edits": {"kind": "knobs", "knobs": [size]},
        "odds": {"kind": "odds", "title": "Prediction", "empty": waiting},
        "features": {"kind": "features", "title": "Features, by importance", "input": CHANGES, "empty": waiting},
        "fidelity": chart("Fidelity", empty=waiting),
    }

    def predict(moment: Moment, cuts: list[list[int]], changes: list[list[Any]]) -> dict[str, Props]:
        moved = tuple((source + reasons.first, target + reasons.first) for source, target in cuts)
        set_to = tuple((at if at == EVERY_NODE else at + reasons.first, *rest) for at, *rest in changes)
        before, after = moment.ask(WHAT_IF, item, (), ()), moment.ask(WHAT_IF, item, moved, set_to)
        return {"odds": reasons.odds(before, after, len(cuts), len(changes), moment.epoch)}

    def look() -> tuple[dict[str, Part], bool]:
        moment, values = watch.now(BETWEEN_EXPLANATIONS), inputs.values
        if not moment or waits:
            return {}, True
        if run.spec.pretrains(moment.epoch):
            early = {"odds": {"empty": "In pre-training there is no classifier yet.", "rows": []}}
            return {"odds": Part("early", lambda: early)}, True
        caught_up, edits = explaining.follow(moment), (values[CUTS], values[CHANGES])
        moment, found = explaining.latest or (moment, None)
        # The worker may be busy with the first explanation, and waiting for it would hold up the whole board.
        if not (found or explaining.refusal):
            return {}, caught_up
        drawn = partial(reasons.panels, found, explaining.refusal, moment.epoch, values)
        return {
            "odds": Part((moment.epoch, hash(repr(edits))), partial(predict, moment, *edits)),
            "reasons": Part((moment.epoch, values[SIZE], *map(len, edits)), drawn),
        }, caught_up

    show_watched(
        "explain",
        watch,
        board,
        look,
        areas=["graph odds", "graph features", "graph fidelity", "edits fidelity"],
        columns=f"1.45fr {SCORES_COLUMN}",
        rows="minmax(96px, 1fr) minmax(110px, 1.4fr) minmax(130px, 1.7fr) auto",
        selected=node,
    )


def _add_edits(inputs: Inputs, shown: Graph, columns: int) -> None:
    """Nodes are numbered as in the graph shown."""

    def is_change(change: Any) -> bool:
        if not isinstance(change, list) or len(change) != 3 or type(change[0]) is not int:
            return False
        node, column, value = change
        in_range = EVERY_NODE <= node < shown.num_nodes and is_whole(column, columns)
        return in_range and is_number(value, -LARGEST_VALUE, LARGEST_VALUE)

    def all_fit(fits: Any, edits: Any) -> bool:
        return isinstance(edits, list) and len(edits) <= MOST_EDITS and all(map(fits, edits))

    inputs.add(CUTS, [], partial(all_fit, partial(is_pair, count=shown.num_nodes)), of_graph=True)
    inputs.add(CHANGES, [], partial(all_fit, is_change), of_graph=True)
