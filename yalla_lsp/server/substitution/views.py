"""Each open file's state as the editor shows it: that of `yalla status`, and what is unsaved."""

from __future__ import annotations

import enum
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from yalla_lsp.builds.discovery import find_project
from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.stamps import Stamps, have_changed, take_stamps
from yalla_lsp.substitute import marking, marks, wording
from yalla_lsp.substitute.status import FileState, Kind, Readiness, Survey
from yalla_lsp.syntax.directives import includes


class EditorKind(enum.StrEnum):
    """The states that a file has only in an editor."""

    NOT_SET_UP = "not set up"
    UNKNOWN = "no compile command"
    BROKEN = "cannot tell"
    UNSAVED = "save to apply"
    WORKING = "substituting"


@dataclass(frozen=True)
class View:
    kind: Kind | EditorKind
    label: str
    lines: tuple[str, ...]
    state: FileState | None = None
    system_to_set_up: str = ""  # CMake or Meson, if setting the project up is the fix
    marks_in_headers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by path

    @property
    def is_quiet(self) -> bool:
        """Whether there is nothing to say beside the file's includes."""
        return self.kind in (Kind.OFF, EditorKind.UNKNOWN)

    @property
    def files(self) -> Mapping[str, Path]:
        return self.state.outlook.files if self.state else {}


@dataclass(frozen=True)
class _OnDisk:
    command: CompileCommand | str  # or why there is none
    build_directory: Path | None  # as the settings named it
    stamps: Stamps
    view: View

    def holds_for(self, command: CompileCommand | str, build_directory: Path | None) -> bool:
        is_same = (_key(self.command), self.build_directory) == (_key(command), build_directory)
        return is_same and not have_changed(self.stamps)


class Views:
    """Entries are replaced whole, so that any thread may read them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._on_disk: dict[str, _OnDisk] = {}
        self._shown: dict[str, View] = {}
        self.working: dict[str, str] = {}
        """The header that is being substituted, by the real path of each file that it concerns."""

    def get(self, uri: str) -> View | None:
        return self._shown.get(uri)

    def update(self, buffer: Buffer, uri: str) -> None:
        """Costs a few `stat` calls, unless something has changed."""
        try:
            command: CompileCommand | str = self._session.build_command(uri)
        except YallaError as error:
            command = str(error)
        known, path = self._on_disk.get(uri), self._session.path(uri)
        if not known or not known.holds_for(command, self._session.build_for(path)):
            known = self._on_disk[uri] = self._read(uri, command)
        view = self._with_unsaved(known, buffer, path)
        if view != self._shown.get(uri):
            self._shown[uri] = view
            self._session.has_news.set()
        if not self._session.is_open(uri):
            self.forget(uri)

    def is_stale(self, uri: str) -> bool:
        if not (known := self._on_disk.get(uri)):
            return False
        state = known.view.state
        is_pending = state and state.outlook.readiness is Readiness.PENDING
        if not (is_pending or have_changed(known.stamps)):
            return False
        now = self._read(uri, known.command)
        if self._on_disk.get(uri) is known:
            self._on_disk[uri] = now
        view = self._with_unsaved(now, self._session.buffer(uri), self._session.path(uri))
        return view != self._shown.get(uri)

    def outdate(self) -> None:
        """After work of the server's own, whose files are not watched."""
        self._on_disk = {}

    def forget(self, uri: str) -> None:
        self._on_disk.pop(uri, None)
        self._shown.pop(uri, None)

    def _read(self, uri: str, command: CompileCommand | str) -> _OnDisk:
        path = self._session.path(uri)
        stamps, build = take_stamps([str(path)]), self._session.build_for(path)
        try:
            if isinstance(command, str):
                return _OnDisk(command, build, stamps, _without_command(path, build, command))
            survey = Survey(build)
            stamps = {**stamps, **take_stamps(survey.watched_paths(command))}
            return _OnDisk(command, build, stamps, _of_state(survey.state(command), path))
        except (YallaError, OSError) as error:
            return _OnDisk(command, build, stamps, _simple(EditorKind.BROKEN, str(error)))

    def _with_unsaved(self, known: _OnDisk, buffer: Buffer, path: Path) -> View:
        view = known.view
        if header := self.working.get(os.path.realpath(path)):
            return _simple(EditorKind.WORKING, f"substituting {header}")
        if not view.state:
            return view
        headers = {p: text for p, text in self._session.worker.unsaved.items() if p in known.stamps}
        for place, text in {str(path): buffer.text, **headers}.items():
            on_disk = read_text(place) if os.path.isfile(place) else ""
            if substituted_headers(text) != substituted_headers(on_disk):
                line = f"save {os.path.basename(place)}, as builds read what is on disk"
                unsaved = {p: substituted_headers(t) for p, t in headers.items()}
                in_headers = {**view.marks_in_headers, **unsaved}
                return replace(_simple(EditorKind.UNSAVED, line), marks_in_headers=in_headers)
        return view


def substituted_headers(text: str) -> tuple[str, ...]:
    found = includes(text) if "yalla:" in text else []
    return tuple(marking.real_header(text, i) for i in found if marking.is_substituted(text, i))


def _key(command: CompileCommand | str) -> object:
    return command if isinstance(command, str) else (command.arguments(), command.directory)


def _simple(kind: EditorKind, line: str) -> View:
    return View(kind, str(kind), (line,))


def _of_state(state: FileState, opened: Path) -> View:
    label, lines = wording.label(state), wording.describe(state)
    source = Path(state.command.source_path)
    if source.resolve() != opened.resolve() and state.kind is not Kind.OFF:
        label = f"{source.name}: {label}"
        lines[0] = f"for {source.name}, which includes this header, {lines[0]}"
    headers = marks.own_headers(state.command, read_text(source))
    marked = {path: names for path, text in headers if (names := substituted_headers(text))}
    system = state.usage.system if state.usage and state.line_to_use_launcher else ""
    return View(state.kind, label, tuple(lines), state, system, marked)


def _without_command(path: Path, build_directory: Path | None, why: str) -> View:
    project = find_project(path.parent, build_directory)
    if project and not database.all_commands(path.parent, build_directory):
        line = "this project is not set up for fast builds"
        view = _simple(EditorKind.NOT_SET_UP, line)
        return replace(view, system_to_set_up=project.system.SYSTEM)
    # The rest of the message is advice for the command line.
    return _simple(EditorKind.UNKNOWN, why.partition(". Name the build folder")[0])
