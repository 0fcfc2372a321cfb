"""Why a run does as it does, by experiment."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from gnnviz.diagnosis.advice import advise
from gnnviz.diagnosis.controls import CONTROLS, ControlExperiments
from gnnviz.diagnosis.findings import CAUSES, Finding
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.diagnosis.remedies import Remedy, measure_remedies
from gnnviz.diagnosis.rules.causes import find_causes
from gnnviz.errors import InputError
from gnnviz.models.undefined import Undefined
from gnnviz.training.engine import default_engine

_MEASUREMENTS = {"gradient_norms": "Gradient norms", "sensitivity": "Sensitivity"}


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """`details` has each cause with its sentences and chart. `skipped` says why a control could not run."""

    details: list[Finding]
    advice: list[str]
    remedies: list[Remedy]
    skipped: dict[str, str]
    evidence: ControlExperiments

    @property
    def causes(self) -> list[str]:
        """All causes that hold, the one that matters most first."""
        return list(dict.fromkeys(finding.cause for finding in self.details))

    @property
    def cause(self) -> str:
        return self.details[0].cause

    @property
    def findings(self) -> list[str]:
        return list_sentences(self.details)

    @property
    def controls(self) -> pd.DataFrame:
        """A row for the run and for each experiment: its training and validation scores."""
        scores = self.evidence.scores
        rows = [(CONTROLS.get(name, name), trial.train, trial.validation) for name, trial in scores.items()]
        return pd.DataFrame(rows, columns=["control", "train", "validation"])

    @property
    def headline(self) -> str:
        return CAUSES[self.cause]

    @property
    def notes(self) -> dict[str, list[str]]:
        """The sentences that go with the findings, under their headings."""
        evidence, facts = self.evidence, []
        if not math.isnan(homophily := evidence.homophily):
            facts.append(f"Adjusted homophily is {homophily:.2f} (0 is chance, 1 is perfect).")
        if len(counts := evidence.labels_per_class):
            facts.append(f"Training labels per class: {' to '.join(map(str, sorted({counts.min(), counts.max()})))}.")
        facts.append(f"Validation items: {len(evidence.split.validation):,}. No test score was used.")
        skipped = [f"{name}: {reason[0].lower()}{reason[1:]}" for name, reason in self.skipped.items()]
        notes = {"Also worth knowing": self.advice, "Measured": facts, "Not run": skipped}
        return {title: sentences for title, sentences in notes.items() if sentences}

    def __repr__(self) -> str:
        lines = [f"{self.headline}.", *self.findings]
        lines += [f"Try: {remedy.title} ({remedy.effect}). {remedy.code}" for remedy in self.remedies]
        lines += [f"Also: {line}" for line in self.advice]
        return "\n  ".join(lines + [f"Not run: {name}. {reason}" for name, reason in self.skipped.items()])


def list_sentences(findings: list[Finding]) -> list[str]:
    """Each finding after the first starts with the title of its cause."""
    return [
        f"{CAUSES[finding.cause]}: {sentence}" if finding_index and not sentence_index else sentence
        for finding_index, finding in enumerate(findings)
        for sentence_index, sentence in enumerate(finding.sentences)
    ]


def diagnose(run: AnyRun) -> Diagnosis:
    """Name the causes of a run's score, by direct checks and by experiments on its training and validation data.

    Args:
        run: An ended run from `gnnviz.train`, or a model from `gnnviz.probe`.

    Raises:
        InputError: If the run has no labels, split or weights to experiment with.

    >>> import gnnviz
    >>> diagnose(gnnviz.train(gnnviz.load("block-model"), "gcn")).cause
    'healthy'
    """
    if not isinstance(run, AnyRun):
        raise InputError(f"Expected a run from gnnviz.train() or gnnviz.probe(), not {type(run).__name__}.")
    return conclude(ControlExperiments(run, default_engine()))


def portable(run: AnyRun) -> AnyRun:
    """Return the run without its user's code. The experiments that need the code are run first, and kept."""
    if isinstance(run, ProbedRun) and run.retrainer:
        if not run.is_diagnosed:
            with suppress(InputError):
                diagnose(run)
        return replace(run, retrainer=None)
    return run


def conclude(controls: ControlExperiments) -> Diagnosis:
    causes = find_causes(controls)
    remedies, skipped = measure_remedies(controls, causes), dict(controls.skipped)
    for name, title in _MEASUREMENTS.items():
        if isinstance(value := controls.get_measured(name), Undefined):
            skipped[title] = f"{value.reason[0].upper()}{value.reason[1:]}."
    if isinstance(controls.run, ProbedRun):
        controls.run.is_diagnosed = True
    return Diagnosis([cause.finding for cause in causes], advise(controls), remedies, skipped, controls)
