"""Show the notes on a file's includes as diagnostics, lenses or hints, and explain in a hover."""

from __future__ import annotations

import functools

from lsprotocol import types

from yalla_lsp.server.includes import text
from yalla_lsp.server.includes.notes import STATE, Notes
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.syntax.directives import Directive


def register(session: Session, notes: Notes) -> None:
    session.checks.append(functools.partial(_diagnostics, session, notes))
    session.hover_providers.append(functools.partial(_hover, notes))
    session.hint_providers.append(functools.partial(_hints, session, notes))
    session.lens_providers.append(functools.partial(_lenses, session, notes))
    session.idle_work.append(notes.costs.count_symbols)
    for cache in (notes.costs, notes.views):
        session.staleness_tests.append(cache.is_stale)
        session.close_handlers.append(cache.forget)


def _diagnostics(
    session: Session, notes: Notes, buffer: Buffer, uri: str
) -> list[types.Diagnostic]:
    """These say all that is essential, as some editors show nothing else of a second server."""
    for cache in (notes.costs, notes.views):
        with session.containing_failures():
            cache.update(buffer, uri)
    if not session.settings.include_diagnostics:
        return []
    view, top = notes.views.get(uri), buffer.range(0, 0)
    generated = [
        types.DiagnosticRelatedInformation(
            location=types.Location(uri=path.as_uri(), range=top), message=f"The {name}"
        )
        for name, path in (view.files if view else {}).items()
    ]
    severity = types.DiagnosticSeverity
    return [
        types.Diagnostic(
            range=_range(buffer, note.include),
            severity=severity.Hint if note.is_mild else severity.Information,
            source="yalla",
            code=note.code,
            message=note.message,
            related_information=generated if generated and note.code == STATE else None,
        )
        for note in notes.all(buffer, uri)
    ]


def _hover(notes: Notes, buffer: Buffer, parameters: types.HoverParams) -> list[types.Hover]:
    uri, line = parameters.text_document.uri, parameters.position.line
    include = next((i for i in buffer.includes if buffer.line(i.operand_start) == line), None)
    if not include:
        return []
    state, view = notes.about_state(buffer, uri), notes.views.get(uri)
    blocks = text.state_markdown(view) if view and state and state.include == include else []
    for facts in notes.costs.facts(buffer, uri):
        if facts.include == include:
            blocks += text.cost_markdown(facts, buffer.text, facts.is_expensive and not state)
    contents = types.MarkupContent(kind=types.MarkupKind.Markdown, value="\n\n".join(blocks))
    return [types.Hover(contents=contents, range=_range(buffer, include))] if blocks else []


def _hints(
    session: Session, notes: Notes, buffer: Buffer, parameters: types.InlayHintParams
) -> list[types.InlayHint]:
    if not session.settings.include_hints:
        return []
    lines = range(parameters.range.start.line, parameters.range.end.line + 1)
    return [
        types.InlayHint(
            position=buffer.range(note.include.start, note.include.end).end,
            label=note.brief,
            padding_left=True,
        )
        for note in notes.all(buffer, parameters.text_document.uri)
        if buffer.line(note.include.end) in lines
    ]


def _lenses(
    session: Session, notes: Notes, buffer: Buffer, parameters: types.CodeLensParams
) -> list[types.CodeLens]:
    if not session.settings.include_lenses:
        return []
    return [
        types.CodeLens(range=_range(buffer, note.include), command=command)
        for note in notes.all(buffer, parameters.text_document.uri)
        for command in (types.Command(title=note.line, command=""), *note.commands)
    ]


def _range(buffer: Buffer, include: Directive) -> types.Range:
    return buffer.range(include.operand_start, include.operand_end)
