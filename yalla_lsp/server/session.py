"""The server's state, and the ways it talks back to the editor."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from yalla_lsp import __version__
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.cancellation import AbandonedError, abandoned
from yalla_lsp.frontend.worker import ParserError, Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.database import find_command
from yalla_lsp.project.sources import HEADER_SUFFIXES, BorrowedCommand, borrowed_command
from yalla_lsp.rewrite.model import Edit, decoded
from yalla_lsp.server import progress
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.protocol import Protocol
from yalla_lsp.server.settings import Settings

Request = TypeVar("Request")
Result = TypeVar("Result")
Provider = Callable[[Buffer, Request], list[Result]]

logger = logging.getLogger(__name__)


class Session(LanguageServer):
    def __init__(self) -> None:
        # pygls misplaces incremental edits after a form feed, so it is sent whole documents.
        super().__init__(
            "yalla-lsp",
            __version__,
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            protocol_cls=Protocol,
        )
        self.worker = Worker()
        self.build_directory: Path | None = None
        self.settings = Settings()
        # What the features register. Each is called on a thread, and may block.
        self.checks: list[Provider[str, types.Diagnostic]] = []
        self.action_providers: list[Provider[types.CodeActionParams, types.CodeAction]] = []
        self.hover_providers: list[Provider[types.HoverParams, types.Hover]] = []
        self.hint_providers: list[Provider[types.InlayHintParams, types.InlayHint]] = []
        self.lens_providers: list[Provider[types.CodeLensParams, types.CodeLens]] = []
        # Work that diagnostics need not wait for, done once the user has stopped typing.
        self.idle_work: list[Provider[str, None]] = []
        # Whether something on disk has outdated a document's diagnostics.
        self.staleness_tests: list[Callable[[str], bool]] = []
        # Called on the event loop, so these may not block.
        self.close_handlers: list[Callable[[str], object]] = [self._forget_buffer]
        self.after_checks: list[Callable[[Buffer, str], None]] = []
        self.save_handlers: list[Callable[[str], Awaitable[None]]] = []
        self.has_news = threading.Event()  # set when hints or lenses have changed without an edit
        self._buffers: dict[str, tuple[str, Buffer]] = {}
        self._reported: deque[str] = deque(maxlen=256)
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def position_encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding or "utf-16").value

    def supports(self, capability: str) -> bool:
        """`capability` is a dotted path, such as `window.show_document.support`."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def has_extension(self, name: str) -> bool:
        """Whether the client lists one of this server's additions to the protocol."""
        experimental = self.client_capabilities.experimental
        listed = experimental.get("yalla") if isinstance(experimental, dict) else None
        return isinstance(listed, list) and name in listed

    def path(self, uri: str) -> Path:
        if not (path := to_fs_path(uri)):
            raise YallaError("save the file first")
        return Path(os.path.normpath(path))

    def uri(self, path: str | Path) -> str:
        """As the editor spells it, if the file is open."""
        real = Path(path).resolve()
        documents = list(self.workspace.text_documents.values())  # the event loop may add one
        opened = (document.uri for document in documents if document.uri.startswith("file:"))
        return next((uri for uri in opened if self.path(uri).resolve() == real), real.as_uri())

    def compile_command(self, uri: str) -> CompileCommand:
        path = self.path(uri)
        command = find_command(path, self.build_for(path))
        if [Path(command.resolve(name)).resolve() for name in command.inputs] != [path.resolve()]:
            raise YallaError(f"the command for {path} must compile that file and no other")
        return command

    def parse_command(self, uri: str) -> CompileCommand:
        """As `compile_command`, but a header borrows the flags of a source."""
        path = self.path(uri)
        borrowed = path.suffix in HEADER_SUFFIXES and borrowed_command(path, self.build_for(path))
        return borrowed or self.compile_command(uri)

    def build_command(self, uri: str) -> CompileCommand:
        """The compile that an edit to the document causes: for a header, that of an includer."""
        command = self.parse_command(uri)
        if not isinstance(command, BorrowedCommand):
            return command
        if not command.includer:
            raise YallaError(f"no source of the build includes {self.path(uri).name}")
        return command.includer

    def is_open(self, uri: str) -> bool:
        return self.workspace.get_text_document(uri).version is not None

    def buffer(self, uri: str) -> Buffer:
        """The same object for as long as the document stays the same."""
        document = self.workspace.get_text_document(uri)
        # Each is read once, as the event loop may apply an edit between two reads.
        version, encoding = document.version, self.position_encoding
        if version is None:
            return Buffer(self.path(uri).read_bytes().decode("utf-8-sig", "replace"), encoding)
        source = document.source
        text, buffer = self._buffers.get(uri, ("", None))
        if buffer is None or (text, buffer.version) != (source, version):
            buffer = Buffer(source, encoding, version)
            self._buffers[uri] = (source, buffer)
        return buffer

    def is_outdated(self, uri: str, buffer: Buffer) -> bool:
        return buffer.version is not None and not (self.is_open(uri) and self.buffer(uri) is buffer)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        text = f"yalla: {_without_links(message)}"
        self.window_show_message(types.ShowMessageParams(type=kind, message=text))

    async def show(self, uri: str) -> bool:
        """False if the client cannot open a document when asked to."""
        if not self.supports("window.show_document.support"):
            return False
        shown = types.ShowDocumentParams(uri=uri, take_focus=True)
        return bool((await self.window_show_document_async(shown)).success)

    def log(self, message: str) -> None:
        self.window_log_message(
            types.LogMessageParams(type=types.MessageType.Info, message=message)
        )

    def warn_once(self, message: str) -> None:
        if self._is_news(message):
            self.tell(message, types.MessageType.Warning)

    @contextlib.contextmanager
    def containing_failures(self) -> Iterator[None]:
        """A feature that fails costs only its own results."""
        try:
            yield
        except AbandonedError:
            pass
        except ParserError as error:
            self.warn_once(str(error))
        except (YallaError, OSError) as error:  # no pop-up, as nobody asked for it
            if self._is_news(str(error)):
                self.log(str(error))
        except Exception:
            logger.exception("a feature failed")

    async def gather_from(
        self, feature: Provider[Request, Result], buffer: Buffer, request: Request
    ) -> list[Result]:
        """If cancelled, the feature's parses are dropped."""
        abandoned.set(given_up := threading.Event())
        with self.containing_failures():
            try:
                return await asyncio.to_thread(feature, buffer, request)
            except asyncio.CancelledError:
                given_up.set()
                raise
        return []

    async def gather_all(
        self, features: Iterable[Provider[Request, Result]], buffer: Buffer, request: Request
    ) -> list[Result]:
        answers = await asyncio.gather(*(self.gather_from(f, buffer, request) for f in features))
        return [result for answer in answers for result in answer]

    def in_background(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Some editors wait only seconds for a reply, so slow work goes on after it."""

        async def reporting() -> None:
            try:
                await work
            except AbandonedError:
                pass
            except (YallaError, OSError) as error:
                self.tell(str(error), types.MessageType.Error)
            except Exception as error:
                logger.exception("a background task failed")
                self.tell(f"internal error: {error!r}", types.MessageType.Error)

        task = asyncio.ensure_future(reporting())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def with_progress(
        self, title: str, work: Callable[[progress.Progress], Result]
    ) -> Result:
        return await progress.run(self, _without_links(title), work)

    def workspace_edit(
        self, changes: Mapping[str, Sequence[types.TextEdit]]
    ) -> types.WorkspaceEdit:
        """Names the versions where the client takes them, so that it can refuse a late edit."""
        if not self.supports("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes=changes)

        def identifier(uri: str) -> types.OptionalVersionedTextDocumentIdentifier:
            version = self.workspace.get_text_document(uri).version
            return types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)

        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(text_document=identifier(uri), edits=edits)
                for uri, edits in changes.items()
            ]
        )

    async def apply_edits(
        self, label: str, uri: str, buffer: Buffer, edits: Iterable[Edit]
    ) -> bool:
        changes = [
            types.TextEdit(
                range=buffer.range(edit.start, edit.end), new_text=decoded(edit.replacement)
            )
            for edit in edits
        ]
        if not changes:
            return True
        if self.is_outdated(uri, buffer):
            raise YallaError("the file changed in the meantime, so it was not edited; try again")
        edit = self.workspace_edit({uri: changes})
        parameters = types.ApplyWorkspaceEditParams(label=label, edit=edit)
        return bool((await self.workspace_apply_edit_async(parameters)).applied)

    def build_for(self, source: Path) -> Path | None:
        if self.build_directory or not self.settings.build_directory:
            return self.build_directory
        # Not the keys, which pygls has already decoded once.
        uris = [*(it.uri for it in self.workspace.folders.values()), self.workspace.root_uri or ""]
        folders = (self.path(uri) for uri in uris if uri.startswith("file:"))
        around = [folder for folder in folders if source.is_relative_to(folder)]
        return max(around, default=source.parent) / self.settings.build_directory

    def _forget_buffer(self, uri: str) -> None:
        self._buffers.pop(uri, None)

    def _is_news(self, message: str) -> bool:
        if message in self._reported:
            return False
        self._reported.append(message)
        return True


def _without_links(message: str) -> str:
    """VS Code would turn `[text](command:...)` in a header's name into a button."""
    return message.replace("](", "] (")
