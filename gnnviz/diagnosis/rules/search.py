"""The state of a diagnosis: the causes named so far, and the run with their repairs."""

from typing import NamedTuple

import numpy as np

from gnnviz.diagnosis.changes import describe_changes
from gnnviz.diagnosis.chart_data import build_loss_chart, build_score_chart
from gnnviz.diagnosis.checks.alignment import Alignment
from gnnviz.diagnosis.controls import NO_TRIAL, ControlExperiments
from gnnviz.diagnosis.findings import Changes, Finding, Trial, get_best
from gnnviz.diagnosis.rules.graph import GraphRules
from gnnviz.training.run import Run

# A suspect needs this share of the usual margin, and must close this share of the gap to the best control.
SUSPECT_MARGIN, MIN_RECOVERY, RIVAL_SHARE = 2 / 3, 0.4, 0.7
_ROOT_CAUSES = {"non-finite-values", "misaligned-data", "frozen-parameters"}


class NamedCause(NamedTuple):
    """`base` holds the repairs of the causes found before, with which the run gave `before`.

    `is_minor` marks a proven fault that has no repair of its own, and so may be the symptom of another.
    """

    finding: Finding
    base: Changes
    before: Trial
    is_minor: bool = False


class RepairSearch:
    """Repairs accumulate: `current` is the run with all causes found so far removed."""

    def __init__(self, controls: ControlExperiments) -> None:
        self.controls, self.current = controls, controls.own
        self.is_higher, self.say = controls.is_higher, controls.format_score
        self.causes: list[NamedCause] = []
        self.alignment: Alignment | None = None

    def list_ordered_causes(self) -> list[NamedCause]:
        """A leak comes first, since it falsifies every score, and a fault that costs little comes late."""
        scores = [cause.before.validation for cause in self.causes] + [self.current.validation]
        gains, total_gain = np.diff(scores), self.best_score - self.controls.own.validation
        for index, cause in enumerate(self.causes):
            if cause.finding.cause == "class-imbalance" and cause.finding.repair:  # which later causes do not build on
                gains[index] = self.controls.run_trial(cause.finding.repair).validation - cause.before.validation

        def get_rank(index: int) -> int:
            name, later_gain = self.causes[index].finding.cause, gains[index + 1 :].max(initial=0)
            is_outweighed = 2 * gains[index] < later_gain and gains[index] < total_gain / 3
            if name == "data-leak":
                return 0
            if name == "under-fitting" and index:  # which only says that something is left
                return 3
            return 2 if self.causes[index].is_minor or (is_outweighed and name not in _ROOT_CAUSES) else 1

        ordered = [self.causes[index] for index in sorted(range(len(self.causes)), key=get_rank)]
        if ordered[0].is_minor and (last := ordered[-1].finding).cause == "under-fitting":  # a symptom of the first
            finding = ordered[0].finding._replace(repair=last.repair, alternatives=last.alternatives)
            return [ordered[0]._replace(finding=finding), *ordered[1:-1]]
        return ordered

    @property
    def best_score(self) -> float:
        """The best validation score of the controls and experiments so far that use no extra labels."""
        controls = self.controls
        by_depth = controls.get_measured("by_depth") or {}
        smoothed = [score for depth, score in by_depth.items() if depth <= controls.layer_count]
        is_leaky = any(cause.finding.cause == "data-leak" for cause in self.causes)
        names = (
            {"standard", "mlp", "no_graph"} if is_leaky else controls.scores.keys() - {"more_labels", "own_more_labels"}
        )
        scores = [controls.scores.get(name, NO_TRIAL).validation for name in names]
        return get_best(self.current.validation, *scores, *smoothed)

    @property
    def is_short(self) -> bool:
        """Whether a control beats the run, or the run does not beat guessing."""
        own, controls = self.current.validation, self.controls
        return self.is_higher(self.best_score, own, SUSPECT_MARGIN) or not self.is_higher(own, controls.chance)

    @property
    def baseline(self) -> Trial:
        """The current run as an experiment without further changes trains it. A probed model is trained again."""
        if isinstance(self.controls.run, Run) or self.controls.repairs.keys() - {"deterministic_evaluation"}:
            return self.current
        return self.controls.run_trial({"reinitialise": True})

    def add_cause(self, finding: Finding, after: Trial | None = None, is_minor: bool = False) -> None:
        controls = self.controls
        if not finding.chart and finding.repair is not None:
            after_trial = after or controls.run_trial(finding.repair)
            title = describe_changes(finding.repair, controls.run)[0]
            chart = build_loss_chart(self.baseline, after_trial, title)
            scores = {"This run": self.current.validation, title: after_trial.validation}
            finding = finding._replace(chart=chart or build_score_chart(controls, "Experiment", "", scores))
        self.causes.append(NamedCause(finding, controls.repairs, self.current, is_minor))
        if finding not in controls.findings:
            controls.findings = [*controls.findings, finding]
        if after and finding.repair and "model" not in finding.repair:
            controls.repairs, self.current = controls.repairs | finding.repair, after

    def repair_proven(self, finding: Finding) -> bool:
        """Name a direct finding and measure its repair. Return False if later experiments would keep the fault."""
        if finding.repair is None:
            self.add_cause(finding, is_minor=True)
            return True
        if columns := finding.repair.get("drop_columns"):
            self.controls.drop_columns(columns)
        trial = self.controls.run_trial(finding.repair)
        self.add_cause(finding, None if trial is NO_TRIAL else trial)
        return trial is not NO_TRIAL

    def build_graph_rules(self) -> GraphRules:
        floor = get_best(self.current.validation, self.get_history().validation)
        return GraphRules(self.controls, self.current, self.best_score, floor)

    def get_history(self) -> Trial:
        """A probed model is retrained for its loss curve only if it falls short."""
        return self.baseline if self.is_short else self.current

    def _measure_gain(self, trial: Trial) -> float:
        """Return the gain over the run and its retraining, or 0 if it may be noise. Few validation items need the
        training score's support."""
        floor, fit = (
            get_best(self.current.validation, self.baseline.validation),
            get_best(self.current.fit, self.baseline.fit),
        )
        fits_better = self.is_higher(trial.fit, fit, 1.5, "train")
        is_significant = self.is_higher(trial.validation, floor, SUSPECT_MARGIN / 2 if fits_better else SUSPECT_MARGIN)
        return trial.validation - floor if is_significant else 0.0

    def is_recovery(self, gain: float) -> bool:
        floor = get_best(self.current.validation, self.baseline.validation)
        return gain > 0 and gain >= MIN_RECOVERY * (self.best_score - floor)

    def try_suspect(self, finding: Finding) -> tuple[Finding, Trial, float]:
        results = []
        for repair in (finding.repair or {}, *finding.alternatives):
            trial = self.controls.run_trial(repair)
            results.append((finding._replace(repair=repair, alternatives=()), trial, self._measure_gain(trial)))
            if self.is_recovery(results[-1][2]) or not self.is_short:
                break
        return max(results, key=lambda result: result[2])

    def confirm_any(self, candidates: list[Finding]) -> bool:
        """Name the first suspect that recovers the score about as well as any. Return whether one was named."""
        repairs = self.controls.repairs
        candidates = [one for one in candidates if not (one.repair or {}).keys() & repairs.keys()]
        results = [self.try_suspect(finding) for finding in candidates]
        best_gain = max((gain for *_, gain in results), default=0)
        for finding, trial, gain in results:
            if self.is_recovery(gain) and gain >= RIVAL_SHARE * best_gain:
                self.add_confirmed(finding, trial)
                return True
        runnable = [finding for finding, trial, _ in results if trial is not NO_TRIAL]
        if len(runnable) > 1 and self.is_short:  # each of two faults may hide the other's repair
            combined = {name: value for finding in runnable for name, value in (finding.repair or {}).items()}
            if self.is_recovery(self._measure_gain(trial := self.controls.run_trial(combined))):
                needed = [one for one in runnable if one.cause != "dead-units"]
                for finding in needed[:-1]:
                    self.add_cause(finding._replace(repair=combined, sentences=finding.sentences), None)
                self.add_confirmed(needed[-1]._replace(repair=combined), trial)
                return True
        return False

    def add_confirmed(self, finding: Finding, trial: Trial) -> None:
        title = describe_changes(finding.repair or {}, self.controls.run)[0]
        before, after = self.say(self.current.validation), self.say(trial.validation)
        result = f"The experiment “{title}” takes validation from {before} to {after}."
        self.add_cause(finding._replace(sentences=[*finding.sentences, result]), trial)

    def describe_scores(self) -> str:
        subject = "With the repairs above, it" if self.controls.repairs else "This run"
        train, validation = self.say(self.current.train), self.say(self.current.validation)
        return f"{subject} reaches {train} on its training data and {validation} on validation."
