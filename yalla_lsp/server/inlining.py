"""Inlining in the editor: a hover and a hint on a call, and the action that inlines it."""

from __future__ import annotations

import asyncio
import functools
import re

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.inline import actions
from yalla_lsp.inline.model import FilePlan, PlannedCall
from yalla_lsp.server.inlining_plans import Plans
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session

INLINE_CALL = "yalla.inlineCall"
TITLE = "Inline this call"

_MOST_IN_HOVER = 4
_HINTS = {
    "no_body": "body in another file",
    "indirect": "through a pointer",
    "unit_cap": "file at its growth limit",
    "caller_cap": "caller at its growth limit",
}
# A name before a parenthesis, with no type before it. It serves until the line has been planned.
_LIKELY_CALL = re.compile(
    r"(?:^|[^\w\s:]|\breturn|\belse)\s*(?:\w*::)*+"
    r"(?!(?:if|for|while|switch|catch|return|sizeof|decltype|[A-Z_0-9]+)\b)(\w+)\s*\("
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
    paragraphs = list(dict.fromkeys(_explained(call, view.plan) for call, _ in found))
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
    calls = view.calls(buffer.offset(shown.start), buffer.offset(shown.end))
    # Nothing can be done about a compiled library's functions.
    missed = {
        span: call
        for call, span in calls
        if call.is_missed and not (call.is_library and call.code == "no_body")
    }
    return [
        types.InlayHint(
            position=buffer.range(*span).start,
            label=f"not inlined: {_HINTS.get(call.code, call.code.replace('_', ' '))}",
            tooltip=f"This call is in a loop and stays out of line, as {call.reason}.",
            padding_right=True,
        )
        for span, call in missed.items()
    ]


def _offered(
    session: Session, plans: Plans, buffer: Buffer, parameters: types.CodeActionParams
) -> list[types.CodeAction]:
    uri, selected = parameters.text_document.uri, parameters.range
    line = selected.start.line
    bounds = (buffer.offset(types.Position(line=n, character=0)) for n in (line, line + 1))
    start, end = bounds
    view = plans.view(buffer, uri)
    if view and not view.is_changed(start, end):
        calls = {span[0]: call for call, span in view.calls(start, end - 1) if call.is_written}
        candidates: dict[int, PlannedCall | None] = dict(calls)
    else:
        code = buffer.text[start:end].partition("//")[0]
        candidates = {start + found.start(1): None for found in _LIKELY_CALL.finditer(code)}
    if not candidates:
        return []
    # The last call that starts at or before the cursor, or else the first after it.
    cursor = buffer.offset(selected.start)
    offset = max((o for o in candidates if o <= cursor), default=min(candidates))
    call = candidates[offset]
    action = types.CodeAction(title=TITLE, kind=types.CodeActionKind.RefactorInline)
    if call and call.obstacle and session.supports("text_document.code_action.disabled_support"):
        action.disabled = types.CodeActionDisabled(reason=call.obstacle)
    elif call and call.is_library:
        return []
    else:
        arguments = [uri, buffer.version, offset]
        action.command = types.Command(title=TITLE, command=INLINE_CALL, arguments=arguments)
    return [action]


async def _inline(session: Session, uri: str, version: int, offset: int) -> None:
    buffer = session.buffer(uri)
    if buffer.version != version:
        raise YallaError("the file changed in the meantime, so it was not edited; try again")
    command = session.compile_command(uri)
    edits = await asyncio.to_thread(
        actions.inline_call, session.worker, command, buffer.text, offset
    )
    await session.apply_edits(TITLE, uri, buffer, edits)
