"""Parse a draft's result, to see that it means what was predicted and draws no new warning."""

from __future__ import annotations

import dataclasses
import functools
from collections import Counter

from clang.cindex import Diagnostic, TranslationUnit

from yalla_lsp.flow.program import Program
from yalla_lsp.frontend.model import Source
from yalla_lsp.frontend.units import UnitCache
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import shapes
from yalla_lsp.inline.rewriting.call import enclosing_definition
from yalla_lsp.inline.rewriting.model import Draft
from yalla_lsp.rewrite.apply import apply_edits


def first_sound(drafts: list[Draft], source: Source) -> Draft:
    """`source` has warnings turned on. Raises with the fault of the last draft."""
    units = _units(source.path)
    known = Counter(_warnings(units.parse(source)))
    for draft in drafts:
        edited = dataclasses.replace(source, text=apply_edits(source.text, draft.edits))
        if not (reason := _fault(draft, units.parse(edited), known)):
            return draft
    raise NotInlinableError(reason)


@functools.lru_cache(maxsize=1)
def _units(_path: str) -> UnitCache:
    """Apart from the worker's own, whose parse of the user's text other analyses still need."""
    return UnitCache()


def _fault(draft: Draft, unit: TranslationUnit, known: Counter[str]) -> str | None:
    if error := declarations.first_error(unit):
        return f"the body would not compile here: {error.spelling}"
    edited = enclosing_definition(Program(unit), draft.anchor)
    if difference := shapes.difference(draft.expected, shapes.Shaper().of(edited)):
        return difference
    added = Counter(_warnings(unit)) - known
    return f"the result would draw a warning: {min(added)}" if added else None


def _warnings(unit: TranslationUnit) -> list[str]:
    """Only the main file's, since those in headers come and go with the precompiled preamble."""
    return [
        f"{found.spelling} [{found.option}]"
        for found in declarations.diagnostics(unit)
        if found.severity == Diagnostic.Warning and str(found.location.file) == unit.spelling
    ]
