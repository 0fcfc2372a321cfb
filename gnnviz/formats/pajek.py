"""Pajek networks: arcs and edges, in pairs, lists or a matrix, with one mode or two."""

import re
from dataclasses import dataclass, field

import numpy as np

from gnnviz.errors import InputError
from gnnviz.formats.files import File, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.tables import NodeTable, Tables, from_positions

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_NUMBER = re.compile(r"[-+−.\d]")


@dataclass
class _Network:
    names: list[str] = field(default_factory=list)
    first_mode: int = 0
    # Source, target, weight, relation, and whether it is an arc.
    links: list[tuple[int, int, str, str, bool]] = field(default_factory=list)
    section: str = ""
    relation: str = ""
    matrix_row: int = 0

    def begin(self, words: list[str]) -> None:
        self.section, self.matrix_row = words[0][1:].lower(), 0
        if self.section == "vertices":
            require_within("nodes", int(words[1]))
            self.names, self.first_mode = [""] * int(words[1]), int(words[2]) if len(words) > 2 else 0
        self.relation = words[-1].lstrip(":") if len(words) > 1 and words[1].startswith(":") else ""

    def vertex(self, word: str | int) -> int:
        if not 1 <= int(word) <= len(self.names):
            raise ValueError(f"there is no vertex {word}")
        return int(word) - 1

    def link(self, source: str | int, target: str | int, weight: str = "") -> None:
        arc = self.section.startswith("arcs") or (self.section == "matrix" and not self.first_mode)
        self.links.append((self.vertex(source), self.vertex(target), weight, self.relation, arc))

    def read(self, words: list[str]) -> None:
        if self.section == "vertices":
            self.names[self.vertex(words[0])] = words[1] if len(words) > 1 else ""
        elif self.section in ("arcs", "edges"):
            if len(words) < 2:
                raise ValueError("an edge needs two vertices")
            self.link(words[0], words[1], words[2] if len(words) > 2 and _NUMBER.match(words[2]) else "")
        elif self.section in ("arcslist", "edgeslist"):
            for target in words[1:]:
                self.link(words[0], target)
        elif self.section == "matrix":
            self.matrix_row += 1
            for column, weight in enumerate(words, 1 + self.first_mode):
                if weight.strip("0.,"):
                    self.link(self.matrix_row, column, weight)
        require_within("edges", len(self.links))


def read_pajek(file: File) -> Tables:
    require_within("lines", file.content.count(b"\n"))
    network, stated = _Network(), False
    for number, line in enumerate(file.text().split("\n"), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)] if '"' in line else line.split()
        if not words or words[0].startswith(("%", "#")):
            continue
        if network.names and words[0].lower() in ("*network", "*partition", "*vector"):
            break  # a project file goes on with other objects
        try:
            network.begin(words) if words[0].startswith("*") else network.read(words)
        except ValueError, IndexError:
            with parsing(f"Line {number} of {file.name}", "Pajek"):
                raise
        stated |= network.section.startswith(("arcs", "edges")) or bool(network.first_mode)
    if not network.names:
        raise InputError(f"{file.name} has no *Vertices line, which a Pajek file starts with.")
    count = len(network.names)
    nodes = NodeTable.of(range(1, count + 1), {"name": network.names})
    if network.first_mode:
        nodes.columns["type"] = np.where(np.arange(count) < network.first_mode, "First mode", "Second mode")
        nodes.columns = nodes.columns.astype(object)
    links = np.array(network.links, dtype=object).reshape(-1, 5).T
    tables = from_positions("Pajek", links[:2].astype(int), nodes, weight=links[2], relation=links[3])
    return tables.state_directions(links[4]) if stated else tables
