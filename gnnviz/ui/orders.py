"""Setting the Train page up from elsewhere: the guide, a lesson, the map of the field."""

from typing import Any, NamedTuple

import streamlit as st

_KEY = "training_order"


class Order(NamedTuple):
    model: str
    settings: dict[str, Any]
    start: bool


def order_training(model: str, *, start: bool = False, **settings: Any) -> None:
    """The next time that the Train page is drawn, it shows this model with its recipe, changed by `settings`.

    Those are the keywords of `gnnviz.train`. They are read against the graph that is current by then.
    Without a task, it takes the first that the graph allows.
    """
    st.session_state[_KEY] = Order(model, settings, start)


def take_order() -> Order | None:
    return st.session_state.pop(_KEY, None)
