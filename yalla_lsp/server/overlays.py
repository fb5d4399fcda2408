"""Answer requests for hovers and inlay hints with those of every feature."""

from __future__ import annotations

from lsprotocol import types

from yalla_lsp.server.session import Session


def register(session: Session) -> None:
    @session.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(parameters: types.HoverParams) -> types.Hover | None:
        buffer = session.buffer(parameters.text_document.uri)
        for provider in session.hover_providers:
            if found := await session.gather_from(provider, buffer, parameters):
                return found[0]
        return None

    @session.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(parameters: types.InlayHintParams) -> list[types.InlayHint]:
        buffer = session.buffer(parameters.text_document.uri)
        hints = []
        for provider in session.hint_providers:
            hints += await session.gather_from(provider, buffer, parameters)
        return hints
