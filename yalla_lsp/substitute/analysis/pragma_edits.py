"""Edits to pragmas, which act on whatever follows them."""

from __future__ import annotations

from yalla_lsp.substitute.analysis.changes import Changes, Found
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.syntax.kinds import Kind


def _reaches_past_itself(changes: Changes, found: Found) -> bool:
    """A header that comes or goes as a whole takes its pragmas along, if they balance."""
    file, own = found.block.file, pragmas.lasting(found.text)
    if not own or not changes.is_own(found) or pragmas.are_balanced(own):
        return False
    readings = [reading for reading in (changes.old, changes.new) if file in reading.texts]
    if len(readings) > 1:
        return True
    blocks = (readings[0].blocks[number] for number in readings[0].blocks_of(file))
    return not pragmas.are_balanced([p for block in blocks for p in pragmas.lasting(block.code)])


def changes_warnings(changes: Changes) -> bool:
    """Whether other warnings now apply to the main file. Raises `Miss` for any other effect."""
    before, after = changes.before, changes.after
    for found in after:
        if unknown := pragmas.first_unknown(found.text):
            raise Miss(f"#pragma {unknown} is not known to be safe to substitute under")
    sides = [[f for f in side if _reaches_past_itself(changes, f)] for side in (before, after)]
    old, new = ([pragma for f in side for pragma in pragmas.lasting(f.text)] for side in sides)
    holders = [*sides[0], *sides[1]]
    if old == new and not any(found.entity.kind == Kind.PRAGMA for found in holders):
        return False
    is_within_classes = all(found.parents for found in holders) and all(
        map(pragmas.is_diagnostic, old + new)
    )
    if is_within_classes and pragmas.are_balanced(old) and pragmas.are_balanced(new):
        changes.rewritten.update(found.number for found in sides[1])
        return False
    if other := next((pragma for pragma in old + new if not pragmas.is_diagnostic(pragma)), None):
        raise Miss(f"the edit changes where #pragma {other} applies")
    if any(found.block.file != changes.new.main for found in holders):
        raise Miss("the edit changes which warnings apply to a header")
    return True
