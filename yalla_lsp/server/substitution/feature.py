"""The code actions on an include, and the commands behind them.

An action carries only a command. Not every editor can create files in a workspace edit,
so the command writes the generated files itself, then asks for the edit to the include.
"""

from __future__ import annotations

import functools

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import read_text
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.substitute import actions, marking
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.syntax.directives import Directive

SUBSTITUTE = "yalla.substitute"
SUBSTITUTE_IN_SOURCE = "yalla.substituteInSource"
RESTORE = "yalla.restore"
TITLES = {
    SUBSTITUTE: "Substitute this header",
    SUBSTITUTE_IN_SOURCE: "Substitute this header in the source",
    RESTORE: "Restore this header",
}


def register(session: Session) -> None:
    session.action_providers.append(_offered)

    @session.command(SUBSTITUTE)
    def substitute(uri: str, header: str) -> None:
        session.in_background(_substitute(session, uri, header))

    @session.command(SUBSTITUTE_IN_SOURCE)
    def substitute_in_source(uri: str, header: str) -> None:
        session.in_background(_substitute_in_source(session, uri, header))

    @session.command(RESTORE)
    def restore(uri: str, header: str) -> None:
        session.in_background(_restore(session, uri, header))


def _offered(buffer: Buffer, parameters: types.CodeActionParams) -> list[types.CodeAction]:
    lines = range(parameters.range.start.line, parameters.range.end.line + 1)
    include = next((i for i in buffer.includes if buffer.line(i.start) in lines), None)
    if include is None:
        return []
    is_substituted = marking.is_substituted(buffer.text, include)
    fixed = [found for found in parameters.context.diagnostics if found.code == "expensive-include"]
    arguments = [parameters.text_document.uri, marking.real_header(buffer.text, include)]
    return [
        types.CodeAction(
            title=TITLES[name],
            kind=types.CodeActionKind.QuickFix if fixed else types.CodeActionKind.RefactorRewrite,
            diagnostics=fixed or None,
            command=types.Command(title=TITLES[name], command=name, arguments=arguments),
        )
        for name in ([RESTORE] if is_substituted else [SUBSTITUTE, SUBSTITUTE_IN_SOURCE])
    ]


async def _substitute(session: Session, uri: str, header: str) -> None:
    command = session.trusted_command(uri)
    if header not in marking.real_headers(text := session.buffer(uri).text):
        # The project view also lists what a file includes through the user's own headers.
        for change in marking.mark_headers(command, text, [header]):
            uri = session.uri(change.path)
    work = functools.partial(actions.prepare, command)
    summary = await session.with_progress(f"Substituting {header}", work)
    buffer, include = _find(session, uri, header)  # only now, as the user may have typed on
    if await session.apply_edits(
        TITLES[SUBSTITUTE], uri, buffer, marking.mark(buffer.text, include)
    ):
        session.tell(f"{summary}. Save the file, and build through yalla-cc.")


async def _substitute_in_source(session: Session, uri: str, header: str) -> None:
    path = session.path(uri)
    if marking.real_headers(read_text(path)) != marking.real_headers(session.buffer(uri).text):
        raise YallaError("save the file first")
    work = functools.partial(actions.substitute_in_source, session.trusted_command(uri), [header])
    outcome = await session.with_progress(f"Substituting {header}", work)
    buffer, include = _find(session, uri, header)
    edits = marking.replace(buffer.text, include, GeneratedFiles(path).header)
    if await session.apply_edits(TITLES[SUBSTITUTE_IN_SOURCE], uri, buffer, edits):
        session.tell(outcome.summary)


async def _restore(session: Session, uri: str, header: str) -> None:
    buffer, include = _find(session, uri, header)
    edits = marking.restore(buffer.text, include)
    if marking.is_replaced(buffer.text, include):  # one generated header stands for them all
        edits = list(marking.restore_all(session.path(uri), buffer.text).edits)
    applied = await session.apply_edits(TITLES[RESTORE], uri, buffer, edits)
    if applied and marking.is_replaced(buffer.text, include):
        generated = GeneratedFiles(session.path(uri))
        session.tell(f"{generated.header.name} and {generated.wrappers.name} are no longer needed.")


def _find(session: Session, uri: str, header: str) -> tuple[Buffer, Directive]:
    buffer = session.buffer(uri)
    for include in buffer.includes:
        if marking.real_header(buffer.text, include) == header:
            return buffer, include
    raise YallaError(f"the file no longer includes {header}")
