"""Show what each include costs: in diagnostics, lenses, hints and a hover."""

from __future__ import annotations

import asyncio
import functools
import os
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from yalla_lsp.costs import includes as cost
from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import replace_file
from yalla_lsp.project.toolchain import run
from yalla_lsp.server.includes import text as include_text
from yalla_lsp.server.includes.facts import IncludeFacts, IncludeFactsCache
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution.feature import SUBSTITUTE
from yalla_lsp.substitute import marking

SHOW_GENERATED = "yalla.showGenerated"


def register(session: Session) -> None:
    cache = IncludeFactsCache(session)
    session.checks.append(functools.partial(_diagnostics, cache))
    session.hover_providers.append(functools.partial(_hover, cache))
    session.hint_providers.append(functools.partial(_hints, session, cache))
    session.lens_providers.append(functools.partial(_lenses, session, cache))
    session.idle_work.append(cache.count_symbols)
    session.staleness_tests.append(cache.is_stale)
    session.close_handlers.append(cache.forget)

    @session.command(SHOW_GENERATED)
    def show_generated(uri: str, name: str) -> None:
        session.in_background(_show_generated(session, cache, uri, name))


def _diagnostics(cache: IncludeFactsCache, buffer: Buffer, uri: str) -> list[types.Diagnostic]:
    """These say all that is essential, as some editors show nothing else of a second server."""
    cache.update(buffer, uri)
    advice = cache.build_advice(uri)
    return [found for facts in cache.facts(buffer, uri) for found in _about(buffer, facts, advice)]


def _about(buffer: Buffer, facts: IncludeFacts, advice: str | None) -> Iterator[types.Diagnostic]:
    diagnostic = functools.partial(
        types.Diagnostic,
        range=_range(buffer, facts),
        severity=types.DiagnosticSeverity.Information,
        source="yalla",
    )
    if facts.is_worth_substituting:
        finding = cost.finding(facts.include, facts.cost)
        yield diagnostic(code=finding.code, message=finding.message)
    if not (substitution := facts.substitution):
        return
    top = buffer.range(0, 0)
    yield diagnostic(
        code="substituted",
        message=substitution.summary,
        severity=types.DiagnosticSeverity.Hint,
        related_information=[
            types.DiagnosticRelatedInformation(
                location=types.Location(uri=path.as_uri(), range=top), message=f"The {name}"
            )
            for name, path in substitution.files.items()
        ],
    )
    if advice and not marking.is_replaced(buffer.text, facts.include):
        message = f"The build does not go through yalla-cc, so it is no faster yet. Use: {advice}"
        yield diagnostic(code="launcher-not-used", message=message)


def _hover(
    cache: IncludeFactsCache, buffer: Buffer, parameters: types.HoverParams
) -> list[types.Hover]:
    return [
        types.Hover(
            contents=types.MarkupContent(
                kind=types.MarkupKind.Markdown, value=include_text.markdown(facts, buffer.text)
            ),
            range=_range(buffer, facts),
        )
        for facts in cache.facts(buffer, parameters.text_document.uri)
        if buffer.line(facts.include.operand_start) == parameters.position.line
    ]


def _hints(
    session: Session, cache: IncludeFactsCache, buffer: Buffer, parameters: types.InlayHintParams
) -> list[types.InlayHint]:
    if not session.settings.include_hints:
        return []
    lines = range(parameters.range.start.line, parameters.range.end.line + 1)
    return [
        types.InlayHint(
            position=buffer.range(facts.include.start, facts.include.end).end,
            label=include_text.brief(facts),
            padding_left=True,
        )
        for facts in cache.facts(buffer, parameters.text_document.uri)
        if buffer.line(facts.include.end) in lines
    ]


def _lenses(
    session: Session, cache: IncludeFactsCache, buffer: Buffer, parameters: types.CodeLensParams
) -> list[types.CodeLens]:
    if not session.settings.include_lenses:
        return []
    uri = parameters.text_document.uri
    return [
        types.CodeLens(range=_range(buffer, facts), command=command)
        for facts in cache.facts(buffer, uri)
        for command in _lens_commands(buffer, uri, facts)
    ]


def _lens_commands(buffer: Buffer, uri: str, facts: IncludeFacts) -> Iterator[types.Command]:
    yield types.Command(title=include_text.label(facts), command="")
    if facts.is_worth_substituting:
        arguments = [uri, marking.real_header(buffer.text, facts.include)]
        yield types.Command(title="Substitute", command=SUBSTITUTE, arguments=arguments)
    for name in facts.substitution.files if facts.substitution else ():
        yield types.Command(title=name.capitalize(), command=SHOW_GENERATED, arguments=[uri, name])


async def _show_generated(session: Session, cache: IncludeFactsCache, uri: str, name: str) -> None:
    files: dict[str, Path] = {}
    for facts in cache.facts(session.buffer(uri), uri):
        files |= facts.substitution.files if facts.substitution else {}
    if name not in files:
        raise YallaError(f"{session.path(uri).name} has no {name} yet")
    path = await asyncio.to_thread(_readable, files[name])
    if session.supports("window.show_document.support"):
        shown = types.ShowDocumentParams(uri=path.as_uri(), take_focus=True)
        await session.window_show_document_async(shown)
    else:
        session.tell(f"find the {name} in {path}")


def _readable(path: Path) -> Path:
    """The launcher's wrappers are an object, so they are shown as a list of what it defines."""
    if path.suffix != ".o":
        return path
    symbols = run(["nm", "--defined-only", "--demangle", "--just-symbols", str(path)]).stdout
    listing = path.with_suffix(".txt")
    replace_file(listing, b"Compiled once, into %s:\n\n" % os.fsencode(path.name), symbols)
    return listing


def _range(buffer: Buffer, facts: IncludeFacts) -> types.Range:
    return buffer.range(facts.include.operand_start, facts.include.operand_end)
