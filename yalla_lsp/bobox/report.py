"""What the analysis of one translation unit gives back, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

from yalla_lsp.rewrite.model import Finding, Fix, Note, Span

PREFETCH = "bobox-prefetch"
YIELD = "bobox-yield"
ADD_YIELD = "Add yield here"


@dataclass(frozen=True)
class Offer:
    """An edit that no finding asks for, offered while the cursor is in one of `places`."""

    fix: Fix
    places: tuple[Span, ...]


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    bodies: list[Span] = field(default_factory=list)  # of the boxes that were analysed
    errors: list[Note] = field(default_factory=list)  # what kept code from being analysed
    unseen_inits: list[str] = field(default_factory=list)  # classes that define it elsewhere
    texts: dict[str, str] = field(default_factory=dict)  # of every file that a span names
