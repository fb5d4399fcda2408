"""Follow the documents that the user opens, edits, saves and closes."""

from __future__ import annotations

import asyncio
import functools

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.cancellation import AbandonedError
from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.project.files import read_text
from yalla_lsp.server.diagnostics import IDLE_SECONDS, TYPING_PAUSE_SECONDS, Diagnostics
from yalla_lsp.server.session import Session
from yalla_lsp.substitute import actions, marks


def register(session: Session, diagnostics: Diagnostics) -> None:
    refreshing = asyncio.Lock()

    def share_with_includers(uri: str) -> None:
        if _update_unsaved(session, uri):
            diagnostics.check_all(IDLE_SECONDS)

    @session.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(parameters: types.DidOpenTextDocumentParams) -> None:
        share_with_includers(parameters.text_document.uri)
        diagnostics.check(parameters.text_document.uri)

    @session.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(parameters: types.DidChangeTextDocumentParams) -> None:
        share_with_includers(parameters.text_document.uri)
        diagnostics.check(parameters.text_document.uri, TYPING_PAUSE_SECONDS)

    @session.feature(types.TEXT_DOCUMENT_DID_SAVE)
    async def did_save(parameters: types.DidSaveTextDocumentParams) -> None:
        share_with_includers(parameters.text_document.uri)
        async with refreshing:
            await _refresh(session, parameters.text_document.uri)

    @session.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    async def did_close(parameters: types.DidCloseTextDocumentParams) -> None:
        uri = parameters.text_document.uri
        if session.is_open(uri):  # opened again before this coroutine's turn came
            return
        diagnostics.clear(uri)
        share_with_includers(uri)
        for handler in session.close_handlers:
            handler(uri)
        if uri.startswith("file:"):
            await asyncio.to_thread(session.worker.forget, str(session.path(uri)))


def _update_unsaved(session: Session, uri: str) -> bool:
    """Let the parser see a header as the editor has it. Returns whether that is a change."""
    if not uri.startswith("file:") or uri.endswith(SOURCE_SUFFIXES):
        return False
    path, before = session.path(uri), session.worker.unsaved
    unsaved = {name: text for name, text in before.items() if name != str(path)}
    if session.is_open(uri):
        text = session.buffer(uri).text
        if not path.is_file() or read_text(path) != text:
            unsaved[str(path)] = text
    session.worker.unsaved = unsaved
    return unsaved != before


async def _refresh(session: Session, uri: str) -> None:
    """Regenerate for a saved file, ahead of its next build."""
    try:
        command, text = session.compile_command(uri), session.buffer(uri).text
        if not await asyncio.to_thread(marks.is_marked, command, text):
            return
        try:
            work = functools.partial(actions.refresh, session.trusted_command(uri))
        except YallaError as refusal:
            session.warn_once(str(refusal))
            return
        await session.with_progress("Updating the lightweight header", work)
    except (YallaError, OSError) as error:  # most often, the file does not compile just now
        session.log(str(error))
    except AbandonedError:
        pass
