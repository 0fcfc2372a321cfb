"""Keeping the browser's canvas and the visit's drawing the same."""

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

from gnnviz.errors import InputError
from gnnviz.graphs.drawing import Drawing, require_drawing


@dataclass
class Canvas:
    """The browser runs ahead of Python while someone draws, so it takes Python's drawing only on a new `revision`."""

    revision: str = field(default_factory=secrets.token_hex)
    message: str = ""
    refused: bool = False
    # What the browser last had, for Undo to go back to when Python replaces it.
    replaced: Drawing | None = None
    _known: str = ""

    def receive(self, reported: Any, current: Drawing) -> Drawing:
        """The reported drawing, or the current one if that is not valid."""
        try:
            require_drawing(reported)
        except InputError as problem:
            self.revision, self.message, self.refused = secrets.token_hex(), str(problem), True
            return current
        self.message, self.refused, self._known = "", False, json.dumps(reported)
        return reported

    def props(self, drawing: Drawing) -> dict[str, Any]:
        if (text := json.dumps(drawing)) != self._known:
            self.replaced = json.loads(self._known) if self._known else None
            self.revision, self.refused, self._known = secrets.token_hex(), False, text
        parts = {"revision": self.revision, "message": self.message, "refused": self.refused}
        parts["nonce"] = secrets.token_hex(4)  # so that the canvas sees an answer to every report
        return {"drawing": drawing, "replaced": self.replaced, **parts}
