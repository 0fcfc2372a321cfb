"""JSON: node-link (NetworkX, d3, vis.js, graphology), Cytoscape, lists of rows, and features by node."""

import json
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.errors import InputError
from gnnviz.formats.cells import as_text
from gnnviz.formats.files import File, parsing
from gnnviz.formats.headings import edge_roles
from gnnviz.formats.limits import require_modest_json, require_within
from gnnviz.formats.tables import NodeTable, Tables, from_attributes
from gnnviz.formats.text_table import TextTable, grid

Item = dict[str, Any]


def read_json(file: File) -> Tables | NodeTable | TextTable:
    text = file.text()
    require_modest_json(text)
    with parsing(file.name, "JSON"):
        document = json.loads(text)
        if "\\ud" in text.lower():
            json.dumps(document, ensure_ascii=False).encode()  # refuses half of a surrogate pair, which is no text
    with parsing(file.name, "a graph"):
        if isinstance(document, dict):
            return _from_object({key.lower(): value for key, value in document.items()}, document, file.name)
        if not isinstance(document, list) or not document:
            raise InputError(f"{file.name} holds no nodes or edges.")
        if isinstance(document[0], dict) and "data" in document[0]:
            return _cytoscape(document, None)
        if isinstance(document[0], dict):
            keys = list(dict.fromkeys(chain.from_iterable(document)))
            require_within("cells", len(keys) * len(document))
            document = [keys, *([item.get(key) for key in keys] for item in document)]
        return TextTable(file.name, grid(enumerate(([*map(as_text, row)] for row in document), 1), file.name))


def _from_object(fields: Item, original: Item, name: str) -> Tables | NodeTable:
    if isinstance(fields.get("graph"), dict) and "nodes" in fields["graph"] and "nodes" not in fields:
        fields = fields["graph"]  # the JSON Graph Format
    directed = _direction(fields)
    if "elements" in fields:
        elements = fields["elements"]
        return _cytoscape(
            [*elements.get("nodes", []), *elements.get("edges", [])] if isinstance(elements, dict) else elements,
            directed,
        )
    if fields.keys() & {"nodes", "links", "edges"}:
        nodes, links = fields.get("nodes") or [], fields.get("links") or fields.get("edges") or []
        if isinstance(nodes, dict):
            nodes = [{"id": key, **data} for key, data in nodes.items()]
        if "adjacency" in fields:
            rows = zip(nodes, fields["adjacency"], strict=True)
            links = [{"source": node["id"], "target": link.pop("id"), **link} for node, row in rows for link in row]
        return _node_link("Node-link JSON", nodes, links, directed)
    if original and all(isinstance(value, list) for value in original.values()):
        if any(isinstance(item, str) for items in original.values() for item in items[:1]):
            pairs = [[node, neighbour] for node, neighbours in original.items() for neighbour in neighbours]
            return _node_link("Neighbour lists in JSON", list(dict.fromkeys(chain(original, *pairs))), pairs, None)
        return _features(original)
    raise InputError(f"{name} has no “nodes” with “links” or “edges”, and no Cytoscape “elements”.")


def _direction(fields: Item) -> bool | None:
    options = fields.get("options")
    stated = fields.get("directed", options.get("type") if isinstance(options, dict) else None)
    words = {"true": True, "1": True, "directed": True, "false": False, "0": False, "undirected": False}
    return words.get(str(stated).lower())


def _cytoscape(elements: list[Item], directed: bool | None) -> Tables:
    items = [element["data"] for element in elements]
    links = [item for item in items if "source" in item and "target" in item]
    nodes = [item for item in items if "source" not in item or "target" not in item]
    for node in nodes:
        if node.get("value") is not None and as_text(node["value"]) == as_text(node.get("id")):
            del node["value"]  # NetworkX repeats the id here
    return _node_link("Cytoscape JSON", nodes, links, directed)


def _flat(item: Item) -> Item:
    inner = [item[key] for key in ("data", "attributes", "metadata") if isinstance(item.get(key), dict)]
    return {
        key: value
        for part in (*inner, item)
        for key, value in part.items()
        if not isinstance(value, dict) or key in ("source", "target")
    }


def _node_link(kind: str, nodes: list[Any], links: list[Any], directed: bool | None) -> Tables:
    nodes = [_flat(node) if isinstance(node, dict) else {"id": node} for node in nodes]
    links = [
        _flat(link) if isinstance(link, dict) else dict(zip(("source", "target", "weight"), link, strict=False))
        for link in links
    ]
    keys = list(dict.fromkeys(chain.from_iterable(links)))
    roles = edge_roles(keys)
    if links and not {"source", "target"} <= roles.keys():
        raise InputError("The links need a “source” and a “target”.")
    ends = [[_end(link.pop(roles[role], None)) for link in links] for role in ("source", "target")]
    named = set(map(as_text, chain(*ends)))
    fields = [key for key in dict.fromkeys(chain.from_iterable(nodes)) if key.lower() in ("id", "key", "name", "label")]
    fields.sort(key=lambda key: key.lower() != "id")
    matches = {key: len(named & {as_text(node.get(key)) for node in nodes}) for key in fields}
    key = max(matches, key=lambda key: matches[key], default=None)
    # In d3's older style, the ends are places in the list of nodes.
    by_place = all(isinstance(end, int) and 0 <= end < len(nodes) for end in chain(*ends))
    by_place &= key is None or matches[key] < len(named) or (key.lower() in ("name", "label") and bool(named))
    if by_place or key is None:
        if "id" in fields and not {"name", "label"} & set(fields):
            nodes = [{"name" if field == "id" else field: value for field, value in node.items()} for node in nodes]
        listed: list[tuple[object, Item]] = list(enumerate(nodes))
    else:
        listed = [(node.pop(key), node) for node in nodes]
    return from_attributes(kind, listed, list(zip(*ends, links, strict=True)), directed)


def _end(end: Any) -> Any:
    """d3 replaces each end with its node once the simulation has run."""
    return end.get("id", end.get("index")) if isinstance(end, dict) else end


def _features(lists: dict[str, list[Any]]) -> NodeTable:
    """Lists of one length are vectors. Ragged lists of whole numbers name the features that a node has."""
    lengths = [len(items) for items in lists.values()]
    values = np.array(list(chain.from_iterable(lists.values())), dtype=float)
    if len(set(lengths)) == 1:
        return NodeTable.of(lists, vectors=sp.csr_array(values.reshape(len(lists), -1)))
    if values.min() < 0 or (values != values.round()).any():
        raise InputError("The nodes' feature lists differ in length.")
    require_within("features", values.max())
    places = np.repeat(np.arange(len(lists)), lengths), values.astype(int)
    vectors = sp.csr_array((np.ones(len(values)), places), (len(lists), int(values.max()) + 1))
    return NodeTable.of(lists, vectors=vectors.sign())
