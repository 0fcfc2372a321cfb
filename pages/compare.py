"""Runs side by side: their scores over seeds, their curves, their mistakes and where they disagree."""

from contextlib import suppress
from functools import partial

import streamlit as st

from gnnviz.diagnosis.comparison import compare, experiment_of, is_folded, repeats_of
from gnnviz.diagnosis.guide import possible_tasks, recommend
from gnnviz.errors import InputError
from gnnviz.graphs.portion import is_large
from gnnviz.models.catalogue import MODELS
from gnnviz.training.naming import describe, task_title
from gnnviz.training.recipes import from_scratch, make_spec
from gnnviz.training.run import Run
from gnnviz.training.spec import Spec
from gnnviz.ui.buttons import button
from gnnviz.ui.frame import beside_heading, heading, sidebar
from gnnviz.ui.repeats import give_up, train_more
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.views.comparison import show_comparison
from gnnviz.ui.views.league import Contest
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.widgets import select, several, slider
from gnnviz.workspace.tables import csv

state = visit()
graph, runs = state.graph, state.runs
row = heading("Compare", "Is one model better, or was it the seed?")
begun = [live for live in runs.on(graph) if live.run.status != "ready"]
if not (tasks := list(dict.fromkeys([live.run.spec.task for live in reversed(begun)] + possible_tasks(graph)))):
    raise InputError("This graph has no classes to learn and no links to predict, so there is nothing to compare.")
with sidebar():
    task = select(f"compare:task:{tasks[0]}", "Task", tasks, partial(task_title, graph)) if len(tasks) > 1 else tasks[0]

# Classes and numbers are scored differently, so the latest run says which of them a set is compared on.
own = [live for live in begun if live.run.spec.task == task]
own = [live for live in own if live.run.spec.target == own[-1].run.spec.target]
way = {"task": task} | ({"target": own[-1].run.spec.target} if own else {})
suggested = {choice.model: choice.settings for choice in recommend(graph, task).choices}
if task == "link":  # likewise for the split, which decides the pairs that are asked about
    way["split"] = own[-1].run.spec.split if own else next(iter(suggested.values())).get("split", "auto")
    own = [live for live in own if live.run.spec.split == way["split"]]
rivals = list(suggested) if not is_large(graph) and len({experiment_of(live.run.spec) for live in own}) < 2 else []
recipes = {}
for model in MODELS:
    with suppress(InputError):
        recipes[model] = make_spec(graph, model, **suggested.get(model, {}) | way)
with sidebar():
    name = f"compare:models:{task}:{graph.key[:8]}"
    models = several(name, "Models to train by their recipes", list(recipes), rivals, lambda name: MODELS[name].title)
    specs = [live.run.spec for live in own]
    specs += [from_scratch(spec) for spec in specs if spec.pretrain_epochs]
    specs += [recipes[model] for model in models if recipes[model] not in map(experiment_of, specs)]
    experiments = list(dict.fromkeys(map(experiment_of, specs)))
    aside("Runs from the Train page join them, with your settings.")
    seeds = 0 if specs and all(map(is_folded, specs)) else slider("compare:seeds", "Seeds", 2, 20, 5)
job = train_more(graph)


def missing(wanted: list[Spec]) -> list[Spec]:
    at_hand = {live.run.spec for live in own if live.run.status in ("running", "finished", "failed")}
    return [spec for spec in wanted if spec not in at_hand and spec not in job.subject.runs]


def repeat() -> None:
    train_more(graph, more)


def all_runs() -> list[Run]:
    current = job.subject.current
    repeated = [run for run in (*job.subject.runs.values(), current) if run and experiment_of(run.spec) in experiments]
    return [*(live.copy() for live in own), *repeated]


# A model is trained when it is added, and not again after Stop.
firsts = [spec for spec in specs if spec not in (live.run.spec for live in own)]
asked = st.session_state.setdefault(f"compare:asked:{graph.key}", set())
job = train_more(graph, missing([spec for spec in firsts if spec not in asked]))
asked.update(firsts)
rounds = [repeats_of(spec, seeds) for spec in experiments]
more = missing([one[turn] for turn in range(max(map(len, rounds), default=0)) for one in rounds if turn < len(one)])
with row:
    if job.status == "running":
        button("Stop", give_up, job, icon="stop")
    elif experiments:
        label = f"Train {seeds} seeds of each" if seeds else "Train all ten folds"
        button(label, repeat, icon="play_arrow", look="primary", disabled=not more)
beside_heading().download_button(
    "Download CSV",
    lambda: csv(compare(all_runs())),
    "comparison.csv",
    "text/csv",
    on_click="ignore",
    icon=":material/download:",
    disabled=not all_runs(),
)

if not experiments:
    show_overview(graph, state.member, "Nothing is trained on this graph yet. Choose some models in the sidebar.")
else:
    names = {describe(graph, spec): spec for spec in experiments}
    with sidebar():
        first = select("compare:a", "Experiment A", list(names))
        others = [name for name in names if name != first]
        second = select("compare:b", "Experiment B", others) if others else first
    show_comparison(Contest(graph, names, (first, second), all_runs), own, job)
