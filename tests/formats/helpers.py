import io
import zipfile

from gnnviz.formats.files import File
from gnnviz.formats.options import Options
from gnnviz.formats.reading import read_files


def edges_of(graph):
    """An undirected edge is keyed by its sorted names."""
    pairs = [(graph.names[a], graph.names[b]) for a, b in graph.edges]
    return dict(zip(pairs if graph.directed else map(tuple, map(sorted, pairs)), graph.weights, strict=True))


def read(content, name="edges.csv", nodes=None, **options):
    file = File(name, content.encode() if isinstance(content, str) else content)
    return read_files([file], [File("nodes.csv", nodes.encode())] if nodes else [], Options(**options))


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
