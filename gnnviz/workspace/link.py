"""A share link's content. It is all in the link itself, so it points to nothing on the server."""

import base64
import json
import zlib
from typing import Any, NamedTuple

from gnnviz.errors import InputError
from gnnviz.graphs.drawing import Drawing, require_drawing

VERSION = 1
MOST_CHARACTERS, MOST_UNPACKED = 6000, 500_000


class Shared(NamedTuple):
    settings: dict[str, Any]
    drawing: Drawing | None = None


def pack(shared: Shared) -> str:
    text = json.dumps([VERSION, *shared], separators=(",", ":")).encode()
    packed = base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")
    if len(packed) > MOST_CHARACTERS or len(text) > MOST_UNPACKED:
        raise InputError("This drawing is too large for a link. Send a workspace file instead.")
    return packed


def unpack(packed: str) -> Shared:
    try:
        reader = zlib.decompressobj()
        text = reader.decompress(base64.urlsafe_b64decode(packed[:MOST_CHARACTERS] + "=="), MOST_UNPACKED)
        version, settings, drawing = json.loads(text if reader.eof else b"")
        if version != VERSION:
            raise InputError("This link was made by a later gnnviz. Upgrade to open it.")
        if drawing is not None:
            require_drawing(drawing)
        return Shared(dict(settings), drawing)
    except InputError:
        raise
    except ValueError, TypeError, zlib.error, RecursionError:
        raise InputError("This link is incomplete or damaged. Ask for it again, and copy the whole of it.") from None
