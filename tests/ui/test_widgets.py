"""Controls take only what they offer, and each report is acted on once."""

import pytest
from streamlit.testing.v1 import AppTest

from gnnviz.ui.desk import Desk
from gnnviz.ui.state import Visit
from tests.ui.screen import control, sentences_on, use


def small_page():
    import streamlit as st

    from gnnviz.ui.boxes import fold
    from gnnviz.ui.buttons import button
    from gnnviz.ui.regions import drawn, hear_reports
    from gnnviz.ui.widgets import number, select, several

    hear_reports()
    presses = st.session_state.setdefault("presses", [])
    with drawn("sidebar"), fold("More"):
        depth, rate = number("depth", "Depth", 1, 9, 2), number("rate", "Rate", 0.0, 2.0, 0.5, step=0.1)
        kind = select("kind", "Kind", st.session_state.get("kinds", ["a", "b"]))
        st.session_state.seen = depth, rate, kind, several("sizes", "Sizes", ["s", "m", "l"], ["m"], str.upper)
        button("Press", presses.append, depth)
        button("Off", presses.append, "off", disabled=True)
        if st.session_state.get("fails"):
            raise ValueError


@pytest.fixture
def app():
    app = AppTest.from_function(small_page)
    app.session_state["visit"] = Visit(desk=Desk())
    return app.run()


def send(app, *reports, listener=None):
    listener = listener or app.session_state["regions"]["sidebar"]._listener
    app.session_state["controls:sidebar"] = {"reports": [[listener, *report] for report in reports]}
    assert not app.run().exception
    return app.session_state["seen"]


def test_a_kept_setting_is_used_only_if_it_fits_even_in_a_closed_fold(app):
    settings = app.session_state["visit"].settings
    settings.replace({"depth": 99, "rate": 1, "kind": "b", "sizes": ["xl"]})
    assert repr(app.run().session_state["seen"]) == repr((2, 1.0, "b", ["m"]))
    assert settings.shown == {"depth", "rate", "kind", "sizes"} and control(app, "Kind")["value"] == 1
    assert use(app, "Depth", 5).run().session_state["seen"][0] == 5
    settings.want("depth", 7)
    assert app.run().session_state["seen"][0] == control(app, "Depth")["value"] == 7


def test_a_choice_comes_back_with_the_list_that_offered_it(app):
    use(app, "Kind", "b")
    for kinds, expected in ((["c", "a"], "c"), (["a", "b"], "b")):
        app.session_state["kinds"] = kinds
        assert app.run().session_state["seen"][2] == expected


def test_several_are_added_from_a_list_and_removed_by_their_pills(app):
    assert use(app, "Add to Sizes", "S").session_state["seen"][3] == ["m", "s"]
    assert use(app, "M", False).session_state["seen"][3] == ["s"]
    assert control(app, "Add to Sizes")["titles"] == ["Add…", "M", "L"]


@pytest.mark.parametrize("value", [0, 10, 2.5, None, "3", True, [3], 10**400])
def test_a_number_that_does_not_fit_is_refused_in_words(app, value):
    assert use(app, "Depth", value).session_state["seen"][0] == 2
    assert sentences_on(app) == ["Depth takes a whole number from 1 to 9."] and not sentences_on(app.run())


def test_merged_reports_all_count_and_repeated_ones_do_not(app):
    reports = [1, "Press", True], [2, "depth", 4], [3, "Press", True]
    assert send(app, *reports)[0] == send(app, *reports, [4, "Press", True])[0] == 4
    assert app.session_state["presses"] == [2, 2, 4]


def test_a_report_that_is_stale_or_malformed_does_nothing(app):
    before = app.session_state["seen"]
    assert send(app, [1, "Press", True], listener="a server before this one") == before
    stale = [[1, "c"], [-1, "b"], [2, "b"], "b", None]
    reports = [[number, "kind", value] for number, value in enumerate(stale, 1)]
    assert send(app, *reports, [6, "gone", 1], [7, "Off", True], [8, ["depth"], 3], ["9", "depth", 3], []) == before
    assert not app.session_state["presses"]


def test_a_page_that_fails_keeps_its_controls(app):
    app.session_state["fails"] = True
    assert app.run().exception and use(app, "Depth", 3).session_state["seen"][0] == 3
