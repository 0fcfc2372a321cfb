"""Pictures of one layer's attention. Each method gives the props of a panel."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnnviz.analysis import attention
from gnnviz.analysis.excerpt import largest
from gnnviz.graphs.graph import Graph, Labels
from gnnviz.ui import colours, panels
from gnnviz.ui.feeds import Props
from gnnviz.ui.figures import axis, bars, figure, line, named_axis, whole_ticks
from gnnviz.ui.inside.pictures import star
from gnnviz.ui.strokes import strokes

MOST_SOURCES, MOST_KINDS, MOST_DOTS = 12, 10, 1500
# Of the share of attention that departs from an even split.
NEARLY_EVEN, SELECTIVE = 0.1, 0.25
MOST_SCALING = 200_000  # edges that set the scale of the colours
MOST_UNIFORM = 0.999  # scales of entropy stretch to the layer's range, but start no higher
_PERCENT = {"tickformat": ".2~%", "hoverformat": ".1%"}
_LOGARITHMIC = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}


class Audience(NamedTuple):
    """`seen` is the graph along which messages pass. `relations` has one for each of the `edges`.

    `head` None is the mean of the heads. `focus` is the node whose neighbourhood is shown.
    """

    shown: Graph
    seen: Graph
    edges: np.ndarray
    relations: Labels | None
    head: int | None
    focus: int


class Listening:
    def __init__(self, audience: Audience, weights: np.ndarray) -> None:
        self.shown, self._seen, self.edges, self._relations, self._head, self._focus = audience
        self.weights, self._even = weights, attention.even_share(self.edges)
        self.chosen = weights.mean(axis=1) if self._head is None else weights[:, self._head]
        self._which = "Mean of heads" if self._head is None else f"Head {self._head}"
        # Colour is the log of weight over even share, on one scale for all heads.
        some = slice(None, None, len(weights) // MOST_SCALING + 1)
        spread = np.quantile(abs(self._log_ratio(weights[some].T, some)), 0.95) if len(weights) else 0
        self.reach = float(np.clip(spread, np.log(1.03), np.log(4)))
        rows = np.flatnonzero(self.edges[:, 1] == self._focus)
        self._into_focus, self._sources = rows[largest(weights[rows].mean(axis=1), MOST_SOURCES)], len(rows)

    @cached_property
    def gcn(self) -> np.ndarray:
        return attention.gcn_weights(self._seen, self.edges)

    @cached_property
    def _entropy(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes with a choice, their numbers of sources, and the entropy of the chosen head, or the heads' mean."""
        nodes, sources, bits = attention.entropy(self.edges, self.weights)
        return nodes, sources, bits.mean(axis=1) if self._head is None else bits[:, self._head]

    def _log_ratio(self, weights: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """`weights` are those of these `rows`."""
        return np.log(np.maximum(weights / self._even[rows], 1e-6))

    def _shades(self, weights: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return colours.diverging(self._log_ratio(weights[rows], rows) / self.reach, colours.EDGE_RAMP)

    def legend(self) -> list[Props]:
        ends = f"≤ {np.exp(-self.reach):.2f}×", f"≥ {np.exp(self.reach):.2f}×"
        return colours.ramp_legend("Against an even split", *ends, colours.EDGE_RAMP)

    def verdict(self) -> Props:
        _, sources, bits = self._entropy
        if not len(sources):
            return {"headline": "No node has two sources to choose between, so there is nothing to attend to."}
        if not attention.is_shared_out(self.edges, self.weights):
            return {"headline": "These weights are not shares that sum to 1, so entropy and shares do not apply."}
        departure = attention.unevenness(self.edges, self.weights)
        own = departure.mean() if self._head is None else departure[self._head]
        entropy = (bits / np.log2(sources)).mean()
        figures = f"{own:.1%} departs from an even split, and entropy is {entropy:.1%} of uniform"
        if departure.max() < NEARLY_EVEN:
            return {
                "headline": f"Attention is nearly uniform: {figures}. The layer mostly averages.",
                "colour": colours.ORANGE,
            }
        if own < NEARLY_EVEN:
            others = f"Head {departure.argmax()} is choosier"
            return {"headline": f"This attention is nearly uniform: {figures}. {others}.", "colour": colours.ORANGE}
        words = "is selective" if own > SELECTIVE else "leans a little"
        return {"headline": f"Attention {words}: {figures}.", "colour": colours.GREEN}

    def on_edges(self, weights: np.ndarray) -> Props:
        halves = strokes((self.edges, self._shades(weights), 0.06 + 1.2 * abs(weights))) | {"half": True}
        return {"strokes": halves, "legend": self.legend()}

    @cached_property
    def _star(self) -> tuple[Props, np.ndarray]:
        """The focus amid its sources, and the place in that picture of each edge's source."""
        sources, slot = np.unique(self.edges[self._into_focus, 0], return_inverse=True)
        props, places = star(self.shown, self._focus, sources, "")
        props["scene"] |= {"dotSize": 1.45, "stretch": 1.4}
        return props, places[slot]

    def neighbourhood(self, head: int) -> Props:
        """One head at the focus."""
        rows, weights = self._into_focus, self.weights[:, head]
        props, places = self._star[0] | {"title": f"Head {head}"}, self._star[1]
        edges, total = np.column_stack([places, 0 * places]), np.bincount(places, weights[rows], 1)
        widths = (0.1 + 2.2 * abs(weights[rows])).clip(max=1.6)
        props["strokes"] = strokes((edges, self._shades(weights, rows), widths))
        if len(rows):
            best = rows[weights[rows].argmax()]
            props["note"] = f"{weights[best]:.1%} to {self._name(best)[:10]}"
        return props | {"legend": [], "details": [*props["details"], panels.detail("Attention", total)]}

    def _name(self, row: int) -> str:
        source = self.edges[row, 0]
        name = "itself" if source == self._focus else self.shown.names[source]
        relation = (
            self._relations
            and self._relations.values[row] >= 0
            and self._relations.classes[self._relations.values[row]]
        )
        return f"{name} ({relation})" if relation else name

    def table(self) -> Props:
        rows, heads = self._into_focus, self.weights.shape[1]
        columns = np.vstack([self.weights[rows].T, self.gcn[rows]])
        table = {
            "type": "heatmap",
            "z": (self._log_ratio(columns, rows) / self.reach).T.tolist(),
            "text": [[f"{weight:.3f}".removeprefix("0") for weight in row] for row in columns.T],
            "zmin": -1,
            "zmax": 1,
            "colorscale": [[place / 4, colour] for place, colour in enumerate(colours.EDGE_RAMP)],
            "showscale": False,
            "xgap": 2,
            "ygap": 2,
            "texttemplate": "%{text}" if heads <= 8 else "",
            "textfont": {"size": 11},
            "hovertemplate": "%{x}: %{text}<extra></extra>",
        }
        x = axis("Head", tickvals=list(range(heads + 1)), ticktext=[*map(str, range(heads)), "GCN"], ticks="")
        y = named_axis("From", list(range(len(rows))), [self._name(row) for row in rows])
        note = f"Strongest {len(rows)} of {self._sources}." if len(rows) < self._sources else "Columns sum to 1."
        props = figure([table], x, y, f"{self.shown.key}:{self._focus}", hovermode="closest")
        return props | {"note": f"{note} Click any node."}

    def _by_head(self, name: str, values: np.ndarray) -> Props:
        shades = [colours.ORANGE if self._head in (None, index) else colours.GREY for index in range(len(values))]
        return bars(name, np.arange(len(values)), values, shades, width=0.7)

    def choosiness(self) -> Props:
        departure = attention.unevenness(self.edges, self.weights)
        y = axis("Uneven share", **_PERCENT, range=[0, max(0.1, 1.1 * float(departure.max()))])
        return figure([self._by_head("Uneven share", departure)], axis("Head", dtick=1), y, "heads")

    def _dots(self, x: np.ndarray, y: np.ndarray) -> Props:
        some = slice(None, None, len(x) // MOST_DOTS + 1)
        marker = {"color": colours.ORANGE, "size": 5 if len(x) > 100 else 8, "opacity": 0.55}
        name = self._which + f" ({len(x[some]):,} of {len(x):,} dots)" * (some.step > 1)
        return line(name, x[some], y[some], colours.ORANGE, mode="markers", marker=marker)

    def against_gcn(self) -> Props:
        """Both as multiples of an even split, or the nodes' degrees alone would make them agree."""
        fixed, learnt = (self.gcn / self._even)[self._even < 1], (self.chosen / self._even)[self._even < 1]
        if not len(fixed):
            return {"empty": "No node has a choice."}
        note = "A dot an edge, as a multiple of an even split."
        if min(np.ptp(fixed), np.ptp(learnt)) > 1e-6:
            note += f" Correlation {np.corrcoef(fixed, learnt)[0, 1]:.2f}.".replace("-", "−")
        ends = [fixed.min(), fixed.max()]
        traces = [self._dots(fixed, learnt), line("The same as GCN", ends, ends, colours.GREY)]
        return figure(traces, axis("GCN's weight"), axis("Attention"), "gcn", hovermode="closest") | {"note": note}

    def entropy_on_nodes(self) -> Props:
        nodes, sources, bits = self._entropy
        share = np.ones(self.shown.num_nodes)
        share[nodes] = (bits / np.log2(sources)).clip(0, 1)
        # Not the least, or a few outliers would leave the rest grey.
        low = min(MOST_UNIFORM, float(np.quantile(share, 0.02, method="lower")))
        ramp = [colours.DIVERGING[4], colours.DIVERGING[3], colours.DIVERGING[2]]
        return {
            "colours": colours.diverging(2 * (share.clip(low) - low) / (1 - low) - 1, ramp),
            "legend": colours.ramp_legend("Entropy against uniform", f"≤ {low:.1%}", "100%", ramp),
            "details": [panels.detail("Entropy against uniform", share)],
        }

    def entropy_by_degree(self) -> Props:
        _, sources, bits = self._entropy
        counts = np.unique(np.geomspace(1, sources.max(initial=2), 40).round())
        traces = [line("Uniform", counts, np.log2(counts), colours.GREY), self._dots(sources, bits)]
        x = axis("Sources of the node", **_LOGARITHMIC if counts[-1] > 30 else whole_ticks(counts[-1]))
        return figure(traces, x, axis("Entropy in bits", rangemode="tozero"), "entropy", hovermode="closest")

    def entropy_counts(self) -> Props:
        _, sources, bits = self._entropy
        shares = (bits / np.log2(sources)).clip(0, 1)
        counts, ends = np.histogram(shares, 25, (shares.min(initial=MOST_UNIFORM), 1))
        trace = bars("Nodes", (ends[1:] + ends[:-1]) / 2, counts, colours.ORANGE)
        return figure(
            [trace], axis("Entropy against uniform", **_PERCENT, range=[ends[0], 1]), axis("Nodes"), "entropies"
        )

    def same_class(self) -> Props:
        kinds = self.shown.labels and attention.by_agreement(self.edges, self.shown.labels)
        if not kinds or (kinds.values < 0).all():
            return {"empty": "No edge here joins two nodes with classes."}
        columns = np.column_stack([self.weights, self._even, self.gcn])
        *heads, even, gcn = attention.shares(self.edges, columns, kinds)[0]
        ends, own = [-0.5, len(heads) - 0.5], np.mean(heads) if self._head is None else heads[self._head]
        traces = [
            self._by_head("Attention", np.array(heads)),
            line("The neighbourhood's mix", ends, [even] * 2, colours.BLUE),
            line("GCN", ends, [gcn] * 2, colours.GREEN, line={"color": colours.GREEN, "dash": "dot", "width": 2}),
        ]
        props = figure(traces, axis("Head", dtick=1), axis("Share of attention", **_PERCENT, range=[0, 1.02]), "same")
        props["legend"][0]["colour"] = colours.ORANGE
        return props | {"note": f"{own:.1%} of the attention to neighbours. An even split would give {even:.1%}."}

    def by_kind(self, kinds: Labels) -> Props:
        both = attention.shares(self.edges, np.column_stack([self.chosen, self._even]), kinds)
        top = largest(both.max(axis=1), MOST_KINDS)
        places, flat = np.arange(len(top)), {"orientation": "h", "hovertemplate": "%{x:.1%}"}
        traces = [
            bars("Attention", both[top, 0], places, colours.ORANGE, **flat),
            bars("The neighbourhood's mix", both[top, 1], places, colours.BLUE, **flat),
        ]
        y = named_axis("", places.tolist(), [kinds.classes[kind] for kind in top])
        return figure(traces, axis("Share of attention", **_PERCENT), y, "kinds", hovermode="y")
