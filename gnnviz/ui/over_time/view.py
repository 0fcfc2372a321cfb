"""The graph at a moment, with the nodes that an update recomputed, beside the comparison's charts."""

import numpy as np
import pandas as pd

from gnnviz.diagnosis.changing import OverTime
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.layout import layout
from gnnviz.graphs.timeline import timeline
from gnnviz.ui import colours, panels
from gnnviz.ui.board import show_board
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import chart
from gnnviz.ui.jobs import Job
from gnnviz.ui.over_time import results
from gnnviz.ui.strokes import strokes

PAST_FRAMES, PLAY_SECONDS, MOST_STROKES = 60, 60, 500
UNIX_TIMES = 1e8, 1e10  # 1973 to 2286
RECOMPUTED, ARRIVED = "#f0a818", "#d8366b"
_ABSENT, _RESTING, _RECOMPUTED, _END = range(4)
_SHADES = colours.to_rgb([colours.GREY, colours.GREY, RECOMPUTED, ARRIVED])


def moment_names(moments: np.ndarray) -> list[str]:
    """Dates in UTC where the numbers look like Unix times."""
    if not (UNIX_TIMES[0] < moments[0] and moments[-1] < UNIX_TIMES[1]):
        return [f"Time {moment:.10g}" for moment in moments]
    return list(pd.to_datetime(moments, unit="s").strftime("%Y-%m-%d" + " %H:%M" * bool((moments % 3600).any())))


class Frames:
    """A few for the past, whose last is `today`, and then one for each update."""

    def __init__(self, graph: Graph, study: OverTime | None) -> None:
        self._graph, self._study, self._line = graph, study, (line := timeline(graph))
        later = study.moments if study else line.times[-1:]
        past = np.searchsorted(line.met, later[0], "right")
        earlier = np.unique(line.met[np.linspace(0, past - 1, PAST_FRAMES).astype(int)])
        self.moments = np.r_[earlier[earlier < later[0]], later]
        self.today, self.last = len(self.moments) - len(later), len(self.moments) - 1
        self.links = line.met.searchsorted(np.array(self.moments), "right")
        self._arrival = np.full(graph.num_nodes, np.inf)
        np.minimum.at(self._arrival, line.events.ends, line.times[:, None])

    def graph_panel(self, linked: bool) -> Props:
        """`births` has for each drawn edge the frame in which it appears."""
        graph, line = self._graph, self._line
        plain = Graph.from_edges(graph.names, line.links, positions=layout(graph), node_types=graph.node_types)
        panel = panels.network(plain, graph.title, linked=linked)
        births = np.searchsorted(self.moments, line.met)[np.lexsort(line.links.T[::-1])]  # in the order of `edges`
        panel["scene"] |= {"births": births, "stretch": 1.5 if graph.positions is None else 1}
        return panel | {"kind": "arriving"}

    def at(self, frame: int) -> dict[str, Props]:
        now, before = self.moments[frame], self.moments[frame - 1] if frame else -np.inf
        events, new = self._line.events_between(before, now).ends, self._line.links_between(before, now)
        states = np.where(self._arrival <= now, _RESTING, _ABSENT).astype(np.uint8)
        readout = f"{np.count_nonzero(states):,} nodes, {self.links[frame]:,} edges"
        note, legend, lines = "The graph as it stood then.", [], None
        if self._study and frame <= self.today:
            note = "The past, from which the model learns. Move on to see it meet new edges."
        elif self._study:
            note = f"{results.counted(len(new), 'new edge')}."
            legend = [{"label": "New edge", "colour": ARRIVED, "mark": "line"}]
            if (lit := self._study.recomputed(frame - self.today - 1)) is not None:
                note += f" Only the lit nodes' embeddings are recomputed: {len(lit):,} of {np.count_nonzero(states):,}."
                states[lit] = _RECOMPUTED
                states[np.intersect1d(new, lit)] = _END
                legend += [{"label": "Its ends", "colour": ARRIVED}, {"label": "Also recomputed", "colour": RECOMPUTED}]
                legend += [{"label": "Unchanged", "colour": colours.GREY}]
            lines = strokes((new[-MOST_STROKES:], ARRIVED, 0.6 if len(new) < 10 else 0.4))
            readout += f" · {results.counted(len(events), 'event')} in this update"
        graph: Props = {"frame": frame, "stamp": frame, "note": note, "legend": legend, "strokes": lines}
        graph |= {"states": states, "colours": _SHADES[states], "details": []}
        charts = {name: {"cursor": self.links[frame]} for name in ("quality", "cost") if self._study}
        return {"graph": graph, "timeline": {"readout": readout}, **charts}


def show_over_time(graph: Graph, job: Job[OverTime] | None, status: str, *, is_example: bool = False) -> None:
    """`status` is the job's, as the buttons show it. Without a job it is the reason why there is none.

    An example is not the current graph, so its nodes cannot be selected.
    """
    frames = Frames(graph, job.subject if job else None)

    def feed(frame: int) -> Update:
        frame, state = min(frame, frames.last), job.status if job else status
        periods = len(job.subject.done) if job else 0
        parts = {"frame": Part((frame, periods), lambda: frames.at(frame))}
        if job:
            parts["charts"] = Part(periods, lambda: results.charts(job.subject))
            parts["status"] = Part((periods, state, job.step), lambda: {"status": results.status(job)})
        return Update(parts, state != "running", state)

    board = {
        "status": {"kind": "tiles"} | ({} if job else {"message": status, "alarm": not is_example}),
        "graph": frames.graph_panel(linked=not is_example),
        "timeline": {
            "kind": "moments",
            "names": moment_names(frames.moments),
            "last": frames.last,
            "stepMs": int(np.clip(1000 * PLAY_SECONDS / (frames.last + 1), 80, 300)),
        },
    }
    if job:
        board["quality"] = chart("Quality", "Which nodes meet next? AUC on each period's new links.")
        board["cost"] = chart("Cost", "Measured time to refresh the embeddings once.")
    middle = ["graph quality", "graph cost"] if job else ["graph graph"] * 2
    show_board(
        "time",
        board,
        areas=["status status", *middle, "timeline timeline"],
        columns="3fr 2fr",
        rows=f"{'62px' if job else 'auto'} 1fr 1fr 46px",
        feed=feed,
        signal=status,
        frame=(frames.today + frames.last + 1) // 2,
        frames=f"{graph.key}:{frames.today}:{frames.last}",
    )
