"""Train a model and watch it learn."""

from gnnviz.diagnosis.run_metrics import get_diagnosis_error
from gnnviz.models.catalogue import MODELS
from gnnviz.training.naming import describe
from gnnviz.training.published import published_for, published_on
from gnnviz.training.recipes import make_spec
from gnnviz.ui.boxes import fold, group
from gnnviz.ui.buttons import button
from gnnviz.ui.controls import follow_order, set_up, spec_controls, why_no_spec
from gnnviz.ui.fitting import problem_with, show_problem
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.model_picker import pick_model
from gnnviz.ui.navigation import head_for
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.ui.transport import is_small, run_for, transport
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.views.status import published_text, score_text, score_title
from gnnviz.ui.views.training import show_training
from gnnviz.ui.widgets import want


def diagnose(name: str) -> None:
    want("patient", name)
    head_for("diagnose")


state = visit()
graph = state.graph
with sidebar():
    follow_order(graph)
    model = pick_model(graph)
    spec = spec_controls(graph, model)
    if spec and (published := published_on(graph, model)):
        follows = published_for(graph, spec)
        aside(f"{published_text(published)} These settings {'follow' if follows else 'depart from'} its recipe.")
        if not follows:
            recipe = make_spec(graph, model, **published.settings)
            button("Use the published recipe", set_up, graph, recipe)

is_first = state.runs.get(graph, model) is None
if spec and (problem := problem_with(graph, spec)) and problem.reason:  # a run that has begun stays on show
    live = state.runs.get(graph, model)
    live, spec = (live, live.run.spec) if live and live.run.status != "ready" else (None, spec)
else:
    live = run_for(graph, spec) if spec else None
if live and is_first and live.run.spec.task == "generate" and is_small(graph):  # untrained, it grows lone nodes
    live.start()
other = f"Showing {describe(graph, live.run.spec)}" if live and live.run.spec != spec else ""
row = heading(f"Train {MODELS[model].title}", other)
if spec and problem:
    show_problem(problem)
if spec is None or live is None:
    show_overview(graph, state.member, "" if spec else why_no_spec(graph, model))
else:
    with row:
        status, refusal = transport(graph, spec, live), get_diagnosis_error(live.run.spec)
        name, is_early = describe(graph, live.run.spec), not live.run.ended
        button("Diagnose", diagnose, name, icon="stethoscope", disabled=bool(refusal) or is_early, hint=refusal)
    show_training(graph, state.member, live, status)

if scored := [live.run for live in state.runs.on(graph) if live.run.metrics and live.run.status != "failed"]:
    with sidebar(), fold(f"Trained here ({len(scored)})", key="trained"):
        for run in scored:
            with group("score"):
                aside(describe(graph, run.spec))
                aside(f"Test {score_title(run.spec).replace('Acc', 'acc')} {score_text(run.spec, run.metrics, 'test')}")
        button("Compare runs", head_for, "compare", icon="leaderboard")
