from dataclasses import replace

import numpy as np
import scipy.sparse as sp

import gnnviz
from gnnviz.graphs.graph import Labels, Records
from gnnviz.training.engine import InProcess
from tests.samples import awkward_network


def ask(run, question, *details, epoch=None):
    name = f"gnnviz.training.questions.{question}"
    return InProcess.inspect(run.graph, run.spec, run.weights_at(epoch), "answer", name, *details)


def awkward(seed, directed=False, nodes=14, related=False):
    """With a self-loop, an isolated node, weights, features and classes."""
    rng, graph = np.random.default_rng(seed), gnnviz.load(awkward_network(seed, directed, nodes))
    records = Records(graph.edges, relations=Labels.encode(rng.integers(3, size=graph.num_edges))) if related else None
    features = sp.csr_array(rng.normal(size=(nodes, 5)))
    return replace(graph, features=features, labels=Labels.encode(np.arange(nodes) % 3), records=records)
