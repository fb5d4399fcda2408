"""Inlining in the editor: a hover and a hint on a call, and the action that inlines it."""

from __future__ import annotations

import asyncio
import functools
import re

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.inline import actions
from yalla_lsp.inline.model import FilePlan, NotInlinableError, PlannedCall
from yalla_lsp.rewrite.model import Edit, decoded
from yalla_lsp.server.inlining.plans import Plans, View
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.syntax.lexer import TOKEN

INLINE_CALL = "yalla.inlineCall"
TITLE = "Inline this call"

_KIND = types.CodeActionKind.RefactorInline
_MOST_IN_HOVER = 4
_HINTS = {
    "no_body": "body in another file",
    "indirect": "through a pointer",
    "unit_cap": "file at its growth limit",
    "caller_cap": "caller at its growth limit",
}
# A name before a parenthesis, with no type before it. It serves until the line has been planned.
_LIKELY_CALL = re.compile(
    r"(?:^|(?<=[^\w\s:#])|\breturn|\belse)\s*+(?:\w*+::)*+"
    r"(?!(?:if|for|while|switch|catch|return|sizeof|decltype|[A-Z_0-9]+)\b)(\w++)\s*\("
)


def register(session: Session) -> None:
    plans = Plans(session)
    session.idle_work.append(plans.update)
    session.close_handlers.append(plans.forget)
    session.hover_providers.append(functools.partial(_hover, plans))
    session.hint_providers.append(functools.partial(_hints, plans))
    session.action_providers.append(functools.partial(_offered, session, plans))

    @session.command(INLINE_CALL)
    def inline_call(uri: str, version: int, offset: int) -> None:
        session.in_background(_inline(session, uri, version, offset))


def _hover(plans: Plans, buffer: Buffer, parameters: types.HoverParams) -> list[types.Hover]:
    view, offset = (
        plans.view(buffer, parameters.text_document.uri),
        buffer.offset(parameters.position),
    )
    found = (
        [(c, span) for c, span in view.calls(offset, offset) if offset < span[1]] if view else []
    )
    if not (view and found):
        return []
    # A conversion shares its place with the call that it converts, and a template has many.
    found.sort(key=lambda pair: not pair[0].is_written)
    paragraphs = list(dict.fromkeys(_explained(call, view.plan.summary) for call, _ in found))
    contents = types.MarkupContent(
        kind=types.MarkupKind.Markdown, value="\n\n".join(paragraphs[:_MOST_IN_HOVER])
    )
    return [types.Hover(contents=contents, range=buffer.range(*found[0][1]))]


def _explained(call: PlannedCall, plan: FilePlan) -> str:
    name = call.callee.qualified.replace("`", "'").replace("\n", " ")
    verdict = "Inlined" if call.inline else "Not inlined"
    level = plan.request.level + " (assumed)" * plan.request.is_level_assumed
    facts = [f"Estimated runs for each run of the caller: {call.frequency:.3g}."]
    if call.growth is not None:
        facts.append(f"Growth if inlined: {call.growth:+} instructions.")
    return f"**{verdict}** at {level}: `{name}`, as {call.reason}.  \n{' '.join(facts)}"


def _hints(
    plans: Plans, buffer: Buffer, parameters: types.InlayHintParams
) -> list[types.InlayHint]:
    view, shown = plans.view(buffer, parameters.text_document.uri), parameters.range
    if not (view and view.shows_hints):
        return []
    calls = view.calls(buffer.offset(shown.start), buffer.offset(shown.end), only_missed=True)
    missed = {}
    for call, (start, end) in calls:
        end += call.place.span[1] - call.place.name_span[1]
        if not view.is_changed(start, end):
            missed[end] = call
    return [
        types.InlayHint(
            position=buffer.range(end, end).end,
            label=f"not inlined: {_HINTS.get(call.code, call.code.replace('_', ' '))}",
            tooltip=f"This call is in a loop and stays out of line, as {call.reason}.",
            padding_left=True,
        )
        for end, call in missed.items()
    ]


def _offered(
    session: Session, plans: Plans, buffer: Buffer, parameters: types.CodeActionParams
) -> list[types.CodeAction]:
    """Offers only a rewrite that it has worked out. That takes parses, so the user must ask."""
    uri, selected, context = parameters.text_document.uri, parameters.range, parameters.context
    is_wanted = not context.only or any(_KIND.value.startswith(kind) for kind in context.only)
    if not is_wanted or context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        return []
    candidates = _calls_in_line(plans.view(buffer, uri), buffer, selected.start.line)
    if not candidates:
        return []
    offset = _nearest(candidates, buffer.offset(selected.start))
    call = candidates[offset]
    if not (reason := (call and call.obstacle) or _refusal(session, uri, buffer, offset)):
        arguments = [uri, buffer.version, offset]
        command = types.Command(title=TITLE, command=INLINE_CALL, arguments=arguments)
        return [types.CodeAction(title=TITLE, kind=_KIND, command=command)]
    if not session.supports("text_document.code_action.disabled_support"):
        return []
    disabled = types.CodeActionDisabled(reason=reason)
    return [types.CodeAction(title=TITLE, kind=_KIND, disabled=disabled)]


def _refusal(session: Session, uri: str, buffer: Buffer, offset: int) -> str | None:
    try:
        _edits(session, uri, buffer, offset)
    except NotInlinableError as refusal:
        return str(refusal.args[0])
    return None


def _nearest(calls: dict[int, PlannedCall | None], cursor: int) -> int:
    """The innermost call around the cursor; or else the last before it; or else the first."""

    def is_around(name: int) -> bool:
        call = calls[name]
        start, end = (
            (o - call.place.name_span[0] + name for o in call.place.span) if call else (0, 0)
        )
        return start <= cursor < end

    around = list(filter(is_around, calls)) or list(calls)
    return max((name for name in around if name <= cursor), default=min(around))


def _calls_in_line(view: View | None, buffer: Buffer, line: int) -> dict[int, PlannedCall | None]:
    """By the offset of the callee's name. None stands for a call that is not planned yet."""
    start, end = (buffer.offset(types.Position(line=n, character=0)) for n in (line, line + 1))
    if view and not view.is_changed(start, end):
        return {span[0]: call for call, span in view.calls(start, end - 1) if call.is_written}
    code = buffer.text[start:end].partition("//")[0]
    return {start + found.start(1): None for found in _LIKELY_CALL.finditer(code)}


async def _inline(session: Session, uri: str, version: int, offset: int) -> None:
    buffer = session.buffer(uri)
    if buffer.version != version:
        raise YallaError("the file changed in the meantime, so it was not edited; try again")
    # Worked out again, as a header may have changed since the offer.
    edits = await asyncio.to_thread(_edits, session, uri, buffer, offset)
    await session.apply_edits(TITLE, uri, buffer, edits)


def _edits(session: Session, uri: str, buffer: Buffer, offset: int) -> tuple[Edit, ...]:
    edits = actions.inline_call(session.worker, session.compile_command(uri), buffer.text, offset)
    # A header in another encoding may lose a comment's accents, but never a string's.
    for token in TOKEN.finditer("".join(edit.replacement for edit in edits)):
        if "\ufffd" in decoded(token["literal"] or ""):
            raise NotInlinableError("the body has a literal that is not UTF-8")
    return edits
