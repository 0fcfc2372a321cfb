"""Figures from the literature, and the runs that may be set beside them."""

from typing import Any, NamedTuple

from gnnviz.graphs.graph import Graph
from gnnviz.training.recipes import from_recipe
from gnnviz.training.spec import Spec

# Nodes, edges and feature columns. A graph is known by these, since anyone's file may be called Cora.
_SIZES = {
    "Cora": (2708, 5278, 1433),
    "CiteSeer": (3327, 4552, 3703),
    "PubMed": (19717, 44324, 500),
    "MUTAG": (3371, 3721, 7),
    "PROTEINS": (43471, 81044, 3),
    "NCI1": (122747, 132753, 37),
    "AIFB": (8285, 28963, 0),
}


class Published(NamedTuple):
    """`mean` and `deviation` are shares of 1. `settings` are where this data departs from the model's recipe."""

    model: str
    data: str
    metric: str
    mean: float
    source: str
    deviation: float | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012

    @property
    def tolerance(self) -> float:
        return max(0.01, self.deviation or 0)


def _citations(model: str, metric: str, source: str, *means: float) -> list[Published]:
    names = "Cora", "CiteSeer", "PubMed"
    return [Published(model, name, metric, mean, source) for name, mean in zip(names, means, strict=False)]


_GAT_ON_PUBMED = {"output_heads": 8, "lr": 0.01, "weight_decay": 1e-3}
_GIN_ON_NCI1 = {"hidden": 64, "batch_size": 128, "dropout": 0.0, "epochs": 100}
PUBLISHED = [
    *_citations("gcn", "accuracy", "Kipf and Welling, 2017", 0.815, 0.703, 0.790),
    *_citations("cheb", "accuracy", "Kipf and Welling, 2017", 0.812, 0.696, 0.738),
    *_citations("gat", "accuracy", "Veličković et al., 2018", 0.830, 0.725),
    Published("gat", "PubMed", "accuracy", 0.790, "Veličković et al., 2018", settings=_GAT_ON_PUBMED),
    *_citations("gcnii", "accuracy", "Chen et al., 2020", 0.855),
    *_citations("appnp", "accuracy", "DGL's run", 0.837),
    *_citations("gae", "auc", "Kipf and Welling, 2016", 0.910, 0.895, 0.964),
    *_citations("vgae", "auc", "Kipf and Welling, 2016", 0.914, 0.908, 0.944),
    *_citations("grace", "accuracy", "DGL's run", 0.819),
    Published("gin", "PROTEINS", "accuracy", 0.733, "Errica et al., 2020", 0.040),
    Published("gin", "NCI1", "accuracy", 0.800, "Errica et al., 2020", 0.014, _GIN_ON_NCI1),
    Published("gin", "MUTAG", "accuracy", 0.894, "Xu et al., 2019", 0.056),
    Published("diffpool", "PROTEINS", "accuracy", 0.737, "Errica et al., 2020", 0.035),
    Published("sagpool", "PROTEINS", "accuracy", 0.719, "Lee et al., 2019", 0.010),
    Published("rgcn", "AIFB", "accuracy", 0.958, "Schlichtkrull et al., 2018"),
]


def published_on(graph: Graph, model: str) -> Published | None:
    size = graph.num_nodes, graph.num_edges, 0 if graph.features is None else graph.features.shape[1]
    return next((row for row in PUBLISHED if row.model == model and _SIZES[row.data] == size), None)


def published_for(graph: Graph, spec: Spec) -> Published | None:
    """The figure for this run, if it follows the source's recipe in all but seed, fold and device."""
    if not (row := published_on(graph, spec.model)) or (spec.task == "node" and not graph.split):
        return None
    recipe = vars(from_recipe(graph, spec.model, **row.settings))
    differing = {name for name, value in vars(spec).items() if value != recipe[name]}
    return row if differing <= {"seed", "fold", "device"} else None
