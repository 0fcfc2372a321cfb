"""Moving work into and out of a visit: from the desk, the launcher, a link or a workspace file."""

import copy
import io
from collections.abc import Sequence

import streamlit as st

from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.errors import InputError
from gnnviz.formats.assemble import Reading
from gnnviz.graphs.drawing import Drawing, from_drawing
from gnnviz.graphs.graph import Graph
from gnnviz.ui import opening
from gnnviz.ui.address import settings_in_address
from gnnviz.ui.navigation import HOME
from gnnviz.ui.picker import DRAWING, OPENED, SOURCE, UPLOAD, WORKSPACE
from gnnviz.ui.presenting import PRESENT
from gnnviz.ui.state import visit
from gnnviz.ui.viewpoint import Viewpoint, follow_viewpoint_url
from gnnviz.workspace.file import Workspace, read_workspace
from gnnviz.workspace.link import Shared, pack, unpack

LINK = "s"


def begin_visit() -> AnyRun | None:
    """Once for each tab. Returns the run that the launcher opened the app on."""
    state = visit()
    if state.shared:
        return None
    share_with_desk()
    # The URL wins over what was kept, and so does the launcher's graph.
    kept = state.desk.items["settings"] or {}
    # Once for each browser, or a reload would undo what has been changed since.
    is_first, state.desk.has_opened = not state.desk.has_opened, True
    values, runs = (kept | opening.settings, opening.runs) if is_first else (kept, [])
    state.settings.replace(values | ({SOURCE: OPENED} if opening.graph else {}) | settings_in_address())
    for run in runs:
        state.runs.adopt(copy.copy(run), keep=False)
    if not runs:
        return None
    _point_at(runs)
    return runs[-1]


def _point_at(runs: Sequence[AnyRun]) -> None:
    """At the last. Of several probed models, at the first, with the last beside it."""
    state, run = visit(), runs[-1]
    if isinstance(run, ProbedRun):
        latest = [name for name, begun in state.runs.begun(run.graph).items() if isinstance(begun, ProbedRun)]
        *others, first = latest[: sum(isinstance(one, ProbedRun) for one in runs)]
        state.settings.want("a:network", first)
        state.settings.want("patient", first)
        if others:
            state.settings.want("b:network", others[0])
    else:
        state.settings.want("model:set" if run.graph.members else "model", run.spec.model)


def share_with_desk() -> None:
    """What this tab has changed goes to the desk, and what another tab has changed comes from it."""
    state = visit()
    own = {"drawing": state.drawing, "upload": state.upload and state.upload.graph, "workspace": state.workspace}
    for name, item in own.items():
        if name in state.shared and item is not state.shared[name]:
            state.desk.keep(name, item)
        elif (theirs := state.desk.items[name]) is not None and theirs is not item:
            own[name] = theirs
            setattr(state, name, Reading(theirs) if name == "upload" else theirs)
            if name == "upload":
                state.accepted = state.draft = None
    state.shared = own


def keep_settings() -> None:
    state = visit()
    if state.settings.values != state.desk.items["settings"]:
        state.desk.keep("settings", dict(state.settings.values))


def follow_link() -> None:
    """On arrival. It does not stay in the URL, so that a reload does not undo what was changed since."""
    if packed := st.query_params.get(LINK):
        shared = unpack(packed)
        settings = settings_in_address() | shared.settings
        if shared.drawing:
            _take_graph(from_drawing(shared.drawing), shared.drawing, settings)
        else:
            visit().settings.replace(settings)
    follow_viewpoint_url()


def link_to_here(viewpoint: Viewpoint, presenting: bool) -> str:
    """With the settings of this page alone."""
    state = visit()
    source = state.settings.values[SOURCE]
    if source in (UPLOAD, OPENED, WORKSPACE):
        raise InputError("A link can hold a built-in graph or a drawing. For this graph, send a workspace file.")
    settings = {name: state.settings.values[name] for name in sorted(state.settings.shown)}
    packed = pack(Shared(settings, state.drawing if source == DRAWING else None))
    # The packed part is last, so a link that was cut short is always noticed.
    parts = [f"{HOME}=1" * (state.page == HOME), f"{PRESENT}=1" * presenting, viewpoint.as_query(), f"{LINK}={packed}"]
    return f"{st.context.url}?{'&'.join(filter(None, parts))}"


def current_workspace() -> Workspace:
    state = visit()
    begun = reversed(state.runs.begun(state.graph).values())
    runs = [run if isinstance(run, ProbedRun) else run.copy() for run in begun]
    drawing = state.drawing if state.settings.values[SOURCE] == DRAWING else None
    return Workspace(state.graph, runs, dict(state.settings.values), drawing)


def open_workspace(content: bytes) -> None:
    """A file that is refused changes nothing."""
    workspace = read_workspace(io.BytesIO(content))
    _take_graph(workspace.graph, workspace.drawing, workspace.settings)
    for run in workspace.runs:
        visit().runs.adopt(run, keep=True)
    if workspace.runs and not workspace.settings:  # saved from Python
        _point_at(workspace.runs)


def _take_graph(graph: Graph, drawing: Drawing | None, settings: dict[str, object]) -> None:
    """The visitor's own drawing is never drawn over: beside it, another's arrives as a graph to edit a copy of."""
    state = visit()
    if drawing and (not state.drawing["nodes"] or state.drawing == drawing):
        state.drawing, source = drawing, DRAWING
    else:
        state.workspace, source = graph, WORKSPACE
    state.settings.replace(settings | {SOURCE: source})
