"""Models that are named for their layer."""

from typing import Any

from gnnviz.models.catalogue.convolution import CONVOLUTION
from gnnviz.models.catalogue.entry import Model

_GAT_RECIPE = {"hidden": 8, "heads": 8, "dropout": 0.6, "lr": 0.005, "epochs": 500, "patience": 100}
_NO_REMEDIES: dict[str, tuple[str, ...]] = {"skip": ("none",), "norm": ("none",)}
_RECURRENT: dict[str, Any] = {"family": "Recurrent", "recipe": {"layers": 4, "hidden": 32}, "allows": _NO_REMEDIES}
_RECURRENT |= {"activation": None, "encoder": 1, "head": True, "shared": True}

LAYERED = CONVOLUTION | {
    "gat": Model(
        "GAT",
        "Each node learns how much to listen to each neighbour, with several heads at once.",
        r"h'_i = \sigma\big(\textstyle\sum_j \alpha_{ij} W h_j\big)",
        "gnnviz.models.gat:GATLayer",
        activation="elu",
        recipe=_GAT_RECIPE,
        attends=True,
        family="Attention",
        when="When some neighbours matter more than others, and their features tell which.",
    ),
    "gatv2": Model(
        "GATv2",
        "A GAT that scores each pair with a small network, so that each node can rank its neighbours its own way.",
        r"\alpha_{ij} \propto e^{\,a^\top \mathrm{LeakyReLU}(W [h_i \| h_j])}",
        "gnnviz.models.gatv2:GATv2Layer",
        activation="elu",
        recipe=_GAT_RECIPE,
        attends=True,
        family="Attention",
        when="When the neighbour that matters depends on who is asking. In a GAT, all nodes rank them alike.",
    ),
    "ggnn": Model(
        "GGNN",
        "At each step, a GRU decides how much of the neighbours' sum to let into each node. All steps share it.",
        r"h'_i = \mathrm{GRU}\big(h_i, \textstyle\sum_j W h_j\big)",
        "gnnviz.models.ggnn:GGNNLayer",
        aggregation="sum",
        **_RECURRENT,
        when="When the answer comes from repeating one rule, such as following a path. More steps add no weights.",
    ),
    "graph-lstm": Model(
        "Graph LSTM",
        "Each node has a memory cell, and a forget gate on each edge decides what it takes from that neighbour's.",
        r"\small c'_i = i \odot u + \operatorname{mean}_j f_{ij} \odot c_j \\ h'_i = o \odot \tanh c'_i",
        "gnnviz.models.graph_lstm:GraphLSTMLayer",
        **_RECURRENT,
        when="When something must be carried over many steps, along some edges and not others, as in trees and chains.",
    ),
    "rgcn": Model(
        "R-GCN",
        "Each relation, and its inverse, has its own matrix. A few shared bases can stand in for them all.",
        r"h'_i = \sigma\big(W_0 h_i + \textstyle\sum_r W_r \operatorname{mean}_{j \in N_r(i)} h_j\big)",
        "gnnviz.models.rgcn:RGCNLayer",
        recipe={"dropout": 0.0, "weight_decay": 0.0, "epochs": 50},
        relational=True,
        family="Relations",
        when="When edges are of several kinds, as in a knowledge graph. Use bases if some kinds are rare.",
    ),
    "rgat": Model(
        "R-GAT",
        "A GAT that also learns a vector for each relation, and weighs it when it decides whom to listen to.",
        r"\small \alpha_{ij} \propto e^{\,\mathrm{LeakyReLU}(a^\top [W h_i \| W h_j \| W_e r_{ij}])}",
        "gnnviz.models.rgat:RGATLayer",
        activation="elu",
        recipe={"hidden": 8, "heads": 4, "dropout": 0.3, "epochs": 100},
        attends=True,
        relational=True,
        family="Relations",
        when="When only some kinds of edge matter and you want to see which. If the kind is the signal, use R-GCN.",
    ),
    "diffpool": Model(
        "DiffPool",
        "Each layer learns to group the nodes into a few clusters, which become the nodes of the next layer's graph.",
        r"X' = S^\top Z, \quad A' = S^\top A S",
        "gnnviz.models.diffpool:DiffPoolLayer",
        activation=None,
        tasks=("graph",),
        recipe={"layers": 2, "dropout": 0.0, "lr": 0.003, "halve_lr_every": None, "patience": 50},
        pools=True,
        hops=None,
        allows=_NO_REMEDIES,
        family="Pooling",
        when="For whole graphs that are built of parts, such as the groups of a molecule, when you want to see them.",
    ),
    "sagpool": Model(
        "SAGPool",
        "Each layer scores the nodes by self-attention and keeps the best, so the graph shrinks as it goes.",
        r"z = \tanh(P H w) \\ H' = (H \odot z)_{\mathrm{top}\,k}",
        "gnnviz.models.sagpool:SAGPoolLayer",
        activation=None,
        tasks=("graph",),
        recipe={"layers": 3, "hidden": 128, "readout": "mean-max", "lr": 0.0005, "weight_decay": 1e-4}
        | {"batch_size": 128, "halve_lr_every": None, "epochs": 300, "patience": 50, "keep": "loss"},
        sums_readouts=True,
        pools=True,
        hops=None,
        allows=_NO_REMEDIES,
        family="Pooling",
        when="For whole graphs in which a few nodes decide the class, when you want to see which.",
    ),
    "mlp": Model(
        "MLP",
        "The baseline. It never sees an edge, so a graph model that cannot beat it gains nothing from the graph.",
        r"H' = \sigma(H W)",
        "gnnviz.models.mlp:MLPLayer",
        decays_first_layer_only=True,
        hops=0,
        family="Baselines",
        when="Run it first, to learn what the features alone can do. It often wins where neighbours differ.",
    ),
}
