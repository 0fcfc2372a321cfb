"""A graph as one interactive HTML file that needs no network."""

from pathlib import Path

import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import UNLABELLED, Graph
from gnnviz.graphs.layout import layout
from gnnviz.graphs.palette import CLASSES, GREY

MOST_NODES, MOST_EDGES, NAMED_UP_TO = 30_000, 200_000, 300
_SHAPES = ("dot", "square", "triangle", "diamond", "triangleDown", "star", "hexagon")


def graph_as_page(graph: Graph) -> bytes:
    from pyvis.network import Network  # imports IPython

    if graph.num_nodes > MOST_NODES or graph.num_edges > MOST_EDGES:
        raise InputError(f"An interactive page can hold {MOST_NODES:,} nodes and {MOST_EDGES:,} edges.")
    points = layout(graph) * [1, -1]
    points = (points - points.mean(axis=0)) * 130 * np.sqrt(graph.num_nodes) / (np.ptp(points, axis=0).max() or 1)
    classes = graph.labels.values.tolist() if graph.labels else [0] * graph.num_nodes
    words = [part.words() for part in (graph.labels, graph.node_types) if part]
    network = Network(heading=graph.title)
    # pyvis's own template links a CDN, and shows some tooltips as HTML. Ours takes only its copy of vis-network.
    network.templateEnv.loader.searchpath.append(str(Path(__file__).parent))
    network.templateEnv.globals["legend"] = list(
        zip(graph.labels.classes if graph.labels else (), CLASSES, strict=False)
    )
    network.path = "page.html"
    # Filled directly: add_node and add_edge search all that came before.
    network.nodes = [
        {
            "id": node,
            "label": name if graph.num_nodes <= NAMED_UP_TO else None,
            "title": "\n".join([name, *(one[node] for one in words if one[node])]),
            "color": GREY if classes[node] == UNLABELLED else CLASSES[classes[node] % len(CLASSES)],
            "shape": _SHAPES[max(0, graph.node_types.values[node]) % len(_SHAPES) if graph.node_types else 0],
            "x": x,
            "y": y,
        }
        for node, (name, (x, y)) in enumerate(zip(graph.names, points.round(1).tolist(), strict=True))
    ]
    weighted, heaviest = graph.weighted, abs(graph.weights).max(initial=0)
    network.edges = [
        {"from": source, "to": target}
        | ({"arrows": "to"} if graph.directed else {})
        | ({"title": f"{weight:g}", "width": 1 + 5 * abs(weight) / heaviest, "dashes": weight < 0} if weighted else {})
        for (source, target), weight in zip(graph.edges.tolist(), graph.weights.tolist(), strict=True)
    ]
    return network.generate_html().encode(errors="replace")
