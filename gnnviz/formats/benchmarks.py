"""The public benchmarks: where their files live, and fetching them once."""

import os
import pickle
import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from types import ModuleType

import platformdirs

from gnnviz.errors import InputError
from gnnviz.formats import planetoid, tu, webkb
from gnnviz.formats.download import Progress, download
from gnnviz.graphs.graph import Graph

SOURCES = {
    planetoid: "https://github.com/kimiyoung/planetoid/raw/master/data",
    webkb: "https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/master",
    tu: "https://www.chrsmrrs.com/graphkerneldatasets",
}


@dataclass(frozen=True)
class Benchmark:
    title: str
    about: str
    reader: ModuleType
    node_classes: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        """As PyG names it."""
        return self.title.lower() if self.reader is webkb else self.title

    @property
    def files(self) -> list[str]:
        return self.reader.file_names(self.folder)

    @property
    def urls(self) -> list[str]:
        base = SOURCES[self.reader]
        if self.reader is tu:
            return [f"{base}/{self.folder}.zip"]
        if self.reader is webkb:
            *tables, split = self.files
            return [*(f"{base}/new_data/{self.folder}/{file}" for file in tables), f"{base}/splits/{split}"]
        return [f"{base}/{file}" for file in self.files]


_WEB_PAGES = "Linked pages of a university's web site, mostly joining different classes (Craven et al., 1998)."
_CORA_TOPICS = (
    "Theory",
    "Reinforcement learning",
    "Genetic algorithms",
    "Neural networks",
    "Probabilistic methods",
    "Case based",
    "Rule learning",
)
BENCHMARKS = {
    entry.title.lower(): entry
    for entry in (
        Benchmark(
            "Cora",
            "Machine-learning papers joined by citations, with words as features (McCallum et al., 2000).",
            planetoid,
            _CORA_TOPICS,
        ),
        Benchmark("CiteSeer", "Computer-science papers joined by citations (Giles et al., 1998).", planetoid),
        Benchmark("PubMed", "Papers on diabetes joined by citations (Namata et al., 2012).", planetoid),
        Benchmark("Texas", _WEB_PAGES, webkb),
        Benchmark("Cornell", _WEB_PAGES, webkb),
        Benchmark("Wisconsin", _WEB_PAGES, webkb),
        Benchmark(
            "MUTAG",
            "Molecules, classed by their mutagenic effect on a bacterium (Debnath et al., 1991).",
            tu,
            ("C", "N", "O", "F", "I", "Cl", "Br"),
        ),
        Benchmark("PROTEINS", "Proteins, classed as enzymes or not (Borgwardt et al., 2005).", tu),
        Benchmark("NCI1", "Compounds screened for activity against cancer (Wale and Karypis, 2006).", tu),
    )
}


def _folders(entry: Benchmark) -> list[Path]:
    """The places to look, in order. The last is the cache, the only one written to."""
    roots = [os.environ.get("GNNVIZ_DATA"), platformdirs.user_cache_dir("gnnviz")]
    return [Path(root, entry.folder, "raw").expanduser() for root in roots if root]


def find(name: str) -> Path | None:
    entry = BENCHMARKS[name]
    return next((raw for raw in _folders(entry) if all((raw / file).is_file() for file in entry.files)), None)


def benchmark_in(folder: Path) -> Graph | None:
    """The benchmark whose own files this folder holds. Sets are left to the reader of any TU folder."""
    for entry in BENCHMARKS.values():
        if entry.reader is not tu and all(os.path.isfile(folder / file) for file in entry.files):  # noqa: PTH113
            return _read(entry, folder)
    return None


def load_benchmark(name: str, progress: Progress = lambda share: None) -> Graph:
    entry, folder = BENCHMARKS[name], find(name)
    if folder is None:
        folder = _folders(entry)[-1]
        try:
            download(entry.urls, entry.files, folder, progress)
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            source = " and ".join(entry.urls) if len(entry.urls) <= 3 else SOURCES[entry.reader]
            raise InputError(
                f"{entry.title} is not on this computer and could not be downloaded ({type(error).__name__}). "
                f"Get {', '.join(entry.files)} from {source} and put them in {_folders(entry)[0]}, "
                f"or set GNNVIZ_DATA to a folder that holds {entry.folder}/raw."
            ) from error
    return _read(entry, folder)


@lru_cache(maxsize=len(BENCHMARKS))
def _read(entry: Benchmark, folder: Path) -> Graph:
    try:
        graph: Graph = entry.reader.read(folder, entry.folder)
    except (OSError, ValueError, KeyError, IndexError, EOFError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The files of {entry.title} in {folder} are damaged ({error}). Delete them to download them again."
        ) from error
    if entry.node_classes and graph.labels:
        graph = replace(graph, labels=graph.labels._replace(classes=entry.node_classes))
    return replace(graph, title=entry.title)
