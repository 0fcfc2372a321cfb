"""A diagnosis in the app: it waits for its run to end, then sends its experiments to the workers."""

from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.diagnose import Diagnosis, conclude
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun
from gnnviz.ui.crowd import shared_pool
from gnnviz.ui.jobs import Checkpoint
from gnnviz.ui.runs import WatchedRun


def get_run(source: WatchedRun | ProbedRun) -> AnyRun:
    return source if isinstance(source, ProbedRun) else source.run


class DiagnosisJob:
    """`controls` fills in as the checks and experiments run."""

    def __init__(self, source: WatchedRun | ProbedRun) -> None:
        self._source, self.run = source, get_run(source)
        self.controls: ControlExperiments | None = None
        self.diagnosis: Diagnosis | None = None

    def execute(self, report_progress: Checkpoint) -> None:
        if isinstance(live := self._source, WatchedRun):
            live.pacer.duration = None
            live.start()
            try:
                while not live.run.ended:
                    report_progress(f"Training the run, epoch {live.run.epoch} of {live.run.spec.epochs}")
                    live.wait(0.1) if live.busy else live.start()
            finally:
                live.pause()
        controls = ControlExperiments(self.run, shared_pool(), report_progress)
        controls.trained_runs |= self.controls.trained_runs if self.controls else {}
        self.controls = controls
        self.diagnosis = conclude(self.controls)
