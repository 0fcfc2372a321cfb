"""The experiments that are being compared, and their table."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gnnviz.diagnosis.comparison import by_experiment, summary
from gnnviz.graphs.graph import Graph
from gnnviz.training.published import published_for
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec
from gnnviz.ui.colours import CLASSES
from gnnviz.ui.feeds import Props
from gnnviz.ui.views.status import MEASURES, number_text

Groups = dict[str, list[Run]]
BADGES = "A", "B"
# The intervals' scale spans at least this share of the largest score, so that a small difference looks small.
LEAST_SPAN = 0.1


class Contest(NamedTuple):
    """`pair` names the two experiments that are set against each other. `runs` gives all that there are by now."""

    graph: Graph
    experiments: dict[str, Spec]
    pair: tuple[str, str]
    runs: Callable[[], list[Run]]

    @property
    def spec(self) -> Spec:
        return self.experiments[self.pair[0]]

    def colour(self, name: str) -> str:
        return CLASSES[list(self.experiments).index(name) % len(CLASSES)]

    def groups(self) -> Groups:
        found = by_experiment(self.runs())
        return {name: found.get((self.graph, spec), []) for name, spec in self.experiments.items()}


def table_props(contest: Contest, groups: Groups) -> Props:
    measure = contest.spec.score
    found = {name: summary(group) if group else {} for name, group in groups.items()}
    published = {name: published_for(contest.graph, spec) for name, spec in contest.experiments.items()}
    intervals, best, rows = _intervals(found, f"test_{measure}"), _best(found, measure), []
    for name, row in found.items():
        source = published[name]
        cells = [str(row.get("runs", 0)), _spread(row, "validation", measure), _spread(row, "test", measure), None]
        cells += [number_text(measure, source.mean if source else None)] * any(published.values())
        cells += [f"{row['parameters']:,.0f}" if row else "–", _duration(row.get("seconds", 0))]
        badge = BADGES[contest.pair.index(name)] if name in contest.pair else ""
        marks = {"colour": contest.colour(name), "badge": badge, "best": name in best, "interval": intervals.get(name)}
        rows.append({"name": name, "cells": cells} | marks)
    headings = ["Experiment", "Runs", "Validation", f"Test {MEASURES[measure]}", ""]
    return {"headings": [*headings, *["Published"] * any(published.values()), "Parameters", "Time a run"], "rows": rows}


def _best(found: dict[str, dict[str, float]], measure: str) -> list[str]:
    sign = -1 if measure == "mae" else 1
    merits = {name: sign * row.get(f"validation_{measure}", math.nan) for name, row in found.items()}
    top = max(filter(math.isfinite, merits.values()), default=math.nan)
    return [name for name, merit in merits.items() if math.isclose(merit, top)]


def _intervals(found: dict[str, dict[str, float]], column: str) -> dict[str, list[float]]:
    """Each mean and a deviation to either side, as shares of one scale."""
    spans = {
        name: row[column] + np.nan_to_num(row[f"{column}_std"]) * np.r_[-1, 0, 1]
        for name, row in found.items()
        if math.isfinite(row.get(column, math.nan))
    }
    low, high = (end([*spans.values()] or [0]) for end in (np.min, np.max))
    width = max(high - low, LEAST_SPAN * high) or 1
    return {name: (0.5 + (span - (low + high) / 2) / width).tolist() for name, span in spans.items()}


def _spread(row: dict[str, float], part: str, measure: str) -> str:
    text, deviation = number_text(measure, row.get(f"{part}_{measure}")), row.get(f"{part}_{measure}_std", math.nan)
    if math.isnan(deviation):
        return text
    return f"{text} ± {100 * deviation:.1f}" if measure == "accuracy" else f"{text} ± {number_text(measure, deviation)}"


def _duration(seconds: float) -> str:
    return "–" if not seconds else f"{seconds:.2g} s" if seconds < 10 else f"{seconds:,.0f} s"
