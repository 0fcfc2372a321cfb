"""Which settings fit which model. Controls offer what this table allows, and Python refuses the rest."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, fields
from typing import Any, NamedTuple

from gnnviz.errors import InputError, require_choice, require_flag, require_number, require_whole

WhyNot = Callable[[Any], str | None]


class Setting(NamedTuple):
    """One of the `choices` (value: title), a number within `limits` (whole if they are ints), or else a flag.

    `why_not` gives the reason why the setting means nothing for a design, and it must then keep its default, unless
    it is `harmless`. `fits` narrows the choices for a design. `unset` says what None means, where None is allowed.
    """

    label: str
    choices: dict[str, str] | None = None
    limits: tuple[Any, Any] | None = None
    why_not: WhyNot = lambda design: None
    fits: Callable[[Any], Collection[str]] | None = None
    unset: str | None = None
    harmless: bool = False

    def offered(self, design: Any) -> dict[str, str]:
        """The choices that fit the design."""
        choices = self.choices or {}
        return {value: choices[value] for value in self.fits(design)} if self.fits else choices

    def applies(self, design: Any) -> bool:
        """Whether there is anything to choose."""
        return not self.why_not(design) and (self.choices is None or len(self.offered(design)) > 1)


def validate(design: Any, table: Mapping[str, Setting]) -> None:
    """Refuse what does not fit. Numbers are stored as plain Python ones, whatever NumPy type they arrived as."""
    for name, setting in table.items():
        value = getattr(design, name)
        if value is None and setting.unset:
            continue
        if setting.choices:
            asked = f"For {design.entry.title}, {name}" if setting.fits else name
            require_choice(asked, value, setting.offered(design))
        elif setting.limits is None:
            require_flag(name, value)
        else:
            whole = isinstance(setting.limits[0], int)
            (require_whole if whole else require_number)(name, value, *setting.limits)
            object.__setattr__(design, name, int(value) if whole else float(value))
    defaults = {field.name: field.default for field in fields(design)}
    for name, setting in table.items():
        changed = defaults[name] is not MISSING and getattr(design, name) != defaults[name]
        if changed and not setting.harmless and (reason := setting.why_not(design)):
            raise InputError(reason if name in reason else f"{reason} Leave {name} out.")


def only_if(applies: Callable[[Any], object], reason: str) -> WhyNot:
    """`reason` may name the model as {model}."""
    return lambda design: None if applies(design) else reason.format(model=design.entry.title)


def _allowed(name: str, label: str, choices: dict[str, str], **rest: Any) -> Setting:
    return Setting(label, choices, fits=lambda design: design.entry.allows.get(name, choices), **rest)


def _is_of_graphs(design: Any) -> bool:
    return getattr(design, "task", None) == "graph"


def _why_no_output_heads(design: Any) -> str | None:
    if not design.entry.attends:
        return f"output_heads applies to attention models, and {design.entry.title} is not one."
    if _is_of_graphs(design) or design.jumping != "none":
        return "output_heads applies when the last layer gives the scores, and here a classifier does."
    return None


def _why_dropout_stays(design: Any) -> str | None:
    entry = design.entry
    if _is_of_graphs(design):
        return "A classifier of graphs drops out at the readout alone."
    if entry.make:
        return f"PyG's {entry.title} layer has no place for dropout after its transform."
    if entry.weight_free or entry.encoder or entry.relational or (design.model, design.aggregation) == ("gin", "max"):
        return f"These {entry.title} layers do not start with one linear transform for dropout to follow."
    return None


_AGGREGATIONS = {"symmetric": "Symmetric", "mean": "Mean", "sum": "Sum", "max": "Maximum", "lstm": "LSTM"}
_AGGREGATIONS |= {"spectral": "By frequency", "own": "The layer's own"}
SETTINGS: dict[str, Setting] = {
    "layers": Setting("Layers", limits=(1, 256)),
    "hidden": Setting(
        "Hidden units",
        limits=(1, 4096),
        why_not=only_if(lambda design: not design.entry.only_propagates, "{model} has no hidden units."),
    ),
    "aggregation": Setting("Aggregation", _AGGREGATIONS, fits=lambda design: design.entry.aggregations),
    "heads": Setting(
        "Heads",
        limits=(1, 32),
        why_not=only_if(
            lambda design: design.entry.attends, "heads applies to attention models, and {model} is not one."
        ),
    ),
    "merge_heads": Setting(
        "Heads are",
        {"concat": "Concatenated", "mean": "Averaged"},
        why_not=only_if(lambda design: design.entry.attends, "{model} has no attention heads to merge."),
    ),
    "output_heads": Setting("Output heads", limits=(1, 32), why_not=_why_no_output_heads),
    "order": Setting(
        "Order K",
        limits=(1, 16),
        why_not=only_if(
            lambda design: design.model == "cheb", "order is that of ChebNet's polynomial; {model} has none."
        ),
    ),
    "frequencies": Setting(
        "Eigenvectors",
        limits=(2, 200),
        why_not=only_if(lambda design: design.model == "spectral", "{model} does not use eigenvectors."),
    ),
    "neighbours": Setting(
        "Neighbours sampled",
        limits=(1, 256),
        why_not=only_if(
            lambda design: design.model == "sage", "GraphSAGE samples its neighbourhoods; {model} does not."
        ),
        unset="All",
    ),
    "learn_eps": Setting(
        "Learn ε", why_not=only_if(lambda design: design.model == "gin", "ε is GIN's; {model} has none.")
    ),
    "bases": Setting(
        "Bases",
        limits=(1, 128),
        why_not=only_if(lambda design: design.model == "rgcn", "{model} has no matrix for each relation to decompose."),
        unset="A matrix a relation",
    ),
    "clusters": Setting(
        "Clusters",
        limits=(2, 128),
        why_not=only_if(lambda design: design.model == "diffpool", "{model} does not group nodes, as DiffPool does."),
    ),
    "pool_ratio": Setting(
        "Share kept by a pooling",
        limits=(0.05, 1.0),
        why_not=only_if(lambda design: design.entry.pools, "{model} does not pool a graph into a smaller one."),
    ),
    "readout": _allowed(
        "readout",
        "Readout",
        {"sum": "Sum", "mean": "Mean", "max": "Maximum", "mean-max": "Mean and maximum"},
        why_not=only_if(_is_of_graphs, "A readout turns nodes into one vector a graph, which needs a set of graphs."),
    ),
    "dropout_at": Setting(
        "Dropout acts", {"before": "Before the transform", "after": "After the transform"}, why_not=_why_dropout_stays
    ),
    "skip": _allowed(
        "skip",
        "Skip connection",
        {"none": "None", "residual": "Residual", "initial": "Initial residual", "input": "Input concatenation"},
    ),
    "alpha": Setting(
        "Share α of the first state",
        limits=(0.0, 1.0),
        why_not=only_if(
            lambda design: design.skip == "initial" or design.model == "gcnii", "α applies to an initial residual."
        ),
        harmless=True,
    ),
    "norm": _allowed(
        "norm", "Normalisation", {"none": "None", "pair": "PairNorm", "batch": "Batch norm", "layer": "Layer norm"}
    ),
    "jumping": _allowed(
        "jumping",
        "Jumping knowledge",
        {"none": "None", "concat": "Concatenate", "max": "Maximum"},
        why_not=only_if(
            lambda design: not _is_of_graphs(design), "Graphs are classified from every layer's states already."
        ),
    ),
    "self_loops": Setting(
        "Self-loops",
        why_not=only_if(
            lambda design: design.entry.averages,
            "self_loops can be turned off for GCN and its relatives, and {model} is not one.",
        ),
    ),
}
