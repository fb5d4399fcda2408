"""Publish findings as the user types, and regenerate when they save."""

from __future__ import annotations

import asyncio
import functools

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.project.trust import is_trusted
from yalla_lsp.server.session import Session
from yalla_lsp.substitute import actions
from yalla_lsp.substitute import snapshot as snapshots

TYPING_PAUSE_SECONDS = 0.3


def register(session: Session) -> None:
    checks: dict[str, asyncio.Task[None]] = {}
    refreshing = asyncio.Lock()

    def check_soon(uri: str, delay: float) -> None:
        if previous := checks.get(uri):
            previous.cancel()
        checks[uri] = asyncio.ensure_future(_check(session, uri, delay))

    @session.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(parameters: types.DidOpenTextDocumentParams) -> None:
        check_soon(parameters.text_document.uri, 0)

    @session.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(parameters: types.DidChangeTextDocumentParams) -> None:
        check_soon(parameters.text_document.uri, TYPING_PAUSE_SECONDS)

    @session.feature(types.TEXT_DOCUMENT_DID_SAVE)
    async def did_save(parameters: types.DidSaveTextDocumentParams) -> None:
        async with refreshing:
            await _refresh(session, parameters.text_document.uri)

    @session.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    async def did_close(parameters: types.DidCloseTextDocumentParams) -> None:
        uri = parameters.text_document.uri
        if check := checks.pop(uri, None):
            check.cancel()
        session.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri=uri, diagnostics=[])
        )
        if uri.startswith("file:"):
            await asyncio.to_thread(session.worker.forget, str(session.path(uri)))


async def _check(session: Session, uri: str, delay: float) -> None:
    await asyncio.sleep(delay)
    version = session.workspace.get_text_document(uri).version
    buffer = session.buffer(uri)
    diagnostics = []
    for check in session.checks:
        diagnostics += await session.gather_from(check, buffer, uri)
    session.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(uri=uri, version=version, diagnostics=diagnostics)
    )


async def _refresh(session: Session, uri: str) -> None:
    try:
        command = session.compile_command(uri)
        was_run_here = snapshots.load(snapshots.entry_directory(command)) is not None
        if was_run_here or is_trusted(command):
            work = functools.partial(actions.refresh, command)
            await session.with_progress("Updating the lightweight header", work)
    except (YallaError, OSError) as error:  # most often, the file does not compile just now
        session.log(str(error))
