"""A visitor's further seeds, folds and baselines on one graph, trained one after another in the background."""

from collections.abc import Iterable

from gnnviz.diagnosis.comparison import Repeats
from gnnviz.graphs.graph import Graph
from gnnviz.training.spec import Spec
from gnnviz.ui.jobs import Job
from gnnviz.ui.results import kept_repeats, repeats_job
from gnnviz.ui.state import visit


def train_more(graph: Graph, specs: Iterable[Spec] = ()) -> Job[Repeats]:
    """The graph's job, going on with whatever is still wanted."""
    runs, key = visit().runs, (Repeats, graph)
    job = runs.jobs.get(key)
    repeats: Repeats = job.subject if job else kept_repeats(graph, visit().desk.store)
    if job and job.problem:
        repeats.wanted = []
    repeats.wanted = list(dict.fromkeys([*repeats.left, *specs]))
    if job is None or (repeats.left and job.status != "running"):
        job = repeats_job(repeats, visit().desk.store)
    if repeats.left or (repeats.runs and key not in runs.jobs):
        runs.launch(key, job)
    return job


def give_up(job: Job[Repeats]) -> None:
    job.subject.wanted = []
    job.stop()
