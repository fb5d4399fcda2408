"""The worker's two jobs: draft the rewrites of a call, and check one in the edited file."""

from __future__ import annotations

from clang.cindex import TranslationUnit

from yalla_lsp.flow.program import Program
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import shapes
from yalla_lsp.inline.rewriting.call import enclosing_definition, find_call
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.flat import flat_drafts
from yalla_lsp.inline.rewriting.model import Dialect, Draft
from yalla_lsp.inline.rewriting.spelling import Speller
from yalla_lsp.inline.rewriting.wrapped import wrapped_drafts


def draft(offset: int, dialect: Dialect, unit: TranslationUnit) -> list[Draft]:
    """Best first. Each form is tried with the callee's own spelling, then with qualified names."""
    if error := declarations.first_error(unit):
        raise NotInlinableError(f"the file does not compile: {error.format()}")
    call = find_call(unit, offset)
    context = Context(call, dialect)
    spellers = [Speller(call, qualifies) for qualifies in (False, True)]
    drafts = list(flat_drafts(spellers, context))
    try:
        for speller in spellers:
            drafts.extend(wrapped_drafts(speller, context))
    except NotInlinableError:
        if not drafts:
            raise
    return list({found.edits: found for found in drafts}.values())


def check(draft: Draft, unit: TranslationUnit) -> str | None:
    """Why the edited file does not mean what the draft says, if it does not."""
    if error := declarations.first_error(unit):
        return f"the body would not compile here: {error.spelling}"
    edited = enclosing_definition(Program(unit), draft.anchor)
    return shapes.difference(draft.expected, shapes.Shaper().of(edited))
