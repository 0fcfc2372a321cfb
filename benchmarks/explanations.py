"""How well explanations find planted motifs. The explainer's settings were chosen on other seeds."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

import gnnviz
from gnnviz.graphs.generators import MOTIFS
from gnnviz.training.data import split_for
from gnnviz.training.inspection import Inspection
from gnnviz.training.questions.explanation import explain
from gnnviz.training.questions.what_if import Case

SEEDS, CASES, HOUSE = (30, 31, 32), 8, 5
TRIALS = [
    ("houses", "gcn", "gnnexplainer"),
    ("houses", "gcn", "occlusion"),
    ("houses", "gcn", "nearest"),
    ("motifs", "gin", "gnnexplainer"),
    ("motifs", "gin", "occlusion"),
]


class Recovery(NamedTuple):
    """Among the edges in reach: the AUC of the motif's against the rest, and the motif's share of the top few."""

    auc: float
    precision: float
    chance_precision: float


def _ranked(inspection: Inspection, item: int, method: str) -> tuple[np.ndarray, np.ndarray]:
    """A node's house is near it, so "nearest" is a baseline that needs no model."""
    if method != "nearest":
        return explain(inspection, item, method)[:2]
    case = Case(inspection, item)
    edges = np.random.default_rng(0).permutation(case.edges)
    edges = edges[np.argsort(case.distance[edges].sum(axis=1), kind="stable")]
    return edges, -case.distance[edges].sum(axis=1)


def recovery(name: str, model: str, method: str, seed: int, cases: int = CASES) -> Recovery:
    """On test items, rightly classified or not, with 40 epochs for graphs and the paper's 3 layers for nodes."""
    graph = gnnviz.load(name, seed=seed)
    run = gnnviz.train(graph, model, seed=seed, **{"epochs": 40} if graph.members else {"layers": 3})
    inspection, items, scores = Inspection(graph, run.spec, run.weights_at()), split_for(graph, run.spec).test, []
    for item in np.random.default_rng(seed).permutation(
        items if graph.members else items[graph.labels.values[items] > 0]
    ):
        if graph.members:
            first, size = graph.members.offsets[item], len(list(MOTIFS.values())[graph.members.labels.values[item]])
        else:
            first, size = item - (item - np.flatnonzero(graph.labels.values)[0]) % HOUSE, HOUSE
        edges, importance = _ranked(inspection, int(item), method)
        planted = ((edges >= first) & (edges < first + size)).all(axis=1)
        if not planted.all():  # otherwise any order would be right
            scores.append((roc_auc_score(planted, importance), planted[: planted.sum()].mean(), planted.mean()))
        if len(scores) == cases:
            break
    return Recovery(*np.mean(scores, axis=0))


if __name__ == "__main__":
    print(f"Seeds {SEEDS}, {CASES} test items each. The target is well above chance, which for AUC is 0.5.")
    for trial in TRIALS:
        auc, precision, chance = np.mean([recovery(*trial, seed) for seed in SEEDS], axis=0)
        print(f"{' '.join(trial):28} AUC {auc:.2f}   precision {precision:.0%} (chance {chance:.0%})")
