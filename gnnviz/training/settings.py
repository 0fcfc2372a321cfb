"""Which tasks and ways of training fit which model, and which of training's settings then apply."""

from typing import Any

from gnnviz.graphs.forecasts import LINK_SPLITS
from gnnviz.graphs.splits import FOLDS
from gnnviz.models.catalogue import MODELS, Model
from gnnviz.models.settings import SETTINGS, Setting, only_if

TASKS = {
    "node": "Classify nodes",
    "link": "Predict links",
    "edge": "Classify edges",
    "graph": "Classify graphs",
    "generate": "Generate graphs",
}
SET_TASKS = "graph", "generate"
TRAININGS = {
    "semi-supervised": "Semi-supervised",
    "supervised": "Supervised",
    "unsupervised": "Unsupervised",
    "contrastive": "Contrastive",
    "fine-tune": "Pre-train, then fine-tune",
}
SAMPLER_TITLES = {"neighbours": "Neighbour sampling", "cluster": "Cluster-GCN", "saint": "GraphSAINT"}
MOST_EPOCHS = 100_000


def tasks_of(entry: Model) -> tuple[str, ...]:
    """The default first. Any layer that embeds nodes for links can embed them for edges."""
    return entry.tasks + ("edge",) * ("link" in entry.tasks and len(entry.tasks) > 1)


def _decomposes(entry: Model) -> bool:
    """Such a model cannot afford other edges in every epoch."""
    return entry is MODELS["spectral"]


def trainings_of(entry: Model, task: str, target: str = "class") -> tuple[str, ...]:
    """The default first."""
    if "training" in entry.allows:
        return entry.allows["training"]
    contrasts = ("contrastive", "fine-tune") * (not entry.pools and not _decomposes(entry))
    if task == "node":
        return ("semi-supervised", "supervised") + ("unsupervised", *contrasts) * ("link" in entry.tasks)
    if task == "graph" and target == "class":
        return ("supervised", "semi-supervised", *contrasts)
    return ("supervised",) if task in ("graph", "edge") else ("unsupervised",)


def _why_no_class_loss(spec: Any) -> str | None:
    if spec.task == "link":
        return "Links and non-links are already equal in number."
    return None if spec.classifies and spec.learns and not spec.probed else "This run's loss does not compare classes."


def _why_no_direction(spec: Any) -> str | None:
    if spec.task == "link":
        return "Links are scored by a dot product, which has no direction."
    if spec.task == "generate" or (spec.entry.uses_edges and not spec.entry.uses_direction):
        return f"{spec.entry.title} ignores the direction of edges."
    if spec.entry.relational:
        return f"{spec.entry.title} always follows the direction of edges."
    return None


def _why_no_fold(spec: Any) -> str | None:
    if spec.task == "link" or spec.split == "random" or (spec.task == "node" and spec.split != "folds"):
        return 'fold applies to sets of graphs, to edges, and to nodes with split="folds". The seed makes this split.'
    return None


def _why_no_sampler(spec: Any) -> str | None:
    if spec.task != "node" or spec.training not in ("semi-supervised", "supervised"):
        return "A sampler makes batches for classifying nodes from their labels."
    if not spec.learns or spec.reach is None:
        return f"{spec.entry.title} needs the whole graph at once."
    return None


def _why_no_neighbours(spec: Any) -> str | None:
    drawn = None if spec.sampler == "none" else "The sampler draws each batch's edges already."
    return SETTINGS["neighbours"].why_not(spec) or drawn


_LEARNS = only_if(lambda spec: spec.learns, "{model} has no weights to learn.")
_DROPS_EDGES = only_if(
    lambda spec: spec.reads_features and not _decomposes(spec.entry), "{model} cannot train on other edges each epoch."
)
_JOINS_HOPS = only_if(
    lambda spec: spec.task != "generate" and not spec.entry.relational, "{model} needs the graph's own edges."
)
_OF_LINKS = only_if(lambda spec: spec.task == "link", "Non-links are drawn only to predict links.")
_EPOCHS = 1, MOST_EPOCHS
TRAINING_SETTINGS: dict[str, Setting] = {
    "target": Setting(
        "Predict",
        {"class": "A class", "number": "A number"},
        why_not=only_if(lambda spec: spec.task == "graph", "Only whole graphs can have a number as their target."),
        fits=lambda spec: spec.entry.allows.get("target", ("class", "number")),
    ),
    "training": Setting("Training", TRAININGS, fits=lambda spec: trainings_of(spec.entry, spec.task, spec.target)),
    "epochs": Setting("Epochs", limits=_EPOCHS, why_not=_LEARNS),
    "pretrain_epochs": Setting(
        "Pre-training epochs",
        limits=(0, MOST_EPOCHS),
        why_not=only_if(lambda spec: spec.training == "fine-tune", 'Pre-training is part of training="fine-tune".'),
    ),
    "optimiser": Setting("Optimiser", {"adam": "Adam", "adamw": "AdamW"}, why_not=_LEARNS),
    "lr": Setting("Learning rate", limits=(0.0, 1e6), why_not=_LEARNS),
    "halve_lr_every": Setting("Halve the rate every", limits=_EPOCHS, why_not=_LEARNS, unset="Never"),
    "weight_decay": Setting("Weight decay", limits=(0.0, 1e3), why_not=_LEARNS),
    "layer_decay": Setting("Graph layers' decay", limits=(0.0, 1e3), why_not=_LEARNS, unset="As the rest"),
    "dropout": Setting("Dropout", limits=(0.0, 0.95), why_not=_LEARNS),
    "patience": Setting("Patience", limits=_EPOCHS, unset="Never stop early"),
    "keep": Setting("Keep the epoch", {"score": "With the best score", "loss": "With the lowest loss", "last": "Last"}),
    "batch_size": Setting(
        "Graphs a batch",
        limits=(2, 100_000),
        why_not=only_if(lambda spec: spec.task in SET_TASKS, "Only a set of graphs is cut into batches."),
        harmless=True,
    ),
    "scaling": Setting(
        "Feature normalisation",
        {"rows": "Rows sum to 1", "standard": "Standardise columns", "none": "None"},
        why_not=only_if(lambda spec: spec.reads_features, "{model} does not read the nodes' features."),
    ),
    "class_weights": Setting("Class weights", why_not=_why_no_class_loss),
    "focal": Setting("Focal loss γ", limits=(0.0, 10.0), why_not=_why_no_class_loss),
    "split": Setting(
        "Split",
        {"auto": "The usual", "public": "Public", "random": "Random", "folds": "Ten folds"}
        | {"time": "By time", "none": "Nothing held out"},
        why_not=only_if(lambda spec: spec.task in ("node", "graph", "link"), "This task has only one kind of split."),
        fits=lambda spec: LINK_SPLITS if spec.task == "link" else ("auto", "public", "random", "folds"),
    ),
    "fold": Setting("Test fold", limits=(0, FOLDS - 1), why_not=_why_no_fold),
    "labels_per_class": Setting(
        "Labels a class",
        limits=(1, 1_000_000),
        why_not=only_if(
            lambda spec: spec.task in ("node", "graph") and spec.training != "supervised",
            "Supervised and link runs use all their training data.",
        ),
        unset="As the split has",
    ),
    "inductive": Setting(
        "Hide held-out nodes",
        why_not=only_if(
            lambda spec: spec.task == "node" and spec.learns and spec.aggregation != "spectral",
            "Only a learnt classifier of nodes that is not tied to one graph's spectrum can meet unseen nodes.",
        ),
    ),
    "embedding_size": Setting(
        "Embedding size",
        limits=(1, 1024),
        why_not=only_if(lambda spec: spec.embeds, "This run's last layer gives scores, and not an embedding."),
    ),
    "negatives": Setting("Non-links", {"random": "Random", "hard": "Hard: half are two hops apart"}, why_not=_OF_LINKS),
    "negative_ratio": Setting("Non-links a link", limits=(1, 20), why_not=_OF_LINKS),
    "temperature": Setting(
        "Temperature τ",
        limits=(0.05, 10.0),
        why_not=only_if(
            lambda spec: spec.training in ("contrastive", "fine-tune"), "Only a contrastive loss has a temperature."
        ),
    ),
    "drop_edge": Setting("DropEdge rate", limits=(0.0, 0.95), why_not=_DROPS_EDGES),
    "sampler": Setting("Sampler", {"none": "None: full batch", **SAMPLER_TITLES}, why_not=_why_no_sampler),
    "batch_nodes": Setting(
        "Batch size",
        limits=(2, 10_000_000),
        why_not=only_if(lambda spec: spec.sampler != "none", "Only a sampler cuts one graph into batches."),
        unset="To suit the graph",
    ),
    "fanout": Setting(
        "Fan-out",
        limits=(1, 1000),
        why_not=only_if(lambda spec: spec.sampler == "neighbours", 'fanout belongs to sampler="neighbours".'),
    ),
    "neighbours": SETTINGS["neighbours"]._replace(why_not=_why_no_neighbours),
    "hops": Setting("Hops a layer", limits=(0, 8), why_not=_JOINS_HOPS),
    "directed": Setting("Follow edge direction", why_not=_why_no_direction),
    "seed": Setting("Seed", limits=(0, 2**32 - 1)),
    "device": Setting("Device", {"auto": "The best there is", "cpu": "CPU", "cuda": "CUDA", "mps": "MPS"}),
}
LIMITS = {name: one.limits for name, one in (SETTINGS | TRAINING_SETTINGS).items() if one.limits}
