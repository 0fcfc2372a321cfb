"""The sidebar's choice of the current graph."""

from streamlit.delta_generator import DeltaGenerator

from gnnviz.errors import InputError
from gnnviz.formats.benchmarks import BENCHMARKS, find, load_benchmark
from gnnviz.graphs.builtin import BUILT_IN, built_in
from gnnviz.graphs.communities import labelled_by_community
from gnnviz.graphs.graph import Graph
from gnnviz.ui import opening
from gnnviz.ui.boxes import fold
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import knob_slider, number, select, toggle

SOURCE, COMMUNITIES = "graph", "communities"
DRAWING, UPLOAD, OPENED, WORKSPACE = "Your drawing", "Your file", "Your graph", "Your workspace"
NAMES = {entry.title: name for catalogue in (BUILT_IN, BENCHMARKS) for name, entry in catalogue.items()}


def pick_source() -> None:
    state = visit()
    options = [OPENED] * bool(opening.graph) + [*NAMES, DRAWING] + [UPLOAD] * bool(state.upload)
    source = select(SOURCE, "Graph", options + [WORKSPACE] * bool(state.workspace))
    state.address[SOURCE] = source if source != options[0] else ""


def load_graph(settings_open: bool, progress_in: DeltaGenerator) -> None:
    """Draw the source's own controls, and leave the graph, or the reason why there is none, in the visit."""
    state = visit()
    try:
        graph, state.about = _load(state.settings.values[SOURCE], settings_open, progress_in)
    except InputError as problem:
        state.turn_to(problem)
        return
    state.member = 0
    if graph.members:
        label = f"Graph shown (0 to {graph.num_graphs - 1})"
        state.member = number("member", label, 0, graph.num_graphs - 1, 0)
    elif graph.labels is None and toggle(COMMUNITIES, "Label by community"):
        graph = labelled_by_community(graph)
        aside("Computed from the edges (Louvain), so not ground truth.")
    state.turn_to(graph)


def _load(source: str, settings_open: bool, progress_in: DeltaGenerator) -> tuple[Graph, str]:
    state = visit()
    if source == DRAWING:
        return state.drawn_graph(), ""
    if source == UPLOAD and state.upload:
        return state.upload.graph, ""
    if source == WORKSPACE and state.workspace:
        return state.workspace, ""
    if source == OPENED and opening.graph:
        return opening.graph, ""
    name = NAMES[source]
    if name in BENCHMARKS:
        return _benchmark(name, progress_in), BENCHMARKS[name].about
    settings = {}
    if knobs := BUILT_IN[name].knobs:
        with fold("Adjust this graph", expanded=settings_open):
            settings = {key: knob_slider(knob, f"{name}:{key}") for key, knob in knobs.items()}
    return built_in(name, **settings), BUILT_IN[name].about


def _benchmark(name: str, progress_in: DeltaGenerator) -> Graph:
    if find(name):
        return load_benchmark(name)
    slot = progress_in.empty()

    def progress(share: float) -> None:
        slot.progress(share, f"Downloading {BENCHMARKS[name].title}")

    try:
        progress(0.0)
        return load_benchmark(name, progress)
    finally:
        slot.empty()
