"""The commands for a whole project."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from yalla_lsp.builds import setup
from yalla_lsp.project.files import read_text
from yalla_lsp.project.settings import load_settings
from yalla_lsp.server.progress import Progress
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution.views import Views, substituted_headers

Change = Callable[[Path, Path | None, Progress], Iterator[str]]


class ProjectCommands:
    def __init__(self, session: Session, views: Views, show_changes: Callable[[], None]) -> None:
        self._session, self._views, self._show_changes = session, views, show_changes
        self._changing = asyncio.Lock()

    async def set_up(self, uri: str) -> None:
        """This runs the project's build scripts, so only the user's own choice may lead here."""
        await self._change("Setting the project up", uri, setup.set_up)

    async def undo_setup(self, uri: str) -> None:
        await self._change("Undoing the set-up", uri, setup.undo)

    def list_marks(self, folder: str, paths: list[str]) -> object:
        """For the rows of a chart: the state of each header that one of `paths` has marked."""
        documents = list(self._session.workspace.text_documents.values())
        uris = (document.uri for document in documents if document.uri.startswith("file:"))
        opened = {str(self._session.path(uri)): uri for uri in uris}
        marks = {}
        for path in filter(os.path.isfile, paths):
            text = self._session.buffer(opened[path]).text if path in opened else read_text(path)
            states = dict.fromkeys(substituted_headers(text), "marked")
            if header := self._views.working.get(os.path.realpath(path)):
                states[header] = "working"
            if states:
                marks[path] = states
        return {"isAllOptedIn": load_settings(Path(folder)).substitute.all, "marks": marks}

    async def _change(self, title: str, uri: str, change: Change) -> None:
        if self._changing.locked():  # a second click
            return
        path = self._session.path(uri)
        folder, build = path if path.is_dir() else path.parent, self._session.build_for(path)
        async with self._changing:
            try:
                done = await self._session.with_progress(
                    title, lambda progress: list(change(folder, build, progress))
                )
            finally:
                self._show_changes()
        self._session.tell(" ".join(done) or "there was nothing to undo")
