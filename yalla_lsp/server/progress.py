"""Show the steps of slow work, and let the user stop it."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from yalla_lsp.frontend.cancellation import AbandonedError

Progress = Callable[[str], None]
Result = TypeVar("Result")

_CLIENT_PATIENCE_SECONDS = 60


async def run(server: LanguageServer, title: str, work: Callable[[Progress], Result]) -> Result:
    """Run `work` on a thread. Progress is shown from its first step, if it has any."""
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        return await asyncio.to_thread(work, lambda _: None)
    loop, bar = asyncio.get_running_loop(), _Bar(server, title)

    def progress(step: str) -> None:
        if bar.is_stopped:
            raise AbandonedError
        asyncio.run_coroutine_threadsafe(bar.show(step), loop).result(_CLIENT_PATIENCE_SECONDS)

    try:
        result = await asyncio.to_thread(work, progress)
        if bar.is_stopped:
            raise AbandonedError
        return result
    finally:
        bar.close()


class _Bar:
    """Its token is made with the first step, as a client keeps one until it is ended."""

    def __init__(self, server: LanguageServer, title: str) -> None:
        self._reporter, self._title = server.work_done_progress, title
        self._token = str(uuid.uuid4())
        self._stop: Future[object] | None = None
        self._is_closed = False

    @property
    def is_stopped(self) -> bool:
        return self._is_closed or bool(self._stop and self._stop.cancelled())

    async def show(self, step: str) -> None:
        if not self._stop:
            await self._reporter.create_async(self._token)
            self._stop = self._reporter.tokens[self._token]
            begin = types.WorkDoneProgressBegin(title=self._title, cancellable=True)
            self._reporter.begin(self._token, begin)
        self._reporter.report(self._token, types.WorkDoneProgressReport(message=step))

    def close(self) -> None:
        self._is_closed = True  # so that the thread does not outlive a cancelled task
        if self._stop:
            self._reporter.end(self._token, types.WorkDoneProgressEnd())
