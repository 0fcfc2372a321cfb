"""Running all direct checks of a run."""

from gnnviz.diagnosis.chart_data import build_loss_chart
from gnnviz.diagnosis.checks.features import check_label_in_features
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.findings import Finding
from gnnviz.diagnosis.probe.probed_run import ProbedRun
from gnnviz.errors import InputError
from gnnviz.training.run import Run


def run_direct_checks(controls: ControlExperiments) -> list[Finding]:
    """Return the faults that need no training to prove. Each is published in `controls.findings` when it is found."""
    run, targets = controls.run, controls.targets
    controls.findings = list(run.findings) if isinstance(run, ProbedRun) else []
    if controls.features is not None and controls.task in ("node", "graph") and run.graph.features is not None:
        features = run.graph.pool_mean(run.graph.features)
        if features.shape[0] == len(targets.values):
            leak = check_label_in_features(features, targets.values, targets.split, run.graph.feature_names)
            controls.findings = [leak, *controls.findings] if leak else controls.findings
    if isinstance(run, Run) and run.status == "failed" and not run.lacked_memory:
        controls.findings.append(Finding("non-finite-values", [run.message], build_loss_chart(controls.own)))
    if isinstance(run, ProbedRun):
        controls.report_progress("Observing the training loop")
        try:
            facts = run.observe_training()
        except InputError as error:
            controls.skipped["Checks of the training loop"] = str(error)
        else:
            if facts.fallback_reason:
                controls.skipped["Checks of the training loop"] = f"{facts.fallback_reason} A reference loop stands in."
            known = [(finding.cause, finding.repair) for finding in controls.findings]
            controls.findings += [one for one in facts.findings if (one.cause, one.repair) not in known]
    controls.findings = sorted(controls.findings, key=lambda finding: finding.cause != "data-leak")
    return list(controls.findings)
