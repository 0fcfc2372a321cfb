"""Matrix Market files, through SciPy's parser."""

import io
import re

from gnnviz.errors import InputError
from gnnviz.formats.files import File, parsing
from gnnviz.formats.limits import require_within
from gnnviz.formats.matrices import from_matrix
from gnnviz.formats.options import Options
from gnnviz.formats.tables import Tables


def read_matrix_market(file: File, options: Options) -> Tables:
    import scipy.io  # slow to import, and seldom needed

    require_within("lines", file.content.count(b"\n"))
    lines = [line for line in map(str.strip, file.text().split("\n")) if line]
    banner = lines[0].lower().lstrip("% ").split()[1:]
    comments = [line.lstrip("% \t") for line in lines[1:] if line[0] == "%"]
    body = [line.replace(",", ".") for line in lines if line[0] != "%"]
    # Network Repository comments the size line out, and sometimes puts the number of entries first.
    if comments and re.fullmatch(r"\d+\s+\d+\s+\d+", comments[-1]):
        size, count = comments[-1].split(), str(len(body))
        if count in (size[0], size[2]):
            body.insert(0, " ".join(size if size[2] == count else [*size[1:], count]))
    text = "\n".join([" ".join(["%%MatrixMarket", *banner]), *body, ""])
    if stray := re.search(r"[^-+.\deE \t\n]\S*", text[text.index("\n") :]):
        raise InputError(f"{file.name} has “{stray[0][:30]}” where a number belongs.")
    with parsing(file.name, "Matrix Market"):
        height, width, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(text.encode()))
        require_within("nodes", max(height, width))
        require_within("edges" if layout == "coordinate" else "cells", entries)
        if not height or not width or (symmetry != "general" and height != width):
            raise ValueError(f"a {symmetry} matrix cannot be {height} by {width}")
        # SciPy would cut 2.5 to 2 in a file that claims whole numbers.
        matrix = scipy.io.mmread(io.BytesIO(text.replace(" integer ", " real ", 1).encode()), spmatrix=False)
    tables = from_matrix(matrix, layout=options.layout, first=1)
    tables.kind = "Matrix Market"
    if field == "pattern":
        tables.edges = tables.edges.drop(columns=tables.roles.pop("weight", []))
    if symmetry == "symmetric":
        # Some files list both triangles, which SciPy then mirrors again.
        tables.directed, tables.edges = False, tables.edges.drop_duplicates()
    return tables
