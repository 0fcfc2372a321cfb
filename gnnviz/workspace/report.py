"""Diagnoses as a report that needs no network, with the numbers behind each of its figures."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from gnnviz.diagnosis.chart_data import STANDARD_CHARTS
from gnnviz.diagnosis.diagnose import Diagnosis
from gnnviz.diagnosis.findings import Chart
from gnnviz.diagnosis.probe.probed_run import AnyRun, ProbedRun, snapshot_of
from gnnviz.diagnosis.remedies import Remedy
from gnnviz.errors import InputError
from gnnviz.formats.cells import distinct_names
from gnnviz.graphs.graph import PARTS
from gnnviz.graphs.palette import CLASSES
from gnnviz.training.naming import describe
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.workspace.tables import csv, zipped

FILE_NAME = "evidence.zip"
_COLOURS = [CLASSES[1], CLASSES[0], *CLASSES[2:]]  # as in the app, orange comes before blue
_SCALES = {
    "percent": {"range": [0, 1.04], "tickformat": ".0%"},
    "score": {"tickformat": ".2f"},
    "log": {"type": "log", "exponentformat": "power", "nticks": 6, "minorloglabels": "none"},
    "linear": {},
}


def evidence_bundle(diagnoses: Sequence[Diagnosis]) -> bytes:
    """A zip of report.html and CSV files. Several runs share each standard figure and table."""
    from plotly.offline import get_plotlyjs

    first = diagnoses[0].evidence
    if len({(one.evidence.run.graph, one.evidence.task, one.evidence.metric) for one in diagnoses}) > 1:
        raise InputError("A report is about one graph and one task, and these runs are on several. Export them apart.")
    named = dict(zip(distinct_names(_get_name(one.evidence.run) for one in diagnoses), diagnoses, strict=True))
    charts = {
        name: built
        for name, standard in STANDARD_CHARTS.items()
        if (built := {title: chart for title, one in named.items() if (chart := standard.build(one.evidence))})
    }
    standard_names, cause_names = list(charts), {title: list[str]() for title in named}
    for run_number, (title, diagnosis) in enumerate(named.items(), 1):
        for number, finding in enumerate(diagnosis.details, 1):
            if finding.chart:
                cause_names[title].append(name := f"run-{run_number}-cause-{number}-{finding.cause}")
                charts[name] = {title: finding.chart}
    tables = {name: _build_table(by_run) for name, by_run in charts.items()}
    figures = {
        name: (chart := next(iter(by_run.values())), _draw_figure(name, tables[name], chart, list(named)))
        for name, by_run in charts.items()
    }
    page = jinja2.Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True).render(
        graph=first.run.graph,
        named=named,
        metric=first.metric,
        metric_title=METRIC_TITLES[first.metric],
        parts=PARTS,
        figures=figures,
        standard_names=standard_names,
        cause_names=cause_names,
        plotly=get_plotlyjs(),
    )
    tables["scores"] = pd.DataFrame(
        {"run": name, "verdict": one.cause, "causes": " ".join(one.causes), **one.evidence.run.metrics}
        for name, one in named.items()
    )
    remedies = [(name, *remedy[:6]) for name, one in named.items() for remedy in one.remedies]
    tables["remedies"] = pd.DataFrame(remedies, columns=["run", *Remedy._fields[:6]])
    if first.task == "node" and first.has_classes:
        tables["predictions"] = _build_predictions(named)
    return zipped(
        {"report.html": page.encode(errors="replace")} | {f"{name}.csv": csv(one) for name, one in tables.items()}
    )


def _get_name(run: AnyRun) -> str:
    return run.title if isinstance(run, ProbedRun) else describe(run.graph, run.spec)


def _build_table(charts: dict[str, Chart]) -> pd.DataFrame:
    rows = [
        {"Run": name, "Series": title, chart.x_title: x, chart.y_title: y}
        for name, chart in charts.items()
        for title, points in chart.series.items()
        for x, y in points.items()
    ]
    return pd.DataFrame(rows)


def _build_predictions(named: dict[str, Diagnosis]) -> pd.DataFrame:
    graph = next(iter(named.values())).evidence.run.graph
    assert graph.labels  # the split has checked
    columns = {"id": graph.names, "label": graph.labels.words()}
    for name, one in named.items():
        columns[f"split: {name}"] = one.evidence.split.words(graph.num_nodes)
        if snapshot := snapshot_of(one.evidence.run):
            columns[f"predicted: {name}"] = graph.labels._replace(values=snapshot.predictions.argmax(axis=1)).words()
    return pd.DataFrame(columns)


def _draw_figure(name: str, table: pd.DataFrame, chart: Chart, run_names: list[str]) -> str:
    import plotly.express as px

    def escape_text(value: object) -> object:
        return escape(value, quote=False) if isinstance(value, str) else value  # Plotly interprets tags

    table = table.map(escape_text).rename(columns=escape_text)
    x, y = table.columns[2:]
    has_series, has_runs = table.Series.nunique() > 1, table.Run.nunique() > 1
    style: dict[str, Any] = {"template": "simple_white", "height": 340, "color_discrete_sequence": _COLOURS}
    style["color"] = "Series" if has_series and not has_runs else "Run"
    style["color_discrete_map"] = dict(zip(map(escape_text, run_names), _COLOURS, strict=False))
    if chart.is_bar_chart:
        figure = px.bar(table, x=y, y=x, barmode="group", text_auto=chart.number_format, orientation="h", **style)
        figure.update_xaxes(_SCALES[chart.scale]).update_yaxes(title="", autorange="reversed")
        if chart.reference is not None:
            label = {"annotation_text": "Guessing", "annotation_position": "top"}
            figure.add_vline(chart.reference, line_dash="dot", opacity=0.6, line_width=1, **label)
    else:
        dashes = {"line_dash": "Series", "symbol": "Series"} if has_series and has_runs else {}
        figure = px.line(table, x=x, y=y, markers=len(table) < 100, **style, **dashes).update_yaxes(
            _SCALES[chart.scale]
        )
    figure.update_layout(
        font={"family": "Arial, Helvetica, sans-serif"},
        margin={"l": 10, "r": 10, "t": 24, "b": 10},
        showlegend=has_series or has_runs,
        legend={"title": "", "orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    )
    buttons = {"displayModeBar": True, "displaylogo": False, "modeBarButtons": [["toImage"]]}
    config = buttons | {"toImageButtonOptions": {"format": "svg", "filename": name}}
    return figure.to_html(config, full_html=False, include_plotlyjs=False, div_id=name)
