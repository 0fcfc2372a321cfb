"""What a page run by AppTest shows, and a hand for its controls."""

import json
import re
from html import unescape


def page_script(path):
    import runpy

    import streamlit as st

    from gnnviz.errors import InputError
    from gnnviz.ui.frame import framed, sidebar
    from gnnviz.ui.picker import load_graph, pick_source
    from gnnviz.ui.regions import hear_reports

    hear_reports()
    with framed():
        with sidebar():
            pick_source()
            load_graph(settings_open=False, progress_in=st.container())
        try:
            runpy.run_path(path)
        except InputError as problem:
            st.session_state.refusal = str(problem)


def data_of(component):
    return json.loads(component.bytes)


def nodes_in(box):
    for node in box.get("children", ()):
        yield node
        yield from nodes_in(node)


def report_of(node, value):
    """As controls.js makes it. In a list, `value` is a title."""
    return [node["titles"].index(value), value] if "titles" in node else value


def _components(app, name):
    return [one.proto for one in app.get("bidi_component") if one.proto.component_name == name]


def board_on(app):
    (board,) = _components(app, "gnnviz_board")
    return data_of(board)


def shown_on(app, *kinds):
    regions = map(data_of, _components(app, "gnnviz_controls"))
    return [node for region in regions for node in nodes_in(region) if node["kind"] in kinds or not kinds]


def control(app, label):
    return next(node for node in shown_on(app) if node.get("label") == label and "children" not in node)


def sentences_on(app):
    written = [unescape(re.sub("<.*?>", " ", element.proto.body)) for element in app.get("html")]
    return written + [node[part] for node in shown_on(app) for part in ("text", "sentence") if part in node]


def use(app, label, value=True):
    node = control(app, label)
    for component in _components(app, "gnnviz_controls"):
        if node in nodes_in(region := data_of(component)):
            report = [region["listener"], region["heard"] + 1, node["key"], report_of(node, value)]
            app.session_state[component.id.split("-", 2)[2]] = {"reports": [report]}
    return app.run()
