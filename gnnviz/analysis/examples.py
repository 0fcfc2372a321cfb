"""Choosing a node to open on."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components, neighbour_counts, node_homophily

FEW_NEIGHBOURS = 3


def telling_node(graph: Graph, features: sp.csr_array, probabilities: np.ndarray, trained_on: np.ndarray) -> int:
    """One whose prediction is likely to rest on its edges, and so is worth explaining.

    In order of weight: it lies in the largest component, it was not trained on, it has few neighbours, its own
    features are more like those of another predicted class, a neighbour is put in another class, and the model
    is sure of it.
    """
    predicted, nodes = probabilities.argmax(axis=1), np.arange(graph.num_nodes)
    classes = sp.csr_array((1 / np.bincount(predicted)[predicted], (nodes, predicted)), probabilities.shape)
    agrees = (features @ (features.T @ classes).toarray()).argmax(axis=1) == predicted
    misfit = abs(neighbour_counts(graph) - FEW_NEIGHBOURS) // 2
    is_inland = ~(node_homophily(graph, predicted) < 1)
    is_apart = ~np.isin(nodes, components(graph)[0])
    faults = is_apart, np.isin(nodes, trained_on), misfit, agrees, is_inland, -probabilities.max(axis=1)
    return int(np.lexsort(faults[::-1])[0])
