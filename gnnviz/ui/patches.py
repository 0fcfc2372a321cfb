"""Cutting a rerun's messages down to what the browser does not show already.

Streamlit sends a whole page at every rerun, and the browser redraws each element as stale, then as new, then as
finished. A patch poses as more of the run that the browser last saw, so untouched elements are left alone.
This rests on how Streamlit's browser code builds its tree, which is why pyproject.toml admits one minor version.
"""

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.SessionStatus_pb2 import SessionStatus

Path = tuple[int, ...]
# Each element and block, by its place. A path of one number is a root, such as the sidebar.
Tree = dict[Path, ForwardMsg]
_SURROUNDINGS = ("logo", "navigation", "page_config_changed")
_PATCHED = ("new_session", "session_status_changed", *_SURROUNDINGS, "delta", "script_finished")
# After the R key the browser waits for a run to begin. Told so just before the end, it redraws nothing for it.
_RUNNING = ForwardMsg(session_status_changed=SessionStatus(script_is_running=True))


class Screen:
    """What one tab shows. While that is not known exactly, Streamlit's messages pass unchanged."""

    def __init__(self) -> None:
        self._page, self._run_id, self._is_leaving = "", "", False
        self._tree: Tree = {}
        self._surroundings: list[ForwardMsg] = []

    @property
    def is_blank(self) -> bool:
        return not self._page

    def hear(self, request: ClientState) -> None:
        """A browser that turns to another page clears the old one itself."""
        self._is_leaving = request.page_script_hash != self._page or request.is_history_navigation

    def note(self, answer: list[ForwardMsg]) -> None:
        """The browser has had these messages as they are."""
        start, *_ = run = _last_run(answer)
        is_known = _is_plain(run) and not any(map(_is_fleeting, run))
        self._page, self._run_id = _page_of(run), start.metadata.run.script_run_id * is_known
        self._tree, self._surroundings = _tree(run), _surroundings(run)

    def shorten(self, answer: list[ForwardMsg]) -> list[ForwardMsg]:
        """`answer` is all that a request brought: a run, after any that were cut short."""
        *_, finish, stopped = run = _last_run(answer)
        # A run that was cut short may have set a control, and the next does not say so again.
        has_set = any(message.delta.new_element.has_one_shot_effect for message in answer[: -len(run)])
        may_patch, controls = self._run_id and not self._is_leaving and _is_plain(run), _controls(self._tree)
        if not may_patch or has_set or (changes := _changes(self._tree, _tree(run))) is None:
            self.note(answer)
            return answer
        around = [message for message in _surroundings(run) if message not in self._surroundings]
        others = [message for message in answer if message.WhichOneof("type") not in _PATCHED]
        finish.metadata.run.script_run_id, self._surroundings = self._run_id, _surroundings(run)
        self._page, self._run_id = _page_of(run), self._run_id * (not any(map(_is_fleeting, run)))
        # A finish redraws every element. It is needed only to make the browser forget controls that have gone.
        return [*others, *around, *changes, *[finish] * bool(controls - _controls(self._tree)), _RUNNING, stopped]


def _page_of(run: list[ForwardMsg]) -> str:
    """A page that was opened by its address is known only once the script has listed the pages."""
    listed = (message.navigation.page_script_hash for message in run if message.HasField("navigation"))
    return next(listed, run[0].new_session.page_script_hash)


def _controls(tree: Tree) -> set[str]:
    nodes = (node for message in tree.values() for node in (message.delta.new_element, message.delta.add_block))
    return {getattr(part, "id", "") for node in nodes for _, part in node.ListFields()} - {""}


def _last_run(answer: list[ForwardMsg]) -> list[ForwardMsg]:
    return answer[max(place for place, message in enumerate(answer) if message.HasField("new_session")) :]


def _is_plain(run: list[ForwardMsg]) -> bool:
    """A whole page, drawn to its end without a spinner."""
    ends = run[-2].HasField("script_finished") and run[-2].script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
    return ends and not any(message.ref_hash or message.delta.HasField("new_transient") for message in run)


def _is_fleeting(message: ForwardMsg) -> bool:
    """The browser closes these by itself."""
    return message.delta.add_block.HasField("dialog") or message.delta.new_element.HasField("toast")


def _surroundings(run: list[ForwardMsg]) -> list[ForwardMsg]:
    return [message for message in run if message.WhichOneof("type") in _SURROUNDINGS]


def _tree(run: list[ForwardMsg]) -> Tree:
    tree: Tree = {}
    for message in run:
        if message.HasField("delta"):
            _write(tree, message)
    return tree


def _write(tree: Tree, message: ForwardMsg) -> None:
    """A block takes over the children of a block of its type. Anything else replaces them."""
    path = tuple(message.metadata.delta_path)
    if path in tree and _block_type(tree[path]) not in (None, _block_type(message)):
        for below in [other for other in tree if other[: len(path)] == path]:
            del tree[below]
    tree[path] = message


def _block_type(message: ForwardMsg) -> str | None:
    return str(message.delta.add_block.WhichOneof("type")) if message.delta.HasField("add_block") else None


def _changes(shown: Tree, wanted: Tree) -> list[ForwardMsg] | None:
    """The messages that turn `shown` into `wanted`, which are also applied to it. None if there are none such."""
    changes = []
    for path in sorted(wanted.keys() | shown.keys()):
        if path not in wanted and path not in shown:
            continue
        if path not in wanted and not _hides_blanks(wanted, path[:-1]):
            return None
        message = wanted[path] if path in wanted else _blank(path)
        if message != shown.get(path) or message.delta.new_element.has_one_shot_effect:
            _write(shown, message)
            changes.append(message)
    return changes


def _blank(path: Path) -> ForwardMsg:
    """No message removes an element, but an empty one takes no room."""
    blank = ForwardMsg()
    blank.metadata.delta_path[:] = path
    blank.delta.new_element.empty.SetInParent()
    return blank


def _hides_blanks(wanted: Tree, parent: Path) -> bool:
    """A blank would become a tab, or keep on the page a block that goes when it has no children."""
    if len(parent) == 1:
        return True
    block = wanted[parent].delta.add_block
    return not block.HasField("tab_container") and (block.allow_empty or (*parent, 0) in wanted)
