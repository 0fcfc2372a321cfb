"""A sampled run beside the same training on the whole graph."""

import math
from collections.abc import Callable
from dataclasses import replace

from gnnviz.graphs.portion import is_large
from gnnviz.training.fitting import host_room, size_text
from gnnviz.training.memory import memory_needed
from gnnviz.training.recipes import full_batch
from gnnviz.training.run import Run
from gnnviz.training.settings import SAMPLER_TITLES
from gnnviz.training.spec import Spec
from gnnviz.ui.colours import BLUE, GREEN
from gnnviz.ui.feeds import Part, Props
from gnnviz.ui.state import visit


class Versus:
    """`known` is the visitor's own full-batch run. Failing that, `twin` is one to train, if that is quick and fits."""

    def __init__(self, run: Run) -> None:
        graph, whole = run.graph, full_batch(run.spec)
        self._run, self._needs = run, [memory_needed(graph, spec) for spec in (run.spec, whole)]
        finished = (live.run for live in visit().runs.on(graph) if live.run.status == "finished")
        self.known = next((one for one in finished if replace(one.spec, neighbours=None) == whole), None)
        self._fits = bool(self.known) or self._needs[1].peak <= host_room()
        self.twin: Spec | None = whole if self._fits and not is_large(graph) and not self.known else None
        legend = [{"label": SAMPLER_TITLES[run.spec.sampler], "colour": BLUE}, {"label": "Full batch", "colour": GREEN}]
        self.panel = {"kind": "versus", "title": "Beside full batch", "area": "side", "legend": legend}

    def part(self, whole: Run | None) -> Part:
        return Part((self._run.epoch, self._run.ended, whole is None), lambda: {"versus": self._props(whole)})

    def _props(self, whole: Run | None) -> Props:
        run, needs = self._run, self._needs
        runs = run, whole if whole and whole.metrics else None
        if run.metrics:
            accuracy = "Test accuracy", [one and one.metrics["test_accuracy"] for one in runs]
        else:
            best = [one and max((row["validation_accuracy"] for row in one.rows), default=None) for one in runs]
            accuracy = "Best validation accuracy", best
        seconds = [one.seconds / one.epoch if one and one.epoch else None for one in runs]
        rows = [
            _row(*accuracy, "{:.1%}".format, 1),
            _row("Nodes in a step, about", [need.step_nodes for need in needs], lambda count: f"{count:,.0f}"),
            _row("Memory of a step, estimated", [need.step for need in needs], size_text),
            _row("Peak memory, estimated", [need.peak for need in needs], size_text),
            _row("Time of an epoch", seconds, lambda time: f"{time:.1f} s" if time >= 1 else f"{1000 * time:.0f} ms"),
        ]
        return {"rows": rows, "message": self._sentence(whole), "stamp": run.epoch}

    def _sentence(self, whole: Run | None) -> str:
        if whole:
            return whole.message if whole.status == "failed" else "The peak includes evaluating the whole graph."
        if not self._fits:
            return "Full-batch training would not fit here."
        if not self.twin:
            return "For its accuracy, train once with no sampler."
        return "Both train when you press Start." if self._run.status == "ready" else "The full batch is training…"


def _row(label: str, values: list, text: Callable[[float], str], top: float | None = None) -> Props:
    known = [None if value is None or math.isnan(value) else float(value) for value in values]
    top = top or max(filter(None, known), default=1)
    bars = [
        {"share": (value or 0) / top, "text": "–" if value is None else text(value), "colour": colour}
        for value, colour in zip(known, (BLUE, GREEN), strict=True)
    ]
    return {"label": label, "bars": bars}
