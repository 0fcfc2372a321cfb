"""A lesson file, read into plain values. Its format is described in docs/lessons.md."""

import math
import reprlib
import tomllib
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from gnnviz.errors import InputError, require_choice, require_whole
from gnnviz.formats.benchmarks import BENCHMARKS
from gnnviz.formats.files import File
from gnnviz.graphs.builtin import BUILT_IN
from gnnviz.models.catalogue import MODELS
from gnnviz.training.spec import Spec
from gnnviz.ui.navigation import HOME, TITLES
from gnnviz.ui.viewpoint import LAST_FRAME

FOLDER = Path(__file__).parents[2] / "lessons"
MOST_BYTES, LONGEST_LINE, MOST_STEPS, MOST_CHOICES = 100_000, 1000, 40, 5
_SETUP = {"page": str, "graph": str, "node": str, "settings": dict, "train": dict, "start": bool, "frame": int}
_SETUP |= {"tabs": list}
_QUESTION = {"ask": str, "choices": list, "answer": str, "try": str, "because": str}
_KINDS = {str: "text in quotes", dict: "a table", list: "a list", int: "a whole number", bool: "true or false"}


@dataclass(frozen=True)
class Setup:
    """A state of the app. Without a `graph`, the learner's own stays."""

    page: str
    graph: str = ""
    node: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    train: dict[str, Any] = field(default_factory=dict)
    start: bool = False
    frame: int | None = None
    tabs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Question:
    """`answer` is a place in `choices`. `test` is the state of the app that shows it."""

    ask: str
    choices: list[str]
    answer: int
    how_to_try: str
    because: str
    test: Setup


@dataclass(frozen=True)
class Step:
    say: str
    setup: Setup
    question: Question | None


@dataclass(frozen=True)
class Lesson:
    title: str
    about: str
    steps: list[Step]


@cache
def built_in_lessons() -> dict[str, Lesson]:
    """In the order of their files, and named without the file's number."""
    paths = sorted(FOLDER.glob("*.toml"))
    return {path.stem.partition("-")[2]: read_lesson(File(path.name, path.read_bytes())) for path in paths}


def read_lesson(file: File) -> Lesson:
    if len(file.content) > MOST_BYTES:
        raise InputError(f"{file.name} is too large for a lesson, which can have {MOST_BYTES // 1000} kB.")
    text = file.text()
    try:
        # The parser's work grows with the square of a line's length.
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > LONGEST_LINE:
                raise InputError(f"Line {number} has more than {LONGEST_LINE:,} characters.")
        return _lesson(tomllib.loads(text))
    except InputError as problem:
        raise InputError(f"{file.name}: {problem}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid TOML: {error}.") from None


def _require_table(table: Any, kinds: dict[str, Any], needed: tuple[str, ...] = ()) -> None:
    if not isinstance(table, dict):
        raise InputError("Begin each step with the line [[step]].")
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"“{key}” is not one of: {', '.join(kinds)}.")
        if type(value) is not kinds[key]:
            hint = " Begin each step with the line [[step]]." * (key == "step")
            raise InputError(f"“{key}” must be {_KINDS[kinds[key]]}, not {reprlib.repr(value)}.{hint}")
        if key in ("choices", "tabs") and not all(isinstance(item, str) and item.strip() for item in value):
            raise InputError(f"Each of “{key}” must be text in quotes.")
    for key in needed:
        if not table.get(key):
            raise InputError(f"“{key}” is missing.")


def _lesson(table: dict[str, Any]) -> Lesson:
    _require_table(table, {"title": str, "about": str, "step": list}, ("title", "step"))
    require_whole("The number of steps", len(table["step"]), 1, MOST_STEPS)
    steps = []
    for number, one in enumerate(table["step"], 1):
        try:
            steps.append(_step(one))
        except InputError as problem:
            raise InputError(f"Step {number}: {problem}") from None
    return Lesson(table["title"], table.get("about", ""), steps)


def _step(table: Any) -> Step:
    _require_table(table, {"say": str} | _SETUP | _QUESTION | {"test": dict}, ("say", "page"))
    shown = {key: value for key, value in table.items() if key in _SETUP}
    if not table.keys() & {*_QUESTION, "test"}:
        return Step(table["say"], _setup(shown), None)
    _require_table({key: table[key] for key in table.keys() & _QUESTION}, _QUESTION, tuple(_QUESTION))
    choices, test = table["choices"], table.get("test", {})
    require_whole("The number of choices", len(choices), 2, MOST_CHOICES)
    if len(set(choices)) < len(choices):
        raise InputError("Two choices are the same.")
    require_choice("“answer”", table["answer"], choices)
    _require_table(test, _SETUP)
    tested = _setup(shown | test | {key: shown.get(key, {}) | test.get(key, {}) for key in ("settings", "train")})
    question = Question(table["ask"], choices, choices.index(table["answer"]), table["try"], table["because"], tested)
    return Step(table["say"], _setup(shown), question)


def _setup(table: dict[str, Any]) -> Setup:
    setup = Setup(**table)
    require_choice("“page”", setup.page, [name for name in TITLES if name != HOME])
    if setup.graph:
        require_choice("“graph”", setup.graph, [*BUILT_IN, *BENCHMARKS])
    if setup.frame is not None:
        require_whole("“frame”", setup.frame, 0, LAST_FRAME)
    if setup.train or setup.start:
        require_choice("The “model” in “train”", setup.train.get("model"), MODELS)
    for name in setup.train:
        require_choice("A setting in “train”", name, [one.name for one in fields(Spec)])
    for name, value in [*setup.settings.items(), *setup.train.items()]:
        if not _is_plain(value):
            raise InputError(f"The setting “{name}” must be text, a number, true, false, or a list of those.")
    return setup


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
