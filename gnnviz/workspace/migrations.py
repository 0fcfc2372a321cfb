"""Reading what earlier format versions stored."""

from dataclasses import replace
from typing import Any

from gnnviz.diagnosis.findings import Trial, get_trial_key
from gnnviz.diagnosis.probe.probed_run import ProbedRun, Targets
from gnnviz.graphs.graph import UNLABELLED, Split
from gnnviz.training.scores import compute_class_scores


def build_probed_run(retrained: dict[int, Trial] | None = None, retrain: None = None, **fields: Any) -> ProbedRun:
    """Versions 1 and 2 have `retrained` by hops and a null `retrain`. Their embedding is the last state but one."""
    if retrained is not None:
        fields["trials"] = {get_trial_key({"hops": hops}): trial for hops, trial in retrained.items()}
        fields["embedding"] = fields["states"][max(1, len(fields["states"]) - 2)]
    return ProbedRun(**fields)


def add_targets(run: ProbedRun) -> ProbedRun:
    """In versions 1 and 2, a run with metrics classifies the nodes of its graph."""
    labels, split = run.graph.labels, run.graph.split
    if run.targets or not (run.metrics and labels and split):
        return run
    labelled = Split(*(nodes[labels.values[nodes] != UNLABELLED] for nodes in split))
    targets, metrics = Targets("node", "class", labels.values, labelled), dict(run.metrics)
    for part, nodes in labelled._asdict().items() if run.predictions is not None else ():
        scores = compute_class_scores(run.predictions[nodes], labels.values[nodes])  # type: ignore[index]
        metrics = {f"{part}_{name}": value for name, value in scores.items()} | metrics
    trials = run.trials if targets.metric == "accuracy" else {}  # whose scores are accuracies
    return replace(run, targets=targets, metrics=metrics, trials=trials)
