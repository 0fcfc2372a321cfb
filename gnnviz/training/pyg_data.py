"""`gnnviz.to_pyg`: what gnnviz's own models are given, for a model of the user's."""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.training.data import input_features, known_graph, split_for
from gnnviz.training.recipes import from_recipe

SETTINGS = "seed", "split", "fold", "labels_per_class", "features", "scaling", "directed"
MOST_NUMBERS = 500_000_000


def to_pyg(graph: Graph, **settings: Any) -> Data:
    """PyG `Data` with the features, edges and split that `gnnviz.train` and the app use with the same settings.

    >>> import gnnviz
    >>> data = to_pyg(gnnviz.load("karate"))
    >>> data.num_edges, data.node_names[:2]
    (156, ['0', '1'])
    """
    require_graph(graph)
    if graph.members:
        raise InputError("This is a set of graphs. Convert one, with graph.member(i).")
    for name in settings:
        require_choice("A setting of to_pyg", name, SETTINGS)
    spec = from_recipe(graph, "gcn", **settings)
    features, edges = input_features(graph, spec), known_graph(graph, spec).adjacency.tocoo()
    if np.prod(features.shape) > MOST_NUMBERS:
        raise InputError(f'x would hold over {MOST_NUMBERS:,} numbers. Use fewer features, or features="random".')
    data = Data(
        x=torch.from_numpy(features.astype(np.float32).toarray()),
        edge_index=torch.tensor(np.vstack(edges.coords)).long(),
        node_names=list(graph.names),
    )
    if graph.weighted:
        data.edge_weight = torch.tensor(edges.data).float()
    if graph.feature_names and spec.features == "given":
        data.feature_names = list(graph.feature_names)
    if graph.labels:
        data.y, data.class_names = torch.tensor(graph.labels.values).long(), list(graph.labels.classes)
        for mask, nodes in zip(("train_mask", "val_mask", "test_mask"), split_for(graph, spec), strict=True):
            data[mask] = torch.from_numpy(np.isin(np.arange(graph.num_nodes), nodes))
    return data
