"""Limits on a model that depend on the graph."""

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.design import Design
from gnnviz.models.relations import relation_names

MOST_SPECTRAL_NODES = 30_000
MOST_RELATIONS = 4000  # inverses included
MOST_RELATION_WEIGHTS = 50_000_000


def require_capacity(design: Design, seen: Graph) -> None:
    if design.model == "spectral" and seen.num_nodes > MOST_SPECTRAL_NODES:
        raise InputError(
            f"The spectral CNN needs eigenvectors, so it is limited to {MOST_SPECTRAL_NODES:,} nodes. Use ChebNet."
        )
    if design.model != "rgcn":
        return
    relations = len(relation_names(seen))
    if relations > MOST_RELATIONS and not design.bases:
        raise InputError(
            f"A matrix for each of {relations:,} relations is over the limit of {MOST_RELATIONS:,}. Use bases."
        )
    if (weights := design.layers * (design.bases or relations) * design.hidden**2) > MOST_RELATION_WEIGHTS:
        raise InputError(
            f"layers × matrices × hidden² is {weights:,}, over the limit of {MOST_RELATION_WEIGHTS:,}. "
            "Use fewer hidden units or bases."
        )
