"""Convert between the core's byte offsets and the client's positions."""

from __future__ import annotations

import bisect
import functools
import re

from lsprotocol import types

from yalla_lsp.syntax.directives import Directive, includes

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Buffer:
    """An open document. `text` is its UTF-8 bytes, one character each, as the core takes it."""

    def __init__(self, source: str, encoding: str, version: int | None = None) -> None:
        self.version = version
        self.text = source.encode(errors="surrogatepass").decode("latin-1")
        self._codec, self._width = _UNITS[encoding]
        # Not `splitlines`, which also breaks at form feeds.
        self._starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]

    @functools.cached_property
    def includes(self) -> list[Directive]:
        return includes(self.text)

    def line(self, offset: int) -> int:
        return bisect.bisect_right(self._starts, offset) - 1

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        start, end = [*self._starts[position.line : position.line + 2], len(self.text)][:2]
        line = self.text[start:end].rstrip("\r\n").encode("latin-1").decode(errors="surrogatepass")
        units = line.encode(self._codec, "surrogatepass")[: position.character * self._width]
        return start + len(units.decode(self._codec, "ignore").encode())

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(start=self._position(start), end=self._position(end))

    def _position(self, offset: int) -> types.Position:
        line = self.line(offset)
        before = (
            self.text[self._starts[line] : offset].encode("latin-1").decode(errors="surrogatepass")
        )
        return types.Position(
            line=line, character=len(before.encode(self._codec, "surrogatepass")) // self._width
        )
