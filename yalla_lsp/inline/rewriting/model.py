"""A rewrite that has not been checked yet, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from yalla_lsp.rewrite.model import Edit


class Item(NamedTuple):
    kind: int
    meaning: str | None = ""  # None stands for any
    type: str = ""
    name: str = ""  # for messages only


Shape = list[Item]
"""What code means: a syntax tree with its names resolved, flattened in source order."""


@dataclass(frozen=True)
class Dialect:
    """What the compile command changes about the meaning of code."""

    orders_shifts: bool  # `a << b` evaluates `a` first
    may_fuse: bool  # within one expression, `a * b + c` may be rounded once and not twice
    definitions: tuple[str, ...]  # the values of `-D`
    include_folders: tuple[str, ...]  # but for those of libraries
    forced_includes: tuple[str, ...]


@dataclass(frozen=True)
class Draft:
    edits: tuple[Edit, ...]
    anchor: int  # where the caller is named, once edited
    expected: Shape  # of the caller
