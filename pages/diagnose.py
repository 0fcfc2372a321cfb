"""Why a run does as it does, and what cures it."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from gnnviz.diagnosis.diagnose import Diagnosis
from gnnviz.diagnosis.run_metrics import get_diagnosis_error, get_targets
from gnnviz.errors import InputError
from gnnviz.graphs.portion import is_large
from gnnviz.training.naming import describe
from gnnviz.training.recipes import make_spec
from gnnviz.training.spec import Spec
from gnnviz.ui.buttons import button
from gnnviz.ui.frame import beside_heading, heading, sidebar
from gnnviz.ui.jobs import Job
from gnnviz.ui.runs import WatchedRun
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.transport import STARTS_UNASKED_UP_TO
from gnnviz.ui.views.diagnose.job import DiagnosisJob, get_run
from gnnviz.ui.views.diagnose.remedy_comparison import show_comparison
from gnnviz.ui.views.diagnose.view import show_evidence, show_message
from gnnviz.ui.widgets import choose, list_control, select
from gnnviz.workspace.report import FILE_NAME, evidence_bundle

EXAMPLES: list[tuple[str, dict[str, Any]]] = [
    ("gcn", {"layers": 32}),
    ("gcn", {}),
    ("sgc", {"layers": 64}),
    ("gin", {"task": "graph"}),
    ("gae", {}),
]

state = visit()
graph, runs = state.graph, state.runs
begun, specs, refusals, tasks = runs.begun(graph), dict[str, Spec](), dict[str, str](), dict[str, tuple[str, str]]()
for title, source in begun.items():
    if error := get_diagnosis_error(run := get_run(source)):
        refusals[title] = error
    else:
        tasks[title] = (targets := get_targets(run)).task, targets.metric
for model, settings in EXAMPLES[2 * bool(graph.members) :]:
    with suppress(InputError):
        spec = make_spec(graph, model, **settings)
        specs[describe(graph, spec)] = spec
row = heading("Diagnose", "Checks and experiments tell why a run fails.")
if not (names := list(begun | specs)):
    raise InputError(
        "No classes or links can be learnt on this graph, so there is nothing to diagnose. "
        "Choose another graph, or bring one with labels."
    )
with sidebar():
    name = select("patient", "Run", names)
# No setting, so that a visitor who comes from another page meets the verdict first.
after_key = f"after:{graph.key}:{name}"


def get_job(title: str | None) -> Job[DiagnosisJob] | None:
    return runs.jobs.get(begun.get(title or ""))


def get_diagnosis(job: Job[DiagnosisJob] | None) -> Diagnosis | None:
    return job.subject.diagnosis if job else None


def start_diagnosis(title: str) -> None:
    source = begun[title] = begun.get(title) or runs.train(graph, specs[title])
    subject = DiagnosisJob(source)
    runs.launch(source, runs.jobs.get(source) or Job(subject, subject.execute))


def try_remedy(remedy: Spec) -> None:
    runs.train(graph, remedy)
    choose(after_key, describe(graph, remedy))


def may_start_automatically() -> bool:
    """Whether a diagnosis may start unasked. It would hurry a paced run, and resume a paused one."""
    if isinstance(live := begun.get(name), WatchedRun):
        return live.run.ended or (live.run.status == "running" and live.pacer.duration is None)
    return name in begun or graph.num_nodes <= STARTS_UNASKED_UP_TO


def choose_after(diagnosis: Diagnosis) -> str | None:
    others = [title for title, task in tasks.items() if title != name and task == tasks.get(name)]
    if st.session_state.get(after_key) not in others:
        st.session_state[after_key] = None
    chosen = st.session_state[after_key]
    remedies = {remedy.title: remedy.spec for remedy in diagnosis.remedies if remedy.is_built_in and remedy.spec}
    if remedies:
        aside("Train a remedy, and see before and after")
    for index, (title, spec) in enumerate(remedies.items()):
        is_first_choice = chosen == describe(graph, spec) if chosen else not index
        button(title, try_remedy, spec, look="primary" if is_first_choice else "")
    if others:
        options, take = [None, *others], partial(choose, after_key)
        list_control("select", after_key, "Compare with", options, chosen, lambda title: title or "No other run", take)
    return chosen


if name not in refusals and not get_job(name) and may_start_automatically():
    start_diagnosis(name)
status = job.status if (job := get_job(name)) else "ready"
diagnosis = get_diagnosis(job) if status == "finished" else None
with sidebar():
    after = choose_after(diagnosis) if diagnosis else None
    aside("Runs from the other pages appear here. For a model of your own, call gnnviz.probe and gnnviz.show.")
if after:
    if not get_job(after):
        start_diagnosis(after)
    status = job.status if (job := get_job(after)) else "ready"
    with row:
        button("Back to the evidence", choose, after_key, None, icon="arrow_back")

if job and status == "running":
    with row:
        button("Stop", job.stop, icon="stop")
elif status == "finished":
    shown = [one for title in (name, after) if (one := get_diagnosis(get_job(title)))]
    beside_heading().download_button(
        "Download the evidence",
        lambda: evidence_bundle(shown),
        FILE_NAME,
        "application/zip",
        icon=":material/download:",
        on_click="ignore",
    )
elif status != "failed" and name not in refusals:
    label = "Resume" if status == "stopped" else "Diagnose"
    with row:
        button(label, start_diagnosis, after or name, icon="stethoscope", look="primary")

if name in refusals:
    show_message(graph, state.member, "This run cannot be diagnosed", refusals[name])
elif not job:
    offer = "Press Diagnose. It trains this run and several controls, each of which takes one suspect away."
    show_message(
        graph, state.member, "Not diagnosed yet", offer + " On a graph this large, that is slow." * is_large(graph)
    )
elif diagnosis and after:
    show_comparison(diagnosis, job, (name, after), state.member, status)
else:
    show_evidence(state.member, job, status)
