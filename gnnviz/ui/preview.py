"""What was understood of an upload, and the controls that correct it."""

from collections.abc import Mapping
from contextlib import nullcontext
from html import escape
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnviz.formats.assemble import Reading
from gnnviz.formats.cells import as_text
from gnnviz.formats.options import EDGE_ROLES, NODE_ROLES
from gnnviz.formats.reading import title_of
from gnnviz.formats.tables import Doubt
from gnnviz.ui.board import STATIC
from gnnviz.ui.draft import Draft
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, notice
from gnnviz.ui.upload import attempt, uploader

WIDTH = 372
MOST_SHOWN_COLUMNS = 30
_DETECT = {"Detect": None}
_CHOICES: dict[str, tuple[str, Mapping[str, Any]]] = {
    "directed": ("Direction", _DETECT | {"Undirected": False, "Directed": True}),
    "layout": (
        "Layout",
        _DETECT
        | {"Edge a row": "edges", "Adjacency": "adjacency", "Two-mode": "two-mode", "Node by edge": "incidence"},
    ),
    "header": ("First line", _DETECT | {"A header": True, "An edge": False}),
    "bipartite": ("The two ends are", _DETECT | {"One kind": False, "Two kinds": True}),
    "day_first": ("Dates", _DETECT | {"Day first": True, "Month first": False}),
}
_ROLES = {"names": "Names", "type": "Type (shape)", "label": "Label (class)"}


def show_preview(draft: Draft) -> None:
    st.html(STATIC / "preview.css")
    with st.container(key="preview", width=WIDTH, border=True, gap="small"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(f"<h2>{'Not read' if draft.problem else 'How it was read'}</h2>", width="stretch")
            st.button(
                "Dismiss" if draft.problem else "Done",
                type="secondary" if draft.problem else "primary",
                on_click=_close,
            )
        if draft.problem:
            notice(str(draft.problem))
            aside(f"Your graph is as it was. Correct {title_of(draft.files)} and bring it again, or change a setting.")
        elif draft.reading:
            st.html(_account(draft.reading))
        edges, nodes = st.tabs(["Edges", "Nodes"])
        with edges:
            _edge_controls(draft)
        with nodes:
            _node_controls(draft)


def _close() -> None:
    visit().draft = None


def _account(reading: Reading) -> str:
    notes = sorted([f"{reading.kind}.", *reading.notes], key=lambda note: not isinstance(note, Doubt))
    items = (f'<li class="{"doubt" * isinstance(note, Doubt)}">{escape(note)}</li>' for note in notes)
    return f"<ul>{''.join(items)}</ul>"


def _sample(rows: pd.DataFrame, roles: Mapping[str, str]) -> str:
    """The first rows, with each column's role over its heading. `roles` goes from column to role."""
    rows = rows.iloc[:, :MOST_SHOWN_COLUMNS]
    head = "".join(f"<th><b>{roles.get(name, '')}</b>{_clipped(name)}</th>" for name in rows.columns)
    body = "".join(
        f"<tr>{''.join(f'<td>{_clipped(as_text(cell))}</td>' for cell in row)}</tr>"
        for row in rows.itertuples(index=False, name=None)
    )
    return f'<div class="sample" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def _clipped(text: str) -> str:
    return escape(text if len(text) <= 22 else f"{text[:21]}…")


def _edge_controls(draft: Draft) -> None:
    reading, controls = draft.reading, ["directed"]
    kind, columns = reading.kind if reading else "Edge table", _columns(reading.edges if reading else None)
    is_table = kind.startswith("Edge table")
    if reading and columns and not kind.endswith("matrix"):
        st.html(_sample(reading.edges, {name: role for role, name in reading.roles.items() if role in EDGE_ROLES}))
        controls += ["weight", "relation", "time"] * (len(columns) > 2) + ["source", "target"] * is_table
    controls += ["layout"] * (is_table or kind.endswith(("matrix", "Market", "arrays")))
    controls += ["header", "bipartite"] * is_table
    # What the notes ask about comes first.
    if draft.options.day_first is not None or "day_first" in f"{draft.problem} {reading and reading.notes}":
        controls.insert(1, "day_first")
    if reading and len(reading.sheets) > 1:
        controls.insert(1, "sheet")
    if draft.options.skip_bad_rows or draft.problem:
        st.session_state["read:skip_bad_rows"] = draft.options.skip_bad_rows
        st.checkbox("Skip bad rows", key="read:skip_bad_rows", on_change=_correct, args=(draft, "skip_bad_rows"))
    _in_pairs(draft, controls[:2], columns)
    _folded(draft, controls[2:], columns, "edges")


def _node_controls(draft: Draft) -> None:
    reading, rarer = draft.reading, []
    columns = _columns(reading.nodes if reading else None)
    if reading and columns:
        used = dict.fromkeys(reading.features, "feature")
        st.html(
            _sample(reading.nodes, used | {name: role for role, name in reading.roles.items() if role in NODE_ROLES})
        )
        _in_pairs(draft, ["label", "split"], columns)
        rarer = ["names", "type"] + ["id"] * ("id" in reading.roles)
    if reading and reading.offered_features:
        _select_features(draft, reading)
    fold = _folded(draft, rarer, columns, "nodes")
    if draft.node_files:
        aside(f"Node table: {title_of(draft.node_files)}")
        st.button("Remove the node table", on_click=attempt, args=(draft.with_nodes(()),))
    else:
        with fold if fold and "id" in rarer else nullcontext():  # a second table is seldom wanted
            hint = "One row a node: its id, then any of name, class, split, type and features."
            uploader("Add a node table", "nodes", hint)


def _columns(rows: pd.DataFrame | None) -> list[str]:
    return [] if rows is None else list(rows.columns)


def _folded(draft: Draft, options: list[str], columns: list[str], key: str) -> DeltaGenerator | None:
    """Open when the files are refused, since the cure may lie among these."""
    if not options:
        return None
    fold = st.expander(
        "More corrections", bool(draft.problem), key=f"read:{key}|{bool(draft.problem)}", on_change="rerun"
    )
    with fold:
        _in_pairs(draft, options if fold.open else [], columns)
    return fold


def _in_pairs(draft: Draft, options: list[str], columns: list[str]) -> None:
    for name, place in zip(options, (place for _ in options[::2] for place in st.columns(2)), strict=False):
        with place:
            if name in _CHOICES:
                _select(draft, name, *_CHOICES[name], getattr(draft.options, name))
            elif draft.reading and name == "sheet":
                _select(
                    draft,
                    name,
                    "Sheet",
                    _DETECT | {sheet: sheet for sheet in draft.reading.sheets},
                    draft.options.sheet,
                )
            else:
                _select_column(draft, name, columns)


def _select_column(draft: Draft, role: str, columns: list[str]) -> None:
    assert draft.reading
    chosen = getattr(draft.options, role)
    if chosen is None:
        chosen = draft.reading.roles.get(role, None if draft.problem else False)
    choices: dict[str, Any] = {name: name for name in columns}
    choices = ({} if role in ("source", "target", "id") else {"(none)": False}) | choices
    _select(draft, role, _ROLES.get(role, role.capitalize()), _DETECT | choices if chosen is None else choices, chosen)


def _select(draft: Draft, option: str, label: str, choices: Mapping[str, Any], chosen: Any) -> None:
    # Set on every run, since correcting one column can change the guess for another.
    st.session_state[f"read:{option}"] = next((text for text, value in choices.items() if value == chosen), None)
    st.selectbox(label, list(choices), key=f"read:{option}", on_change=_correct, args=(draft, option, choices))


def _select_features(draft: Draft, reading: Reading) -> None:
    chosen = [name for name in draft.options.features or reading.features if name in reading.offered_features]
    crowded = draft.options.features is None and len(chosen) > MOST_SHOWN_COLUMNS
    st.session_state["read:features"] = [] if crowded else chosen
    st.multiselect(
        "Features",
        reading.offered_features,
        key="read:features",
        placeholder=f"{len(chosen):,} columns. Pick some to use fewer" if crowded else "None",
        on_change=_correct,
        args=(draft, "features"),
    )


def _correct(draft: Draft, option: str, choices: Mapping[str, Any] | None = None) -> None:
    value = st.session_state[f"read:{option}"]
    attempt(draft.corrected(option, value if choices is None else choices.get(value)))
