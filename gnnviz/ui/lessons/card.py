"""The strip above a page that says, asks and explains. It is a component because a button's label is Markdown."""

from typing import Any

import streamlit as st

from gnnviz.ui.board import STATIC
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.lessons import walking
from gnnviz.ui.lessons.walking import Place
from gnnviz.ui.mounting import mount
from gnnviz.ui.state import visit

_SCRIPT = (STATIC / "lesson_card.js").read_text(encoding="utf-8")


def show_card(at: Place) -> None:
    component = st.components.v2.component(
        "gnnviz_lesson", html='<section class="lesson"></section>\n', js=_SCRIPT, isolate_styles=False
    )
    mount(component, "lesson_card", _describe(at), act=_act)


def _describe(at: Place) -> dict[str, Any]:
    question, count = at.step.question, len(at.lesson.steps)
    card: dict[str, Any] = {"title": at.lesson.title, "step": at.index, "steps": count, "text": at.step.say}
    card["action"] = ["next", "Next" if at.index + 1 < count else "Finish"]
    if question:
        card |= {"ask": question.ask, "choices": question.choices, "predicted": at.predicted}
        if at.revealed:
            lead = "Right." if at.predicted == question.answer else "Not quite."
            card |= {"lead": lead, "text": question.because, "answer": question.answer}
        elif at.predicted is None:
            card["action"] = None
        else:
            card |= {"lead": "Now test it.", "text": question.how_to_try, "action": ["reveal", "Show me"]}
    return card | {"away": visit().page != at.setup.page}


def _act(report: Any) -> None:
    """A report names its step, so a second click on a card that has just gone does nothing."""
    at = walking.place()
    if not at or not isinstance(report, dict) or report.get("step") != at.index:
        return
    question, action, value = at.step.question, report.get("action"), report.get("value")
    if action == "predict" and question and not at.revealed and is_whole(value, len(question.choices)):
        at.predicted = value
    elif action == "reveal" or (action == "return" and at.revealed):
        walking.reveal(at)
    elif action == "return":
        walking.begin(at.name, at.index)
    elif action == "go" and type(value) is int:
        walking.begin(at.name, value)
    elif action == "next":
        walking.finish(at) if at.index + 1 == len(at.lesson.steps) else walking.begin(at.name, at.index + 1)
    elif action == "leave":
        walking.leave()
