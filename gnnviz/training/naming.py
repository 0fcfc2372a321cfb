"""Words for an experiment: a short name, and what it leaves out of the data."""

from dataclasses import fields

from gnnviz.graphs.features import FEATURES, offered_features
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.timeline import has_times
from gnnviz.models.design import CHOICES, Design
from gnnviz.training.recipes import from_recipe, offered_targets, offered_tasks
from gnnviz.training.settings import SAMPLER_TITLES, TASKS, trainings_of
from gnnviz.training.spec import Spec

_PHRASES = {
    "hidden": "{} hidden",
    "heads": "{} heads",
    "epochs": "{} epochs",
    "hops": "{} hops",
    "alpha": "α {:g}",
    "drop_edge": "DropEdge {:g}",
    "self_loops": "no self-loops",
    "class_weights": "class weights",
    "directed": "directed",
    "features": "{} features",
    "task": "{} task",
    "jumping": "jumping {}",
    "aggregation": "{} aggregation",
    "readout": "{} readout",
    "merge_heads": "heads by {}",
    "dropout_at": "dropout {}",
    "output_heads": "{} output heads",
    "frequencies": "{} eigenvectors",
    "neighbours": "{} neighbours",
    "learn_eps": "learnt ε",
    "bases": "{} bases",
    "clusters": "{} clusters",
    "target": "predicting a {}",
    "training": "{}",
    "pretrain_epochs": "{} epochs of pre-training",
    "optimiser": "{}",
    "focal": "focal γ {:g}",
    "split": "{} split",
    "labels_per_class": "{} labels a class",
    "inductive": "inductive",
    "negatives": "{} negatives",
    "negative_ratio": "{} negatives a link",
    "temperature": "τ {:g}",
    "batch_nodes": "batches of {}",
    "fanout": "{} neighbours a hop",
}
_OTHER_PHRASES: dict[tuple[str, object], str] = {
    ("neighbours", None): "all neighbours",
    ("bases", None): "no bases",
    ("patience", None): "no early stopping",
    ("halve_lr_every", None): "constant rate",
    ("labels_per_class", None): "all training labels",
    ("self_loops", True): "self-loops",
    ("learn_eps", False): "fixed ε",
    ("pretrain_epochs", 0): "from scratch",
    ("optimiser", "adamw"): "AdamW",
    ("split", "folds"): "ten folds",
    ("split", "time"): "split by time",
    ("split", "none"): "nothing held out",
    ("training", "fine-tune"): "fine-tuned",
    **{("sampler", name): title for name, title in SAMPLER_TITLES.items()},
}


def describe(graph: Graph, spec: Spec) -> str:
    """Its model, its depth, and where it departs from the recipe. Specs that differ get names that differ."""
    way = {name: getattr(spec, name) for name in ("task", "target", "training", "features", "sampler")}
    usual = vars(from_recipe(graph, spec.model, **way)) | {
        "task": offered_tasks(graph, spec.model)[0],
        "features": offered_features(graph)[0],
        "sampler": "none",
        "target": offered_targets(graph)[0] if spec.task == "graph" else spec.target,
        "training": trainings_of(spec.entry, spec.task, spec.target)[0],
    }
    if not spec.learns:  # its epochs are its layers
        usual["epochs"] = spec.epochs
    return ", ".join([spec.entry.title, *differences(spec, usual)])


def differences(design: Design, usual: dict[str, object]) -> list[str]:
    words = [f"{design.layers} layer{'s' * (design.layers != 1)}"]
    for name in (field.name for field in fields(design)):
        value = getattr(design, name)
        if name == "layers" or value == usual[name]:
            continue
        if name in ("skip", "norm"):
            title = CHOICES[name][value]
            words.append(f"no {name}" if value == "none" else title if "Pair" in title else title.lower())
        else:
            phrase = _OTHER_PHRASES.get((name, value)) or _PHRASES.get(name, f"{name.replace('_', ' ')} {{}}")
            words.append(phrase.format(value))
    return words


def task_title(graph: Graph, task: str) -> str:
    return "Predict a number a graph" if task == "graph" and offered_targets(graph) == ["number"] else TASKS[task]


def caveats(graph: Graph, spec: Spec) -> list[str]:
    """Sentences on what the experiment ignores in this graph, and on what stands in for what the graph lacks."""
    entry, records, said = spec.entry, graph.records, list[str]()
    if graph.features is None and spec.reads_features:
        said.append(f"This graph has no features of its own. Standing in: {FEATURES[spec.features].lower()}.")
    has_relations = bool(records and records.relations)
    if entry.relational and not has_relations:
        said.append("Its edges are all of one kind, so there are no relations to tell apart.")
    follows_direction = spec.directed or (entry.relational and spec.task != "link")
    ignored = {
        "node features": graph.features is not None and not spec.reads_features,
        "edge weights": graph.weighted and not entry.uses_weights,
        "the kinds of edge": has_relations and not entry.relational and spec.task != "edge",
        "the edges' times": has_times(graph) and spec.split != "time",
    }
    if spec.split == "time":
        said.append("The first 70% of the links train. Later ones are scored if both their nodes were there by then.")
    if not entry.uses_edges:
        return [*said, f"{entry.title} ignores the edges."]
    if names := [name for name, is_ignored in ignored.items() if is_ignored]:
        said.append(f"{entry.title} ignores {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}.")
    if graph.directed and not follows_direction:
        said.append("Direction is ignored: edges are used in both directions.")
    return said
