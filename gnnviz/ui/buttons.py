"""Buttons for the sidebar, the heading and the top bar."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from gnnviz.ui.boxes import add_control

_DIALOG = "dialog_asked_for"


def button(
    label: str,
    action: Callable[..., object],
    *arguments: Any,
    icon: str = "",
    look: str = "",
    disabled: bool = False,
    hint: str | None = None,
    key: str = "",
) -> None:
    """A press calls `action(*arguments)` before the page is drawn again. `icon` is a Material symbol.

    Its label is its key by default, so a click on a button that has just gone cannot reach its successor.
    """

    def press(_: object) -> None:
        if not disabled:
            action(*arguments)

    add_control("button", key or label, label, press, icon=icon, look=look, disabled=disabled, hint=hint)


def open_dialog(dialog: Callable[..., None], *arguments: Any) -> None:
    """An action for a button."""
    st.session_state[_DIALOG] = partial(dialog, *arguments)


def show_dialog() -> bool:
    """Outside all boxes, which would take its words. Returns whether there was one."""
    if dialog := st.session_state.pop(_DIALOG, None):
        dialog()
    return bool(dialog)
