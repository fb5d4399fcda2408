"""Locations and edits for a box that is spread over several files, open or not."""

from __future__ import annotations

import os
from collections.abc import Mapping

from lsprotocol import types

from yalla_lsp.project.files import read_text
from yalla_lsp.rewrite.model import Edit, Span, decoded
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session


class Files:
    """A document, whose parser knows it as `path`, and the `texts` that were parsed with it."""

    def __init__(
        self, session: Session, uri: str, buffer: Buffer, path: str, texts: Mapping[str, str]
    ) -> None:
        self.path = path
        self._session = session
        self._uri = uri
        self._buffer = buffer
        self._texts = {other: text for other, text in texts.items() if other != path}
        self._seen = {other: self._current(other) for other in self._texts}
        self._buffers: dict[str, Buffer] = {}

    def are_current(self) -> bool:
        return all(self._current(path) == text for path, text in self._seen.items())

    def location(self, span: Span) -> types.Location:
        path, start, end = span
        if path == self.path:
            return types.Location(uri=self._uri, range=self._buffer.range(start, end))
        text = self._texts[path]
        if path not in self._buffers:
            self._buffers[path] = Buffer(decoded(text), self._session.position_encoding)
        start, end = (len(decoded(text[:offset]).encode()) for offset in (start, end))
        return types.Location(
            uri=self._session.uri(path), range=self._buffers[path].range(start, end)
        )

    def edit(self, edits: Mapping[str, tuple[Edit, ...]]) -> types.WorkspaceEdit | None:
        """None if a file has unsaved changes that the parser did not see."""
        changes: dict[str, list[types.TextEdit]] = {}
        for path, made in edits.items():
            if path != self.path and decoded(self._seen[path]) != decoded(self._texts[path]):
                return None
            for edit in made:
                place = self.location(Span(path, edit.start, edit.end))
                change = types.TextEdit(range=place.range, new_text=decoded(edit.replacement))
                changes.setdefault(place.uri, []).append(change)
        return types.WorkspaceEdit(changes=changes)

    def _current(self, path: str) -> str:
        if self._session.is_open(uri := self._session.uri(path)):
            return self._session.buffer(uri).text
        return read_text(path) if os.path.isfile(path) else ""
