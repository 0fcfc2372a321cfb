"""The order in which causes are looked for."""

from gnnviz.diagnosis.checks.alignment import RELATED
from gnnviz.diagnosis.checks.direct import run_direct_checks
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.findings import Finding
from gnnviz.diagnosis.rules import suspects
from gnnviz.diagnosis.rules.fit import (
    check_imbalance,
    check_initialisation,
    check_labels,
    check_overfitting,
    check_underfitting,
)
from gnnviz.diagnosis.rules.graph import FITTED, build_alignment_chart
from gnnviz.diagnosis.rules.search import NamedCause, RepairSearch
from gnnviz.training.run import Run

MIN_VALIDATION_ITEMS, EXPLAINED_SHARE = 10, 0.7
_ALWAYS_RUN = "standard", "mlp", "by_depth", "no_graph", "gradient_norms", "initial_gradient_norms", "sensitivity"


def find_causes(controls: ControlExperiments) -> list[NamedCause]:
    """Return every cause that holds, the one that matters most first. There is always at least one."""
    findings, run, count = run_direct_checks(controls), controls.run, len(controls.split.validation)
    if isinstance(run, Run) and run.lacked_memory:
        findings.append(Finding("inconclusive", [run.message, "A run that broke off says little about its model."]))
    elif count >= MIN_VALIDATION_ITEMS or (count and run.status == "failed"):
        return _search_causes(RepairSearch(controls), findings)
    elif not findings:
        lack = f"Telling causes apart takes {MIN_VALIDATION_ITEMS} items to validate on, and this run has {count}."
        hint = (
            "Try a larger graph, such as Block model."
            if isinstance(run, Run)
            else "Give it a val_mask or a validation part."
        )
        findings.append(Finding("inconclusive", [lack, hint]))
    return [NamedCause(finding._replace(repair=None), {}, controls.own) for finding in findings]


def _search_causes(search: RepairSearch, direct_findings: list[Finding]) -> list[NamedCause]:
    is_repaired = [search.repair_proven(finding) for finding in direct_findings]
    if all(is_repaired) and "edge_layout" not in search.controls.repairs:
        _run_experiments(search)
    if not search.causes:
        search.add_cause(conclude_without_cause(search))
    return search.list_ordered_causes()


def _run_experiments(search: RepairSearch) -> None:
    controls = search.controls
    for name in _ALWAYS_RUN:
        getattr(controls, name)
    search.alignment = search.build_graph_rules().measure_alignment()
    if search.alignment and (finding := search.build_graph_rules().check_alignment(search.alignment)):
        search.add_cause(finding)
        return
    rules = search.build_graph_rules()
    finding = rules.check_distance()
    if not finding and not _has_training_suspect(search):
        finding = rules.check_heterophily(search.alignment) or rules.check_smoothing()
    if finding:
        search.add_cause(finding)
        return
    if rules.starts_badly and (finding := rules.check_smoothing() or rules.check_depth(accepts_standard=False)):
        search.add_cause(finding, controls.scores.get("shallow"))
    while search.confirm_any(list(suspects.list_unusual(controls, search.get_history(), search.is_short))):
        if not search.is_short:
            break
    _explain_rest(search)


def _has_training_suspect(search: RepairSearch) -> bool:
    found = suspects.list_unusual(search.controls, search.get_history(), False)
    return any(finding.cause != "one-way-edges" for finding in found)


def _explain_rest(search: RepairSearch) -> None:
    """Look for causes that no unusual setting points to, unless those found explain most of the shortfall."""
    controls, rules, finding = search.controls, search.build_graph_rules(), None
    own, best = controls.own.validation, search.best_score
    is_explained = bool(search.causes) and search.current.validation - own > EXPLAINED_SHARE * (best - own) > 0
    if not is_explained:
        finding = check_initialisation(search) or rules.check_heterophily(search.alignment)
    if not (is_explained or finding or "layers" in controls.repairs):
        finding = rules.check_smoothing() or rules.check_depth(accepts_standard=False)
    found = [finding] if finding and (finding.cause != "inconclusive" or not search.causes) else []
    few_labels = None if is_explained or finding else check_labels(search)
    found += [label_finding] if (label_finding := few_labels or check_imbalance(search)) else []
    for one in sorted(found, key=lambda one: one.cause in ("under-fitting", "inconclusive")):  # the specific first
        search.add_cause(one)
    if is_explained or finding or label_finding:
        return
    if search.is_higher(search.best_score, controls.chance):
        finding = check_underfitting(search) or check_overfitting(search)
    if finding:
        search.add_cause(finding)


def conclude_without_cause(search: RepairSearch) -> Finding:
    controls, own, best = search.controls, search.current.validation, search.best_score
    if not search.is_higher(best, controls.chance, 1.5):
        sentences = [
            f"Neither this run nor any control clearly beats guessing: the best gets {search.say(best)}, "
            f"and a constant answer gets {search.say(controls.chance)}.",
            "Either the labels are out of order, or the features and edges say little about them, "
            "or the validation data is too few: the data cannot tell which.",
        ]
        is_suspicious = search.alignment and search.alignment.edges_features > RELATED
        return Finding(
            "inconclusive",
            sentences,
            build_alignment_chart(search.alignment) if search.alignment and is_suspicious else None,
        )
    if search.is_higher(best, own, 2 if search.current.fit >= FITTED else 1.5):
        better = f"The best control gets {search.say(best)} from the same labels, and no experiment shows why."
        return Finding("inconclusive", [search.describe_scores(), better], None, controls.standard_changes)
    if len(controls.scores) == 1:
        return Finding(
            "inconclusive", [search.describe_scores(), "Every direct check passes, but no control could run."]
        )
    lead = "much" if search.is_higher(best, own) else "clearly"
    agreement = f"Every check that ran passes, and no control does {lead} better: "
    agreement += f"the best gets {search.say(best)}, and guessing {search.say(controls.chance)}."
    sentences = [search.describe_scores(), agreement]
    if search.current.train - own > 0.1:
        sentences.append("A gap like this to the training score is normal.")
    return Finding("healthy", sentences)
