"""Direct checks on a user's trained model and on the tensors that it reads."""

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.diagnosis.checks.alignment import compute_edge_alignment
from gnnviz.diagnosis.findings import Finding, build_bar_chart
from gnnviz.diagnosis.probe.activations import OVER_ITEMS
from gnnviz.diagnosis.probe.data_repairs import EDGE_LAYOUTS
from gnnviz.diagnosis.probe.forward_pass import ForwardPass
from gnnviz.diagnosis.probe.inputs import Inputs
from gnnviz.diagnosis.probe.introspection import list_parameters
from gnnviz.diagnosis.probe.isolation import clear_caches
from gnnviz.diagnosis.probe.probed_run import Targets
from gnnviz.graphs.graph import UNLABELLED, Graph

_RANDOM_TOLERANCE, _MIN_ALIGNMENT, _ALIGNMENT_RATIO = 1e-3, 6, 3


def list_names(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{', '.join(names[:3])} and {len(names) - 3} more"


def _count_parameter_values(model: nn.Module, frozen_names: list[str]) -> dict[str, float]:
    """Return the number of values in the frozen parameters and in the others."""
    sizes = {name: parameter.numel() for name, parameter in list_parameters(model).items()}
    frozen_size = sum(sizes[name] for name in frozen_names)
    return {"Never updated": frozen_size, "Updated": sum(sizes.values()) - frozen_size}


def build_frozen_finding(model: nn.Module, names: list[str], sentence: str, repair: dict[str, bool]) -> Finding:
    note, counts = "A parameter that is never updated keeps its random value.", _count_parameter_values(model, names)
    return Finding("frozen-parameters", [sentence], build_bar_chart("Parameters", note, "Values", counts), repair)


def _count_non_finite(tensor: object) -> int:
    is_float = isinstance(tensor, Tensor) and tensor.is_floating_point() and tensor.layout == torch.strided
    return int((~tensor.isfinite()).sum()) if is_float else 0  # type: ignore[attr-defined]


def check_non_finite(model: nn.Module, forward_pass: ForwardPass) -> Finding | None:
    """Inputs are blamed only when scores or parameters are affected, since a model may handle missing values."""
    inputs, scores = forward_pass.predictor.inputs, forward_pass.scores
    row_count = int((scores.isnan() | scores.isposinf()).reshape(len(scores), -1).any(dim=1).sum())
    parameter_count = sum(map(_count_non_finite, list_parameters(model).values()))
    if not row_count and not parameter_count:
        return None
    counts = {
        name: sum(_count_non_finite(store.get(name)) for store in inputs.traced.stores)
        for name in ("x", "edge_weight", "edge_attr", "pos")
    }
    if inputs.labels is not None and inputs.split and parameter_count:
        counts["y of training items"] = _count_non_finite(inputs.labels[inputs.split.train])
    counts = {name: count for name, count in counts.items() if count}
    sentences = [
        f"{name} has {count:,} NaN or infinite value{'s' if count > 1 else ''}." for name, count in counts.items()
    ]
    repair = {"fill_non_finite": True} if counts.keys() - {"y of training items"} else {}
    if "y of training items" in counts:
        repair |= {"drop_missing_labels": True, "reference_loop": True}
    weights = [store.edge_weight for store in inputs.traced.stores if isinstance(store.get("edge_weight"), Tensor)]
    if not counts and (negative_count := sum(int((values < 0).sum()) for values in weights)):
        sentences.append(
            f"edge_weight has {negative_count:,} negative values, and a negative degree has no square root."
        )
        repair = {"absolute_weights": True}
    affected = f", and so are {parameter_count:,} values of the parameters" if parameter_count else ""
    sentences.append(f"The scores of {row_count:,} of {len(scores):,} items are NaN or infinite{affected}.")
    counts |= {"Parameters": parameter_count, "Rows of scores": row_count}
    chart = build_bar_chart("Non-finite values", "Each layer spreads them one hop farther.", "Count", counts)
    return Finding("non-finite-values", sentences, chart, repair or None)


def check_randomness(model: nn.Module, forward_pass: ForwardPass) -> Finding | None:
    clear_caches(model)
    first, second = (
        scores.reshape(len(scores), -1).float().nan_to_num(0, 0, 0)
        for scores in (forward_pass.scores, forward_pass.predictor.predict_all(model))
    )
    tolerance = max(_RANDOM_TOLERANCE, 8 * torch.finfo(forward_pass.scores.dtype).eps) * first.abs().max()
    if not (changed_count := int(((first - second).abs() > tolerance).any(dim=1).sum())):
        return None
    counts = {"Scores differ": changed_count, "Scores agree": len(first) - changed_count}
    sentence = (
        f"In evaluation mode, two forward passes give different scores for {changed_count:,} of {len(first):,} items."
    )
    hint = "F.dropout stays on unless it is given training=self.training."
    chart = build_bar_chart("Two evaluations", "Evaluation should give the same scores each time.", "Items", counts)
    sentences = [sentence, hint] if forward_pass.recorder.dropout else [sentence]
    return Finding("stochastic-evaluation", sentences, chart, {"deterministic_evaluation": True})


def check_registration(model: nn.Module, forward_pass: ForwardPass) -> Finding | None:
    registered, parameters = set(model.parameters()), list_parameters(model)
    if not (names := [name for name in forward_pass.used_parameters if parameters[name] not in registered]):
        return None
    sentence = f"model.parameters() lacks {list_names(names)}: their layers are in a plain list or dict."
    return build_frozen_finding(model, names, sentence, {"unfreeze": True})


def check_softmax_dimension(forward_pass: ForwardPass) -> Finding | None:
    is_constant = forward_pass.scores.min() == forward_pass.scores.max()
    if (
        forward_pass.scores[0].numel() == 1
        and {"softmax", "log_softmax"} & set(forward_pass.output_activations)
        and is_constant
    ):
        counts = {"Items": len(forward_pass.scores), "Distinct outputs": 1}
        chart = build_bar_chart("Outputs", "They should differ from item to item.", "Count", counts)
        return Finding("loss-mismatch", ["A softmax over one column is a constant."], chart, {"logits": True})
    if not (name := next((name for name in forward_pass.output_activations if OVER_ITEMS in name), None)):
        return None
    scores = forward_pass.scores.float().exp() if name.startswith("log") else forward_pass.scores.float()
    sums = {"Over a row": float(scores.sum(dim=1).mean()), "Over a column": float(scores.sum(dim=0).mean())}
    chart = build_bar_chart("Sum of probabilities", "Each row should sum to 1.", "Mean sum", sums)
    sentence = f"The model's {name.removesuffix(OVER_ITEMS)} runs along dim=0, over the items and not over the classes."
    return Finding("loss-mismatch", [sentence], chart, {"logits": True})


def check_edge_layout(inputs: Inputs, graph: Graph, targets: Targets | None) -> Finding | None:
    """Detect an edge_index that agrees with the features or labels only once it is read in another way."""
    edge_index = inputs.traced.get("edge_index") if inputs.task == "node" and inputs.store_key is None else None
    if edge_index is None or not targets or len(inputs.traced.node_stores) > 1:
        return None
    classes = np.full(graph.num_nodes, UNLABELLED)
    if targets.values.ndim == 1:
        known = np.concatenate(targets.split[:2])
        classes[known] = targets.values[known]
    alignments = {"As given": compute_edge_alignment(edge_index.T.cpu().numpy(), graph.features, classes)}
    if alignments["As given"] > _MIN_ALIGNMENT * _ALIGNMENT_RATIO:
        return None
    for name, (description, convert) in EDGE_LAYOUTS.items():
        if name == "transposed" and not graph.directed:  # reshaping does not leave every edge listed both ways
            continue
        edges = convert(edge_index, graph.num_nodes).T.cpu().numpy()
        alignment = alignments[description.capitalize()] = compute_edge_alignment(edges, graph.features, classes)
        if alignment > max(_MIN_ALIGNMENT, _ALIGNMENT_RATIO * alignments["As given"]):
            note = "How much more alike neighbours are than random pairs."
            chart = build_bar_chart("Readings of edge_index", note, "Standard errors", alignments)
            sentence = f"Neighbours in edge_index are hardly alike, but they are once it is {description}."
            return Finding("misaligned-data", [sentence], chart, {"edge_layout": name})
    return None
