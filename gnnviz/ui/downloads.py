"""Keeping a download button good through a rerun.

A file that is made on request gets a new id at every rerun, and Streamlit forgets the old one before the browser
has heard of the new.
"""

from collections import deque

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

REMEMBERED = 50


class Downloads:
    """The files that one tab has lately been offered, each with its button."""

    def __init__(self) -> None:
        self._offers: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)

    def note(self, message: ForwardMsg) -> None:
        if (button := message.delta.new_element.download_button).deferred_file_id:
            self._offers.append((button.deferred_file_id, button.id))

    def latest(self, file_id: str) -> str:
        """The file that the same button offers now."""
        pressed = dict(self._offers).get(file_id)
        return next((file for file, button in reversed(self._offers) if button == pressed), file_id)
