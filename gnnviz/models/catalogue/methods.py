"""Models that are named for what they are trained to do."""

from gnnviz.models.catalogue.entry import Model

METHODS = {
    "gae": Model(
        "GAE",
        "A GCN embeds the nodes, and two nodes with similar embeddings are predicted to be linked.",
        r"\hat A = \mathrm{sigmoid}(Z Z^\top)",
        "gnnviz.models.gcn:GCNLayer",
        aggregation="symmetric",
        tasks=("link",),
    )
}
