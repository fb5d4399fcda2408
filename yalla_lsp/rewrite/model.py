"""Findings and edits. Offsets count bytes; text holds one character per byte."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    replacement: str


@dataclass(frozen=True)
class FileChange:
    """Edits to one file, with the text that they were worked out for."""

    path: Path
    original: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    start: int
    end: int
