"""A graph whose edges have times, as it stood at each moment. An event of unknown time belongs to no moment."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph, Records
from gnnviz.graphs.rewiring import pair_codes


def has_times(graph: Graph) -> bool:
    times = graph.records and graph.records.times
    return times is not None and graph.members is None and bool(np.isfinite(times).any())


class Timeline(NamedTuple):
    """`events` are in order of time, and `times` are theirs. `links` are the pairs of distinct nodes, lower index
    first, in the order in which they first met, which was at `met`."""

    events: Records
    times: np.ndarray
    links: np.ndarray
    met: np.ndarray

    def cut(self, share: float) -> float:
        """When this share of the links had been made."""
        return float(self.met[max(0, round(share * len(self.met)) - 1)])

    def events_between(self, after: float, until: float) -> Records:
        return self.events.take(np.arange(*np.searchsorted(self.times, [after, until], "right")))

    def links_between(self, after: float, until: float) -> np.ndarray:
        return self.links[slice(*np.searchsorted(self.met, [after, until], "right"))]


@lru_cache(maxsize=4)
def timeline(graph: Graph) -> Timeline:
    if not has_times(graph):
        raise InputError("This graph's edges have no times. Load an edge list with a time column, or try Campus.")
    assert graph.records and graph.records.times is not None
    events, times = graph.records, graph.records.times
    counted = np.flatnonzero(np.isfinite(times) & (True if events.weights is None else events.weights != 0))
    order = counted[np.argsort(times[counted], kind="stable")]
    events, times = events.take(order), times[order]
    if not len(apart := np.flatnonzero(events.ends[:, 0] != events.ends[:, 1])):
        raise InputError("No edge between two nodes of this graph has a time.")
    first = apart[np.sort(np.unique(pair_codes(events.ends[apart], graph.num_nodes), return_index=True)[1])]
    ends = np.sort(events.ends, axis=1)
    if _sums_both_ways(graph, graph.records):
        events = events._replace(ends=ends)
    return Timeline(events, times, ends[first], times[first])


def _sums_both_ways(graph: Graph, records: Records) -> bool:
    """Whether the source took a–b and b–a for repeats of one edge, and not for its two directions."""
    if graph.directed or records.weights is None:
        return False
    summed = Graph.from_edges(graph.num_nodes, np.sort(records.ends, axis=1), records.weights)
    return bool(abs(summed.adjacency - graph.adjacency).max() <= 1e-9 * abs(records.weights).max())


def until(graph: Graph, moment: float) -> Graph:
    """The same nodes, with edges, weights and records made of the events up to this moment alone."""
    events = timeline(graph).events_between(-np.inf, moment)
    joined = Graph.from_edges(graph.num_nodes, events.ends, events.weights, directed=graph.directed)
    return replace(graph, adjacency=joined.adjacency, records=events)
