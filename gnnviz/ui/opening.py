"""What the launcher asked the app to open on."""

from typing import Any

from gnnviz.diagnosis.probe.probed_run import AnyRun
from gnnviz.graphs.graph import Graph

graph: Graph | None = None
runs: list[AnyRun] = []
settings: dict[str, Any] = {}
