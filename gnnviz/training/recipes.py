"""From a model's name to a spec: its paper's recipe, and the baselines of a run."""

from dataclasses import fields, replace
from typing import Any

from gnnviz.errors import InputError, require_choice
from gnnviz.graphs.features import is_count_like, offered_features, require_features
from gnnviz.graphs.graph import Graph, require_graph
from gnnviz.models.capacity import require_capacity
from gnnviz.models.catalogue import MODELS
from gnnviz.models.design import offered
from gnnviz.training.data import seen_graph, split_for
from gnnviz.training.settings import SET_TASKS, TRAINING_SETTINGS, tasks_of, trainings_of
from gnnviz.training.spec import Spec

# The recipes of the GCN, GAE and GIN papers.
_TASK_RECIPES: dict[str, dict[str, Any]] = {
    "node": {"layers": 2, "hidden": 16, "dropout": 0.5, "weight_decay": 5e-4, "epochs": 200},
    "link": {"layers": 2, "hidden": 32, "dropout": 0.0, "weight_decay": 0.0, "epochs": 200},
    "edge": {"layers": 2, "hidden": 32, "dropout": 0.2, "weight_decay": 5e-4, "epochs": 200, "embedding_size": 32},
    "graph": {"layers": 4, "hidden": 32, "dropout": 0.5, "weight_decay": 0.0, "epochs": 150, "halve_lr_every": 50},
    "generate": {"layers": 2, "hidden": 64, "dropout": 0.0, "weight_decay": 0.0, "epochs": 200, "keep": "loss"},
}
_WITHOUT_LABELS = {"dropout": 0.0, "patience": None, "keep": "last"}
# What a way of training changes in them. The contrastive ones are those of GRACE and GraphCL.
_TRAINING_RECIPES: dict[tuple[str, str], dict[str, Any]] = {
    ("node", "unsupervised"): _WITHOUT_LABELS
    | {"hidden": 64, "embedding_size": 64, "weight_decay": 0.0, "epochs": 100, "lr": 0.003},
    ("node", "contrastive"): _WITHOUT_LABELS
    | {"hidden": 256, "embedding_size": 128, "weight_decay": 1e-5, "epochs": 200, "lr": 5e-4},
    ("node", "fine-tune"): {
        "hidden": 128,
        "labels_per_class": 2,
        "pretrain_epochs": 100,
        "epochs": 200,
        "patience": None,
    },
    ("graph", "semi-supervised"): {"labels_per_class": 10},
    ("graph", "contrastive"): _WITHOUT_LABELS | {"layers": 3, "batch_size": 128, "epochs": 20, "temperature": 0.2},
    ("graph", "fine-tune"): {"labels_per_class": 5, "pretrain_epochs": 30, "epochs": 130, "temperature": 0.2},
}


def offered_tasks(graph: Graph, model: str) -> list[str]:
    """The model's tasks that fit this kind of data, the default first."""
    return [task for task in tasks_of(MODELS[model]) if (task in SET_TASKS) == (graph.members is not None)]


def make_spec(graph: Graph, model: str, **settings: Any) -> Spec:
    """`from_recipe`, refused with the reason if the graph lacks what the task needs."""
    spec = from_recipe(graph, model, **settings)
    split_for(graph, spec)
    require_capacity(spec, seen_graph(graph, spec))
    return spec


def from_recipe(graph: Graph, model: str, **settings: Any) -> Spec:
    """The paper's recipe for this model, task and way of training, with `settings` laid over it."""
    require_graph(graph)
    require_choice("model", model, MODELS)
    entry, tasks = MODELS[model], offered_tasks(graph, model)
    if unknown := settings.keys() - (names := [field.name for field in fields(Spec)][1:]):
        raise InputError(f"There is no setting {min(unknown)!r}. The settings are: {', '.join(names)}.")
    task = settings.pop("task", None) or (tasks or entry.tasks)[0]
    require_choice(f"The task for {entry.title}", task, tasks_of(entry))
    if graph.members and task not in SET_TASKS:
        raise InputError(f"{graph.title} is a set of graphs, so its tasks are about whole graphs. Try GIN.")
    features = settings.pop("features", None) or offered_features(graph)[0]
    require_features(graph, features)
    target = settings.pop("target", None) or (offered_targets(graph)[0] if task == "graph" else "class")
    training = settings.pop("training", None) or trainings_of(entry, task, target)[0]
    require_choice("training", training, TRAINING_SETTINGS["training"].choices or ())
    recipe: dict[str, Any] = _TASK_RECIPES[task] | {"scaling": _usual_scaling(graph, features, task, training)}
    recipe |= {name: offered(entry, name)[0] for name in ("aggregation", "skip")}
    if task == entry.tasks[0]:
        recipe |= entry.recipe
    elif entry.attends:
        recipe |= {"heads": 4, "hidden": 8}
    recipe |= (changes := _TRAINING_RECIPES.get((task, training), {}))
    if "hidden" in changes:  # which counts all heads together
        recipe["hidden"] //= recipe.get("heads", 1)
    if settings.get("sampler", "none") != "none":
        recipe.pop("neighbours", None)
    if target == "number":  # dropout before a linear output would only add noise to it
        recipe["dropout"] = 0.0
    if "pretrain_epochs" in changes and isinstance(epochs := settings.get("epochs"), int):
        recipe["pretrain_epochs"] = max(0, epochs) * recipe["pretrain_epochs"] // recipe["epochs"]
    return Spec(model=model, task=task, features=features, target=target, training=training, **recipe | settings)


def offered_targets(graph: Graph) -> list[str]:
    """What can be predicted of a set's members, the default first."""
    if not graph.members or graph.members.targets is None:
        return ["class"]
    return ["class", "number"] if len(graph.members.labels.classes) > 1 else ["number"]


def from_scratch(spec: Spec) -> Spec:
    """The baseline of a fine-tuned run: the same model, labels and labelled epochs, without the pre-training."""
    return replace(spec, pretrain_epochs=0, epochs=spec.epochs - spec.pretrain_epochs)


def full_batch(spec: Spec) -> Spec:
    """The baseline of a sampled run: the same in all else."""
    return replace(spec, sampler="none", batch_nodes=Spec.batch_nodes, fanout=Spec.fanout)


def _usual_scaling(graph: Graph, features: str, task: str, training: str) -> str:
    if features != "given":
        return "none"
    if not is_count_like(graph.features):
        return "standard"
    return "rows" if task == "node" and training != "unsupervised" else "none"
