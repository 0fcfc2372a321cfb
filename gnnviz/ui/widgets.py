"""Controls whose values are settings: kept between visits, saved in workspaces and sent in links.

A value from there, or from the browser, is used only if its control could have produced it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from gnnviz.graphs.builtin import Knob
from gnnviz.ui.boxes import add_control, group
from gnnviz.ui.inputs import is_whole
from gnnviz.ui.state import visit
from gnnviz.ui.text import notice

Title = Callable[[Any], str]
_REFUSED = "refused_number"


def choose(key: str, value: object) -> None:
    """For callbacks: set a value of the session that is no setting."""
    st.session_state[key] = value


def want(name: str, value: object) -> None:
    """For callbacks: change a setting."""
    visit().settings.want(name, value)


def _among(options: Sequence[Any], value: Any) -> bool:
    return any(type(value) is type(option) and value == option for option in options)


def _one_of[Value](name: str, options: Sequence[Value], default: Value) -> Value:
    return visit().settings.take(name, options, default, partial(_among, options))


def list_control[Value](
    kind: str,
    key: str,
    label: str,
    options: Sequence[Value],
    value: Value,
    title: Title,
    take: Callable[[Value], None],
    **props: Any,
) -> None:
    """A report has the place and the title, because the list may have changed since it was drawn."""
    titles = list(map(title, options))

    def hear(report: Any) -> None:
        match report:
            case [place, text] if is_whole(place, len(titles)) and titles[place] == text:
                take(options[place])

    add_control(kind, key, label, hear, titles=titles, value=options.index(value), **props)


def _choice[Value](
    kind: str,
    name: str,
    label: str,
    options: Sequence[Value],
    default: Value,
    title: Title,
    also: str = "",
    **props: Any,
) -> Value:
    def take(choice: Value) -> None:
        want(name, choice)
        if also:
            want(also, choice)

    value = _one_of(name, options, default)
    list_control(kind, name, label, options, value, title, take, **props)
    return value


def select[Value](name: str, label: str, options: Sequence[Value], title: Title = str, also: str = "") -> Value:
    """`also` is another setting, which takes what the visitor chooses here."""
    return _choice("select", name, label, options, options[0], title, also)


def pills[Value](name: str, label: str, options: Sequence[Value], default: Value, title: Title = str) -> Value:
    return _choice("radios", name, label, options, default, title, look="pills")


def steps[Value](name: str, label: str, options: Sequence[Value], default: Value, title: Title = str) -> Value:
    return _choice("steps", name, label, options, default, title)


def switch(
    label: str, options: list[str], name: str, default: int = 0, *, as_pills: bool = False, overruled_by: str = ""
) -> str:
    """Joined buttons for a page's heading, or pills for the sidebar. The choice is in the URL too.

    One that is `overruled_by` an option shows and returns that, and keeps its setting.
    """
    setting = _one_of(name, options, options[default])
    visit().address[name] = setting if setting != options[default] else ""
    value, look = overruled_by or setting, "pills" if as_pills else "joined"
    list_control("radios", name, label, options, value, str, partial(want, name), look=look)
    return value


def several[Value](
    name: str, label: str, options: Sequence[Value], default: Sequence[Value], title: Title | None = None
) -> list[Value]:
    """Pills. With titles, which take more room, only the chosen have one, and the others are in a list."""

    def fits(values: Any) -> bool:
        return isinstance(values, list) and all(_among(options, value) for value in values)

    def tick(option: Value, is_ticked: object) -> None:
        others = [other for other in settings.values.get(name, values) if other != option]
        want(name, [*others, option] if is_ticked else others)

    settings = visit().settings
    values: list[Value] = settings.take(name, options, list(default), fits)
    with group("pills removable" if title else "pills", label):
        for option in values if title else options:
            text = (title or str)(option)
            add_control("tick", f"{name}|{option}", text, partial(tick, option), value=option in values)
    if title and (rest := [option for option in options if option not in values]):
        listed: list[Any] = [None, *rest]
        add = partial(tick, is_ticked=True)
        list_control("adder", name, f"Add to {label}", listed, None, lambda one: title(one) if one else "Add…", add)
    return values


def _between[Number: (int, float)](
    kind: str, name: str, label: str, low: Number, high: Number, default: Number, step: float = 1, hint: str = ""
) -> Number:
    def as_default(value: Any) -> Any:  # neither JSON nor a lesson's author tells 1 from 1.0
        is_short = type(value) is int and isinstance(default, float) and low <= value <= high
        return float(value) if is_short else value

    def fits(value: Any) -> bool:
        return type(value) is type(default) and low <= value <= high

    def hear(report: Any) -> None:
        want(name, value) if fits(value := as_default(report)) else choose(_REFUSED, name)

    settings, is_integer = visit().settings, isinstance(default, int)
    if name in settings.values:
        settings.values[name] = as_default(settings.values[name])
    value = settings.take(name, (low, high), default, fits)
    add_control(kind, name, label, hear, value=value, low=low, high=high, step=step, whole=is_integer, hint=hint)
    if st.session_state.get(_REFUSED) == name:
        del st.session_state[_REFUSED]
        limits = f"{low:,} to {high:,}" if is_integer else f"{low:g} to {high:g}"
        notice(f"{label} takes a {'whole ' * is_integer}number from {limits}.")
    return value


slider, number = partial(_between, "slider"), partial(_between, "number")


def toggle(name: str, label: str, default: bool = False) -> bool:
    value = _one_of(name, (True, False), default)
    add_control("toggle", name, label, lambda report: want(name, bool(report)), value=value)
    return value


def knob_slider(knob: Knob, name: str) -> float:
    return slider(name, knob.label, knob.low, knob.high, knob.default, 1 if isinstance(knob.default, int) else 0.05)
