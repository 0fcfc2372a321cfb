"""GraphML and GEXF, of any version or namespace. Nodes inside groups count like any other."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from gnnviz.errors import InputError
from gnnviz.formats.files import File, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.tables import Doubt, Tables, from_attributes

Attributes = dict[str, Any]


class _Document:
    """Both formats declare their attributes first, and then list nodes and edges."""

    def __init__(self) -> None:
        self.kind = ""
        self.nodes: list[tuple[str, Attributes]] = []
        self.edges: list[tuple[str, str, Attributes]] = []
        self.arrows: list[bool] = []
        self.titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self.defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
        self.directed: list[bool] = []  # of each open graph
        self.outermost: bool | None = None
        self.graphs = 0

    def open_graph(self, element: Element) -> None:
        stated = element.get("edgedefault") or element.get("defaultedgetype") or "undirected"
        if not self.directed:
            self.graphs += 1
        self.directed.append(stated.lower() == "directed")
        self.outermost = self.directed[0]

    def declare(self, element: Element, domain: str) -> None:
        title = element.get("attr.name") or element.get("title")
        if "yfiles.type" not in element.attrib:
            for owner in self.titles.keys() & {domain} or (self.titles if domain == "all" else ()):
                self.titles[owner][element.attrib["id"]] = title = title or element.attrib["id"]
                self.defaults[owner][title] = (element.findtext("default") or "").strip()

    def values(self, element: Element) -> Attributes:
        titles = self.titles[element.tag]
        values: Attributes = {}
        for child in element:
            if child.tag == "attvalues":
                for value in child:
                    key = value.get("for") or value.attrib["id"]
                    values[titles.get(key, key)] = value.get("value", "")
            elif child.tag == "data" and len(child):  # yEd keeps the name among the graphics
                if element.tag == "node" and (name := (child.findtext(".//NodeLabel") or "").strip()):
                    values.setdefault("name", name)
            elif child.tag == "data":
                values[titles.get(child.attrib["key"], child.attrib["key"])] = (child.text or "").strip()
        return values | {key: value for key, value in self.defaults[element.tag].items() if key not in values}

    def add_node(self, element: Element) -> None:
        values = self.values(element)
        if self.kind == "GEXF" and "label" in element.attrib:
            values["display name" if "name" in values else "name"] = element.attrib["label"]
        self.nodes.append((element.attrib["id"], values))

    def add_edge(self, element: Element) -> None:
        values, stated = self.values(element), element.attrib
        for key, role in (
            ("weight", "weight"),
            ("label", "label"),
            ("kind", "kind"),
            ("timestamp", "time"),
            ("start", "time"),
        ):
            if key in stated and not values.get(role):
                values[role] = stated[key]
        self.edges.append((stated["source"], stated["target"], values))
        own = stated.get("directed") or stated.get("type")
        self.arrows.append(own.lower() in ("true", "1", "directed") if own else self.directed[-1])


def read_xml(file: File) -> Tables:
    if b"<!ENTITY" in file.content.replace(b"\0", b""):
        raise InputError(f"{file.name} defines XML entities, which a graph does not need and gnnviz does not expand.")
    require_within("nodes", file.content.count(b"<node "))
    require_within("edges", file.content.count(b"<edge "))
    require_within("cells", file.content.count(b"<"))
    document = _Document()
    with parsing(file.name, "GraphML or GEXF"):
        for event, element, parent in _walk(file):
            if event == "start" and parent is None:
                if element.tag not in ("graphml", "gexf"):
                    raise InputError(f"{file.name} is XML, but neither GraphML nor GEXF.")
                document.kind = "GEXF" if element.tag == "gexf" else "GraphML"
            elif element.tag == "graph":
                document.open_graph(element) if event == "start" else document.directed.pop()
                if event == "start" and document.graphs > 1:
                    raise InputError(f"{file.name} holds several graphs. Save one a file, or a set in the TU layout.")
            elif event == "start" or parent is None:
                continue
            elif element.tag in ("key", "attribute"):
                document.declare(element, element.get("for") or parent.get("class") or "all")
            elif element.tag in ("node", "edge"):
                document.add_node(element) if element.tag == "node" else document.add_edge(element)
                del parent[:]  # memory holds one element at a time
            elif element.tag == "hyperedge":
                raise InputError(f"{file.name} has hyperedges. Give each one a node of its own instead.")
    tables = from_attributes(document.kind, document.nodes, document.edges, document.outermost)
    if re.search(rb"<(spell|slice)\b", file.content):
        tables.notes.append(Doubt("Time intervals (spells) are not read."))
    return tables.state_directions(document.arrows)


def _walk(file: File) -> Iterator[tuple[str, Element, Element | None]]:
    """Each start and end of an element, without its namespace, and with its parent."""
    path: list[Element] = []
    for event, element in iterparse(io.BytesIO(file.content.lstrip()), ("start", "end")):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            yield event, element, path[-1] if path else None
            path.append(element)
            require_within("levels of nesting", len(path))
        else:
            path.pop()
            yield event, element, path[-1] if path else None
