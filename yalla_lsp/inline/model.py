"""A file's inlining plan, as plain data."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from yalla_lsp.errors import YallaError
from yalla_lsp.flow.inlining.model import Estimate, Options


class NotInlinableError(YallaError):
    """Its argument is the reason."""

    def __str__(self) -> str:
        return f"cannot inline this call: {self.args[0]}"


class Listing(enum.Enum):
    OVERVIEW = "overview"
    MISSED = "missed"
    ALL = "all"


@dataclass(frozen=True)
class Request:
    options: Options
    level: str  # the optimisation flag that is planned for
    is_level_assumed: bool
    interposes: bool  # exported functions may be replaced when the program is loaded
    lists_headers: bool = False
    listing: Listing = Listing.ALL


@dataclass(frozen=True)
class Name:
    qualified: str
    signature: str  # tells overloads and instantiations apart
    symbol: str  # unique in the unit


@dataclass(frozen=True)
class Place:
    """Lines and columns count from 1. Columns and offsets count bytes."""

    path: str
    line: int
    column: int
    span: tuple[int, int]
    name_span: tuple[int, int]


@dataclass(frozen=True)
class PlannedCall:
    place: Place
    caller: Name
    callee: Name
    inline: bool
    code: str
    reason: str
    hot: bool
    frequency: float
    loop_depth: int
    growth: int | None  # None without a body
    is_written: bool  # by the callee's name, unlike an operator, a constructor or a conversion
    is_library: bool
    obstacle: str | None  # to rewriting the call, as far as can be told without trying

    @property
    def is_missed(self) -> bool:
        """Whether a loop pays for this call, and the project could change that."""
        return self.hot and self.loop_depth > 0 and not (self.inline or self.is_library)


@dataclass(frozen=True)
class FilePlan:
    path: str
    request: Request
    calls: tuple[PlannedCall, ...]  # in source order
    before: Estimate
    after: Estimate
    first_error: str | None  # with one, calls may be missing
    unread: tuple[str, ...]  # the functions that nest too deeply, whose calls are missing
