"""The verdict in sentences, above the run's predictions, each cause's evidence, the remedies and the controls."""

from gnnviz.diagnosis.chart_data import STANDARD_CHARTS
from gnnviz.diagnosis.controls import ControlExperiments
from gnnviz.diagnosis.diagnose import list_sentences
from gnnviz.diagnosis.findings import CAUSES, Finding
from gnnviz.diagnosis.probe.probed_run import snapshot_of
from gnnviz.graphs.graph import Graph
from gnnviz.ui import panels
from gnnviz.ui.board import show_board
from gnnviz.ui.colours import GREEN, GREY, ORANGE
from gnnviz.ui.feeds import Part, Props, Update
from gnnviz.ui.figures import chart
from gnnviz.ui.jobs import Job
from gnnviz.ui.views.diagnose.charts import draw_chart
from gnnviz.ui.views.diagnose.job import DiagnosisJob
from gnnviz.ui.views.diagnose.predictions import build_predictions


def show_message(graph: Graph, member: int, headline: str, sentence: str) -> None:
    """Before there is any evidence."""
    picture = panels.network(graph.member(member), graph.title, "Colour is the true class." if graph.labels else "")
    board = {"verdict": _build_banner(headline, sentence), "graph": picture}
    show_board("evidence", board, areas=["verdict", "graph"], columns="1fr", rows="auto 1fr")


def _list_findings(job: Job[DiagnosisJob]) -> list[Finding]:
    diagnosis, controls = job.subject.diagnosis, job.subject.controls
    return diagnosis.details if diagnosis else controls.findings if controls else []


def show_evidence(member: int, job: Job[DiagnosisJob], status: str) -> None:
    """`status` is the one that the page's buttons were drawn for. A new finding reruns the page to add its chart."""
    predictions, findings = build_predictions(job.subject.run, member), _list_findings(job)
    board = {"verdict": _build_verdict(job), "graph": predictions.panel}
    board |= {name: chart(one.title, one.note, empty="Not run yet.") for name, one in STANDARD_CHARTS.items()}
    areas = ["verdict verdict verdict", "graph controls depth", "graph gradient sensitivity"]
    if charts := [(finding.cause, finding.chart) for finding in findings if finding.chart]:
        for index, (cause, cause_chart) in enumerate(charts):
            board[f"cause{index}"] = chart("", area="causes", tab=CAUSES[cause]) | draw_chart(cause_chart)
            board[f"cause{index}"]["title"] = cause_chart.title if len(charts) == 1 else ""  # else its tab names it
        for name in ("gradient", "depth", "sensitivity"):
            board[name] = board[name] | {"area": "measurements", "tab": STANDARD_CHARTS[name].title, "title": ""}
        board["depth" if charts[0][1].title == STANDARD_CHARTS["gradient"].title else "gradient"]["leads"] = True
        board["remedies"] = _build_remedies(job)
        areas[1:] = "graph causes remedies", "graph controls measurements"

    def feed(frame: int) -> Update:
        now, controls, count = job.status, job.subject.controls, len(_list_findings(job))
        parts = {"verdict": Part((now, job.step, count), lambda: {"verdict": _build_verdict(job) | {"stamp": now}})}
        if controls:
            parts["charts"] = Part((controls.version, now), lambda: _draw_standard_charts(controls, now == "finished"))
            if snapshot := snapshot_of(controls.run):
                parts["graph"] = Part("predicted", lambda: {"graph": predictions.on(snapshot)})
        return Update(parts, now != "running", f"{now} {count}")

    grid = {"areas": areas, "columns": "1fr 1.15fr 1.1fr", "rows": "auto 1fr 1fr"}
    show_board("evidence", board, **grid, feed=feed, signal=f"{status} {len(findings)}")  # type: ignore[arg-type]


def _build_banner(headline: str, sentence: str) -> Props:
    return {"kind": "banner", "headline": headline, "text": sentence}


def _build_verdict(job: Job[DiagnosisJob]) -> Props:
    if diagnosis := job.subject.diagnosis:
        return _build_banner(" · ".join(CAUSES[cause] for cause in diagnosis.causes), " ".join(diagnosis.findings)) | {
            "colour": {"healthy": GREEN, "inconclusive": GREY}.get(diagnosis.cause, ORANGE),
            "notes": [(title, " ".join(sentences)) for title, sentences in diagnosis.notes.items()],
        }
    headline = {"running": "Experimenting…", "stopped": "Stopped"}.get(job.status, "No diagnosis")
    step = job.problem or f"{job.step or 'Starting'}."
    if not (findings := _list_findings(job)):
        return _build_banner(headline, step)
    banner = _build_banner(f"Found so far: {CAUSES[findings[0].cause].lower()}", " ".join(list_sentences(findings)))
    return banner | {"colour": ORANGE, "notes": [(headline.removesuffix("…"), step)]}


def _build_remedies(job: Job[DiagnosisJob]) -> Props:
    if not (diagnosis := job.subject.diagnosis):
        return _build_banner("Remedies", "Each is listed once it has been measured.")
    notes = [(f"{remedy.title}: {remedy.effect}", remedy.code) for remedy in diagnosis.remedies]
    return _build_banner("Remedies", "" if notes else "No change that could be tried helped.") | {"notes": notes}


def _draw_standard_charts(controls: ControlExperiments, is_finished: bool) -> dict[str, Props]:
    charts = {}
    for name, standard in STANDARD_CHARTS.items():
        if built := standard.build(controls):
            charts[name] = draw_chart(built)
        elif (reason := standard.get_skip_reason(controls)) or is_finished:
            charts[name] = {"empty": f"Not run. {reason or 'The verdict did not need it.'}"}
    return charts
