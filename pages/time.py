"""A graph whose edges have times, and a model that keeps up with it."""

from functools import partial

from gnnviz.diagnosis.changing import MODEL, PAST, PAST_LIMITS, PERIODS, STEPS, OverTime, updatable_spec
from gnnviz.errors import InputError
from gnnviz.graphs.builtin import BUILT_IN, built_in
from gnnviz.graphs.features import offered_features
from gnnviz.graphs.portion import is_large
from gnnviz.graphs.timeline import has_times
from gnnviz.models.catalogue import MODELS
from gnnviz.training.settings import tasks_of
from gnnviz.ui.boxes import fold
from gnnviz.ui.buttons import button
from gnnviz.ui.controls import feature_control
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.jobs import Job
from gnnviz.ui.navigation import head_for
from gnnviz.ui.orders import order_training
from gnnviz.ui.over_time.view import show_over_time
from gnnviz.ui.picker import SOURCE
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import number, select, slider, steps, want

EXAMPLE = BUILT_IN["campus"].title

state = visit()
graph, jobs = state.graph, state.runs.jobs
row = heading("Over time", "As edges arrive, update the embeddings or train again?")


def train_by_time(model: str, **settings: object) -> None:
    order_training(model, start=True, task="link", split="time", **settings)
    head_for("train")


def compare() -> None:
    models = [name for name, entry in MODELS.items() if "link" in tasks_of(entry)]
    with sidebar():
        model = select("time:model", "Model", sorted(models, key=MODEL.__ne__), lambda name: MODELS[name].title)
        layers = slider("time:layers", "Layers", 1, 4, 2)
        past = slider("time:past", "Share of the edges in the past", *PAST_LIMITS, PAST, step=0.05)
        with fold("More settings"):
            features = feature_control(offered_features(graph), "time:")
            updates = steps("time:steps", "Most updates", [20, 60, STEPS, 600, 2000], STEPS)
            periods = slider("time:periods", "Periods", 2, 12, PERIODS)
            seed = number("time:seed", "Seed", 0, 9999, 0)
    settings = {"layers": layers, "features": features, "seed": seed}
    try:
        study = OverTime(graph, updatable_spec(graph, model, **settings), past, periods, updates)
    except InputError as refusal:  # the graph can still be watched growing
        show_over_time(graph, None, str(refusal))
        return
    key = "time", graph.key, study.spec, past, periods, updates
    job = jobs.get(key) or Job(study, partial(study.carry_out, shared_pool()))
    for other, running in list(jobs.items()):
        if isinstance(running.subject, OverTime) and other != key:
            running.stop()
    if job.status == "ready" and not is_large(graph):
        state.runs.launch(key, job)
    with row:
        if (status := job.status) == "running":
            button("Stop", job.stop, icon="stop")
        elif status in ("ready", "stopped"):
            button("Start", state.runs.launch, key, job, icon="play_arrow", look="primary")
    with sidebar():
        button("Open on the Train page", partial(train_by_time, model, **settings))
        aside("Direction is ignored. An edge appears when two nodes first meet; later events can change its weight.")
    show_over_time(graph, job, status)


if has_times(graph):
    compare()
else:
    with row:
        button(f"Open {EXAMPLE}", want, SOURCE, EXAMPLE, icon="schedule", look="primary")
    sentence = (
        f"This graph's edges have no times, so here is the built-in {EXAMPLE} as it grows. "
        "Open it to train a model, or load an edge list with a column of times."
    )
    show_over_time(built_in("campus"), None, sentence, is_example=True)
