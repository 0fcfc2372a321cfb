"""The controls that bring in a graph by upload or paste."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gnnviz.errors import InputError
from gnnviz.formats.files import File
from gnnviz.formats.limits import LIMITS
from gnnviz.formats.reading import NoEdgesError
from gnnviz.ui.buttons import button, open_dialog
from gnnviz.ui.draft import Draft
from gnnviz.ui.keeping import open_workspace
from gnnviz.ui.picker import SOURCE, UPLOAD
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside
from gnnviz.workspace.file import SUFFIX

_FORMATS = (
    "Edge tables and matrices (CSV, text, xlsx), GraphML, GEXF, GML, Pajek, Matrix Market, JSON, npz, "
    "a zip, or a workspace. Choose files that belong together, such as edges and nodes, at once."
)


def upload_control() -> None:
    state = visit()
    button("Paste a graph", open_dialog, _paste_dialog, icon="content_paste")
    if state.accepted and not state.draft and state.settings.values[SOURCE] == UPLOAD:
        button("How it was read", _review, icon="fact_check")
    with st.sidebar:
        uploader("Upload a graph", "graph", _FORMATS)


def uploader(label: str, purpose: str, hint: str | None = None) -> None:
    """It empties itself after each use, so that a new file is never mixed with an old one."""
    key = f"file:{purpose}:{st.session_state.get('uploads', 0)}"
    st.file_uploader(
        label,
        accept_multiple_files=True,
        key=key,
        help=hint,
        max_upload_size=LIMITS["bytes"] // 10**6,
        on_change=lambda: _receive(st.session_state[key], purpose),
    )


def attempt(draft: Draft) -> None:
    """A draft that is refused leaves the current graph, and the last good upload, as they were."""
    state = visit()
    state.draft = draft = draft.read()
    if not draft.problem:
        state.accepted, state.upload = draft, draft.reading
        state.settings.want(SOURCE, UPLOAD)


def _receive(uploads: list[UploadedFile], purpose: str) -> None:
    if not uploads:
        return
    state = visit()
    st.session_state.uploads = st.session_state.get("uploads", 0) + 1
    files = tuple(File(upload.name, upload.getvalue()) for upload in uploads)
    if files[0].name.lower().endswith(SUFFIX):
        try:
            open_workspace(uploads[0].getvalue())
            state.draft = None
        except InputError as problem:
            state.draft = Draft(files, problem=InputError(str(problem)))
        return
    if purpose == "nodes" and state.draft:
        attempt(state.draft.with_nodes(files))
        return
    attempt(Draft(files))
    if state.draft and isinstance(state.draft.problem, NoEdgesError) and state.accepted:
        attempt(state.accepted.with_nodes(files))


def _review() -> None:
    visit().draft = visit().accepted


@st.dialog("Paste a graph", width="medium")
def _paste_dialog() -> None:
    aside("Paste cells from a spreadsheet, an edge list, a matrix, or the text of a graph file.")
    with st.form("paste", border=False):
        edges, nodes = st.columns(2)
        example = "source,target,weight\nAda,Charles,2\nCharles,Mary,1"
        edges.text_area("Graph text", key="pasted", height=240, placeholder=example, persist_state="session")
        example = "id,group,age\nAda,red,36\nCharles,blue,79"
        nodes.text_area("Node table (optional)", key="pasted_nodes", height=240, placeholder=example)
        if st.form_submit_button("Read it", type="primary", on_click=_receive_text):
            st.rerun()


def _receive_text() -> None:
    edges, nodes = (st.session_state[key].encode(errors="replace") for key in ("pasted", "pasted_nodes"))
    attempt(Draft((File("Pasted text", edges),), (File("the node table", nodes),) * bool(nodes.strip())))
