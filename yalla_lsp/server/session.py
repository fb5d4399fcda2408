"""The server's state, and the ways it talks back to the editor."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import Callable, Coroutine, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.database import find_command
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.server.positions import Buffer
from yalla_lsp.substitute.generate import Progress

Request = TypeVar("Request")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class Session(LanguageServer):
    def __init__(self) -> None:
        # pygls misplaces incremental edits after a form feed, so it is sent whole documents.
        super().__init__(
            "yalla-lsp",
            version("yalla-lsp"),
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
        )
        self.worker = Worker()
        self.build_directory: Path | None = None
        # What the features register. Each is called on a thread, and may block.
        self.checks: list[Callable[[Buffer, str], list[types.Diagnostic]]] = []
        self.action_providers: list[
            Callable[[Buffer, types.CodeActionParams], list[types.CodeAction]]
        ] = []
        self.hover_providers: list[Callable[[Buffer, types.HoverParams], list[types.Hover]]] = []
        self.hint_providers: list[
            Callable[[Buffer, types.InlayHintParams], list[types.InlayHint]]
        ] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def path(self, uri: str) -> Path:
        if not (path := to_fs_path(uri)):
            raise YallaError("save the file first")
        return Path(path)

    def compile_command(self, uri: str) -> CompileCommand:
        return find_command(self.path(uri), self.build_directory)

    def buffer(self, uri: str) -> Buffer:
        encoding = types.PositionEncodingKind(self.workspace.position_encoding or "utf-16")
        return Buffer(self.workspace.get_text_document(uri).source, encoding.value)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(type=kind, message=f"yalla: {message}"))

    def log(self, message: str) -> None:
        self.window_log_message(
            types.LogMessageParams(type=types.MessageType.Info, message=message)
        )

    async def gather_from(
        self, feature: Callable[[Buffer, Request], list[Result]], buffer: Buffer, request: Request
    ) -> list[Result]:
        """A feature that fails costs only its own results, and no pop-up: nobody asked for it."""
        try:
            return await asyncio.to_thread(feature, buffer, request)
        except (YallaError, OSError) as error:
            self.log(str(error))
        except Exception:
            logger.exception("a feature failed")
        return []

    def in_background(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Some editors wait only seconds for a reply, so slow work goes on after it."""

        async def reporting() -> None:
            try:
                await work
            except (YallaError, OSError) as error:
                self.tell(str(error), types.MessageType.Error)
            except Exception as error:
                logger.exception("a background task failed")
                self.tell(f"internal error: {error!r}", types.MessageType.Error)

        task = asyncio.ensure_future(reporting())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def with_progress(self, title: str, work: Callable[[Progress], Result]) -> Result:
        """Run `work` on a thread. Progress is shown from its first step, if it has any."""
        window = self.client_capabilities.window
        if not (window and window.work_done_progress):
            return await asyncio.to_thread(work, lambda _: None)
        loop, token, reporter = (
            asyncio.get_running_loop(),
            str(uuid.uuid4()),
            self.work_done_progress,
        )
        steps: list[str] = []

        def show(step: str) -> None:
            if not steps:
                reporter.begin(token, types.WorkDoneProgressBegin(title=title))
            steps.append(step)
            reporter.report(token, types.WorkDoneProgressReport(message=step))

        def progress(step: str) -> None:
            loop.call_soon_threadsafe(show, step)

        await reporter.create_async(token)
        try:
            return await asyncio.to_thread(work, progress)
        finally:
            if steps:
                reporter.end(token, types.WorkDoneProgressEnd())

    async def apply_edits(
        self, label: str, uri: str, buffer: Buffer, edits: Iterable[Edit]
    ) -> bool:
        changes = [
            types.TextEdit(
                range=buffer.range(edit.start, edit.end), new_text=_decoded(edit.replacement)
            )
            for edit in edits
        ]
        if not changes:
            return True
        parameters = types.ApplyWorkspaceEditParams(
            label=label, edit=types.WorkspaceEdit(changes={uri: changes})
        )
        return bool((await self.workspace_apply_edit_async(parameters)).applied)


def _decoded(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")
