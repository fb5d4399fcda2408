"""Answer requests for hovers, inlay hints and code lenses with those of every feature."""

from __future__ import annotations

from lsprotocol import types

from yalla_lsp.server.markdown import as_plain_text
from yalla_lsp.server.session import Session


def register(session: Session) -> None:
    @session.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(parameters: types.HoverParams) -> types.Hover | None:
        buffer = session.buffer(parameters.text_document.uri)
        for provider in session.hover_providers:
            if found := await session.gather_from(provider, buffer, parameters):
                return _in_client_format(session, found[0])
        return None

    @session.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(parameters: types.InlayHintParams) -> list[types.InlayHint]:
        buffer = session.buffer(parameters.text_document.uri)
        return await session.gather_all(session.hint_providers, buffer, parameters)

    @session.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lenses(parameters: types.CodeLensParams) -> list[types.CodeLens]:
        buffer = session.buffer(parameters.text_document.uri)
        return await session.gather_all(session.lens_providers, buffer, parameters)


def _in_client_format(session: Session, hover: types.Hover) -> types.Hover:
    documents = session.client_capabilities.text_document
    formats = documents.hover.content_format if documents and documents.hover else None
    if types.MarkupKind.Markdown in (formats or ()):
        return hover
    assert isinstance(hover.contents, types.MarkupContent)
    plain = as_plain_text(hover.contents.value)
    hover.contents = types.MarkupContent(kind=types.MarkupKind.PlainText, value=plain)
    return hover


def redraw(session: Session) -> None:
    """If a feature has learnt something new, have the client ask for hints and lenses again."""
    if not session.has_news.is_set():
        return
    session.has_news.clear()
    if session.supports("workspace.inlay_hint.refresh_support"):
        session.workspace_inlay_hint_refresh(None)
    if session.supports("workspace.code_lens.refresh_support"):
        session.workspace_code_lens_refresh(None)
