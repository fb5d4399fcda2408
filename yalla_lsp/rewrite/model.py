"""Findings and edits. Offsets count bytes; text holds one character per byte."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    replacement: str
    rank: int = 0  # orders the insertions that several fixes make at one offset


@dataclass(frozen=True)
class FileChange:
    """Edits to one file, with the text that they were worked out for."""

    path: Path
    original: str
    edits: tuple[Edit, ...]


class Span(NamedTuple):
    path: str
    start: int
    end: int


class Note(NamedTuple):
    span: Span
    message: str


@dataclass(frozen=True)
class Fix:
    """Fixes that need the same edit, such as a pair of braces, each hold it: see `merge`."""

    title: str
    path: str
    edits: tuple[Edit, ...]
    is_safe: bool = True  # if not, it rests on an assumption, and is never applied in bulk


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    start: int
    end: int
    path: str = ""
    notes: tuple[Note, ...] = ()
    fix: Fix | None = None
    subject: str = ""  # tells apart the findings of one code on one line

    @property
    def span(self) -> Span:
        return Span(self.path, self.start, self.end)

    @property
    def is_certain(self) -> bool:
        return not self.fix or self.fix.is_safe


def decoded(text: str) -> str:
    """As an editor shows it."""
    return text.encode("latin-1").decode("utf-8-sig", "replace")


def encoded(name: str) -> str:
    """As a file holds it."""
    return name.encode(errors="surrogateescape").decode("latin-1")
