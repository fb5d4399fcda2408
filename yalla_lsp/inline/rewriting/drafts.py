"""The worker's job: draft the rewrites of a call, and pick the first that proves sound."""

from __future__ import annotations

import dataclasses

from clang.cindex import TranslationUnit

from yalla_lsp.frontend.model import Source
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting.call import Call, find_call
from yalla_lsp.inline.rewriting.configurations.obstacles import obstacle
from yalla_lsp.inline.rewriting.configurations.widths import fixes_width
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.flat import flat_drafts
from yalla_lsp.inline.rewriting.model import Dialect, Draft
from yalla_lsp.inline.rewriting.removal import removal
from yalla_lsp.inline.rewriting.verdict import first_sound
from yalla_lsp.rewrite.model import Edit

_MOST_LINES_COPIED = 30


def rewrite(
    offset: int, dialect: Dialect, source: Source, unit: TranslationUnit
) -> tuple[Edit, ...]:
    """`source` is what `unit` was parsed from, but with warnings turned on."""
    if error := declarations.first_error(unit):
        raise NotInlinableError(f"the file does not compile: {error.format()}")
    call = find_call(unit, offset)
    context = Context(call, dialect)
    if reason := obstacle(call, context.full_expression, context.variance):
        raise NotInlinableError(reason)
    drafts = [draft for draft in flat_drafts(context) if not fixes_width(call, draft)]
    if not drafts:
        raise NotInlinableError(
            "it would write long for a type that other targets define otherwise"
        )
    deletions = removal(call, context.variance)
    if not deletions:
        _require_short(call)
    return first_sound([_with(draft, deletions) for draft in drafts], source).edits


def _require_short(call: Call) -> None:
    count = sum(bool(line.strip()) for line in call.body.text[1:-1].split("\n"))
    if count > _MOST_LINES_COPIED:
        raise NotInlinableError(
            f"it would copy {count} lines, and the limit is {_MOST_LINES_COPIED}"
        )


def _with(draft: Draft, deletions: list[Edit]) -> Draft:
    shift = sum(edit.end - edit.start for edit in deletions if edit.end <= draft.anchor)
    return dataclasses.replace(draft, edits=(*deletions, *draft.edits), anchor=draft.anchor - shift)
