"""The choice of a filter, whose knobs or drawn curve are inputs of the board."""

from collections.abc import Container
from typing import Any, NamedTuple

from gnnviz.spectral.chebyshev import Response
from gnnviz.spectral.derivation import wavy_gains
from gnnviz.spectral.filters import DRAWN_POINTS, FILTERS, drawn_response
from gnnviz.ui.feeds import Props
from gnnviz.ui.inputs import Inputs, is_number
from gnnviz.ui.text import aside, formula
from gnnviz.ui.widgets import select

DRAWN, GAINS = "drawn", "filter:drawn"
DRAWING: Props = {"draws": GAINS, "span": 2}
DRAWING_AXIS: Props = {"title": {"text": "Gain"}, "range": [-1.1, 1.1], "zeroline": True}


class Choice(NamedTuple):
    """`controls` are the props of a "knobs" panel."""

    name: str
    controls: Props

    @property
    def renormalised(self) -> bool:
        return self.name != DRAWN and FILTERS[self.name].renormalised

    def settings(self, inputs: dict[str, Any]) -> tuple[float, ...]:
        return tuple(inputs[GAINS] if self.name == DRAWN else (inputs[knob["name"]] for knob in self.controls["knobs"]))

    def response(self, inputs: dict[str, Any]) -> Response:
        settings = self.settings(inputs)
        return drawn_response(settings) if self.name == DRAWN else FILTERS[self.name].response(*settings)


def drawn_choice(inputs: Inputs) -> Choice:
    def fits(gains: Any) -> bool:
        return isinstance(gains, list) and len(gains) == DRAWN_POINTS and all(is_number(gain, -1, 1) for gain in gains)

    inputs.add(GAINS, wavy_gains(), fits)
    starts = {"Pass all": [1] * DRAWN_POINTS, "Pass nothing": [0] * DRAWN_POINTS, "Ripples": wavy_gains()}
    buttons = [{"label": label, "name": GAINS, "value": gains} for label, gains in starts.items()]
    return Choice(DRAWN, {"kind": "knobs", "knobs": [], "buttons": buttons})


def choose_filter(inputs: Inputs, setting: str, label: str, first: str, without: Container[str] = ()) -> Choice:
    titles = {name: entry.title for name, entry in FILTERS.items() if name not in without} | {DRAWN: "Drawn by you"}
    name = select(setting, label, sorted(titles, key=lambda other: other != first), titles.__getitem__)
    if name == DRAWN:
        aside("Drag across the chart of the response to draw it.")
        return drawn_choice(inputs)
    entry = FILTERS[name]
    aside(entry.about)
    formula(entry.formula)
    knobs = [inputs.knob(f"filter:{name}" + f":{place}" * bool(place), knob) for place, knob in enumerate(entry.knobs)]
    return Choice(name, {"kind": "knobs", "knobs": knobs})
