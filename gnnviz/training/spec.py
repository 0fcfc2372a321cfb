"""One experiment, fully described: the same spec on the same graph is the same run."""

from dataclasses import dataclass

from gnnviz.errors import InputError, require_choice
from gnnviz.models.design import Design
from gnnviz.models.settings import validate
from gnnviz.training.settings import TRAINING_SETTINGS, tasks_of, trainings_of

MOST_WEIGHTS = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Spec(Design):
    """`training` left empty becomes the task's usual one."""

    task: str
    features: str
    scaling: str
    dropout: float
    weight_decay: float
    epochs: int
    lr: float = 0.01
    layer_decay: float | None = None
    drop_edge: float = 0.0
    hops: int = 1
    class_weights: bool = False
    halve_lr_every: int | None = None
    patience: int | None = None
    keep: str = "score"
    batch_size: int = 32
    fold: int = 0
    directed: bool = False
    seed: int = 0
    device: str = "auto"
    target: str = "class"
    training: str = ""
    pretrain_epochs: int = 0
    optimiser: str = "adam"
    focal: float = 0.0
    split: str = "auto"
    labels_per_class: int | None = None
    inductive: bool = False
    embedding_size: int = 16
    negatives: str = "random"
    negative_ratio: int = 1
    temperature: float = 0.4
    sampler: str = "none"
    batch_nodes: int | None = None
    fanout: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(f"The task for {self.entry.title}", self.task, tasks_of(self.entry))
        object.__setattr__(self, "training", self.training or trainings_of(self.entry, self.task, self.target)[0])
        validate(self, TRAINING_SETTINGS)
        if (weights := self.layers * self.width**2) > MOST_WEIGHTS:
            raise InputError(
                f"layers × (hidden × heads)² is {weights:,}, over the limit of {MOST_WEIGHTS:,}. Use a smaller model."
            )
        if self.pretrain_epochs >= self.epochs:
            raise InputError(f"epochs counts the {self.pretrain_epochs} pretrain_epochs too, so it must be larger.")
        if self.inductive and self.features == "degree":
            raise InputError("Degrees would count the hidden nodes' edges. Use other features with inductive.")
        if not self.learns:  # an epoch is then one more step of spreading
            object.__setattr__(self, "epochs", self.layers)

    @property
    def learns(self) -> bool:
        return self.model != "label-propagation"

    @property
    def reads_features(self) -> bool:
        return self.learns and self.task != "generate"

    @property
    def classifies(self) -> bool:
        return self.task in ("node", "edge", "graph") and self.target == "class"

    @property
    def probed(self) -> bool:
        """Whether it learns without labels, and is scored by a linear probe of its embedding."""
        return self.classifies and self.training in ("unsupervised", "contrastive")

    @property
    def embeds(self) -> bool:
        """Whether the last layer gives an embedding of each node, in place of its scores."""
        return self.task in ("link", "edge") or (self.task == "node" and self.probed)

    def pretrains(self, epoch: int) -> bool:
        return self.pretrain_epochs > 0 and epoch <= self.pretrain_epochs

    @property
    def score(self) -> str:
        """The name of the metric that it is judged by. Only for "mae" is lower better."""
        return "accuracy" if self.classifies else "mae" if self.target == "number" else "auc"
