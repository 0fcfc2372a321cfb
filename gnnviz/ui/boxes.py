"""The controls and words around the board, gathered into a tree that static/controls.js draws."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from gnnviz.ui.feeds import Props

# It gets, unchecked, what the browser reports of a control.
Handler = Callable[[Any], None]
_entered: ContextVar[tuple[Box, ...]] = ContextVar("entered_boxes", default=())


class Box:
    """Within `with`, what is added goes into it. It can be entered again later. A tree shares its `handlers`."""

    def __init__(self, handlers: dict[str, Handler] | None = None) -> None:
        self.children: list[Props] = []
        self.handlers = {} if handlers is None else handlers

    def __enter__(self) -> Box:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *problem: object) -> None:
        _entered.set(_entered.get()[:-1])


def is_in_a_box() -> bool:
    return bool(_entered.get())


def add(kind: str, **props: Any) -> None:
    _entered.get()[-1].children.append({"kind": kind, **props})


def add_control(kind: str, key: str, label: str, handler: Handler, **props: Any) -> None:
    """A report reaches the handler that has its `key` by then, so one for a control that has gone does nothing."""
    _entered.get()[-1].handlers[key] = handler
    add(kind, key=key, label=label, **props)


def _nested(kind: str, **props: Any) -> Box:
    inner = Box(_entered.get()[-1].handlers)
    add(kind, children=inner.children, **props)
    return inner


def group(look: str = "inline", label: str = "") -> Box:
    """`look` is a class of controls.css. An inline one only keeps a place for what is added later."""
    return _nested("group", look=look, label=label)


def fold(title: str, expanded: bool = False, key: str = "") -> Box:
    """The browser opens and closes it alone. A change of `expanded` makes it a new one."""
    return _nested("fold", key=f"{key or title}|{expanded}", label=title, expanded=expanded)


def menu(title: str, look: str = "", *, is_current: bool = False) -> Box:
    """A button whose contents float over the page, until one of them is pressed."""
    return _nested("menu", key=title, label=title, look=look, isCurrent=is_current)
