"""A subject's trace, read in the background for as long as someone is looking."""

from concurrent.futures import Future
from functools import lru_cache
from itertools import chain

from gnnviz.analysis.projection import collapse_path
from gnnviz.analysis.spread import CollapseOrder
from gnnviz.diagnosis.pictures import pictures
from gnnviz.diagnosis.smoothing import Row, costly_rows, probe_split, quick_rows
from gnnviz.training.turns import as_visitor, visitor
from gnnviz.ui.background import Stream, patient_threads
from gnnviz.ui.lab.subjects import Subject

# Past this many numbers in all layers, the costly metrics are measured at these layers alone.
EVERY_LAYER_UP_TO = 3_000_000
SPACED_LAYERS = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256}
_threads = patient_threads(4, "study")


class Study:
    def __init__(self, subject: Subject) -> None:
        self.trace = trace = subject.trace()
        self.path = collapse_path(trace) if trace.linear else None
        self.split, self.order = probe_split(trace.graph, subject.seed), CollapseOrder()
        small = next(trace.states()).size * trace.layers <= EVERY_LAYER_UP_TO and trace.layers <= 64
        # A row for every layer, then one more for each layer that is measured in full.
        in_full = None if small else {*SPACED_LAYERS, trace.layers}
        self.rows = Stream(chain(quick_rows(trace), costly_rows(trace, self.split, in_full)))
        self.pictures = Stream(pictures(trace, self.order))
        every = range(trace.layers + 1)
        self._steps = 2 * len(every) + len(in_full.intersection(every) if in_full else every)

    def measured(self) -> tuple[list[Row], bool]:
        """The curves wait until the slider has something to show at every layer."""
        return self.rows.poll() if self.path is not None or self.pictures.poll()[1] else ([], False)

    def progress(self) -> float:
        return (len(self.pictures.poll()[0]) + len(self.measured()[0])) / self._steps


@lru_cache(maxsize=6)
def study_of(subject: Subject) -> Future[Study]:
    """Off the page's thread, since wide features take a while to project."""
    return _threads.submit(as_visitor, visitor.get(), Study, subject)
