"""A task supplies the loop with its split, loss and metrics."""

from gnnviz.training.spec import Spec
from gnnviz.training.tasks.contrastive import GraphContrast, NodeContrast
from gnnviz.training.tasks.edges import EdgeTask
from gnnviz.training.tasks.generation import GenerationTask
from gnnviz.training.tasks.graphs import GraphClasses, GraphRegression
from gnnviz.training.tasks.links import LinkTask, VariationalLinkTask
from gnnviz.training.tasks.nodes import NodeTask
from gnnviz.training.tasks.propagation import LabelPropagation
from gnnviz.training.tasks.sampled import SampledNodes
from gnnviz.training.tasks.task import Task
from gnnviz.training.tasks.walks import WalkTask

__all__ = ["Task", "task_type"]
_OF_TASKS: dict[str, type[Task]] = {
    "node": NodeTask,
    "link": LinkTask,
    "edge": EdgeTask,
    "graph": GraphClasses,
    "generate": GenerationTask,
}
_OF_MODELS: dict[str, type[Task]] = {"vgae": VariationalLinkTask, "label-propagation": LabelPropagation}


def task_type(spec: Spec) -> type[Task]:
    if spec.training in ("contrastive", "fine-tune"):
        return NodeContrast if spec.task == "node" else GraphContrast
    if spec.sampler != "none":
        return SampledNodes
    if spec.probed:
        return WalkTask
    if spec.target == "number":
        return GraphRegression
    return _OF_MODELS.get(spec.model, _OF_TASKS[spec.task])
