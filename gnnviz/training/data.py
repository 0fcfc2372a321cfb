"""What an experiment may know of a graph: its split, labels, features and edges."""

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.graphs.edge_classes import edge_split
from gnnviz.graphs.features import node_features, scaled
from gnnviz.graphs.forecasts import LINK_SPLITS
from gnnviz.graphs.graph import Graph, Labels, Split
from gnnviz.graphs.growth import growth_split
from gnnviz.graphs.rewiring import within_hops
from gnnviz.graphs.splits import LinkSplit, graph_split, node_split
from gnnviz.training.scores import choose_class_metric
from gnnviz.training.spec import Spec

# Unless `batch_nodes` says otherwise, an epoch has this many batches, or more where they would be larger than this.
USUAL_BATCHES, LARGEST_BATCH = 4, {"neighbours": 512, "cluster": 20_000, "saint": 20_000}


def batch_nodes_of(graph: Graph, spec: Spec) -> int:
    """From how many nodes a sampler makes a batch: training nodes for neighbour sampling, and otherwise any."""
    nodes = split_for(graph, spec).train if spec.sampler == "neighbours" else unlabelled_pool(graph, spec)
    return min(spec.batch_nodes or min(-(-len(nodes) // USUAL_BATCHES), LARGEST_BATCH[spec.sampler]), len(nodes))


def links_for(graph: Graph, spec: Spec) -> LinkSplit:
    """The split of a link run. All that trains, draws, diagnoses or exports one asks here."""
    return LINK_SPLITS[spec.split](graph, spec.seed)


def split_for(graph: Graph, spec: Spec) -> Split:
    if spec.task == "link":
        return links_for(graph, spec).parts
    if spec.task == "edge":
        if spec.entry.relational and graph.records and graph.records.relations:
            raise InputError(f"The classes of these edges are their relations, which {spec.entry.title} is told.")
        split = edge_split(graph, spec.fold, spec.seed).parts
    elif spec.task == "generate":
        split = growth_split(graph, spec.fold, spec.seed)
    elif spec.task == "graph":
        split = graph_split(graph, spec.fold, spec.seed, spec.split, spec.labels_per_class, spec.target == "number")
    else:
        split = node_split(
            graph, spec.seed, spec.split, spec.fold, spec.labels_per_class, spec.training == "supervised"
        )
    if not len(split.train):
        raise InputError("The split leaves nothing with a label to train on.")
    return split


def labels_for(graph: Graph, spec: Spec) -> Labels | None:
    """The true classes of the items that `split_for` numbers: nodes, edges or graphs."""
    if not spec.classifies:
        return None
    return edge_split(graph, spec.fold, spec.seed).labels if spec.task == "edge" else graph.target_labels


def get_selection_metric(graph: Graph, spec: Spec) -> str:
    """Return the metric that selects the kept epoch: `spec.score`, unless the labels are imbalanced."""
    if not (labels := labels_for(graph, spec)):
        return spec.score
    train, validation, _ = split_for(graph, spec)
    return choose_class_metric(labels.values[train], labels.values[validation])


def unlabelled_pool(graph: Graph, spec: Spec) -> np.ndarray:
    """The nodes, or a set's members, that training may look at. Inductive runs never see the held-out ones."""
    items = np.arange(graph.num_graphs if graph.members else graph.num_nodes)
    if not (spec.inductive or graph.members):
        return items
    return np.setdiff1d(items, np.concatenate(split_for(graph, spec)[1:]))


def input_features(graph: Graph, spec: Spec, changed: Graph | None = None) -> sp.csr_array:
    """With `changed`, those of that version of the graph, in the columns and on the scale of the graph's own."""
    if not spec.learns:
        assert graph.labels  # the split has checked
        train, shape = split_for(graph, spec).train, (graph.num_nodes, len(graph.labels.classes))
        return sp.csr_array((np.ones(len(train)), (train, graph.labels.values[train])), shape)
    # From the known graph: degrees that counted held-out links would give them away.
    features = node_features(known_graph(graph, spec), spec.features)
    fit_on = unlabelled_pool(graph, spec) if spec.inductive else slice(features.shape[0])
    if graph.members and spec.scaling == "standard":
        fit_on = graph.members.nodes_of(split_for(graph, spec).train)[0]
    if changed is None:
        return scaled(features, spec.scaling, fit_on)
    both = sp.vstack([features, node_features(changed, spec.features, features.shape[1])], format="csr")
    return scaled(both, spec.scaling, fit_on)[features.shape[0] :]


def seen_graph(graph: Graph, spec: Spec) -> Graph:
    """The graph along which this experiment passes messages."""
    return within_hops(known_graph(graph, spec), spec.hops)


def known_graph(graph: Graph, spec: Spec) -> Graph:
    """The edges that this experiment may know of."""
    if spec.task == "link":
        return links_for(graph, spec).visible
    if spec.task == "edge":
        graph = edge_split(graph, spec.fold, spec.seed).visible
    return graph if spec.directed or spec.entry.relational else graph.undirected
