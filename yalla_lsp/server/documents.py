"""Follow the documents that the user opens, edits, saves and closes."""

from __future__ import annotations

import asyncio

from lsprotocol import types

from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.project.files import read_text
from yalla_lsp.server.diagnostics import IDLE_SECONDS, TYPING_PAUSE_SECONDS, Diagnostics
from yalla_lsp.server.session import Session


def register(session: Session, diagnostics: Diagnostics) -> None:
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
        for handler in session.save_handlers:
            await handler(parameters.text_document.uri)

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
