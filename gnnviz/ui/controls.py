"""Controls that describe an experiment, shared by the pages that train."""

from collections.abc import Container
from contextlib import nullcontext
from functools import partial
from typing import Any

from gnnviz.errors import InputError
from gnnviz.graphs.features import FEATURES, offered_features
from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.models.design import Design
from gnnviz.training.naming import caveats, task_title
from gnnviz.training.pacing import WATCH_SECONDS
from gnnviz.training.recipes import from_recipe, make_spec, offered_targets, offered_tasks
from gnnviz.training.run import Run
from gnnviz.training.settings import TASKS, trainings_of
from gnnviz.training.spec import Spec
from gnnviz.ui.boxes import Box, fold, group
from gnnviz.ui.buttons import button
from gnnviz.ui.orders import take_order
from gnnviz.ui.picker import COMMUNITIES
from gnnviz.ui.setting_controls import DATA, MAIN, REMEDIES, SAMPLING, TABLE, Form, groups, kept_value
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.widgets import select, want

COMPACT = "Training settings"


def model_setting(graph: Graph) -> str:
    return "model:set" if graph.members else "model"


def feature_control(kinds: list[str], prefix: str = "") -> str:
    return select(f"{prefix}features:{kinds[0]}", "Node features", kinds, FEATURES.__getitem__)


def remedy_controls(recipe: Design, prefix: str, skip: str = "none") -> dict[str, Any]:
    """Those that fit the model, starting with `skip`. A full spec also gets those that act in training alone."""
    form = Form(recipe, prefix, first={"skip": skip} if skip in TABLE["skip"].offered(recipe) else {})
    form.draw(("aggregation", *groups()[REMEDIES]))
    return form.chosen


def spec_controls(graph: Graph, model: str, varied: Container[str] = (), *, compact: bool = False) -> Spec | None:
    """None, with the reason shown, when the chosen task lacks something. A sweep sets the `varied` and the remedies.

    The settings are in one fold. `compact` puts the task and the training there too.
    """
    folded = fold(COMPACT) if compact else None
    tasks, lacks = _tasks(graph, model)
    with folded or nullcontext():
        task = select(f"task:{tasks[0]}", "Task", tasks, partial(task_title, graph)) if len(tasks) > 1 else tasks[0]
        usual = None if task in lacks else _way_controls(graph, model, task)
    spec = usual and _settings_controls(graph, usual, folded or fold(MAIN), varied)
    _say_what_lacks(graph, task, lacks)
    if spec and (said := caveats(graph, spec)):
        aside(" ".join(said))
    return spec


def _settings_controls(graph: Graph, usual: Spec, folded: Box, varied: Container[str]) -> Spec:
    """The main ones, and below them a fold for each other group."""
    unwanted = {REMEDIES: bool(varied), SAMPLING: not TABLE["sampler"].applies(usual)}
    with folded:
        places = {title: group() if title == MAIN else fold(title) for title in groups() if not unwanted.get(title)}
        with places[DATA]:
            features = feature_control(offered_features(graph)) if usual.reads_features else usual.features
        form = _form(graph, usual, features)
        # These two come first, because they decide whether some other settings apply.
        for title in sorted(places, key=lambda title: title not in (REMEDIES, SAMPLING)):
            with places[title]:
                form.draw(groups()[title], skipped=varied)
                if not any(map(form.applies, groups()[title])):
                    aside(f"None of these applies to {usual.entry.title}.")
    return make_spec(graph, **vars(form.recipe) | form.settled())


def why_no_spec(graph: Graph, model: str) -> str:
    """What the graph lacks, after `spec_controls` has given None."""
    tasks, lacks = _tasks(graph, model)
    return lacks.get(visit().settings.values.get(f"task:{tasks[0]}", "")) or lacks[tasks[0]]


def set_up(graph: Graph, spec: Spec) -> None:
    """Make the Train page's controls describe this experiment, from the next time that they are drawn."""
    want(model_setting(graph), spec.model)
    want(f"task:{_tasks(graph, spec.model)[0][0]}", spec.task)
    want(f"target:{offered_targets(graph)[0]}", spec.target)
    want(f"{spec.model}:{spec.task}:training", spec.training)
    want(f"features:{offered_features(graph)[0]}", spec.features)
    form = _form(graph, spec, spec.features)
    for name in (name for names in groups().values() for name in names):
        want(form.name_of(name), kept_value(name, getattr(spec, name)))


def follow_order(graph: Graph) -> None:
    """Set up what another page has ordered, and make its run the one that is shown."""
    if (order := take_order()) is None:
        return
    possible = _tasks(graph, order.model)[0] if order.model in MODELS else []
    try:
        spec = make_spec(graph, order.model, **{"task": next(iter(possible), None)} | order.settings)
    except InputError as problem:
        notice(str(problem))
        return
    set_up(graph, spec)
    runs = visit().runs
    live = next((live for live in runs.on(graph) if live.run.spec == spec), None)
    # A quick run is trained again, to be watched. A long one is kept.
    if live is None or (order.start and live.run.ended and live.run.seconds < WATCH_SECONDS):
        live = runs.open(Run(graph, spec))
    elif live is not runs.get(graph, spec.model):
        live.pause()
        live = runs.open(live.copy())
    if order.start:
        live.start()


def _form(graph: Graph, way: Spec, features: str) -> Form[Spec]:
    """Each recipe keeps its own settings. `way` gives the model, the task, the target and the training."""
    recipe = from_recipe(graph, way.model, task=way.task, target=way.target, training=way.training, features=features)
    is_usual = way.training == trainings_of(way.entry, way.task, way.target)[0]
    parts = [way.model, way.task, *[way.target] * (way.target != "class"), *[way.training] * (not is_usual)]
    return Form(recipe, ":".join(parts), graph)


def _tasks(graph: Graph, model: str) -> tuple[list[str], dict[str, str]]:
    """Those to offer, and what the graph lacks for some. A lack of node labels is shown, since it can be mended."""
    tasks, lacks = offered_tasks(graph, model), dict[str, str]()
    for task in tasks:
        try:
            make_spec(graph, model, task=task)
        except InputError as problem:
            lacks[task] = str(problem)
    tasks = [task for task in tasks if task != "edge" or task not in lacks]
    return sorted(tasks, key=lambda task: (task in lacks, list(TASKS).index(task))), lacks


def _say_what_lacks(graph: Graph, task: str, lacks: dict[str, str]) -> None:
    if task in lacks:
        notice(lacks[task])
    elif "node" in lacks:
        aside(lacks["node"])
    if "node" in lacks and graph.labels is None:
        button("Use communities as classes", want, COMMUNITIES, True)


def _way_controls(graph: Graph, model: str, task: str) -> Spec:
    """The recipe for the chosen target and way of training."""
    recipe = from_recipe(graph, model, task=task)
    targets = [target for target in offered_targets(graph) if target in TABLE["target"].offered(recipe)]
    target = _choice(f"target:{recipe.target}", "target", targets if task == "graph" else [recipe.target])
    training = _choice(f"{model}:{task}:training", "training", list(trainings_of(MODELS[model], task, target)))
    return from_recipe(graph, model, task=task, target=target, training=training)


def _choice(key: str, name: str, options: list[str]) -> str:
    setting = TABLE[name]
    return select(key, setting.label, options, (setting.choices or {}).__getitem__) if len(options) > 1 else options[0]
