"""Pair the functions of the preprocessed body with the text that the user wrote for them."""

from __future__ import annotations

import bisect
import re
from collections import Counter
from collections.abc import Iterator

from yalla_lsp.substitute.edits import has_lasting_directive
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.syntax.declarations import Declaration, Kind, NestingError, scan, walk
from yalla_lsp.syntax.lexer import LineIndex, UnbalancedError, words

_BOUND_ANOTHER_WAY = re.compile(
    r"(?:__attribute__|\[\[).*\b_*(?:constructor|destructor|section|alias|weak|naked|target)_*\b",
    re.DOTALL,
)


def pairs(unit: Unit) -> Iterator[tuple[Declaration, Declaration]]:
    """Each function that can be compiled or left out by itself: as expanded, and as written."""
    try:
        as_written = [d for d in walk(scan(unit.body)) if d.kind is Kind.FUNCTION and d.body]
    except (UnbalancedError, NestingError):
        return
    lines = LineIndex(unit.body, unit.first_body_line)
    written_at: dict[tuple[int, int], list[Declaration]] = {}
    for written in as_written:
        extent = lines.line(written.body), lines.line(written.end - 1)
        written_at.setdefault(extent, []).append(written)
    expanded_at: dict[tuple[int, int], list[Declaration]] = {}
    for found in unit.definitions:
        if unit.is_in_body(found):
            extent = _line(unit, found.body), _line(unit, found.end - 1)
            expanded_at.setdefault(extent, []).append(found)

    expansions = _Expansions(unit)
    for extent, definitions in expanded_at.items():
        candidates = written_at.get(extent, [])
        if [d.names for d in definitions] == [c.names for c in candidates]:
            for definition, written in zip(definitions, candidates, strict=True):
                starts_alike = _line(unit, definition.start) == lines.line(written.start)
                hidden = definition.keywords - written.keywords
                is_whole = starts_alike and hidden.isdisjoint({"static", "extern", "friend"})
                if is_whole and _can_stand_alone(unit, definition, written):
                    yield definition, written
        elif len(candidates) == 1 and is_macro_call(unit, written := candidates[0]):
            definition = definitions[-1]
            is_private = expansions.is_private(definition, lines.line(written.start))
            if (
                is_private
                and not is_generic(unit, definition)
                and _can_stand_alone(unit, definition, written)
            ):
                yield definition, written


def is_macro_call(unit: Unit, written: Declaration) -> bool:
    """As in `TEST(suite, name) {...}`, where a macro supplies the function's head."""
    is_bare = not written.keywords and not written.is_member
    return is_bare and written.names[0] in unit.macro_names


def is_generic(unit: Unit, definition: Declaration) -> bool:
    is_abbreviated = "auto" in words(unit.text[slice(*definition.parameters)])
    return is_abbreviated or any(scope.is_template for scope in (definition, *definition.scopes()))


def _line(unit: Unit, offset: int) -> int:
    return unit.preprocessed.place(offset).line


def _can_stand_alone(unit: Unit, definition: Declaration, written: Declaration) -> bool:
    return (
        unit.can_lose_body(definition)
        and not _BOUND_ANOTHER_WAY.search(unit.text, definition.start, definition.body)
        and "#" not in unit.body[written.start : written.body]
        and not has_lasting_directive(unit.body[written.body : written.end])
        and not unit.body.startswith("try", written.signature_end)
    )


class _Expansions:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._mentions = Counter(words(unit.text[unit.body_start :]))

    def is_private(self, last: Declaration, first_line: int) -> bool:
        """Whether nothing else can use what a macro call declares, from `first_line` to `last`."""
        unit = self._unit
        siblings = last.parent.members if last.parent else unit.declarations
        end = start = bisect.bisect(siblings, last.start, key=lambda d: d.start)
        while start and siblings[start - 1].start >= unit.body_start:
            if _line(unit, siblings[start - 1].end - 1) < first_line:
                break
            start -= 1
        own = Counter(words(unit.text[siblings[start].start : last.end]))
        for found in walk(siblings[start:end]):
            if found.is_member or found.qualifiers or found.kind is Kind.NAMESPACE:
                continue
            if found.is_specialization or "using" in unit.text[found.start : found.start + 5]:
                return False
            if any(self._mentions[name] != own[name] or not own[name] for name in found.names):
                return False
        return True
