"""The changes that an experiment can make, each with its title and with what it means in a user's code."""

from typing import Any

from gnnviz.diagnosis.findings import Changes
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.models.catalogue import MODELS

# These mend the data, so a standard model gets them too.
DATA_REPAIRS = {"fill_non_finite", "absolute_weights", "drop_columns", "disjoint_split", "remove_held_out_links"}
# By name, or by name and value: a title and code, in which {} stands for the value.
_DESCRIPTIONS: dict[Any, tuple[str, str]] = {
    "fill_non_finite": ("Fill the missing values", "x = torch.where(x.isfinite(), x, x.nanmean(dim=0))"),
    "drop_missing_labels": ("Leave out items without a label", "Keep items whose y is NaN out of the training data"),
    "absolute_weights": ("Use non-negative edge weights", "edge_weight = edge_weight.abs()"),
    "drop_columns": ("Remove the label from the features", "Leave columns {} out of x"),
    "disjoint_split": (
        "Keep held-out items out of training",
        "train_mask &= ~(val_mask | test_mask), or split the data set once",
    ),
    "remove_held_out_links": (
        "Remove held-out links from edge_index",
        "Pass messages along each part's own edge_index from RandomLinkSplit(is_undirected=True)",
    ),
    "mask_loss": ("Compute the loss on training items only", "loss_function(output[train_mask], y[train_mask])"),
    ("edge_layout", "transposed"): (
        "Transpose the list of edges",
        "edge_index = pairs.t().contiguous(), not pairs.view(2, -1)",
    ),
    ("edge_layout", "decremented"): ("Number the nodes from 0", "edge_index = edge_index - 1"),
    ("edge_layout", "incremented"): ("Number the nodes as x does", "edge_index = edge_index + 1"),
    "directed": ("List each edge both ways", "data = ToUndirected()(data)"),
    "scaling": (
        "Standardise the features",
        "x = (x - x.mean(0)) / x.std(0), or for sparse columns x / x.abs().amax(0)",
    ),
    "class_weights": (
        "Weight the classes",
        "Give the loss weight=len(y) / (class_count * y.bincount()), from the training labels",
    ),
    "adjust_logits": (
        "Correct the scores for the class shares",
        "Predict (logits - y[train_mask].bincount().log()).argmax(1)",
    ),
    "deterministic_evaluation": (
        "Turn randomness off in evaluation",
        "F.dropout(x, p, training=self.training); sample noise or edges only if self.training",
    ),
    "logits": (
        "Give the loss raw logits",
        "Return the last layer's output with no activation, and use a loss on logits, such as cross_entropy",
    ),
    "binary": ("Use binary cross-entropy", "F.binary_cross_entropy_with_logits(output.squeeze(1), y.float())"),
    "usual_loss": (
        "Use the usual loss",
        "F.cross_entropy(output, y), or for one logit binary_cross_entropy_with_logits",
    ),
    "match_shapes": ("Give the loss equal shapes", "loss_function(output, y.view_as(output))"),
    "step": (
        "Update the parameters",
        "optimizer = Adam(model.parameters()); in each step zero_grad(), loss.backward(), optimizer.step()",
    ),
    "unfreeze": (
        "Train every parameter",
        "Use nn.ModuleList, optimise model.parameters(), and remove detach() and requires_grad=False",
    ),
    "zero_grad": ("Clear the gradients in each step", "optimizer.zero_grad() before loss.backward()"),
    "lr": ("Learning rate {:g}", "Give the optimizer lr={:g}, with no scheduler"),
    "weight_decay": ("Weight decay {:g}", "Give the optimizer weight_decay={:g}"),
    "drop_penalty": (
        "Remove the penalty from the loss",
        "Call backward() on the loss function's result alone, or scale the other terms down",
    ),
    "dropout": ("Dropout {:g}", "Lower every dropout rate to p={:g}"),
    "add_dropout": (
        "Dropout {:g} before each layer",
        "x = F.dropout(x, {:g}, self.training) before each layer but the first",
    ),
    "leaky_relu": ("Leaky ReLU", "F.leaky_relu(x, 0.2) in place of ReLU, with no negative initial bias"),
    "epochs": ("Train for {} steps", "Make {} optimizer steps"),
    "stop_at": ("Stop after {} steps", "Keep the weights with the best validation score, here those after {} steps"),
    "layers": ("Use {} layers", "Keep {} message-passing steps"),
    "hidden": ("Use {} hidden units", "Make the hidden layers {} wide"),
    ("hops", 0): ("Ignore the edges", "Replace each graph layer by nn.Linear, or give it only self-loops"),
    "hops": ("Shortcuts of {} hops", "Add an edge between all nodes up to {} hops apart"),
    ("skip", "residual"): ("Residual connections", "x = x + conv(x, edge_index), where the widths agree"),
    ("skip", "initial"): (
        "Initial residual",
        "x = 0.8 * conv(x, edge_index) + 0.2 * x0, where x0 is the first hidden state",
    ),
    ("norm", "layer"): ("Layer norm", "x = F.layer_norm(x, x.shape[1:]) after each layer but the last"),
    ("norm", "batch"): ("Batch norm", "nn.BatchNorm1d after each layer but the last"),
    ("norm", "pair"): ("PairNorm", "PairNorm() after each layer"),
    "jumping": ("Jumping knowledge", "Give the classifier the states of all layers"),
    "drop_edge": ("DropEdge {:g}", "dropout_edge(edge_index, {:g}) in each step"),
    "features": ("Ignore the features", "Use torch.eye(num_nodes) as x until its rows are in the order of the nodes"),
    "more_labels": (
        "Label more items",
        "Add as many training labels as half of the validation data has, with which this was measured",
    ),
    "reinitialise": (
        "Re-initialise and train again",
        "Use the layers' default initialisation, and Adam with lr=0.01 unless you passed train=",
    ),
    "reference_loop": (
        "Use a standard training loop",
        "Adam with lr=0.01 on the usual loss: zero_grad(), backward(), step()",
    ),
}
# Beside one of these, the reference loop is only the means.
_LOOP_REPAIRS = {"mask_loss", "step", "binary", "usual_loss", "drop_missing_labels"}


def _format_value(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return (
        ", ".join(map(str, value))
        if len(value) < 4 or value[-1] - value[0] >= len(value)
        else f"{value[0]} to {value[-1]}"
    )


def describe_changes(changes: Changes, run: AnyRun) -> tuple[str, str]:
    """Return a title, and what to change: in a probed model's code, or in the keywords of `gnnviz.train`."""
    keywords = ", ".join(f"{name}={value!r}" for name, value in changes.items())
    if "model" in changes:
        title = f"Standard {MODELS[changes['model']].title}" if len(changes) == 1 else MODELS[changes["model"]].title
        details = [
            describe_changes({name: value}, run)[0] for name, value in changes.items() if name in ("features", "skip")
        ]
        code = f"gnnviz.train(graph, {keywords}) shows this model" if isinstance(run, ProbedRun) else keywords
        return ", ".join([title, *(detail.lower() for detail in details)]), code
    titles, codes = list[str](), list[str]()
    for name, value in changes.items():
        if name != "reference_loop" or not changes.keys() & _LOOP_REPAIRS:
            title, code = _DESCRIPTIONS.get((name, _format_value(value))) or _DESCRIPTIONS[name]
            title = title.format(_format_value(value)).replace("1 layers", "1 layer" if value == 1 else "1 layers")
            titles.append(title if not titles else title[0].lower() + title[1:])
            codes.append(code.format(_format_value(value)))
    if isinstance(run, ProbedRun) or changes.keys() & {"drop_columns", "more_labels"}:
        return ", ".join(titles), "; ".join(codes)
    return ", ".join(titles).replace("steps", "epochs"), keywords
