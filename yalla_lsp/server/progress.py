"""Show the steps of slow work, and let the user stop it."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from yalla_lsp.frontend.cancellation import AbandonedError

Progress = Callable[[str], None]
Result = TypeVar("Result")


async def run(server: LanguageServer, title: str, work: Callable[[Progress], Result]) -> Result:
    """Run `work` on a thread. Progress is shown from its first step, if it has any."""
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        return await asyncio.to_thread(work, lambda _: None)
    loop = asyncio.get_running_loop()
    reporter, token = server.work_done_progress, str(uuid.uuid4())
    await reporter.create_async(token)
    stop = reporter.tokens[token]
    has_begun = False

    def show(step: str) -> None:
        nonlocal has_begun
        if not has_begun:
            reporter.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=True))
            has_begun = True
        reporter.report(token, types.WorkDoneProgressReport(message=step))

    def progress(step: str) -> None:
        if stop.cancelled():
            raise AbandonedError
        loop.call_soon_threadsafe(show, step)

    try:
        result = await asyncio.to_thread(work, progress)
        if stop.cancelled():
            raise AbandonedError
        return result
    finally:
        stop.cancel()  # so that the thread does not outlive a cancelled task
        if has_begun:
            reporter.end(token, types.WorkDoneProgressEnd())
        reporter.tokens.pop(token, None)
