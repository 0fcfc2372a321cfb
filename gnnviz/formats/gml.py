"""GML. NetworkX's parser is not used: it refuses a repeated edge, and reads the weight 1e-05 as 1."""

import html
import re
from collections.abc import Iterator
from typing import Any

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.formats.limits import require_within
from gnnviz.formats.tables import Tables, from_attributes

# A comment, the end of a list, a key with its value, or something that is none of these.
_ENTRY = re.compile(r'#.*|(\])|([^\s\[\]"]++)\s*+("[^"]*+"|\[|[^\s\[\]"]++)|(\S+)')
_ENTITY = re.compile(r"&#?\w{1,32};")
Item = dict[str, Any]


def read_gml(file: File) -> Tables:
    require_within("edges", file.content.count(b"source"))
    nodes, edges, graphs = [], [], []
    for path, item in _lists(file):
        if path == ("graph", "node"):
            if "label" in item and "name" not in item:
                item["name"] = item.pop("label")
            nodes.append((_take(item, "id", "A node", file), item))
        elif path == ("graph", "edge"):
            edges.append((_take(item, "source", "An edge", file), _take(item, "target", "An edge", file), item))
        elif path == ("graph",):
            graphs.append(item)
    if len(graphs) != 1:
        raise InputError(f"{file.name} holds {len(graphs)} graphs. A GML file needs one “graph [ … ]”.")
    return from_attributes("GML", nodes, edges, graphs[0].get("directed") == "1")


def _take(item: Item, key: str, what: str, file: File) -> str:
    if key not in item:
        raise InputError(f"{what} in {file.name} has no {key}.")
    return str(item.pop(key))


def _lists(file: File) -> Iterator[tuple[tuple[str, ...], Item]]:
    """Each list as it closes: the keys that lead to it, and its plain values. A repeated key gives a list."""
    text = file.text()
    path: tuple[str, ...] = ()
    items: list[Item] = [{}]
    for entry in _ENTRY.finditer(text):
        closing, key, value, stray = entry.groups()
        if stray or (closing and not path):
            line = text.count("\n", 0, entry.start()) + 1
            raise InputError(f"Line {line} of {file.name} cannot be read as GML, at “{entry[0][:30]}”.")
        if closing:
            yield path, items.pop()
            path = path[:-1]
        elif value == "[":
            path += (key.lower(),)
            items.append({})
            require_within("levels of nesting", len(path))
        elif key and value != '"_networkx_list_start"':
            if value[0] == '"':
                value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value[1:-1])
            if key not in (item := items[-1]):
                item[key] = value
            elif isinstance(item[key], list):
                item[key].append(value)
            else:
                item[key] = [item[key], value]
    if path:
        raise InputError(f"{file.name} ends before its “{path[-1][:30]}” is closed.")
