"""Sidebar controls for the pages that look inside a model: which run, which layer and head, and which node."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import streamlit as st

from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.portion import is_large
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import offered_tasks
from gnnviz.training.spec import Spec
from gnnviz.ui.boxes import Box, add_control, group
from gnnviz.ui.controls import model_setting, spec_controls, why_no_spec
from gnnviz.ui.frame import sidebar
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.transport import PACE, run_for, transport
from gnnviz.ui.watching import LATEST, Watch
from gnnviz.ui.widgets import list_control, pills, select, steps, want

MOST_PILLS, MOST_LISTED_NODES = 5, 500
NODE, _HURRIED = "node", "hurried_run"


class Chosen(NamedTuple):
    """`status` is the one that the buttons were drawn for, which is the board's `signal`.

    `controls` is the place in the sidebar for the page's own, between the model and its settings. A `hurried` run
    is training unasked, at full speed.
    """

    live: WatchedRun
    status: str
    controls: Box
    hurried: bool

    def watch(self, page: str) -> Watch:
        """The epoch goes back to the latest when another run is shown."""
        state, setting, run = visit(), f"{page}:epoch", id(self.live)
        if st.session_state.get(f"{page}:watched", run) != run and setting not in state.settings.wanted:
            want(setting, LATEST)
        st.session_state[f"{page}:watched"] = run
        return Watch(self.live, self.status, Inputs(state.shown), setting)


def choose_own(page: str, trained_here: str, fits: Callable[[ProbedRun], Any] = lambda run: True) -> ProbedRun | None:
    """A model from `gnnviz.probe`, or None for one `trained_here`."""
    state = visit()
    own = {name: run for name, run in state.runs.begun(state.graph).items() if isinstance(run, ProbedRun) and fits(run)}
    with sidebar():
        return own.get(select(f"{page}:model", "Source", [*own, trained_here])) if own else None


def choose_run(
    page: str,
    graph: Graph,
    models: Sequence[str],
    row: Box,
    *,
    fits: Callable[[Spec], bool] = lambda spec: True,
    crowded: bool = False,
) -> Chosen | None:
    """The run of one of `models`, with start and pause in the heading's `row`. If that is `crowded`, the pace
    goes in the sidebar.

    None when the graph lacks what the task needs, or the page `fits` no such run.
    """
    runs = visit().runs
    with sidebar():
        model = _choose_model(page, graph, [name for name in models if name in MODELS and offered_tasks(graph, name)])
        begun = {
            name: live
            for name, live in runs.begun(graph).items()
            if isinstance(live, WatchedRun) and live.run.spec.model == model
        }
        name = select(f"{page}:run", "Run", [LATEST, *begun]) if len(begun) > 1 else LATEST
        controls = group()
        spec: Spec | None = spec_controls(graph, model, compact=True) if name == LATEST else begun[name].run.spec
    if spec is None or not fits(spec):
        return None
    is_staged = visit().cue and runs.get(graph, model)  # a lesson says for itself whether its run starts
    live = run_for(graph, spec) if name == LATEST else begun[name]
    # An untrained network says little. A run with a message has just been refused a worker.
    if starts := not (is_large(graph) or is_staged) and live.run.status == "ready" and not live.run.message:
        live.start()
    hurried = _is_hurried(live, starts)
    with row:
        status = transport(graph, spec, live, sidebar() if crowded else None, hurried)
    if live.run.message and status != "running":
        notice(live.run.message)
    return Chosen(live, status, controls, hurried)


def why_no_run(page: str, graph: Graph) -> str:
    """What the graph lacks, after `choose_run` has given None."""
    return why_no_spec(graph, visit().settings.values[_model_setting(page, graph)])


def _model_setting(page: str, graph: Graph) -> str:
    return f"{page}:network" + ":set" * bool(graph.members)


def _is_hurried(live: WatchedRun, starts: bool) -> bool:
    """A run that nobody asked to watch goes at full speed, until it is paused or given a pace."""
    goes_on = st.session_state.pop(_HURRIED, None) == id(live) and PACE not in visit().settings.wanted
    if hurried := (starts or goes_on) and live.run.status == "running":
        st.session_state[_HURRIED] = id(live)
    return hurried


def _choose_model(page: str, graph: Graph, models: list[str]) -> str:
    """It follows the model last chosen on any page, the Train page included, if it offers that one."""
    values, shared = visit().settings.values, model_setting(graph)
    name = _model_setting(page, graph)
    elsewhere, followed = values.get(shared), f"{name}:followed"
    if elsewhere in models and (name not in values or values.get(followed, elsewhere) != elsewhere):
        want(name, elsewhere)
    options = sorted(models, key=("gin" if graph.members else "gcn").__ne__)
    model = select(name, "Model", options, lambda model: MODELS[model].title, also=shared)
    values[followed] = values.get(shared, "")
    return model


def choose_layer(page: str, layers: Sequence[Any], default: Any, title: Callable[[Any], str] | None = None) -> Any:
    """The settings count from 0, as `Run.attention` does, but on every page layer 1 is the one that makes state 1."""
    draw = pills if len(layers) <= MOST_PILLS else steps
    return draw(f"{page}:layer", "Layer", list(layers), default, title or (lambda layer: str(layer + 1)))


def heads_at(spec: Spec, layer: int) -> int:
    gives_scores = layer == spec.layers - 1 and spec.task != "graph" and spec.jumping == "none"
    return spec.output_heads if gives_scores else spec.heads


def choose_head(page: str, heads: int, *, mean: bool = False) -> int | None:
    """None is the mean of the heads."""
    draw = pills if heads < 2 * MOST_PILLS else steps
    options: list[int | str] = [*range(heads), *["Mean"] * mean]
    head = draw(f"{page}:head", "Head", options, 0) if heads > 1 else 0
    return head if isinstance(head, int) else None


def names_containing(names: Sequence[str], text: str) -> list[int]:
    """The places of the names that contain `text` in any case, the closest matches first."""
    wanted = text.strip().casefold()
    found = [place for place, name in enumerate(names) if wanted and wanted in name.casefold()]
    return sorted(found, key=lambda place: (len(names[place]), names[place] != text.strip()))


def choose_node(default: int | None = None) -> int:
    """The node that all pages share, found by name or by a click. The setting "node" holds its name."""
    state = visit()
    names, settings = state.shown.names, state.settings
    key = f"{NODE}|{state.graph.key}|{state.member}"

    def go_to(report: object) -> None:
        text = str(report)
        if found := [names.index(text)] if text in names else names_containing(names, text):
            state.select(found[0])
        else:
            st.session_state.unknown_node = text.strip()

    if NODE in settings.wanted:
        settings.wanted.discard(NODE)
        if settings.values[NODE] in names:
            state.select(names.index(settings.values[NODE]))
    node = state.focus if state.selected is not None or default is None else default
    if len(names) <= MOST_LISTED_NODES:
        list_control("select", key, "Node", names, names[node], str, go_to)
    else:  # a list of all names would be sent with every rerun
        add_control("search", key, "Node", go_to, value=names[node], placeholder="A name, or part of one")
    if unknown := st.session_state.pop("unknown_node", ""):
        aside(f"No node's name contains “{unknown[:40]}”.")
    if state.selected is None:
        settings.values.pop(NODE, None)
    else:
        settings.values[NODE] = names[node]
        settings.shown.add(NODE)
    return node
