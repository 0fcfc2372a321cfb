"""The way from a graph, through its matrices and the derivation of GCN, to a trained one."""

from gnnviz.ui.buttons import button
from gnnviz.ui.lessons import walking
from gnnviz.ui.navigation import head_for
from gnnviz.ui.orders import order_training
from gnnviz.ui.widgets import want

# Each stop's page, and the settings that show it.
_STOPS: dict[str, tuple[str, dict[str, object]]] = {
    "its matrices": ("matrices", {"show": "Matrix", "matrix": "A"}),
    **{kind: ("matrices", {"matrix": kind}) for kind in ("D", "L", "L_sym", "P")},
    "derive GCN": ("spectrum", {"view": "Derivation", "derivation:step": 1}),
}
_AFTER = {"graph": "its matrices", "A": "D", "D": "L", "L": "L_sym", "L_sym": "P", "L_rw": "P", "P": "derive GCN"}


def onward_button(place: str) -> None:
    """`place` is "graph" or a matrix. A lesson leads its own way."""
    if (stop := _AFTER.get(place)) and not walking.place():
        button(f"Next: {stop} ›", _go, *_STOPS[stop], look="primary")


def _go(page: str, settings: dict[str, object]) -> None:
    for name, value in settings.items():
        want(name, value)
    head_for(page)


def train_a_gcn() -> None:
    order_training("gcn", start=True)
    head_for("train")
