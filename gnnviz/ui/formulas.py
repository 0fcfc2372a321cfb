"""Formulas for a board's "working" panel, as trees whose leaves are plain text."""

import re
import unicodedata
from typing import Any

from gnnviz.ui.feeds import Props

# Text, a list of formulas, or a dict from var, sub, sup, hat, tilde, root, frac or symbol to its content.
Formula = Any
_MARKUP = re.compile(r"([_^])\{([^{}]*)\}|(?<![A-Za-z])([A-Za-zθλαγ])([\u0302\u0303]?)(?![A-Za-z])|(\$)")
# Drawn by the page, because the maths fonts have no combining accents.
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde"}


def tex(source: str, *slots: Formula) -> Formula:
    """Reads _{…} and ^{…}, and sets lone letters in italics. Each $ takes a slot, which is how users' text gets in.

    >>> tex("d_{i} = $", "x_{1}")
    [{'var': 'd'}, {'sub': [{'var': 'i'}]}, ' = ', 'x_{1}']
    """
    left = list(slots)

    def read(text: str) -> list[Formula]:
        pieces, start = list[Formula](), 0
        for found in _MARKUP.finditer(text):
            script, inner, letter, accent, _ = found.groups()
            pieces.append(text[start : found.start()])
            if script:
                pieces.append({"sub" if script == "_" else "sup": read(inner)})
            elif accent:
                pieces.append({_ACCENTS[accent]: {"var": letter}})
            else:
                pieces.append({"var": letter} if letter else left.pop(0))
            start = found.end()
        return [piece for piece in [*pieces, text[start:]] if piece != ""]

    return read(unicodedata.normalize("NFD", source))


def fraction(above: Formula, below: Formula) -> Formula:
    return {"frac": [above, below]}


def root(inside: Formula) -> Formula:
    return {"root": inside}


def numeral(value: float, digits: int = 4) -> str:
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value + 0:.{digits}g}"
    return text.replace("-", "−")


def operand(value: float, digits: int = 4) -> str:
    """In brackets if it is negative."""
    return f"({numeral(value, digits)})" if value < 0 else numeral(value, digits)


def summed(terms: list[Formula], count: int) -> Formula:
    """`terms` are the first of `count`."""
    more = [f"… ({count - len(terms):,} more)"] * (count > len(terms))
    return [piece for term in terms + more for piece in (" + ", term)][1:] or "0"


def working(title: str, lines: list[Formula], *sentences: str, code: str = "", verdict: str = "") -> Props:
    return {"kind": "working", "title": title, "lines": lines, "sentences": sentences, "code": code, "verdict": verdict}
