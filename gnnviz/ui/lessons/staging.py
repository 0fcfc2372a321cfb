"""Putting the real pages into the state that a lesson describes, and describing the state that they are in."""

import json

from gnnviz.errors import InputError
from gnnviz.graphs.builtin import BUILT_IN
from gnnviz.training.recipes import make_spec
from gnnviz.training.run import Run
from gnnviz.ui.controls import set_up
from gnnviz.ui.lessons.reading import Setup
from gnnviz.ui.orders import order_training
from gnnviz.ui.picker import COMMUNITIES, NAMES, SOURCE
from gnnviz.ui.state import visit
from gnnviz.ui.viewpoint import Viewpoint


def stage_controls(setup: Setup) -> None:
    """Before any is drawn. Those that `setup` does not name go back to their defaults, but for the pace."""
    state = visit()
    if setup.graph:
        graph = {SOURCE: next(title for title, name in NAMES.items() if name == setup.graph)}
    else:
        pickers = (SOURCE, COMMUNITIES, "member", *BUILT_IN)
        graph = {name: value for name, value in state.settings.values.items() if name.partition(":")[0] in pickers}
    state.settings.replace({"pace": "Full speed"} | graph | setup.settings)
    Viewpoint(setup.frame, setup.tabs).show()


def stage_graph(setup: Setup) -> None:
    """Once the graph is chosen: its selected node, and its run."""
    state = visit()
    names = state.shown.names
    state.select(names.index(setup.node) if setup.node in names else None)
    if setup.node and state.selected is None:
        raise InputError(f"This step selects the node “{setup.node}”, which this graph does not have.")
    if not setup.train:
        return
    spec = make_spec(state.graph, **setup.train)
    if setup.page == "train":
        order_training(**setup.train, start=setup.start)
        return
    # The other pages show a model's latest run.
    set_up(state.graph, spec)
    latest = state.runs.get(state.graph, spec.model)
    if latest is None or latest.run.spec != spec:
        state.runs.open(Run(state.graph, spec))
    if setup.start:
        state.runs.train(state.graph, spec)


def unmet(wanted: dict[str, object]) -> str:
    """After the page is drawn: the first setting that it did not take, for the lesson's author."""
    settings = visit().settings
    for name, value in wanted.items():
        if name not in settings.shown:
            return f"This step sets “{name}”, but the page has no such control."
        if settings.values[name] != value:
            return f"This step sets “{name}” to {value!r}, which that control does not offer."
    return ""


def as_lesson(viewpoint: Viewpoint) -> str:
    """A file of one step that opens the current page as it is."""
    state = visit()
    values = {name: state.settings.values.get(name) for name in sorted(state.settings.shown - {SOURCE})}
    step: dict[str, object] = {"page": state.page, "graph": NAMES.get(state.settings.values[SOURCE])}
    step |= {"node": None if state.selected is None else state.shown.names[state.selected]}
    step |= {"frame": viewpoint.frame, "tabs": viewpoint.tabs or None}
    step |= {"say": "What the learner sees.", "ask": "What will happen?", "choices": ["This", "That"]}
    step |= {"answer": "That", "try": "How to find out.", "because": "Why it happens."}
    lines = ['title = "My lesson"', "", "[[step]]"]
    lines += [f"{key} = {_toml(value)}" for key, value in step.items() if value is not None]
    lines += ["", "[step.settings]"]
    lines += [f"{_toml(name)} = {_toml(value)}" for name, value in values.items() if value is not None]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """JSON's text, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
