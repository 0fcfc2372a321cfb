"""Causes that lie in the graph or in a model's depth. A control that could not run is NaN, so its rules cannot fire."""

import math

import numpy as np

from gnnviz.diagnosis.chart_data import (
    build_depth_chart,
    build_gradient_chart,
    build_score_chart,
    build_sensitivity_chart,
)
from gnnviz.diagnosis.checks.alignment import (
    RELATED,
    Alignment,
    compute_alignment,
    has_communities,
    has_correlated_columns,
)
from gnnviz.diagnosis.controls import SELF_WEIGHT_MODEL, SHALLOW, ControlExperiments
from gnnviz.diagnosis.findings import Changes, Chart, Finding, Trial, build_bar_chart, get_best
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.diagnosis.run_metrics import compute_gradient_ratio
from gnnviz.models.undefined import Undefined
from gnnviz.training.run import Run
from gnnviz.training.settings import LIMITS

FITTED = 0.9
VANISHED, WEAKENED, EXPLODED, FAINT_INFLUENCE = 0.01, 0.1, 100.0, 0.02
LOW_HOMOPHILY, SELF_RELIANCE = 0.2, 3
# Where the features explain less of the labels than this, as on Actor, real edges may be independent of both.
MIN_FEATURE_SKILL = 0.2
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def _format_factor(number: float) -> str:
    if number < 1e9:
        return f"{float(f'{number:.1e}'):,.0f}"
    return "10" + f"{math.log10(min(number, 1e308)):.0f}".translate(_SUPERSCRIPTS)


def _format_share(share: float) -> str:
    return f"only 1 part in {_format_factor(1 / share)}" if share else "none"


class GraphRules:
    """`current` is the run with the repairs found so far, and `best_score` the best validation score of a control.

    `floor` is the score that a shallow model must beat: the better of the run's and that of its retraining.
    """

    def __init__(self, controls: ControlExperiments, current: Trial, best_score: float, floor: float) -> None:
        self.controls, self.current, self.best_score, self.floor = controls, current, best_score, floor
        self.layers, self.is_higher, self.say = controls.layer_count, controls.is_higher, controls.format_score
        self.own, self.is_probed = current.validation, isinstance(controls.run, ProbedRun)

    def _run_shallow(self) -> Trial:
        return self.current if self.layers <= SHALLOW else self.controls.run_trial({"layers": SHALLOW})

    def _get_shallow(self) -> Trial:
        """The standard model stands in for a model whose depth cannot be changed."""
        return self.controls.standard if math.isnan((shallow := self._run_shallow()).validation) else shallow

    def measure_alignment(self) -> Alignment | None:
        controls = self.controls
        if controls.task not in ("node", "link") or controls.features is None or controls.graph.node_types:
            return None
        is_link = controls.task == "link"
        return compute_alignment(controls.graph, np.full(controls.graph.num_nodes, -1) if is_link else controls.classes)

    def check_alignment(self, alignment: Alignment) -> Finding | None:
        """One of edges and features has a structure of its own, and yet is independent of all else."""
        controls, chart = self.controls, build_alignment_chart(alignment)
        if not alignment.edges_features < RELATED:
            return None
        if alignment.features_labels > RELATED and not alignment.edges_labels >= RELATED:
            helps = self.is_higher(get_best(controls.standard.validation, self.own), controls.mlp.validation)
            is_predictable = controls.mlp.validation - controls.chance > MIN_FEATURE_SKILL * (1 - controls.chance)
            if helps or not is_predictable or not has_communities(controls.graph):
                return None
            sentences = [
                "The features predict the labels, and the graph has communities, but its edges follow neither.",
                "Heterophily would leave a pattern, so edge_index probably numbers the nodes differently from x and y.",
                "If its numbering is right, the edges are unrelated to the task: the data cannot rule that out.",
            ]
            return Finding("misaligned-data", sentences, chart, {"hops": 0}, ({"model": "mlp"},))
        is_graph_informative = (
            has_communities(controls.graph) if controls.task == "link" else alignment.edges_labels > RELATED
        )
        if not is_graph_informative or alignment.features_labels > RELATED:
            return None
        without_features: Changes = {"model": "gcn", "features": "identity"}
        featureless, with_features = (
            controls.run_trial(without_features).validation,
            get_best(self.own, controls.standard.validation),
        )
        if self.is_higher(with_features, featureless):
            return None
        assert controls.features is not None
        related = "The edges agree with the labels" if controls.task == "node" else "The graph has communities"
        if has_correlated_columns(controls.features):
            verdict = "They have a structure of their own, so their rows are probably not in the nodes' order."
        elif (
            controls.task == "node"
            and controls.features.nnz > controls.graph.num_nodes
            and self.is_higher(featureless, with_features)
        ):
            verdict = "Either the rows of x are out of order, or they are noise: the data cannot tell which."
        else:
            return None
        alternatives: tuple[Changes, ...] = (
            ({"model": "appnp", "features": "identity"},) if controls.task == "node" else ()
        )
        return Finding(
            "misaligned-data",
            [f"{related}, but the features are independent of them.", verdict],
            chart,
            without_features,
            alternatives,
        )

    def check_distance(self) -> Finding | None:
        """Nothing nearby tells the class, and something far away does."""
        controls, by_depth = self.controls, self.controls.by_depth
        nearby_scores = [by_depth.get(depth, math.nan) for depth in range(SHALLOW + 1)]
        near = get_best(controls.standard.validation, controls.mlp.validation, *nearby_scores)
        if not (spec := controls.spec) or self.is_higher(near, controls.chance, 2) or self.is_higher(self.own, near, 4):
            return None
        far, own = get_best(*by_depth.values()), self.say(self.own)
        depth = next((depth for depth, score in by_depth.items() if not self.is_higher(far, score)), self.layers)
        nearby = f"Nothing within {SHALLOW} hops tells the classes apart: no shallow control passes {self.say(near)}."
        is_readable = self.is_higher(far, get_best(near, self.own), 2)
        readable = f"After {depth} layers without weights, and rescaled, the features give {self.say(far)}."
        hops, sensitivity = (
            min(depth if is_readable else self.layers, self.layers, LIMITS["hops"][1]),
            controls.sensitivity,
        )
        if hops > SHALLOW and spec.hops == 1 and not isinstance(sensitivity, Undefined):
            share, evidence = sensitivity[min(hops, len(sensitivity) - 1)], []
            joined = controls.run_trial({"hops": hops}).validation if share < FAINT_INFLUENCE else math.nan
            if self.is_higher(joined, get_best(near, self.own), 2):
                evidence.append(
                    f"With shortcuts to the nodes up to {hops} hops away, this model gets {self.say(joined)}."
                )
            if is_readable and depth <= self.layers:
                evidence.append(readable)
            if evidence and share < FAINT_INFLUENCE:
                faint = f"The run is deep enough, yet gets {own}: a node {hops} hops away has "
                faint += f"{_format_share(share)} of the influence on a prediction. "
                faint += "Its message drowns among the others on the way."
                alternatives = (
                    {"hops": hops, "layers": SHALLOW},
                    {"norm": "layer" if self.is_probed else "batch", "dropout": 0.0},
                )
                return Finding(
                    "over-squashing",
                    [nearby, *evidence, faint],
                    build_sensitivity_chart(controls),
                    {"hops": hops},
                    alternatives,
                )
        if is_readable and depth > self.layers * (math.inf if spec.reach is None else max(1, spec.reach)):
            short = f"This model's {self.layers} layers cannot reach that far, so it gets {own}."
            repair = {"hops": min(depth, LIMITS["hops"][1])}
            return Finding(
                "under-fitting", [nearby, readable, short], build_depth_chart(controls), repair, ({"layers": depth},)
            )
        return None

    def check_heterophily(self, alignment: Alignment | None) -> Finding | None:
        controls, homophily = self.controls, self.controls.homophily
        if homophily >= LOW_HOMOPHILY or controls.task != "node" or not controls.has_classes:
            return None
        blind, standard = get_best(controls.mlp.validation, controls.no_graph.validation), controls.standard.validation
        scores = {"This run": self.own, "Standard graph model": standard, "No edges": blind}
        is_harmed = self.is_higher(blind, self.own, 0.75) and self.is_higher(blind, controls.chance, 1.25)
        if is_harmed and self.is_higher(blind, get_best(self._get_shallow().validation, standard), 0.5):
            sentences = [
                f"Without any edges a model gets {self.say(blind)}, and this run only {self.say(self.own)}.",
                f"A standard graph model gets {self.say(standard)}, so the harm lies in averaging, not in this run.",
            ]
        elif isinstance(homophily, Undefined) or not controls.spec or controls.targets.kind != "class":
            return None
        else:
            separate = scores["Separate self weight"] = controls.run_trial(SELF_WEIGHT_MODEL).validation
            if not self.is_higher(separate, get_best(self.own, standard), 1.5):
                return None
            sentences = [
                f"This run gets {self.say(self.own)}, and a standard graph model {self.say(standard)}.",
                f"One that keeps each node apart from its neighbours gets {self.say(separate)}: averaging is the harm.",
            ]
        chart = build_score_chart(controls, "Averaging", "Models that do not mix a node with its neighbours.", scores)
        if isinstance(homophily, Undefined):
            return Finding(
                "inconclusive", [*sentences, f"That suggests heterophily, but {homophily.reason} to confirm it."], chart
            )
        sentences.append(f"Adjusted homophily is {homophily:.2f}: a neighbour's class says little of a node's own.")
        if alignment and not get_best(alignment.edges_labels, alignment.edges_features) >= RELATED:
            sentences.append(
                "The edges look random. The data cannot tell that from misaligned edges, so check their numbering too."
            )
        return Finding("heterophily", sentences, chart, {"model": "mlp"}, (SELF_WEIGHT_MODEL, {"hops": 0}))

    def check_smoothing(self) -> Finding | None:
        controls, spec = self.controls, self.controls.spec
        earlier = {depth: score for depth, score in controls.by_depth.items() if 0 < depth < self.layers}
        # With an initial residual, the states never near a collapse. Learnt filters and poolings need not smooth.
        if (
            not (spec and earlier and self.is_higher(self.best_score, self.own))
            or not spec.entry.uses_edges
            or spec.aggregation == "spectral"
            or spec.entry.pools
            or (spec.entry.weight_free and spec.skip == "initial")
            or self._hides_skip()
        ):
            return None
        peak, left = max(earlier, key=earlier.__getitem__), controls.by_depth[spec.layers]
        lost, vanishes = earlier[peak] - left, self._get_gradient_ratio()[0] < VANISHED
        if not self.is_higher(earlier[peak], left) or (vanishes and lost < (self.best_score - self.own) / 2):
            return None
        if not self.is_higher(earlier[peak], controls.score_own_states()):  # its skips have kept the classes
            return None
        if not self.is_higher(shallow := self._get_shallow().validation, self.floor):
            return None
        harm = "erases" if lost >= left - controls.chance else "blurs"
        sentences = [
            f"With no weights at all, {peak} layers of smoothing give {self.say(earlier[peak])} and {self.layers} give "
            f"{self.say(left)}, even after rescaling. The graph itself {harm} the classes.",
            f"This run gets {self.say(self.own)}, and a shallow model {self.say(shallow)}.",
        ]
        if vanishes:
            sentences.append("The gradient vanishes too, but curing that alone would not bring the classes back.")
        appnp = {"model": "appnp", "layers": min(max(self.layers, 10), 256)}
        alternatives = ({"skip": "initial"}, appnp) if self.is_probed else (appnp, {"norm": "pair"})
        return Finding("over-smoothing", sentences, build_depth_chart(controls), {"layers": SHALLOW}, alternatives)

    def _hides_skip(self) -> bool:
        """A user's skips may go unseen. But once states are smooth, a node counts no more than those nearby."""
        shares = self.controls.sensitivity
        if not self.is_probed or isinstance(shares, Undefined):
            return False
        return bool(shares[0] > SELF_RELIANCE * shares[: SHALLOW + 1][-1])

    def _get_gradient_ratio(self) -> tuple[float, str]:
        """Return the more extreme of the trained and the untrained ratio, and words that say which."""
        trained, initial = map(
            compute_gradient_ratio, (self.controls.gradient_norms, self.controls.initial_gradient_norms)
        )
        if initial > EXPLODED or (initial < WEAKENED and not trained < min(VANISHED, initial)):
            return initial, " when training starts"
        return trained, ""

    @property
    def starts_badly(self) -> bool:
        """Whether the gradient vanishes or explodes before any setting of the training can matter."""
        ratio = compute_gradient_ratio(self.controls.initial_gradient_norms)
        return ratio < VANISHED or ratio > EXPLODED

    def check_depth(self, accepts_standard: bool) -> Finding | None:
        """A shallow model learns what this one does not. With `accepts_standard`, it need not be the run's own."""
        controls, (ratio, when) = self.controls, self._get_gradient_ratio()
        explodes = ratio > EXPLODED
        if self.layers <= SHALLOW or not self.is_higher(self.best_score, self.floor):
            return None
        shallow = self._get_shallow()
        if (
            accepts_standard
            and self.starts_badly
            and self.is_probed
            and not self.is_higher(shallow.validation, self.own)
        ):
            shallow = controls.standard
        learns_less = (self.current.fit < FITTED and shallow.fit >= self.current.fit) or self.is_higher(
            shallow.fit, self.current.fit
        )
        recovers = shallow.validation - self.own >= (self.best_score - self.own) / 2
        recovers = recovers or self.is_higher(shallow.validation, self.floor, 2)
        if not ((learns_less or explodes) and recovers and self.is_higher(shallow.validation, self.floor)):
            return None
        sentences = [
            f"This run gets {self.say(self.own)}, and {self.say(self.current.train)} on its training data. "
            f"A shallow model gets {self.say(shallow.validation)}."
        ]
        if self.is_higher(kept := controls.by_depth.get(self.layers, math.nan), self.own):
            sentences.append(
                f"Smoothing does not explain it: {self.layers} layers without weights still give {self.say(kept)}."
            )
        if fails_without_edges := self.is_higher(controls.mlp.validation, controls.no_graph.validation, 2):
            sentences.append(
                f"The same depth fails without any edges too, at {self.say(controls.no_graph.validation)}."
            )
        chart, run = build_gradient_chart(controls), controls.run
        alternatives: tuple[Changes, ...] = {"skip": "residual", "norm": "layer"}, controls.standard_changes
        if isinstance(run, Run):
            alternatives = {"jumping": "concat"}, {"skip": "residual", "norm": "layer"}, controls.standard_changes
        if explodes:
            sentences.insert(1, f"The gradient grows {_format_factor(ratio)}-fold on its way back{when}.")
            return Finding(
                "exploding-gradient",
                sentences,
                chart,
                {"layers": SHALLOW},
                ({"norm": "layer"}, controls.standard_changes),
            )
        if ratio < (WEAKENED if fails_without_edges else VANISHED):
            share = _format_share(ratio).capitalize()
            sentences.insert(1, f"{share} of the gradient gets from the last layer back to the input{when}.")
            return Finding("vanishing-gradient", sentences, chart, {"layers": SHALLOW}, alternatives)
        sentences.append("At this depth the model is too hard to train.")
        if isinstance(run, Run) and run.spec.entry.weight_free:
            sentences[-1] = "Depth has left the differences between nodes too small for this model to learn from."
            alternatives = {"norm": "pair"}, {"model": "appnp", "layers": self.layers}
        return Finding("under-fitting", sentences, None, {"layers": SHALLOW}, alternatives)


def build_alignment_chart(alignment: Alignment) -> Chart:
    titles = "Features and labels", "Edges and labels", "Edges and features"
    values = {title: max(value, 0) for title, value in zip(titles, alignment, strict=True) if not math.isnan(value)}
    return build_bar_chart(
        "Dependence", f"Under {RELATED:g}, two things are as good as independent.", "Standard errors", values
    )
