"""Stretches of source text, token by token."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from yalla_lsp.flow.tree import Node
from yalla_lsp.syntax.lexer import TOKEN


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def tokens(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    matches = TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Token(kind, m[kind], *m.span(kind)) for m in matches if (kind := m.lastgroup)]


@dataclass(frozen=True)
class Excerpt:
    """Part of a file, with the node that holds all that is written there."""

    node: Node
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.node.source.text[self.start : self.end]

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens(self.node.source.text, self.start, self.end)


def as_written(spelling: str) -> str:
    """A name from libclang as the file has it, one character per byte."""
    return spelling.encode().decode("latin-1")
