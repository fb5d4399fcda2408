"""Whether the disk has a document's text, and getting it there."""

from __future__ import annotations

import re

from yalla_lsp.project.files import read_text
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session

_RECODED = re.compile(r"[\r\x80-\xff]")


def is_saved(session: Session, uri: str, buffer: Buffer) -> bool:
    """An editor may hold a saved file in another encoding, or with other line ends."""
    if not (path := session.path(uri)).is_file():
        return False
    return _RECODED.sub("", read_text(path)).rstrip() == _RECODED.sub("", buffer.text).rstrip()


async def ask_to_save(session: Session, uri: str) -> bool:
    """The protocol has no such request, so only a client with the `save` extension can."""
    if not session.has_extension("save"):
        return False
    return bool(await session.protocol.send_request_async("yalla/save", {"uri": uri}))
