"""The state of a file's builds: the one source for the editor, `yalla status` and `doctor`.

Nothing here runs a program, as the server asks about folders that it does not trust.
"""

from __future__ import annotations

import enum
import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.builds.usage import Usage, launcher_usage
from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import cache_directory, read_text
from yalla_lsp.project.settings import load_settings
from yalla_lsp.substitute import marking, marks
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.store import history, journal, queue, stamps
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.substitute.store.history import Record
from yalla_lsp.syntax.directives import includes

if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot

# A tool in front of the launcher, such as ccache, may write the object just after it.
_LATE_OBJECT_SECONDS = 0.5


class Kind(enum.StrEnum):
    """Each value is what a status bar says."""

    OFF = "not substituted"
    ALWAYS_PLAIN = "always plain"
    NOT_IN_BUILD = "not in the build"
    NOT_BUILT = "not built yet"
    FAST = "fast build"
    SLOW = "slow build"
    FAILED = "build failed"
    IN_SOURCE = "in the source"
    IN_SOURCE_STALE = "stale generated files"
    IN_SOURCE_UNLINKED = "wrappers not in the build"


class Readiness(enum.StrEnum):
    """What the launcher has for the next build."""

    READY = "substituted"
    REAL_HEADERS = "precompiled header"
    PLAIN = "plain compile"
    PENDING = "being generated"
    MISSING = "not generated yet"
    OUTDATED = "out of date until the next build"


@dataclass(frozen=True)
class Outlook:
    readiness: Readiness
    reason: str = ""
    files: Mapping[str, Path] = field(default_factory=dict)  # readable ones, by what they are


@dataclass(frozen=True)
class FileState:
    kind: Kind
    command: CompileCommand = field(compare=False)
    outlook: Outlook = Outlook(Readiness.MISSING)
    last: Record | None = None  # the last build through the launcher
    seconds_before: float | None = None  # of the last plain compile in the same build folder
    usage: Usage | None = None  # unless the launcher has nothing to do with this file

    @property
    def line_to_use_launcher(self) -> str:
        return self.usage.line if self.usage and self.kind is Kind.NOT_IN_BUILD else ""


class Survey:
    """Answers for many files, sharing what it looks up. Make a new one to see any change."""

    def __init__(self, build_directory: Path | None = None) -> None:
        self._build_directory = build_directory
        self._cache_of = functools.cache(cache_directory)
        self._history_of = functools.cache(history.read)
        self._usage_of = functools.cache(launcher_usage)
        self._real_path = functools.cache(os.path.realpath)
        self._is_all_opted_in = functools.cache(lambda f: load_settings(Path(f)).substitute.all)

    def state(self, command: CompileCommand, is_only_build: bool = True) -> FileState:
        """Unless a build was named or `is_only_build` is off, any folder's last build counts."""
        text, folder = read_text(command.source_path), os.path.dirname(command.source_path)
        if marks.REPLACEMENT_NOTE in text and (state := self._in_source(command, text)):
            return state
        is_opted_in = marks.MARK in text or self._is_all_opted_in(folder)  # the quick tests
        if not (is_opted_in or marks.is_marked(command, text)):
            return FileState(Kind.OFF, command)
        if reason := flags.why_unsupported(command):
            return FileState(Kind.ALWAYS_PLAIN, command, Outlook(Readiness.PLAIN, reason))
        outlook = _outlook(command)
        last, before = self._times(command, is_only_build and not self._build_directory)
        usage = self._usage_of(command.directory, command.compiler)
        if last:
            kind = Kind.FAST if last.route in journal.FAST_ROUTES else Kind.SLOW
            kind = Kind.FAILED if last.route == "failed" else kind
        elif outlook.readiness is Readiness.PLAIN:
            kind = Kind.ALWAYS_PLAIN
        else:
            kind = Kind.NOT_BUILT if usage.is_launched else Kind.NOT_IN_BUILD
        return FileState(kind, command, outlook, last, before, usage)

    def outlook(self, command: CompileCommand) -> Outlook:
        """Also for a file that is not opted in yet."""
        return _outlook(command)

    def watched_paths(self, command: CompileCommand) -> list[str]:
        """The state is worth asking for again once one of these has changed."""
        source, cache = command.source_path, self._cache_of(os.path.dirname(command.source_path))
        headers = (path for path, _ in marks.own_headers(command, read_text(source)))
        generated = GeneratedFiles(Path(source))
        paths = [source, *headers, generated.header, generated.wrappers, cache, journal.path(cache)]
        paths += [command.resolve(command.output), Path(cache).with_name(".yalla.toml")]
        return [*map(str, (*paths, *self._usage_of(command.directory, command.compiler).watched))]

    def _times(self, command: CompileCommand, in_any: bool) -> tuple[Record | None, float | None]:
        """The last build, unless one without the launcher came after it, and the time before."""
        known = self._history_of(self._cache_of(os.path.dirname(command.source_path)))
        own = self._real_path(command.directory)
        records = known.latest(os.path.realpath(command.source_path))
        builds = (r for r in records if r.is_build and (in_any or r.is_in(own)))
        last = next(builds, None)
        if last and _modified(command.resolve(command.output)) > last.time + _LATE_OBJECT_SECONDS:
            last = None
        folder = (last and last.build_directory) or own
        return last, next((r.seconds for r in records if r.is_plain and r.is_in(folder)), None)

    def _in_source(self, command: CompileCommand, text: str) -> FileState | None:
        if not any(marking.is_replaced(text, include) for include in includes(text)):
            return None
        generated = GeneratedFiles(Path(command.source_path))
        kind = Kind.IN_SOURCE if generated.are_current(command, text) else Kind.IN_SOURCE_STALE
        if kind is Kind.IN_SOURCE and not self._is_built(generated.wrappers):
            kind = Kind.IN_SOURCE_UNLINKED
        files = {"lightweight header": generated.header, "wrappers": generated.wrappers}
        return FileState(kind, command, Outlook(Readiness.READY, files=files))

    def _is_built(self, source: Path) -> bool:
        try:
            database.find_command(source, self._build_directory)
        except YallaError:
            return False
        return True


def _modified(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


def _outlook(command: CompileCommand) -> Outlook:
    """The only use here of the launcher's store. Like the rest, it may run no program."""
    entry = snapshots.entry_directory(command)
    if queue.is_pending(entry):
        return Outlook(Readiness.PENDING, queue.last_note(entry))
    if not (snapshot := snapshots.load(entry)):
        return Outlook(Readiness.MISSING, queue.last_note(entry))
    try:
        stamps.check(command, snapshot["stamps"])
    except Miss as miss:
        return Outlook(Readiness.OUTDATED, str(miss))
    if patching := snapshot["patching"]:
        header = next(iter(patching["precompiled"]), None)
        files = {"lightweight header": Path(header["path"]).with_suffix("")} if header else {}
        return Outlook(Readiness.READY, files=files)
    readiness = Readiness.REAL_HEADERS if snapshot["real_header"] else Readiness.PLAIN
    return Outlook(readiness, snapshot["reason"])


def describe_snapshot(snapshot: Snapshot) -> str:
    """What `actions` reports of its own trial."""
    if not snapshot["patching"] and not snapshot["real_header"]:
        return f"plain compile: {snapshot['reason']}"
    if snapshot["patching"]:
        return f"substituted: {describe_times(snapshot['plain_seconds'], snapshot['fast_seconds'])}"
    return f"precompiled header\nNot substituted: {snapshot['reason']}"


def describe_times(before: float, after: float) -> str:
    return f"{before * 1000:,.0f} ms before, {after * 1000:,.0f} ms after ({before / after:.1f}x)"
