"""Words on a page. They never go through Markdown, so that a user's text stays text."""

import re
from html import escape

import streamlit as st

from gnnviz.ui.boxes import add, is_in_a_box

_MARKUP = re.compile(r"\*\*(?P<bold>.+?)\*\*|\$(?P<tex>.+?)\$|(?P<plain>[^*$]+)", re.DOTALL)


def notice(text: str) -> None:
    if is_in_a_box():
        add("notice", text=text)
    else:
        st.html(f'<div class="notice" role="alert">{escape(text)}</div>')


def aside(text: str, hint: str = "") -> None:
    """In a box, `hint` is its tooltip."""
    if is_in_a_box():
        add("aside", text=text, hint=hint)
    else:
        st.html(f'<p class="aside">{escape(text)}</p>')


def formula(tex: str) -> None:
    add("formula", tex=tex)


def prose(text: str) -> None:
    """Paragraphs of gnnviz's own, with **bold** and $TeX$."""
    for paragraph in text.strip().split("\n\n"):
        add("prose", pieces=[found.groupdict() for found in _MARKUP.finditer(paragraph)])
