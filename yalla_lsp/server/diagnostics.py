"""Publish findings as the user types, and when anything that they depend on changes."""

from __future__ import annotations

import asyncio

from lsprotocol import types

from yalla_lsp.server.overlays import redraw
from yalla_lsp.server.session import Session

TYPING_PAUSE_SECONDS = 0.015
IDLE_SECONDS = 0.7


class Diagnostics:
    """One check at a time for each document: a newer one cancels it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checks: dict[str, asyncio.Task[None]] = {}

    @property
    def documents(self) -> list[str]:
        return list(self._checks)

    def check(self, uri: str, delay: float = 0) -> None:
        if previous := self._checks.get(uri):
            previous.cancel()
        self._checks[uri] = asyncio.ensure_future(self._check(uri, delay))

    def check_all(self, delay: float = 0) -> None:
        for uri in self.documents:
            self.check(uri, delay)

    def clear(self, uri: str) -> None:
        if check := self._checks.pop(uri, None):
            check.cancel()
        self._session.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri=uri, diagnostics=[])
        )

    async def _check(self, uri: str, delay: float) -> None:
        session = self._session
        await asyncio.sleep(delay)
        buffer = session.buffer(uri)
        found = await session.gather_all(session.checks, buffer, uri)
        session.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri=uri, version=buffer.version, diagnostics=found)
        )
        for handler in session.after_checks:
            handler(buffer, uri)
        redraw(session)
        await asyncio.sleep(IDLE_SECONDS)
        await session.gather_all(session.idle_work, buffer, uri)
        redraw(session)
