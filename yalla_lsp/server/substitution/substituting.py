"""Substitute and restore a header, and keep what was generated up to date."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.cancellation import AbandonedError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.trust import require_trusted
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.server import saving
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution import names
from yalla_lsp.server.substitution.views import Views
from yalla_lsp.substitute import actions, marking, marks
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.status import Kind, Readiness, Survey
from yalla_lsp.substitute.store import cache
from yalla_lsp.syntax.directives import Directive

MakeEdits = Callable[[str, Directive], Iterable[Edit]]


class Substituter:
    def __init__(self, session: Session, views: Views, show_changes: Callable[[], None]) -> None:
        self._session, self._views, self._show_changes = session, views, show_changes
        self._refreshing = asyncio.Lock()
        # Until a restored file is saved, the build still needs what was generated for it.
        self._restored: dict[str, CompileCommand] = {}

    async def substitute(self, uri: str, header: str, buffer: Buffer) -> None:
        command = await asyncio.to_thread(self._runnable_command, uri)
        place = await asyncio.to_thread(self._place_of, uri, header)
        with self._working_on(header, command, uri, place):
            await self._require_saved(uri, buffer, command)
            work = functools.partial(actions.prepare, command)
            await self._session.with_progress(f"Substituting {header}", work)
            to_do = await self._edit(names.SUBSTITUTE, uri, place, header, marking.mark)
        outlook = await asyncio.to_thread(Survey().outlook, command)
        if outlook.readiness in (Readiness.PLAIN, Readiness.REAL_HEADERS):
            self._session.tell(f"{to_do}{header} is marked, but not substituted: {outlook.reason}")
        else:
            self._session.tell(f"{to_do}{header} is substituted.")

    async def substitute_in_source(self, uri: str, header: str, buffer: Buffer) -> None:
        command = await asyncio.to_thread(self._runnable_command, uri)
        generated = GeneratedFiles(self._session.path(uri))

        def replace(text: str, include: Directive) -> list[Edit]:
            return marking.replace(text, include, generated.header)

        is_new = marks.REPLACEMENT_NOTE not in buffer.text
        with self._working_on(header, command, uri):
            await self._require_saved(uri, buffer, command)
            work = functools.partial(actions.substitute_in_source, command, [header])
            await self._session.with_progress(f"Substituting {header}", work)
            to_do = await self._edit(names.SUBSTITUTE_IN_SOURCE, uri, uri, header, replace)
        if to_do := to_do + f"Add {generated.wrappers.name} to the build." * is_new:
            self._session.tell(to_do)

    async def restore(self, uri: str, header: str) -> None:
        place = await asyncio.to_thread(self._place_of, uri, header)

        def restore(text: str, include: Directive) -> Iterable[Edit]:
            if marking.is_replaced(text, include):  # one generated header stands for them all
                return marking.restore_all(self._session.path(place), text).edits
            return marking.restore(text, include)

        with contextlib.suppress(YallaError):  # a file that has left the build
            self._restored[place] = await asyncio.to_thread(self._session.build_command, uri)
        if to_do := await self._edit(names.RESTORE, uri, place, header, restore):
            self._session.tell(f"{to_do}{header} is restored.")

    async def follow_save(self, uri: str) -> None:
        try:
            async with self._refreshing:
                if command := self._restored.pop(uri, None):
                    await self._remove_generated(command)
                await self._refresh(uri)
        except (YallaError, OSError) as error:  # most often, the file does not compile just now
            self._session.log(str(error))
        except AbandonedError:
            pass

    async def _refresh(self, uri: str) -> None:
        """Regenerate for a marked file, ahead of its next build."""
        command, text = self._session.compile_command(uri), self._session.buffer(uri).text
        is_under_way = os.path.realpath(command.source_path) in self._views.working
        if is_under_way or flags.why_unsupported(command):
            return
        if not await asyncio.to_thread(marks.is_marked, command, text):
            return
        try:
            require_trusted(command, self._session.path(uri))
        except YallaError as refusal:
            self._session.warn_once(str(refusal))
            return
        try:
            work = functools.partial(actions.refresh, command)
            await self._session.with_progress("Updating the lightweight header", work)
        finally:
            self._show_changes()

    async def _remove_generated(self, command: CompileCommand) -> None:
        source = Path(command.source_path)
        if marks.REPLACEMENT_NOTE not in read_text(source) and GeneratedFiles(source).remove():
            wrappers = GeneratedFiles(source).wrappers.name
            self._session.tell(f"Take {wrappers} out of the build: it is deleted.")
        if (await asyncio.to_thread(Survey().state, command)).kind is Kind.OFF:
            await asyncio.to_thread(cache.forget, source)

    def _runnable_command(self, uri: str) -> CompileCommand:
        command = self._session.build_command(uri)
        if reason := flags.why_unsupported(command):
            raise YallaError(f"this file stays plain: {reason}")
        require_trusted(command, self._session.path(uri))
        return command

    def _place_of(self, uri: str, header: str) -> str:
        """The document that names the header: this one, or one of the user's that it includes."""
        text = self._session.buffer(uri).text
        if header in marking.real_headers(text):
            return uri
        own = marks.own_headers(self._session.parse_command(uri), text)
        places = [(path, text) for path, text in own if header in marking.real_headers(text)]
        if not places:
            raise _not_included(header)
        path, _ = max(places, key=lambda place: marks.has_mark(place[1]))
        return self._session.uri(path)

    @contextlib.contextmanager
    def _working_on(self, header: str, command: CompileCommand, *uris: str) -> Iterator[None]:
        """Gives up on a second click."""
        opened = (str(self._session.path(uri)) for uri in uris)
        paths = {os.path.realpath(path) for path in (command.source_path, *opened)}
        if paths & self._views.working.keys():
            raise AbandonedError
        self._views.working |= dict.fromkeys(paths, header)
        self._show_changes()
        try:
            yield
        finally:
            for path in paths:
                del self._views.working[path]
            self._show_changes()

    async def _require_saved(self, uri: str, buffer: Buffer, command: CompileCommand) -> None:
        """The compiler reads the disk, so what it generates and times must be there."""
        own = await asyncio.to_thread(marks.own_headers, command, read_text(command.source_path))
        others = [self._session.uri(path) for path in (command.source_path, *dict(own))]
        documents = {it: self._session.buffer(it) for it in others if self._session.is_open(it)}
        for document, held in (documents | {uri: buffer}).items():
            is_saved = saving.is_saved(self._session, document, held)
            if not (is_saved or await saving.ask_to_save(self._session, document)):
                raise YallaError(f"save {self._session.path(document).name} first")

    async def _edit(self, command: str, uri: str, place: str, header: str, make: MakeEdits) -> str:
        """Edit the include as it is now. Returns a sentence if the user is left to save it."""
        session = self._session
        if place != uri and not session.has_extension("save"):
            await session.show(place)
        buffer = session.buffer(place)
        found = (i for i in buffer.includes if marking.real_header(buffer.text, i) == header)
        if not (include := next(found, None)):
            raise _not_included(header)
        edits, was_saved = list(make(buffer.text, include)), saving.is_saved(session, place, buffer)
        if not await session.apply_edits(names.TITLES[command], place, buffer, edits):
            raise YallaError(f"the editor did not make the edit to {session.path(place).name}")
        if not edits or (was_saved and await saving.ask_to_save(session, place)):
            return ""
        return f"Save {session.path(place).name}. "


def _not_included(header: str) -> YallaError:
    return YallaError(f"the file no longer includes {header}")
