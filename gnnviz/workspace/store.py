"""One visitor's work on disk, a file an item, so that a crash costs at most the item being written."""

import hashlib
import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import platformdirs

from gnnviz.diagnosis.probe.probed_run import AnyRun
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.allowances import MB, allowance
from gnnviz.training.run import Run
from gnnviz.workspace import archive
from gnnviz.workspace.file import KINDS, attached, detached, replacing

KEPT_DAYS = 30
BLOCK = 4096  # what the smallest file takes of a disk
_used: dict[Path, int] = {}
_accounting = threading.Lock()


def visitors_folder() -> Path:
    return Path(os.environ.get("GNNVIZ_HOME") or platformdirs.user_data_dir("gnnviz", False)) / "visitors"


def forget_absent_visitors() -> None:
    """Also clears away the drafts that a killed server left, and counts the disk's use afresh."""
    for folder in visitors_folder().glob("*"):
        with suppress(OSError):
            last_visit = folder.stat().st_mtime
            if time.time() - last_visit > KEPT_DAYS * 86400:
                shutil.rmtree(folder)
                continue
            for draft in folder.glob("tmp*"):
                if time.time() - draft.stat().st_mtime > 3600:
                    shutil.rmtree(draft)
                    os.utime(folder, (last_visit, last_visit))
    with _accounting:
        _used.clear()


def _size(path: Path) -> int:
    with suppress(OSError):
        return sum(map(_size, path.iterdir())) if path.is_dir() else max(BLOCK, path.stat().st_size)
    return 0


class _Full(Exception):
    pass


def _account(folder: Path, growth: int) -> None:
    """Of a visitor's folder. Growth past an allowance is refused: nobody's work is deleted to make room."""
    limits = {
        folder: ("GNNVIZ_VISITOR_DISK_MB", "Your kept work has reached its limit"),
        folder.parent: ("GNNVIZ_DISK_MB", "The server's kept work has reached its limit"),
    }
    with _accounting:
        for place, (name, sentence) in limits.items():
            if place not in _used:
                _used[place] = _size(place)
            if growth > 0 and _used[place] + growth > allowance(name) * MB:
                raise _Full(f"{sentence} of {allowance(name):,} MB")
        for place in limits:
            _used[place] += growth


class Store:
    """`problem` says why something could not be kept or read back. The work itself goes on regardless."""

    def __init__(self, token: str) -> None:
        self._folder, self._lock = visitors_folder() / _digest(token), threading.RLock()
        self.problem, self.is_full = "", False
        with suppress(OSError):
            os.utime(self._folder)

    def put(self, name: str, content: Any) -> bool:
        """Whether it was kept."""
        with self._lock:
            try:
                _account(self._folder, 0 if self._folder.exists() else BLOCK)  # counted before the draft is there
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(self._folder / name) as target:
                    archive.write(target, content, KINDS)
                    _account(self._folder, max(BLOCK, target.tell()) - _size(self._folder / name))
                return True
            except _Full as full:
                self.is_full = True
                self.problem = f"{full}, so your latest work lasts only as long as this visit. Save a workspace."
            except OSError, InputError:
                logging.getLogger(__name__).warning("Work could not be kept", exc_info=True)
                self.problem = "The server could not write to its disk. Save a workspace to keep your work."
            return False

    def get(self, name: str, build: Callable[[Any], Any] = lambda content: content) -> Any:
        """None if it is not there."""
        try:
            with (self._folder / name).open("rb") as source:
                return archive.read(source, KINDS, build)
        except FileNotFoundError, NotADirectoryError:
            return None
        except (OSError, InputError) as error:
            self.problem = f"Some of your earlier work could not be read back. {error}"
            return None

    def put_run(self, run: AnyRun, identity: str) -> bool:
        """Runs on one graph share its file. A run replaces an earlier one of the same `identity` on that graph."""
        graph_name = f"graph-{run.graph.key}"
        with self._lock:
            has_graph = (self._folder / graph_name).exists() or self.put(graph_name, run.graph)
            return has_graph and self.put(_run_name(run.graph, identity), detached(run))

    def drop_run(self, graph: Graph, identity: str) -> None:
        with self._lock:
            self._drop(_run_name(graph, identity))
            if not any(self._folder.glob(f"run-{graph.key}-*")):
                self._drop(f"graph-{graph.key}")

    def put_result(self, graph: Graph, kind: str, identity: str, content: Any) -> None:
        """What a sweep or a comparison has found. It is looked up by its graph, so it needs no copy of that."""
        self.put(f"{_digest(kind)}-{graph.key}-{_digest(identity)}", content)

    def results(self, graph: Graph, kind: str, build: Callable[[Any], Any]) -> list[Any]:
        found = (self.get(path.name, build) for path in sorted(self._folder.glob(f"{_digest(kind)}-{graph.key}-*")))
        return [result for result in found if result is not None]

    def drop_all_but(self, graph: Graph | None) -> None:
        """The runs and results on every other graph."""
        with self._lock:
            for path in list(self._folder.glob("*-*")):
                if graph is None or path.name.split("-")[1] != graph.key:
                    self._drop(path.name)
            self.problem, self.is_full = "", False

    def _drop(self, name: str) -> None:
        with suppress(OSError):
            _account(self._folder, -_size(self._folder / name))
            (self._folder / name).unlink()

    def runs(self) -> Iterator[AnyRun]:
        """The oldest first."""
        graph_of = cache(lambda key: self.get(f"graph-{key}"))
        with self._lock:
            paths = sorted(self._folder.glob("run-*"), key=lambda path: path.stat().st_mtime_ns)
        for path in paths:
            if (graph := graph_of(path.name.split("-")[1])) and (
                run := self.get(path.name, partial(attached, graph=graph))
            ):
                if isinstance(run, Run):  # a release with more settings gives the same run another name
                    with self._lock, suppress(OSError):
                        path.replace(self._folder / _run_name(graph, repr(run.spec)))
                yield run


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _run_name(graph: Graph, identity: str) -> str:
    return f"run-{graph.key}-{_digest(identity)}"
