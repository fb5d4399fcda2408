"""Edits to pragmas, which act on whatever follows them."""

from __future__ import annotations

from yalla_lsp.substitute.analysis.changes import Changes
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.syntax.kinds import Kind


def changes_warnings(changes: Changes) -> bool:
    """Whether other warnings now apply to the main file. Raises `Miss` for any other effect."""
    before = [*changes.removed, *(old for old, _ in changes.edited)]
    after = [*changes.added, *(new for _, new in changes.edited)]
    for found in after:
        if unknown := pragmas.first_unknown(found.text):
            raise Miss(f"#pragma {unknown} is not known to be safe to substitute under")
    sides = [
        [f for f in side if changes.is_own(f) and pragmas.lasting(f.text)]
        for side in (before, after)
    ]
    old, new = ([pragma for f in side for pragma in pragmas.lasting(f.text)] for side in sides)
    holders = [*sides[0], *sides[1]]
    if old == new and not any(found.entity.kind == Kind.PRAGMA for found in holders):
        return False
    if other := next((pragma for pragma in old + new if not pragmas.is_diagnostic(pragma)), None):
        raise Miss(f"the edit changes where #pragma {other} applies")
    if any(found.block.file != changes.new.main for found in holders):
        raise Miss("the edit changes which warnings apply to a header")
    return True
