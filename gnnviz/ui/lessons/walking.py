"""Where a learner is in a lesson. The URL holds the lesson and the step, so a reload or a link returns there."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.ui.lessons.reading import Lesson, Setup, Step, built_in_lessons, read_lesson
from gnnviz.ui.lessons.staging import stage_controls, stage_graph, unmet
from gnnviz.ui.navigation import HOME, head_for
from gnnviz.ui.state import visit

LESSON, STEP, OWN = "lesson", "step", "own"
_PLACE = "lesson_place"


@dataclass
class Place:
    """`staged` counts what has been done for `setup`: the controls, then the graph, then the check."""

    name: str
    lesson: Lesson
    index: int = 0
    predicted: int | None = None
    revealed: bool = False
    staged: int = 0
    problem: str = ""

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def setup(self) -> Setup:
        return self.step.question.test if self.step.question and self.revealed else self.step.setup


def place() -> Place | None:
    return st.session_state.get(_PLACE)


def _record() -> dict[str, Any]:
    return visit().desk.items["lessons"] or {}


def finished() -> list[str]:
    return _record().get("finished", [])


def lessons() -> dict[str, Lesson]:
    """The built-in ones, and the file that this browser opened last."""
    text = _record().get(OWN)
    try:
        return built_in_lessons() | ({OWN: read_lesson(File("Your lesson", text.encode()))} if text else {})
    except InputError:  # kept by another version
        return built_in_lessons()


def open_file(file: File) -> None:
    read_lesson(file)
    others = [name for name in finished() if name != OWN]
    visit().desk.keep("lessons", {OWN: file.text(), "finished": others})
    begin(OWN)


def begin(name: str, index: int = 0) -> None:
    if name not in (known := lessons()):
        raise InputError(f"There is no lesson called “{name[:40]}”. The home page lists them.")
    _arrive(Place(name, known[name], min(max(index, 0), len(known[name].steps) - 1)))


def _arrive(at: Place) -> None:
    st.session_state[_PLACE] = at
    head_for(at.setup.page)


def reveal(at: Place) -> None:
    """Once the learner has predicted."""
    _arrive(Place(at.name, at.lesson, at.index, at.predicted, at.predicted is not None))


def finish(at: Place) -> None:
    visit().desk.keep("lessons", _record() | {"finished": sorted({*finished(), at.name})})
    leave()
    head_for(HOME)


def leave() -> None:
    """The visitor's own settings come back: a lesson's were never kept."""
    state = visit()
    if st.session_state.pop(_PLACE, None):
        state.settings.replace(state.desk.items["settings"] or {})
    state.cue = None


def follow_url() -> None:
    """On arrival."""
    if name := st.query_params.get(LESSON):
        step = st.query_params.get(STEP, "")[:3]
        begin(name, int(step) - 1 if step.isdecimal() else 0)


def before_graph() -> None:
    at, state = place(), visit()
    if at and at.staged == 0:
        stage_controls(at.setup)
        at.staged = 1
    elif state.cue and state.cue["page"] != state.page:
        state.cue = None
    if at:
        state.address |= {LESSON: at.name, STEP: str(at.index + 1)}


def before_page() -> None:
    if (at := place()) and at.staged == 1:
        try:
            stage_graph(at.setup)
        except InputError as problem:
            at.problem = str(problem)
        at.staged = 2


def after_page() -> str:
    """What is wrong with the step, if anything."""
    if (at := place()) and at.staged == 2:
        # What a test merely inherits may belong to the page or the graph that it has left.
        inherited = {} if at.setup is at.step.setup else at.step.setup.settings
        own = {name: value for name, value in at.setup.settings.items() if inherited.get(name) != value}
        at.staged, at.problem = 3, at.problem or unmet(own)
    return at.problem if at else ""
