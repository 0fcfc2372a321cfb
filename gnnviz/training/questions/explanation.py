"""Which edges and features a prediction rests on, and how faithful that account is."""

from typing import Any

import numpy as np
import torch
from torch_geometric.explain import AttentionExplainer, Explainer, ExplainerAlgorithm, GNNExplainer

from gnnviz.analysis.excerpt import largest
from gnnviz.analysis.explanation import EVERY_NODE, MOST_RANKED, Changes, Cuts, Explanation
from gnnviz.errors import InputError
from gnnviz.training.inspection import Inspection
from gnnviz.training.network import seeded
from gnnviz.training.questions.masking import Maskable
from gnnviz.training.questions.what_if import Case

# Without the entropy term, which drives every mask to 0 or 1 and so erases their order.
FOR_EDGES = {"epochs": 50, "lr": 0.3, "edge_ent": 0.0, "edge_size": 0.15}
FOR_FEATURES = {"epochs": 40, "lr": 0.2, "node_feat_ent": 0.0, "node_feat_size": 0.05, "node_feat_reduction": "sum"}
# Masks start at a half. Halving every message would give a network states unlike any that it was trained on.
MASK_POWER = 0.1
RANDOM_ORDERS = 3
# Each costs a forward pass.
MOST_CUT_EDGES, MOST_ERASED_FEATURES = 150, 30
# An explainer makes many passes over the inputs, and over a message for each edge and unit.
MOST_NUMBERS = 5_000_000


def explain(inspection: Inspection, item: int, method: str) -> Explanation:
    case, spec = Case(inspection, item), inspection.network.spec
    inputs = len(case.nodes) * case.features.shape[1] * (method != "occlusion")
    if max(inputs, len(case.edges) * spec.hidden * spec.heads) > MOST_NUMBERS:
        raise InputError(
            f"This prediction depends on {len(case.nodes):,} nodes and {len(case.edges):,} edges, which takes over the "
            f"limit of {MOST_NUMBERS:,} numbers a layer to explain. Choose another node, or use fewer layers."
        )
    probabilities = case.predict()
    chosen = int(probabilities.argmax())
    importance, features = _by_occlusion(case, chosen) if method == "occlusion" else _by_pyg(case, chosen, method)
    order = np.argsort(-importance, kind="stable")
    edges, sizes = case.edges[order], range(min(MOST_RANKED, len(order)) + 1)
    shuffled = [np.random.default_rng(seed).permutation(edges) for seed in range(RANDOM_ORDERS)]
    without, *at_random = ([case.predict(ranked[:size])[chosen] for size in sizes] for ranked in (edges, *shuffled))
    only = np.array([case.predict(edges[size:])[chosen] for size in sizes])
    return Explanation(
        edges, importance[order], features, probabilities, np.array(without), only, np.mean(at_random, 0)
    )


def _by_pyg(case: Case, chosen: int, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Edges and features are masked in turn. Masked together, each would hide what the other contributes."""
    batch, importance = case.batch(), np.zeros(len(case.edges))
    # Attention belongs to one direction, so then an edge is as important as the more important of its two.
    tied = case.both_ways and method != "attention"
    model, x = Maskable(case.model, batch, tied, MASK_POWER), torch.tensor(case.features.toarray(), dtype=torch.float64)
    task = {"mode": "multiclass_classification", "task_level": "graph" if batch.pool else "node", "return_type": "raw"}

    def run(algorithm: ExplainerAlgorithm, **mask: str) -> Any:
        with seeded(0):
            return Explainer(model, algorithm, "model", task, **mask)(x, model.edge_index, index=case.row)

    if len(case.edges):
        algorithm = AttentionExplainer() if method == "attention" else GNNExplainer(**FOR_EDGES)
        mask, masked = run(algorithm, edge_mask_type="object").edge_mask, case.nodes[model.edge_index.numpy().T]
        heard = np.isin(masked if tied else masked[:, 1:], case.receivers).any(axis=1)
        places = np.searchsorted(case.codes(case.edges), case.codes(masked[heard]))
        np.maximum.at(importance, places, mask.numpy()[heard])
    return importance, run(GNNExplainer(**FOR_FEATURES), node_mask_type="common_attributes").node_mask[0].numpy()


def _by_occlusion(case: Case, chosen: int) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds lost with each of the nearest edges cut, and each of the strongest features nearby set to 0.

    A probability close to 1 would hardly move.
    """

    def log_odds(cuts: Cuts | np.ndarray = (), changes: Changes = ()) -> float:
        probabilities = case.predict(cuts, changes) + np.finfo(float).tiny
        return np.log(probabilities[chosen]) - np.log(np.delete(probabilities, chosen).sum())

    whole, edges, features = log_odds(), np.zeros(len(case.edges)), np.zeros(case.features.shape[1])
    for place in np.argsort(case.distance[case.edges].sum(axis=1), kind="stable")[:MOST_CUT_EDGES]:
        edges[place] = whole - log_odds(case.edges[[place]])
    for column in largest(0.25 ** case.distance[case.nodes] @ abs(case.features), MOST_ERASED_FEATURES):
        features[column] = whole - log_odds(changes=((EVERY_NODE, int(column), 0.0),))
    return edges, features
